#pragma once

#include "fit/least_squares.hpp"
#include "fit/smc.hpp"

namespace uq::fit {

/// The posterior of the variables, then the noise variables. Channels with a stated noise have independent
/// normal errors. For the others, the noise is integrated out, and the likelihood is widened to the
/// covariance that `estimate` found. The evidence is given only if it means something: with proper priors
/// and a noise stated for every channel.
Population posterior(const Problem& problem, const Estimate& estimate, const SamplerOptions& options);

/// Each noise variable at the size of its channels' residuals, with the sd of that coordinate.
Guess noise_estimates(const Problem& problem, const Estimate& estimate);

}  // namespace uq::fit
