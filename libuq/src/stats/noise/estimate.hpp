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
  Rounding rounding;
  bool silent_at_rest = false;
};

/// The first of `explanations.machines`, if there is one, says whether repeated values are rounding. Without
/// one, rounding counts as noise.
NoiseEvidence noise_evidence(std::span<const double> times, std::vector<double> logged,
                             Explanations explanations);

/// The noise of one channel in each log. They share its colour, and its size too unless one plainly differs.
std::vector<Noise> estimate_noise(std::vector<NoiseEvidence> logs);

}  // namespace uq::stats
