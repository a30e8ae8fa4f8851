// Levenberg-Marquardt stops when its steps become small, as they also do against points at which the model
// fails, and on a plateau. So the end is probed: along the Gauss-Newton step if that still promises a gain,
// and over many decades of each variable that has no slope.

#include "fit/ending.hpp"

#include "fit/linear.hpp"
#include "fit/weighted.hpp"

namespace uq::fit {
namespace {

// Changes of chi-squared, for independent errors.
constexpr double slight_gain = 0.05;  // A fifth of a standard deviation.
constexpr double clear_gain = 9;

/// How the cost changes with each of `steps` that stays within the bounds. Not finite where the model fails.
/// If `refitted`, what the other variables could undo is left out.
VectorXd changes_of_cost(const Objective& objective, const Estimate& estimate,
                         const std::vector<VectorXd>& steps, bool refitted) {
  MatrixXd points = estimate.at.replicate(1, 1 + std::ssize(steps));
  Index count = 1;
  for (const VectorXd& step : steps) {
    const Eigen::ArrayXd point = estimate.at + step;
    if ((point >= objective.low.array() && point <= objective.high.array()).all())
      points.col(count++) = point;
  }
  points.conservativeResize(Eigen::NoChange, count);
  const MatrixXd residuals = objective.residuals(points);
  VectorXd costs = residuals.colwise().squaredNorm();
  if (refitted) costs -= inner(estimate.tangent.basis, residuals).colwise().squaredNorm();
  for (const GaussianPrior& term : objective.prior_terms) costs += term.costs(points);
  return costs.tail(count - 1).array() - costs(0);
}

/// With the variables held that a bound stops.
VectorXd gauss_newton_step(const Objective& objective, const Estimate& estimate) {
  MatrixXd curvature = generalised_inverse(estimate.inverse_curvature, 0);
  for (Index j = 0; j < estimate.at.size(); ++j) {
    if (estimate.slope(j) > 0 ? estimate.at(j) > objective.low(j) : estimate.at(j) < objective.high(j))
      continue;
    curvature.row(j).setZero();
    curvature.col(j).setZero();
  }
  return -product(generalised_inverse(curvature), estimate.slope);
}

/// The shortest pair first.
std::vector<VectorXd> steps_over_decades(const Estimate& estimate, Index j) {
  const VectorXd axis = VectorXd::Unit(estimate.at.size(), j);
  std::vector<VectorXd> steps;
  for (int half_decade = -12; half_decade <= 18; ++half_decade) {
    const double factor = std::pow(10, half_decade / 2.0);
    for (const double sign : {-1, 1}) steps.emplace_back(sign * factor * estimate.scales.typical(j) * axis);
    if (half_decade > 0) steps.emplace_back((1 / factor - 1) * estimate.at(j) * axis);
  }
  return steps;
}

}  // namespace

Estimate::Outcome ending_of(const Problem& problem, const Objective& objective, const Estimate& estimate) {
  using Outcome = Estimate::Outcome;
  const double own_error = 100 * objective.accuracy * objective.size;
  const double clear =
      clear_gain * estimate.errors.inflation() + own_error * (own_error + 2 * estimate.residuals.norm());
  const VectorXd step = gauss_newton_step(objective, estimate);
  if (const double gain = -step.dot(estimate.slope); gain > slight_gain) {
    std::vector<VectorXd> steps;
    for (int halvings = 15; halvings >= 0; --halvings) steps.emplace_back(std::ldexp(1, -halvings) * step);
    for (const double change : changes_of_cost(objective, estimate, steps, false)) {
      if (!std::isfinite(change)) return Outcome::blocked;
      if (change < -clear) return Outcome::stuck;
      if (change > slight_gain) break;  // A minimum at a kink, or a step made of the differences' errors.
    }
    if (gain > clear && estimate.at == starts_of(problem.variables)) return Outcome::stuck;
  }
  for (Index j = 0; j < estimate.at.size(); ++j) {
    if (!estimate.tangent.inverse_root.row(j).isZero(0)) continue;
    const Eigen::ArrayXd changes =
        changes_of_cost(objective, estimate, steps_over_decades(estimate, j), true);
    if (changes.size() > 1 && !changes.head(2).isFinite().any()) return Outcome::blocked;
    if ((changes < -clear).any()) return Outcome::stuck;
  }
  return estimate.tangent.basis.cols() > 0 ? Outcome::converged : Outcome::stuck;
}

}  // namespace uq::fit
