#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "stats/noise/noise.hpp"

// How far a noise is from normal, which decides how much it lifts a maximum.
namespace uq::stats {

/// What a cubic and the model leave of a short stretch of a log.
struct Moments {
  double second = 0;
  double fourth = 0;
};

/// For stretches all along a log. `expected` has a column for each of the model's machines, or none.
std::vector<Moments> local_moments(std::span<const double> times, std::span<const double> logged,
                                   const Eigen::MatrixXd& expected);

/// From the stretches that hold just white noise of this variance. Normal, unless they plainly are not.
Noise::Tails tails_of(std::span<const Moments> stretches, double variance);

}  // namespace uq::stats
