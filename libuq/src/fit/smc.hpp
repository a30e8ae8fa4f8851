#pragma once

#include "fit/convergence.hpp"
#include "fit/mixture.hpp"

namespace uq::fit {

/// The logarithm of a density, which need not be normalised, at each column. Minus infinity where it is 0.
using LogDensity = std::function<VectorXd(const MatrixXd& points)>;

struct SamplerOptions {
  Index particles = 4000;
  std::uint64_t seed = 1;
  Progress progress;
};

struct Population {
  MatrixXd points;  // Equally weighted. None if the density was 0 wherever the guesses led.
  double log_evidence = std::numeric_limits<double>::quiet_NaN();  // Of the density's integral.
  double log_evidence_error = std::numeric_limits<double>::quiet_NaN();
  Convergence convergence;
  int stages = 0;
};

/// Draws from heavy-tailed versions of the guesses, then tempers from their density to `target`. The better
/// the guesses, the fewer the stages; a prior alone will do.
///
/// Populations that all start too narrow agree with one another, and are all wrong. If the guesses may miss
/// part of the target, give a `dispersed` one that holds all of it. The draws then start from that alone.
Population sample(const LogDensity& target, const std::vector<Guess>& guesses, const SamplerOptions& options,
                  const std::optional<Guess>& dispersed = {});

}  // namespace uq::fit
