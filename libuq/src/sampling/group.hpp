#pragma once

#include <Eigen/Core>
#include <vector>

#include "sampling/plan.hpp"

namespace uq::sampling {

/// Variables that are drawn together, independently of all others.
struct Group {
  /// Those of the machine come first, so that they need no normal of a run. Then by name, so that the order
  /// of the file changes no draw. The columns of a table keep their order.
  std::vector<Eigen::Index> members;
  Eigen::MatrixXd root;  // The Cholesky factor of their copula.
  bool table = false;
  bool per_run = false;  // Any member is.
};

/// In the order of their first variables. Throws `InputError` if the copula is not positive definite.
std::vector<Group> find_groups(const std::vector<Variable>& variables, const Eigen::MatrixXd& copula,
                               const std::vector<Correlation>& correlations);

}  // namespace uq::sampling
