#pragma once

#include <span>
#include <vector>

#include "stats/noise/noise.hpp"
#include "stats/noise/residue.hpp"
#include "stats/noise/tails.hpp"

namespace uq::stats {

/// What one log shows of a channel's sensor.
struct NoiseEvidence {
  std::vector<Residue> octaves;
  std::vector<Moments> stretches;
  double variance = 0;   // Of the log.
  double roughness = 0;  // The variance of white noise with the log's median third difference.
  Rounding rounding;
  Rails rails;
  bool holds = false;
  bool rests = false;  // Stretches in which the log stands still were left out.
  double silence_at_rest = 0;
};

/// The first of `explanations.machines`, if there is one, says whether repeated values are rounding. Without
/// one, rounding counts as noise.
NoiseEvidence noise_evidence(std::span<const double> times, std::vector<double> logged,
                             Explanations explanations);

/// A channel's noise in each log. They share its colour, and its size too unless one plainly differs.
struct NoiseEstimate {
  std::vector<Noise> sure;
  /// If the logs have much more that may be noise or may be the rig's doing: with that too.
  std::vector<Noise> possible;
  double shown_sd =
      std::numeric_limits<double>::quiet_NaN();  // In the first log, if it has enough rows to be sure.
};

NoiseEstimate estimate_noise(std::vector<NoiseEvidence> logs);

}  // namespace uq::stats
