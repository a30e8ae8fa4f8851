#pragma once

#include "fit/least_squares.hpp"

namespace uq::fit {

/// Whether the place where a descent came to rest is a minimum: `converged`, `blocked` or `stuck`.
/// `objective` is weighted by the noise, and `estimate.slope` is half its gradient.
Estimate::Outcome ending_of(const Problem& problem, const Objective& objective, const Estimate& estimate);

}  // namespace uq::fit
