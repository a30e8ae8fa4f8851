#pragma once

#include <map>
#include <span>
#include <vector>

#include "results/validation.hpp"
#include "stats/shares.hpp"
#include "study/common/scenarios.hpp"
#include "study/validate/batches.hpp"

namespace uq::study {

/// Counts each requirement's failures in every scenario of a setup, as its machines come. The model's last
/// measures are the requirements, in order.
class RequirementCount {
 public:
  RequirementCount(const spec::Experiment& experiment, const Prepared& prepared);

  void add(const Batch& batch) { add(batch.first, batch.measures); }
  /// All runs of some machines, numbered as in a `Batch`.
  void add(std::uint64_t first, const Eigen::MatrixXd& measures);

  /// Gives the setup, and each point that its sweep has, the worst of their scenarios. Call it once, after
  /// the last `add`.
  void finish(results::Setup& setup);

 private:
  void close(std::size_t point);
  [[nodiscard]] results::Requirement judge_point(std::size_t requirement);
  [[nodiscard]] results::Requirement judge(std::size_t requirement, const stats::Clusters& misses);

  const Prepared& prepared_;
  std::span<const spec::Requirement> stated_;
  bool of_runs_;
  ScenarioGrid grid_;
  double lower_tail_;
  std::vector<std::vector<Eigen::Index>> counted_;    // For each distinct run, a machine's runs that count.
  std::vector<std::vector<stats::Clusters>> misses_;  // At the point under way: by requirement, distinct run.
  std::map<stats::Clusters, results::Share> shares_;  // Most scenarios of a large grid have like counts.
  std::size_t judged_ = 0;                            // Scenarios so far.
  std::vector<results::Requirement> worst_;
  std::vector<std::vector<results::Requirement>> at_points_;
};

/// Counts the requirements of a setup that has been run again under each doubt, and makes their verdicts and
/// bounds hold there too.
void cover_doubts(results::Setup& own, const spec::Experiment& experiment, const spec::Setup& setup,
                  const Options& options);

/// Each requirement in the setup where it does worst.
std::vector<results::Requirement> worst_requirements(const std::vector<results::Setup>& setups);

}  // namespace uq::study
