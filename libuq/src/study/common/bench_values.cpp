#include "study/common/bench_values.hpp"

#include <algorithm>
#include <cmath>

#include "study/common/pauses.hpp"

namespace uq::study {
namespace {

/// Gives the values that follow a swept parameter a column for each point of the grid.
void follow_sweep(std::vector<BenchValues>& all, const Prepared& prepared) {
  ensemble::Rows rows = prepared.nominal(static_cast<Eigen::Index>(prepared.points()));
  for (Eigen::Index point = 0; point < rows.values.rows(); ++point)
    prepared.move_to_point(rows, point, point);
  for (Eigen::Index run = 0; run < std::ssize(prepared.bench_runs()); ++run) {
    const Eigen::MatrixXd measures = prepared.measure_bench(run, rows).measures;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (!all[i].follows_rows) continue;
      all[i].values.conservativeResize(Eigen::NoChange, measures.rows());
      all[i].values.row(run) = measures.col(static_cast<Eigen::Index>(prepared.measures()[i]));
    }
  }
}

void leave_out_pauses(std::vector<ensemble::Outputs>& outputs, const Prepared& prepared) {
  for (std::uint32_t run = 0; run < outputs.size(); ++run) {
    const std::optional<bench::Recording> log = with_pauses_blank(prepared.bench_runs()[run]);
    if (!log) continue;
    ensemble::Rows row = prepared.nominal(1, run);
    prepared.apply_settings(row);
    ensemble::Outputs& own = outputs[run];
    own.unrecorded = own.unrecorded ||
                     prepared.recorded()->measure({&*log, 1}, row, prepared.recorded_options())[0].unrecorded;
    own.measures = own.unrecorded.select(std::nan(""), own.measures);
  }
}

}  // namespace

std::vector<BenchValues> bench_values(const Prepared& prepared) {
  std::vector<BenchValues> all(prepared.measures().size());
  if (prepared.recorded() == nullptr) return all;
  std::vector<ensemble::Outputs> outputs = prepared.measure_bench();
  leave_out_pauses(outputs, prepared);
  const bool rows_vary = prepared.sampler().size() > 0 || prepared.points() > 1;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const std::size_t measure = prepared.measures()[i];
    const auto column = static_cast<Eigen::Index>(measure);
    BenchValues& bench = all[i];
    bench.values.resize(std::ssize(outputs), 1);
    for (Eigen::Index run = 0; run < bench.values.rows(); ++run) {
      bench.values(run, 0) = outputs[run].measures(0, column);
      bench.unrecorded.push_back(outputs[run].unrecorded(0, column));
    }
    bench.recorded = prepared.is_tested(measure) && std::ranges::count(bench.unrecorded, false) > 0;
    bench.follows_rows = bench.recorded && rows_vary && prepared.recorded()->depends_on_inputs(measure);
  }
  if (prepared.points() > 1 && std::ranges::any_of(all, &BenchValues::follows_rows))
    follow_sweep(all, prepared);
  return all;
}

std::vector<Eigen::MatrixXd> bench_values_for(const Prepared& prepared,
                                              const std::vector<BenchValues>& nominal,
                                              const ensemble::Rows& rows) {
  std::vector<Eigen::MatrixXd> all(nominal.size());
  if (std::ranges::none_of(nominal, &BenchValues::follows_rows)) return all;
  const Eigen::Index runs = prepared.runs();
  const Eigen::Index bench_runs = std::ssize(prepared.bench_runs());
  std::vector<Eigen::Index> picked(rows.values.rows() / runs);
  for (Eigen::Index run = 0; run < bench_runs; ++run) {
    for (Eigen::Index machine = 0; machine < std::ssize(picked); ++machine)
      picked[machine] = machine * runs + run % runs;
    const Eigen::MatrixXd measures = prepared.measure_bench(run, pick_rows(rows, picked)).measures;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (!nominal[i].follows_rows) continue;
      all[i].resize(bench_runs, measures.rows());
      all[i].row(run) = measures.col(static_cast<Eigen::Index>(prepared.measures()[i]));
    }
  }
  return all;
}

}  // namespace uq::study
