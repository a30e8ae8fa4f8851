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
  double expected = 0;  // What the model's own signal has.
  bool steady = false;  // As in `Residue`.
};

struct Spectra {
  /// Equally likely spectra of the noise: octaves, fastest first, by spectra. The last octave reaches down to
  /// no frequency.
  Eigen::ArrayXXd variances;
  double freedom = 0;       // Of a factor that is common to all octaves.
  bool has_signal = false;  // Some octave has far more than noise could.
  bool is_plain = false;    // Many samples show white noise and one Gauss-Markov process, and nothing else.
};

Spectra likely_spectra(std::span<const Octave> octaves);

}  // namespace uq::stats
