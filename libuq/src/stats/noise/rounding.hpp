#pragma once

#include <span>
#include <vector>

#include "stats/noise/noise.hpp"

// What a log shows of its sensor by repeating values.
namespace uq::stats {

/// The grid that a log's values lie on, unless the signal's own levels explain it. `expected` is the model's
/// signal.
Rounding find_rounding(std::span<const double> logged, std::span<const double> expected);

/// The extremes at which values pile up.
Rails find_rails(std::span<const double> logged);

/// Whether a signal moves, and yet stands still from most rows to the next.
bool moves_in_steps(std::span<const double> signal);

/// Makes gaps of the rows that repeat a reading, if the log takes a new one only every few rows. Whether it
/// does.
bool blank_held(std::vector<double>& logged, double step);

/// The share of the rows in which the model's signal stands still where the log does too; 1 if it never does.
double share_at_rest(std::span<const double> logged, std::span<const double> expected);

/// Makes gaps of the stretches in which a log stands still, if rounding cannot be why: they say nothing of
/// the noise elsewhere. Whether there were any to speak of.
bool blank_rests(std::vector<double>& logged, double step);

}  // namespace uq::stats
