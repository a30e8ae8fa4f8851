#pragma once

#include <Eigen/Core>
#include <functional>
#include <string>
#include <vector>

namespace uq::spec {

/// A user's own function in place of equations. Measures name its outputs as they would a parameter.
struct External {
  std::vector<std::string> outputs;
  /// `parameters` has a row for each run, and a column for each of the model's parameters. `outputs` arrives
  /// full of NaN, which is absent. It is called from one thread at a time, and what it throws ends the study.
  std::function<void(const Eigen::MatrixXd& parameters, Eigen::MatrixXd& outputs)> evaluate;
};

}  // namespace uq::spec
