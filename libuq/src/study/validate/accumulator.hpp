#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "results/validation.hpp"
#include "stats/tally.hpp"
#include "stats/verdict/campaigns.hpp"
#include "study/validate/batches.hpp"
#include "study/validate/sensor_copies.hpp"

namespace uq::study {

/// What every accumulator of a setup needs to know.
struct AccumulatorPlan {
  const Prepared& prepared;
  const std::vector<BenchValues>& bench;
  const ensemble::Accuracy& accuracy;
  SensorCopies* sensor = nullptr;       // If the bench recorded any measure.
  std::size_t most_kept = 0;            // Values of each measure.
  std::uint64_t compared_machines = 0;  // Verdicts rest on the first so many.
  int threads = 0;
};

/// How the setup's rows are laid out.
stats::Layout layout_of(const Prepared& prepared);

/// Counts the first runs of machines by their value, for as long as the values are few and whole.
class Levels {
 public:
  void add(double value);
  [[nodiscard]] bool few() const { return few_; }
  [[nodiscard]] const std::map<double, std::uint64_t>& counts() const { return counts_; }

 private:
  bool few_ = true;
  std::map<double, std::uint64_t> counts_;
};

/// Sums up the machines of one grid point as they come, or with no `point`, those of a whole sweep.
class Accumulator {
 public:
  Accumulator(const AccumulatorPlan& plan, std::optional<std::size_t> point);

  /// `machines` of the batch, from its `first`.
  void add(const Batch& batch, Eigen::Index first, Eigen::Index machines);

  /// Call once, after the last `add`. `in_full` adds the quantile grids, and uses every thread.
  [[nodiscard]] std::vector<results::Measure> measures(bool in_full);
  /// Of the `measures` that this accumulator gave. Nothing if none has a verdict.
  [[nodiscard]] std::optional<results::Joint> joint(const std::vector<results::Measure>& measures) const;
  /// The first values of one of the setup's measures, in the order of the rows.
  [[nodiscard]] std::span<const double> kept(std::size_t measure) const {
    return entries_[measure].tally.kept();
  }

 private:
  struct Entry {
    stats::Tally tally;
    std::uint64_t present = 0;  // Machines, by their first run.
    Levels levels;
    std::optional<stats::Campaigns> campaigns;
  };
  [[nodiscard]] results::Share machine_share(std::uint64_t count) const;
  [[nodiscard]] results::Measure measure(std::size_t index, bool in_full);
  void judge(std::vector<results::Measure>& measures, int threads) const;
  [[nodiscard]] results::BenchSide bench_side(std::size_t index, const results::Measure& measure,
                                              results::Comparison comparison) const;
  [[nodiscard]] Eigen::VectorXd bench_at_point(std::size_t index) const;
  [[nodiscard]] const stats::SensorErrors& sensor_errors(std::size_t index) const;
  [[nodiscard]] stats::Campaigns::Allowances allowances(std::size_t index,
                                                        const results::Measure& measure) const;

  const AccumulatorPlan& plan_;
  std::optional<std::size_t> point_;
  std::vector<Entry> entries_;
  std::uint64_t machines_ = 0;
  std::uint64_t failed_runs_ = 0;
  std::uint64_t failed_first_runs_ = 0;
};

}  // namespace uq::study
