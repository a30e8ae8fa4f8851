#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "ensemble/recorded.hpp"

namespace uq::study {

/// The places among `inputs` of the parameters that these of the model's channels name.
std::vector<Eigen::Index> inputs_behind(const spec::Model& model, const std::vector<std::string>& inputs,
                                        const std::vector<std::string>& channels);

/// A setup's replayed values on each of its bench runs. Where a channel names a parameter, as in
/// `current / gain`, each value of that replays something else.
class Replays {
 public:
  using Work = std::function<void(const std::vector<Eigen::Index>& rows, const ensemble::Replay*)>;

  Replays() = default;  // Of nothing.
  /// `nominal` has a settled row for each of `runs`. Those and `recorded` must outlive this.
  Replays(const ensemble::Recorded& recorded, std::span<const bench::Recording> runs,
          const ensemble::Rows& nominal, std::vector<Eigen::Index> inputs, ensemble::RecordedOptions options);

  [[nodiscard]] bool differ_by_run() const { return replays_.size() > 1; }
  /// Null if nothing is replayed.
  [[nodiscard]] const ensemble::Replay* nominal(std::size_t run) const;

  /// Calls `work` for each set of rows that replay the same values, with those values.
  void for_each(std::size_t run, const ensemble::Rows& rows, const Work& work, int threads = 1) const;

  /// Runs each row with its own values.
  [[nodiscard]] ensemble::Outputs simulate(const ensemble::Simulator& simulator, std::size_t run,
                                           const ensemble::Rows& rows,
                                           const ensemble::RunOptions& options) const;

 private:
  const ensemble::Recorded* recorded_ = nullptr;
  std::span<const bench::Recording> runs_;
  std::vector<Eigen::Index> inputs_;  // Those that the values depend on.
  Eigen::MatrixXd nominal_;           // Runs by those.
  ensemble::RecordedOptions options_;
  std::vector<ensemble::Replay> replays_;
};

}  // namespace uq::study
