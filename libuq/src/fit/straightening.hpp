#pragma once

#include "fit/mixture.hpp"

namespace uq::fit {

/// The coordinates in which to sample: y = asinh(x / knee), which is a logarithm but for a straight stretch
/// through 0. Where rates multiply, it straightens the valley. A knee of 0 leaves a variable as it is.
struct AsinhTransform {
  VectorXd knees;

  [[nodiscard]] VectorXd of(VectorXd point) const;
  [[nodiscard]] Guess of(Guess guess) const;
  /// Changes their bounds alone.
  [[nodiscard]] std::vector<Variable> of(std::vector<Variable> variables) const;

  /// Turns the points into the variables' own, and gives the logarithm of the Jacobian at each.
  VectorXd undo(MatrixXd& points) const;
};

/// Warps the variables if that leaves less of a bend, and updates `bends` to what is left.
AsinhTransform straightening(const Problem& problem, const VectorXd& at, const MatrixXd& covariance,
                             MatrixXd& bends);

}  // namespace uq::fit
