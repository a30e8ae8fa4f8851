#include "study/validate/setup_run.hpp"

#include <algorithm>
#include <cmath>
#include <future>
#include <map>

#include "base/stopwatch.hpp"
#include "stats/describe.hpp"
#include "stats/variance/ranking.hpp"
#include "study/common/cancellation.hpp"
#include "study/common/clock.hpp"
#include "study/validate/accumulator.hpp"
#include "study/validate/intersample_cover.hpp"
#include "study/validate/measure_marks.hpp"
#include "study/validate/requirements.hpp"

namespace uq::study {
namespace {

/// A stated unit keeps its radians, which a dimension has lost.
std::string stored_unit(const units::Unit& stated, const results::Display& shown) {
  return stated.angle_power != 0 ? stated.si().text : shown.si;
}

results::RowTable table_of(const SetupJob& job, std::uint64_t rows) {
  const Prepared& prepared = job.prepared;
  results::RowTable table{
      .variant = job.variant, .setup = prepared.setup().name, .first_setup = job.first_setup, .rows = rows};
  for (const std::string& name : prepared.inputs()) {
    const units::Unit& unit = prepared.model().nominal(name).unit;
    table.parameters.push_back({name, stored_unit(unit, display(unit))});
  }
  for (const std::size_t measure : prepared.measures()) {
    const spec::Measure& stated = prepared.model().measures[measure];
    table.measures.push_back({stated.name, stored_unit(stated.unit, prepared.measure_display(measure))});
  }
  return table;
}

void write_batch(results::RowSink& sink, const Prepared& prepared, const Batch& batch) {
  std::vector<std::uint32_t> machines(batch.rows.ids.size());
  std::ranges::transform(batch.rows.ids, machines.begin(), &ensemble::RunId::machine);
  const std::vector<std::size_t>& listed = prepared.measures();
  if (listed.empty() || listed.back() + 1 == listed.size()) {
    sink.write({batch.rows.values, batch.measures.leftCols(std::ssize(listed)), machines, batch.status});
  } else {
    const Eigen::MatrixXd measures = batch.measures(Eigen::all, listed);
    sink.write({batch.rows.values, measures, machines, batch.status});
  }
}

class FailureCount {
 public:
  explicit FailureCount(const Prepared& prepared) : prepared_(prepared) {}

  void add(const Batch& batch) {
    for (Eigen::Index row = 0; row < std::ssize(batch.status); ++row) {
      if (batch.status[row] == Status::finished) continue;
      if (causes_.empty()) {
        first_ = pick_rows(batch.rows, {row});
        point_ = (batch.first + row / prepared_.runs()) / prepared_.ensemble().machines;
      }
      ++causes_[batch.status[row]];
    }
  }

  /// Runs the first failure again for its particulars, which a batch from a checkpoint does not have.
  [[nodiscard]] results::Failures explained() const {
    results::Failures failures{.causes = {causes_.begin(), causes_.end()}};
    for (const auto& [status, count] : causes_) failures.runs += count;
    if (causes_.empty()) return failures;
    if (const auto failure = prepared_.simulate_as_given(first_).failure) {
      failures.example = {first_.ids[0].machine, first_.ids[0].run, point_,        failure->status,
                          failure->time,         failure->culprit,  failure->where};
    }
    return failures;
  }

 private:
  const Prepared& prepared_;
  std::map<Status, std::uint64_t> causes_;
  ensemble::Rows first_;
  std::size_t point_ = 0;
};

/// Keeps the first run of the first machines, to rank the drawn parameters by.
class FirstRuns {
 public:
  FirstRuns(const Prepared& prepared, bool wanted) : prepared_(prepared) {
    const std::uint64_t machines = wanted && prepared.sampler().size() > 0 ? prepared.ensemble().machines : 0;
    const auto rows = static_cast<Eigen::Index>(std::min<std::uint64_t>(machines, stats::most_ranked_rows));
    parameters_.resize(rows, prepared.sampler().size());
    measures_.resize(rows, std::ssize(prepared.measures()));
  }

  void add(const Batch& batch) {
    const auto first = static_cast<Eigen::Index>(batch.first);
    for (Eigen::Index machine = first; machine < std::min(first + batch.machines, measures_.rows());
         ++machine) {
      const Eigen::Index row = (machine - first) * prepared_.runs();
      parameters_.row(machine) = batch.rows.values.row(row).head(parameters_.cols());
      for (Eigen::Index i = 0; i < measures_.cols(); ++i) {
        measures_(machine, i) = batch.measures(row, static_cast<Eigen::Index>(prepared_.measures()[i]));
      }
    }
  }

  [[nodiscard]] results::Ranking ranking(const std::vector<results::Measure>& measures) const {
    if (measures_.size() == 0) return {};
    const auto size = [&](std::size_t column) {
      const auto found =
          std::ranges::find(measures, prepared_.model().measures[column].name, &results::Measure::name);
      return found == measures.end() ? 0.0 : found->model.mean;
    };
    std::vector<std::string> names;
    std::vector<double> errors;
    for (const results::Measure& measure : measures) {
      names.push_back(measure.name);
      const std::size_t column = prepared_.measures()[errors.size()];
      errors.push_back(std::fmax(measure.numerical_error,
                                 cancellation_error(prepared_.model(), column, prepared_.tolerance(), size)));
    }
    return stats::rank_parameters(prepared_.sampler().names(), parameters_, names, measures_, errors);
  }

 private:
  const Prepared& prepared_;
  Eigen::MatrixXd parameters_;
  Eigen::MatrixXd measures_;
};

/// Sums up each point of a grid as its last machine arrives.
class SweepAccumulator {
 public:
  SweepAccumulator(const AccumulatorPlan& plan, const spec::Experiment& experiment)
      : sweep{sweep_axes(experiment, plan.prepared.setup())}, plan_(plan) {}

  void add(const Batch& batch) {
    const std::uint64_t a_point = plan_.prepared.ensemble().machines;
    for (Eigen::Index done = 0; done < batch.machines;) {
      const std::uint64_t point = (batch.first + done) / a_point;
      const std::uint64_t machine = (batch.first + done) % a_point;
      const std::uint64_t count = std::min<std::uint64_t>(batch.machines - done, a_point - machine);
      if (machine == 0) accumulator_.emplace(plan_, point);
      accumulator_->add(batch, done, static_cast<Eigen::Index>(count));
      if (machine + count == a_point) close(point);
      done += static_cast<Eigen::Index>(count);
    }
  }

  results::Sweep sweep;

 private:
  void close(std::size_t point) {
    if (plan_.prepared.points() * plan_.bench.size() > results::Sweep::most_summaries) return;
    sweep.points.push_back({plan_.prepared.point(point), accumulator_->measures(false)});
  }

  const AccumulatorPlan& plan_;
  std::optional<Accumulator> accumulator_;
};

results::Numerics describe_numerics(const Prepared& prepared, const ensemble::Accuracy& accuracy) {
  const spec::Ensemble& ensemble = prepared.ensemble();
  const ensemble::RareAccuracy& rare = accuracy.rare;
  const std::uint64_t machine = rare.worst_row / prepared.runs();
  return {.asked = ensemble.tolerance,
          .used = accuracy.tolerance,
          .met = accuracy.met_by_all(),
          .stepper = ensemble.stepper,
          .step = ensemble.step,
          .is_function = static_cast<bool>(prepared.model().external),
          .cause = accuracy.cause,
          .reruns = accuracy.reruns,
          .rare = {.repeated = rare.repeated,
                   .grazed = rare.grazed,
                   .missed = rare.missed,
                   .in_requirements = prepared.extras_miss(accuracy),
                   .machine = machine % ensemble.machines,
                   .run = static_cast<std::uint32_t>(rare.worst_row % prepared.runs()),
                   .point = machine / ensemble.machines}};
}

results::Setup describe_setup(const SetupJob& job) {
  const Prepared& prepared = job.prepared;
  const spec::Ensemble& ensemble = prepared.ensemble();
  results::Setup setup{.name = prepared.setup().name,
                       .paired = prepared.paired(),
                       .runs = prepared.runs(),
                       .rows = prepared.points() * ensemble.machines * prepared.runs(),
                       .duration = prepared.duration()};
  setup.replay = prepared.setup().replay;
  setup.bench_runs = names_of(prepared.bench_runs());
  setup.fitted = job.experiment->bench && covers_fitted(*job.experiment->bench, prepared);
  return setup;
}

/// u-pooling. A measure with a few whole values has mostly tied ranks, which would look too even, and is left
/// out.
void pool_ranks(results::Setup& setup) {
  std::vector<double> ranks;
  for (const results::Measure& measure : setup.measures) {
    if (!measure.bench || !measure.levels.empty()) continue;
    ranks.insert(ranks.end(), measure.bench->ranks.begin(), measure.bench->ranks.end());
  }
  setup.pooled_ranks = stats::sorted_values(ranks);
  setup.pooled_area = stats::area_from_uniform(setup.pooled_ranks);
}

/// Runs every machine once. Nothing if the self-check then asks for them again.
std::optional<SetupRun> run_machines(SetupJob& job, std::vector<BenchValues> bench,
                                     ensemble::Accuracy& accuracy, results::Timing& timing) {
  Stopwatch watch;
  const Prepared& prepared = job.prepared;
  cover_intersample(bench, *job.experiment, prepared,
                    {.threads = job.threads, .progress = {.cancel = job.progress.cancel}});
  std::optional<SensorCopies> sensor;
  if (std::ranges::any_of(bench, &BenchValues::recorded)) sensor.emplace(prepared, job.threads);
  timing.bench += watch.lap();

  const std::size_t most_kept = job.most_kept / std::max<std::size_t>(bench.size(), 1);
  const AccumulatorPlan plan{.prepared = prepared,
                             .bench = bench,
                             .accuracy = accuracy,
                             .sensor = sensor ? &*sensor : nullptr,
                             .most_kept = most_kept,
                             .compared_machines = std::clamp<std::uint64_t>(most_kept, 100'000, 1'000'000),
                             .threads = job.threads};
  SetupRun run{.result = describe_setup(job)};
  results::Setup& result = run.result;
  SweepAccumulator grid(plan, *job.experiment);
  const bool swept = !grid.sweep.axes.empty();
  Accumulator accumulator(plan, prepared.points() > 1 ? std::nullopt : std::optional<std::size_t>(0));
  RequirementCount requirements(*job.experiment, prepared);
  FailureCount failures(prepared);
  FirstRuns first_runs(prepared, !swept && job.variant.empty());
  ensemble::NotableRows notable = prepared.notable_rows(result.rows);
  const bool may_err = !prepared.model().is_static() || !accuracy.met;
  for (results::RowSink* sink : job.sinks.rows) {
    if (accuracy.reruns == 0) {
      sink->begin(table_of(job, result.rows));
    } else {
      sink->rewind();
    }
  }

  const auto take = [&](const Batch& batch) {
    Stopwatch taking;
    accumulator.add(batch, 0, batch.machines);
    if (swept) grid.add(batch);
    requirements.add(batch);
    failures.add(batch);
    first_runs.add(batch);
    if (may_err) notable.add(batch.rows, batch.measures, batch.status);
    if (batch.restored) run.resumed_rows += batch.status.size();
    timing.statistics += taking.lap();
    for (results::RowSink* sink : job.sinks.rows) write_batch(*sink, prepared, batch);
    timing.write += taking.lap();
  };
  run_batches({prepared, bench, plan.compared_machines, job.threads, job.progress, job.sinks.checkpoints},
              take, timing);

  watch.lap();
  const bool again = job.prepared.needs_rerun(notable, accuracy);
  timing.check += watch.lap();
  if (again) return std::nullopt;
  result.numerics = describe_numerics(prepared, accuracy);
  result.measures = accumulator.measures(true);
  add_marks(result.measures, prepared.model());
  if (sensor) result.noise = sensor->noise();
  result.failures = failures.explained();
  result.sweep = std::move(grid.sweep);
  requirements.finish(result);
  result.joint = accumulator.joint(result.measures);
  result.drivers = first_runs.ranking(result.measures);
  pool_ranks(result);
  for (std::size_t i = 0; job.hand_over_values && i < bench.size(); ++i) {
    run.values.emplace_back(accumulator.kept(i).begin(), accumulator.kept(i).end());
  }
  timing.statistics += watch.lap();
  return run;
}

}  // namespace

SetupRun run_setup(SetupJob& job, results::Timing& timing) {
  Stopwatch watch;
  const Prepared& prepared = job.prepared;
  // Each of these two begins by compiling a kernel, on one thread.
  const bool side_by_side = job.threads != 1 && prepared.recorded() != nullptr;
  auto measuring = std::async(side_by_side && !job.model_alone ? std::launch::async : std::launch::deferred,
                              bench_values, prepared);
  ensemble::Accuracy accuracy = job.prepared.check_accuracy();
  timing.check += watch.lap();
  const std::vector<BenchValues> bench =
      job.model_alone ? std::vector<BenchValues>(prepared.measures().size()) : measuring.get();
  timing.bench += watch.lap();
  for (;;) {
    if (std::optional<SetupRun> run = run_machines(job, bench, accuracy, timing)) return std::move(*run);
  }
}

}  // namespace uq::study
