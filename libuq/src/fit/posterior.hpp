#pragma once

#include "fit/least_squares.hpp"
#include "fit/smc.hpp"

namespace uq::fit {

struct Posterior : Population {
  bool blocked = false;  // The model fails where the density is still high, so the draws may be cut short.
  bool open = false;     // It has no end in some direction.
  bool short_tails = false;  // It may reach well beyond the draws.

  /// More draws would not help.
  [[nodiscard]] bool settled() const { return convergence.reached() && !short_tails; }
  [[nodiscard]] bool converged() const { return settled() && !blocked && !open; }
};

/// The posterior of the variables, then the noise variables. Channels with a stated noise have independent
/// normal errors. For the others, the noise is integrated out, and the likelihood is widened to the
/// covariance that `estimate` found. The evidence is given only if it means something: with proper priors
/// and a noise stated for every channel.
Posterior posterior(const Problem& problem, const Estimate& estimate, const SamplerOptions& options);

/// Each noise variable at the size `noise` of its channels' residuals, with the sd of that coordinate.
Guess noise_estimates(const Problem& problem, const Estimate& estimate, const VectorXd& noise);

}  // namespace uq::fit
