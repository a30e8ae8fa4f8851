#include "fit/straightening.hpp"

#include <algorithm>

#include "fit/levenberg_marquardt.hpp"
#include "fit/linear.hpp"

namespace uq::fit {

Guess AsinhTransform::of(Guess guess) const {
  VectorXd slopes = VectorXd::Ones(guess.centre.size());
  for (Index j = 0; j < knees.size(); ++j) {
    if (knees(j) == 0) continue;
    slopes(j) = 1 / std::max(std::hypot(guess.centre(j), knees(j)), std::sqrt(guess.covariance(j, j)) / 2);
    guess.centre(j) = std::asinh(guess.centre(j) / knees(j));
  }
  guess.covariance = slopes.asDiagonal() * guess.covariance * slopes.asDiagonal();
  return guess;
}

VectorXd AsinhTransform::of(VectorXd point) const {
  for (Index j = 0; j < knees.size(); ++j)
    point(j) = knees(j) == 0 ? point(j) : std::asinh(point(j) / knees(j));
  return point;
}

std::vector<Variable> AsinhTransform::of(std::vector<Variable> variables) const {
  for (Index j = 0; j < knees.size(); ++j) {
    if (knees(j) == 0) continue;
    variables[j].low = std::asinh(variables[j].low / knees(j));
    variables[j].high = std::asinh(variables[j].high / knees(j));
  }
  return variables;
}

VectorXd AsinhTransform::undo(MatrixXd& points) const {
  VectorXd stretch = VectorXd::Zero(points.cols());
  for (Index j = 0; j < knees.size(); ++j) {
    if (knees(j) == 0) continue;
    const Eigen::ArrayXd rising = points.row(j).array().exp();
    points.row(j) = knees(j) / 2 * (rising - rising.inverse());
    stretch.array() += (knees(j) / 2 * (rising + rising.inverse())).log();
  }
  return stretch;
}

AsinhTransform straightening(const Problem& problem, const VectorXd& at, const MatrixXd& covariance,
                             MatrixXd& bends) {
  AsinhTransform transform{VectorXd::Zero(at.size())};
  const MatrixXd axes = principal_root(covariance);
  MatrixXd warped = bends;
  for (Index j = 0; j < at.size(); ++j) {
    if (problem.variables[j].meaning) continue;
    // The further a variable is from 0, the less of a straight stretch it needs.
    const double sd = std::sqrt(covariance(j, j));
    const double knee = transform.knees(j) = sd / (1 + std::pow(at(j) / (2 * sd), 4));
    warped.row(j) -= at(j) / (2 * (at(j) * at(j) + knee * knee)) * axes.row(j).cwiseAbs2();
  }
  const GaussianPrior metric{VectorXd::Zero(at.size()), generalised_inverse(covariance, 0)};
  if (metric.costs(warped).sum() >= metric.costs(bends).sum()) return {};
  bends = warped;
  return transform;
}

}  // namespace uq::fit
