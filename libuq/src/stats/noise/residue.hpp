#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

namespace uq::stats {

/// So many values in an octave surely tell a tone from noise.
inline constexpr Eigen::Index enough_for_tones = 56;

/// Series on a log's own times that may account for parts of it. Any may have no columns.
struct Explanations {
  Eigen::MatrixXd machines;  // What the model gives for some machines.
  Eigen::MatrixXd twins;     // For others, as the log would have them if it had no noise.
  Eigen::MatrixXd related;   // Such as inputs, or another run. These may also lead or lag a little.
};

/// What nothing accounts for in one octave of a log.
struct Residue {
  Eigen::ArrayXd values;  // With the variance of white noise that would leave as much.
  Eigen::ArrayXd size;    // As in `Details`.
  Eigen::ArrayXd slope;
  double freedom = 0;
  double misfit = 0;    // The variance that is left of a twin, which has no noise.
  double expected = 0;  // The variance of the first machine itself, but for any tone.
  bool steady = false;  // It has many values, keeps its size along the log, and does not repeat itself.
};

/// Octave by octave, fastest first. Samples that are NaN in `logged` are left out. `step` is that of its
/// rounding, or 0.
std::vector<Residue> residues(std::span<const double> times, std::span<const double> logged,
                              const Explanations& explanations, double step = 0);

/// The mean square, without the rare large values that a jump makes. Those of one `step` are kept.
double trimmed_variance(const Eigen::ArrayXd& values, double step = 0);

}  // namespace uq::stats
