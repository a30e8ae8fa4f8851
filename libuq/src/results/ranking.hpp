#pragma once

#include <Eigen/Core>
#include <string>
#include <vector>

namespace uq::results {

/// A rough order of the parameters, from the rows of an ordinary run.
struct Ranking {
  std::vector<std::string> parameters;
  std::vector<std::string> measures;  // Those that vary. None if there were too few rows.
  /// Measures by parameters: the share of the variance that each parameter alone explains. Correlated
  /// parameters are each given what they explain together.
  Eigen::MatrixXd shares;
  Eigen::Index rows = 0;
};

}  // namespace uq::results
