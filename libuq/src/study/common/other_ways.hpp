#pragma once

#include <cmath>
#include <vector>

#include "spec/experiment.hpp"

namespace uq::study {

/// The setup as it would be under the ways of replaying that remain open: each input changed alone, and all
/// of them together. None if every way is known.
std::vector<spec::Setup> under_other_ways(const spec::Setup& setup);

/// Stretches the `low` and `high` of a figure to those that it has under another way.
template <typename Figure>
void cover_interval(Figure& own, const Figure& other) {
  own.low = std::fmin(own.low, other.low);
  own.high = std::fmax(own.high, other.high);
}

}  // namespace uq::study
