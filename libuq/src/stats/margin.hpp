#pragma once

#include <cstdint>
#include <limits>

// A margin says how near a run is to failing a requirement.
namespace uq::stats {

/// The margin of a point that fails.
inline constexpr double failing = -std::numeric_limits<double>::infinity();

/// How much the margin says beyond yes or no.
enum class Guidance : std::uint8_t { none, partial, full };

}  // namespace uq::stats
