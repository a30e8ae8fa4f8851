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
  double variance = 0;    // Of the log.
  double roughness = 0;   // The variance of white noise with the log's median third difference.
  bool followed = false;  // A machine follows the log, and leaves nothing smoother than white noise.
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

}  // namespace uq::stats
