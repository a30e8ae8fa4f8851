#pragma once

#include <span>
#include <vector>

#include "stats/noise/noise.hpp"

// What a log shows of its sensor by repeating values.
namespace uq::stats {

/// The grid that a log's values lie on, unless the signal's own levels explain it. `expected` is the model's
/// signal.
Rounding find_rounding(std::span<const double> logged, std::span<const double> expected);

/// Whether a log mostly stands still where the model's signal does.
bool rests_with(std::span<const double> logged, std::span<const double> expected);

/// Makes gaps of the stretches in which a log stands still, if rounding cannot be why: they say nothing of
/// the noise elsewhere. Whether there were any to speak of.
bool blank_rests(std::vector<double>& logged, double step);

}  // namespace uq::stats
