// Profiles of the posterior (Bates and Watts, 1988), in steps that double. They follow a valley however it
// bends, and so find the tails that no draw about the minimum would reach.

#include "fit/profile.hpp"

#include <algorithm>

#include "fit/linear.hpp"

namespace uq::fit {
namespace {

// Drops of the log density. A normal one falls by z^2 / 2 at z standard deviations.
constexpr double high_density = 3.3;  // Half a per cent of a normal distribution lies further out.
constexpr double negligible_drop = 9;
constexpr double deepest_drop = 25;  // Above this, a plateau may make up in length what it lacks in height.
constexpr int most_profile_steps = 30;
constexpr int most_retreats = 5;

/// `to`, or just short of the bounds, on which a model often has no answer.
VectorXd short_of_bounds(const Objective& objective, const VectorXd& from, const VectorXd& to) {
  const VectorXd clipped = to.cwiseMax(objective.low).cwiseMin(objective.high);
  return (clipped.array() == to.array()).select(to, from + 0.999 * (clipped - from));
}

/// Notes that `point`, at `floor`, is on the profile of variable `j` (Tierney and Kadane, 1986).
ProfilePoint on_profile(ProfilePoint point, const Objective& objective, const Minimum& floor, Index j) {
  MatrixXd curvature = inner(floor.jacobian, floor.jacobian);
  for (const GaussianPrior& term : objective.prior_terms) curvature += term.precision;
  curvature.diagonal().array() += 12 / (objective.high - objective.low).array().square();  // As if uniform.
  curvature.row(j).setZero();
  curvature.col(j).setZero();
  curvature(j, j) = 1;
  const std::optional<MatrixXd> root = cholesky(curvature);
  point.variable = j;
  point.log_marginal = root ? -point.drop - root->diagonal().array().log().sum() : -infinity;
  return point;
}

void walk_profile(Objective objective, const Scales& scales, const ProfilePoint& start, VectorXd step,
                  const std::function<ProfilePoint(const VectorXd&)>& assess, Profiles& profiles) {
  const Index j = start.variable;
  const Objective bounds = objective;
  const auto has_prior = [&](const GaussianPrior& term) { return term.precision(j, j) > 0; };
  const bool proper = std::isfinite(step(j) > 0 ? bounds.high(j) : bounds.low(j)) ||
                      std::ranges::any_of(bounds.prior_terms, has_prior);
  const double first_step = std::abs(step(j));
  VectorXd at = start.at.head(step.size());
  double drop = start.drop;
  int retreats = 0;
  bool failed = false;
  for (int round = 0; round < most_profile_steps; ++round) {
    const VectorXd guess = short_of_bounds(bounds, at, at + step);
    if (guess(j) == at(j)) return;
    objective.low(j) = objective.high(j) = guess(j);
    Scales own = scales;
    const Minimum floor = descend(objective, guess, own, {.batches = 20, .gain = 1e-3});
    const ProfilePoint point = floor.found() ? assess(floor.at) : ProfilePoint{guess, infinity};
    if (!(point.drop < deepest_drop)) {
      // A long step may have jumped the whole tail, or left the valley.
      if (drop > high_density) return;
      step = (guess - at) / 4;
      if (++retreats < most_retreats) continue;
      failed = !floor.found();
      break;
    }
    const double length = proper ? std::max(std::abs(guess(j) - start.at(j)) / first_step, 1.0) : 1;
    if (point.drop - std::log(length) < negligible_drop)
      profiles.points.push_back(on_profile(point, bounds, floor, j));
    if (guess(j) != at(j) + step(j)) return;
    step = (round == 0 ? 1 : 2) * (floor.at - at);
    at = floor.at;
    drop = point.drop;
  }
  // So far out, a cliff or a failure is the arithmetic's.
  const bool open = !proper && drop < negligible_drop && std::abs(at(j) - start.at(j)) > 1e6 * first_step;
  profiles.open = profiles.open || open;
  profiles.blocked = profiles.blocked || (failed && !open);
}

}  // namespace

void walk_profiles(const Objective& objective, const Scales& scales, const Guess& minimum,
                   const std::function<ProfilePoint(const VectorXd&)>& assess, Profiles& profiles) {
  Scales own = scales;
  const Minimum floor = descend(objective, minimum.centre, own, {.gain = infinity});
  const ProfilePoint top = assess(minimum.centre);
  if (!floor.found() || !(top.drop < deepest_drop)) return;
  for (Index j = 0; j < minimum.centre.size(); ++j) {
    const VectorXd along = minimum.covariance.col(j) / std::sqrt(minimum.covariance(j, j));
    if (!along.allFinite()) continue;
    const ProfilePoint start = on_profile(top, objective, floor, j);
    if (start.drop < negligible_drop) profiles.points.push_back(start);
    for (const double sds : {-2.0, 2.0})
      walk_profile(objective, scales, start, sds * along, assess, profiles);
  }
}

bool Profiles::outrun(const MatrixXd& draws) const {
  constexpr double most_beyond = 0.05;  // Of the mass within, since the marginals are rough.
  for (Index j = 0; j < draws.rows(); ++j) {
    const double low = draws.row(j).minCoeff();
    const double high = draws.row(j).maxCoeff();
    // Logarithms of masses. The first is overrated, and the second underrated.
    double within = -infinity;
    double beyond = -infinity;
    for (const ProfilePoint& point : points) {
      if (point.variable != j) continue;
      const double gap = std::max(low - point.at(j), point.at(j) - high);
      if (gap > 0) beyond = std::max(beyond, point.log_marginal + std::log(std::min(gap, high - low)));
      if (gap <= 0) within = std::max(within, point.log_marginal + std::log(high - low));
    }
    if (within > -infinity && beyond > within + std::log(most_beyond)) return true;
  }
  return false;
}

}  // namespace uq::fit
