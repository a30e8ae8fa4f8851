#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "ensemble/simulator.hpp"

namespace uq::ensemble {

/// The tightest tolerance that a repeat can still improve on, before rounding takes over.
inline constexpr double finest_tolerance = 1e-13;

/// How some runs differ from other runs of the same rows.
struct Differences {
  Eigen::MatrixXd measures;  // Of the first runs.
  /// Rows by measures. Never below the rounding of a measure's terms, and NaN where either run lacks it.
  Eigen::ArrayXXd absolute;
  /// Against the size of those terms; infinite where only one run has the measure. A last column is for the
  /// sampled probes, and for the end of the run.
  Eigen::ArrayXXd relative;
  Eigen::MatrixXd scales;
  Eigen::ArrayX<bool> one_failed;  // For each row: one run finished and the other did not.
  Eigen::Index out_of_steps = 0;   // The first runs that reached the limit on steps.
  int most_tightenings = 0;

  /// The largest relative difference of each row.
  [[nodiscard]] Eigen::ArrayXd by_row() const { return relative.rowwise().maxCoeff(); }
};

/// `scales` may be empty, and differences then count against the values themselves.
Differences differences(const Outputs& first, const Outputs& second, const Eigen::MatrixXd& scales);

/// Runs rows of a study again, at any tolerance, each with its own length, replayed values and noise.
struct Repeater {
  using Work = std::function<void(const std::vector<Eigen::Index>& set, const RunOptions& options)>;
  /// Calls `work` for each set of the rows that share their options, one set at a time.
  using Split = std::function<void(const Rows& rows, const Work& work)>;

  const Simulator* simulator = nullptr;
  Split split;
  std::vector<Eigen::Index> continuous;  // The inputs that can be moved a little.

  [[nodiscard]] Outputs run(const Rows& rows, double tolerance) const;
  /// The runs at `tolerance` against more accurate ones. Nothing if they have no error of uq's making.
  [[nodiscard]] std::optional<Differences> errors(const Rows& rows, double tolerance) const;
};

/// The places at which a condition holds.
std::vector<Eigen::Index> rows_where(const Eigen::ArrayX<bool>& condition);

}  // namespace uq::ensemble
