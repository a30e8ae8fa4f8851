// The ensemble is run in one way. Each other way is run on its first few machines, both on the model's side
// and on the bench's, and is taken to shift the offset's whole distribution by the mean change. The effects
// of different inputs are taken to add.

#include "study/validate/intersample_cover.hpp"

#include <algorithm>
#include <cmath>

#include "stats/describe.hpp"

namespace uq::study {
namespace {

constexpr std::uint64_t shifted_machines = 16;
constexpr std::size_t shifted_points = 9;  // Of a sweep.

/// Runs by measures, for the first machines on each bench run in turn.
struct BothMeasures {
  Eigen::ArrayXXd model;
  Eigen::ArrayXXd bench;
};

/// At points spread over the grid.
std::vector<BothMeasures> first_machines(const Prepared& prepared, double tolerance) {
  const std::uint64_t machines = std::min(shifted_machines, prepared.ensemble().machines);
  const std::size_t points = std::min(shifted_points, prepared.points());
  const auto each = static_cast<Eigen::Index>(machines);
  const Eigen::ArrayXXd shape(each * std::ssize(prepared.bench_runs()),
                              std::ssize(prepared.model().measures));
  std::vector<BothMeasures> all(points);
  for (std::size_t i = 0; i < points; ++i) {
    const std::size_t point = i * (prepared.points() - 1) / std::max<std::size_t>(points - 1, 1);
    all[i].model.resizeLike(shape);
    all[i].bench.resizeLike(shape);
    for (std::uint32_t run = 0; run < prepared.bench_runs().size(); ++run) {
      const ensemble::Rows rows = prepared.draw({point * prepared.ensemble().machines, machines, 1, run});
      all[i].model.middleRows(run * each, each) = prepared.simulate(rows, {.tolerance = tolerance}).measures;
      all[i].bench.middleRows(run * each, each) = prepared.measure_bench(run, rows).measures;
    }
  }
  return all;
}

void reach_for(IntersampleShift& shift, const BothMeasures& own, const BothMeasures& other,
               Eigen::Index column, Eigen::Index runs) {
  const Eigen::ArrayXd changes =
      (other.model.col(column) - other.bench.col(column)) - (own.model.col(column) - own.bench.col(column));
  const double change = stats::mean({changes.data(), static_cast<std::size_t>(changes.size())});
  shift.low = std::fmin(shift.low, change);
  shift.high = std::fmax(shift.high, change);
  const Eigen::ArrayXd by_run = changes.reshaped(changes.size() / runs, runs).colwise().mean();
  shift.by_run = std::fmax(shift.by_run, stats::sd({by_run.data(), static_cast<std::size_t>(runs)}));
  shift.changes_absence = shift.changes_absence ||
                          (own.model.col(column).isNaN() != other.model.col(column).isNaN()).any() ||
                          (own.bench.col(column).isNaN() != other.bench.col(column).isNaN()).any();
}

}  // namespace

void cover_intersample(std::vector<BenchValues>& bench, const spec::Experiment& experiment,
                       const Prepared& prepared, const Options& options) {
  const std::vector<Replayed>& replay = prepared.setup().replay;
  const auto is_open = [](const Replayed& replayed) { return replayed.ways.size() > 1; };
  if (std::ranges::none_of(replay, is_open) || std::ranges::none_of(bench, &BenchValues::recorded)) return;
  const std::vector<BothMeasures> own = first_machines(prepared, prepared.tolerance());
  for (std::size_t input = 0; input < replay.size(); ++input) {
    std::vector<IntersampleShift> shifts(bench.size());
    for (std::size_t way = 1; way < replay[input].ways.size(); ++way) {
      spec::Setup setup = prepared.setup();
      setup.replay[input].ways = {replay[input].ways[way]};
      const std::vector<BothMeasures> other =
          first_machines(Prepared(experiment, setup, options), prepared.tolerance());
      for (std::size_t i = 0; i < bench.size(); ++i) {
        for (std::size_t point = 0; point < own.size(); ++point)
          reach_for(shifts[i], own[point], other[point], static_cast<Eigen::Index>(prepared.measures()[i]),
                    std::ssize(prepared.bench_runs()));
      }
    }
    for (std::size_t i = 0; i < bench.size(); ++i) {
      IntersampleShift& sum = bench[i].intersample;
      sum = {sum.low + shifts[i].low, sum.high + shifts[i].high, sum.by_run + shifts[i].by_run,
             sum.changes_absence || shifts[i].changes_absence};
    }
  }
}

}  // namespace uq::study
