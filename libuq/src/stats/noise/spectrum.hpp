#pragma once

#include <Eigen/Core>
#include <span>

namespace uq::stats {

/// What is left unexplained in one octave of some logs, as the variance of white noise that would leave as
/// much.
struct Octave {
  double variance = 0;
  double freedom = 0;
  double misfit = 0;    // What is left of a machine that has no noise.
  bool steady = false;  // As in `Residue`.
};

/// Equally likely spectra of the noise: octaves, fastest first, by spectra. The last octave reaches down to
/// no frequency. `freedom` gets the degrees of freedom of a factor that is common to all octaves.
Eigen::ArrayXXd likely_spectra(std::span<const Octave> octaves, double& freedom);

}  // namespace uq::stats
