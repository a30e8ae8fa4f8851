#include "study/validate/batches.hpp"

#include <algorithm>
#include <future>

#include "base/parallel.hpp"
#include "base/stopwatch.hpp"

namespace uq::study {
namespace {

/// Chooses how many machines to run next, from how long the last batch took.
class BatchSizer {
 public:
  BatchSizer(const Prepared& prepared, int threads) {
    constexpr std::uint64_t tile = 64;
    constexpr std::uint64_t most_rows_a_thread = 1 << 15;
    constexpr std::uint64_t most_values = 1 << 22;
    const std::uint64_t columns = prepared.inputs().size() + 2 * prepared.model().measures.size() + 2;
    const std::uint64_t runs = std::max<std::uint64_t>(prepared.runs(), prepared.bench_runs().size());
    // The bench is evaluated run by run, so it takes whole tiles of machines to fill the lanes.
    const std::uint64_t full =
        std::max<std::uint64_t>(tile * threads / (prepared.recorded() != nullptr ? 1 : runs), 1);
    most_ = std::clamp<std::uint64_t>(most_values / columns / runs, 1,
                                      std::max(full, most_rows_a_thread * threads / runs));
    machines_ = least_ = std::min(full, most_);
  }

  /// A short remainder joins the last batch, where it need not leave lanes idle.
  [[nodiscard]] std::uint64_t next(std::uint64_t left) const {
    return left < machines_ + machines_ / 2 ? left : machines_;
  }

  void took(double seconds) {
    constexpr double aim =
        0.4;  // Seconds: what a kill can lose is the batch being made and the one being saved.
    // The last runs of a batch leave lanes idle, so it may take longer for the sake of a few tiles.
    constexpr double longest = 4;
    const double for_few_tiles = 4 * static_cast<double>(least_) / static_cast<double>(machines_);
    const double growth = std::min(std::max(aim / seconds, std::min(for_few_tiles, longest / seconds)), 32.0);
    const auto wanted = static_cast<std::uint64_t>(growth * static_cast<double>(machines_));
    machines_ = std::clamp(wanted / least_ * least_, least_, most_);
  }

 private:
  std::uint64_t least_ = 1;
  std::uint64_t most_ = 1;
  std::uint64_t machines_ = 1;
};

/// A checkpoint has a column a machine: its runs' statuses, each measure's runs, then the bench's values.
Eigen::MatrixXd to_checkpoint(const Batch& batch) {
  const Eigen::Index runs = batch.measures.rows() / batch.machines;
  Eigen::Index height = runs * (1 + batch.measures.cols());
  for (const Eigen::MatrixXd& values : batch.bench) height += values.rows();
  Eigen::MatrixXd block(height, batch.machines);
  for (Eigen::Index machine = 0; machine < batch.machines; ++machine) {
    double* next = block.col(machine).data();
    const Eigen::Index first = machine * runs;
    for (Eigen::Index row = first; row < first + runs; ++row)
      *next++ = static_cast<double>(batch.status[row]);
    for (Eigen::Index column = 0; column < batch.measures.cols(); ++column) {
      for (Eigen::Index row = first; row < first + runs; ++row) *next++ = batch.measures(row, column);
    }
    for (const Eigen::MatrixXd& values : batch.bench) {
      for (Eigen::Index run = 0; run < values.rows(); ++run) *next++ = values(run, machine);
    }
  }
  return block;
}

void from_checkpoint(Batch& batch, const Eigen::MatrixXd& block, const BatchJob& job) {
  const Eigen::Index runs = job.prepared.runs();
  batch.restored = true;
  for (Eigen::Index machine = 0; machine < batch.machines; ++machine) {
    for (Eigen::Index run = 0; run < runs; ++run) {
      batch.status.push_back(static_cast<Status>(static_cast<int>(block(run, machine))));
    }
  }
  batch.measures.resize(runs * batch.machines, std::ssize(job.prepared.model().measures));
  Eigen::Index at = runs;
  for (Eigen::Index column = 0; column < batch.measures.cols(); ++column, at += runs) {
    Eigen::Map<Eigen::MatrixXd>(batch.measures.col(column).data(), runs, batch.machines) =
        block.middleRows(at, runs);
  }
  batch.bench.resize(job.bench.size());
  for (std::size_t i = 0; i < job.bench.size() && at < block.rows(); ++i) {
    if (!job.bench[i].follows_rows) continue;
    batch.bench[i] = block.middleRows(at, job.bench[i].values.rows());
    at += batch.bench[i].rows();
  }
}

/// Where all runs of a machine are alike, one is simulated and the others are copies of it.
void simulate_batch(Batch& batch, const Prepared& prepared, const Progress& progress) {
  const Eigen::Index runs = prepared.runs();
  if (runs == 1 || prepared.runs_differ()) {
    ensemble::Outputs outputs = prepared.simulate_as_given(batch.rows, {.progress = progress});
    batch.measures.swap(outputs.measures);
    batch.status.swap(outputs.status);
    return;
  }
  std::vector<Eigen::Index> first_runs(batch.machines);
  for (Eigen::Index machine = 0; machine < batch.machines; ++machine) first_runs[machine] = machine * runs;
  const auto outputs = prepared.simulate_as_given(pick_rows(batch.rows, first_runs), {.progress = progress});
  batch.measures.resize(runs * batch.machines, outputs.measures.cols());
  for (Eigen::Index row = 0; row < batch.measures.rows(); ++row) {
    batch.measures.row(row) = outputs.measures.row(row / runs);
    batch.status.push_back(outputs.status[row / runs]);
  }
}

Batch make_batch(const BatchJob& job, std::uint64_t first, std::uint64_t total, BatchSizer& sizer,
                 results::Timing& timing) {
  const Prepared& prepared = job.prepared;
  const auto share = [&](std::uint64_t done) {
    return static_cast<double>(done) / static_cast<double>(total);
  };
  job.progress.at("simulating", share(first));
  const auto saved = job.checkpoints != nullptr ? job.checkpoints->restore() : std::nullopt;
  const std::uint64_t machines = saved ? saved->cols() : sizer.next(total - first);

  Stopwatch watch;
  Stopwatch whole;
  Batch batch{.first = first, .machines = static_cast<Eigen::Index>(machines)};
  batch.rows = prepared.draw({.first_machine = first, .machines = machines, .runs = prepared.runs()});
  prepared.apply_settings(batch.rows);
  timing.draw += watch.lap();
  if (saved) {
    from_checkpoint(batch, *saved, job);
    return batch;
  }
  simulate_batch(batch, prepared, job.progress.part("simulating", share(first), share(first + machines)));
  timing.integrate += watch.lap();
  const bool compared = prepared.points() > 1 || first < job.compared_machines;
  if (compared) batch.bench = bench_values_for(prepared, job.bench, batch.rows);
  batch.bench.resize(job.bench.size());
  timing.bench += watch.lap();
  sizer.took(whole.lap());
  return batch;
}

}  // namespace

void run_batches(const BatchJob& job, const std::function<void(const Batch&)>& take,
                 results::Timing& timing) {
  const int threads = thread_count(job.threads);
  const std::uint64_t total = job.prepared.points() * job.prepared.ensemble().machines;
  const auto finish = [&](const Batch& batch) {
    if (job.checkpoints != nullptr && !batch.restored) job.checkpoints->save(to_checkpoint(batch));
    take(batch);
  };
  BatchSizer sizer(job.prepared, threads);
  Batch taken;
  std::future<void> taking;  // After `taken`, so that it is waited for first if anything throws.
  for (std::uint64_t first = 0; first < total;) {
    Batch batch = make_batch(job, first, total, sizer, timing);
    first += batch.machines;
    if (taking.valid()) taking.get();
    taken = std::move(batch);
    if (threads == 1 || first == total) {
      finish(taken);
    } else {
      taking = std::async(std::launch::async, [&] { finish(taken); });
    }
  }
}

}  // namespace uq::study
