#pragma once

#include <limits>
#include <vector>

#include "stats/noise/evidence.hpp"

namespace uq::stats {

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
