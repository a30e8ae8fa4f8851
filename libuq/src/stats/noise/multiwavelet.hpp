#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

namespace uq::stats {

/// What some series hold in one octave of frequency. White noise has its own variance in every coefficient.
struct Details {
  static constexpr Eigen::Index a_block = 4;  // Coefficients, in each block but the last.
  Eigen::MatrixXd values;                     // Coefficients by series, in the order of time.
  /// Around each coefficient: the mean square of the first series, and of its change from sample to sample.
  Eigen::ArrayXd size;
  Eigen::ArrayXd slope;
};

/// The octaves of the columns of `series`, fastest first. From sixteen samples on, the last is their best
/// cubic in `times`, less its mean. No other has anything of a cubic, however uneven the times. Under seven
/// samples only lower degrees are taken out, and under three there is no octave.
std::vector<Details> multiwavelet_details(std::span<const double> times, const Eigen::MatrixXd& series);

}  // namespace uq::stats
