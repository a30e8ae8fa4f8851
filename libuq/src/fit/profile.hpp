#pragma once

#include "fit/levenberg_marquardt.hpp"
#include "fit/mixture.hpp"

namespace uq::fit {

/// A point, and how far the logarithm of the posterior density lies below its highest there.
struct ProfilePoint {
  VectorXd at;
  double drop = 0;
  Index variable = 0;       // The one whose profile it is on,
  double log_marginal = 0;  // and Laplace's approximation of its marginal density, but for a constant.
};

/// How far the probability reaches.
struct Profiles {
  std::vector<ProfilePoint> points;  // Those on the floor of a valley that may still hold some.
  bool blocked = false;              // The model fails where the density is still high.
  bool open = false;                 // A variable with a flat prior can grow for ever.

  /// Whether the profiles show much probability beyond the extremes of `draws`.
  [[nodiscard]] bool outrun(const MatrixXd& draws) const;
};

/// Moves each variable up and down from a minimum of `objective`, and fits the others at each step. `assess`
/// gives what is to be kept of a point. Adds to `profiles`.
void walk_profiles(const Objective& objective, const Scales& scales, const Guess& minimum,
                   const std::function<ProfilePoint(const VectorXd&)>& assess, Profiles& profiles);

}  // namespace uq::fit
