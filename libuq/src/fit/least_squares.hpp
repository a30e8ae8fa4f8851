#pragma once

#include "fit/covariance.hpp"

namespace uq::fit {

struct Estimate {
  enum class Outcome {
    no_answer,   // The model gave no finite residuals anywhere that was tried.
    lost,        // See `Options::give_up_above`.
    no_freedom,  // The fit can meet every observation of a channel, so nothing shows the size of its errors.
    stopped,     // Out of iterations.
    blocked,     // On the way down, the model fails.
    stuck,       // The descent could not move, though it is at no minimum.
    converged,
  };
  struct Rival {
    VectorXd at;
    MatrixXd covariance;
    VectorXd noise;
    double excess = 0;  // Its chi-squared less the best one's, allowing for correlated errors.
  };

  Outcome outcome = Outcome::no_answer;
  VectorXd at;
  MatrixXd covariance;
  MatrixXd independent_covariance;  // The textbook's, as if every residual were independent.
  VectorXd noise;                   // The sd of each channel's errors, stated or estimated.
  VectorXd freedom;                 // Each channel's observations, less what the fit used up.
  VectorXd weighting;               // What each channel's residuals were divided by.
  VectorXd residuals;               // Weighted so.
  VectorXd slope;                   // Of half the cost: 0, but for variables on a bound.
  Tangent tangent;
  Errors errors;
  Scales scales;
  std::vector<GaussianPrior>
      prior_terms;             // The priors, and what stands in for one where the data say nothing.
  MatrixXd inverse_curvature;  // With the prior terms.
  std::vector<Combination> combinations;
  std::vector<Rival> rivals;  // Other minima that the data do not rule out, best first.
  int starts = 0;
  bool rugged = false;  // Few of them reached the best minimum.

  /// How far the fit would move if the residuals, not weighted, changed by each column of `changes`.
  [[nodiscard]] MatrixXd response(const Problem& problem, MatrixXd changes) const;
};

/// The most probable values, and margins that allow for correlated errors and for misfit.
/// With one channel and flat priors, the values are those of plain least squares. Several channels are each
/// weighted by the size of their own residuals.
Estimate least_squares(const Problem& problem, const Options& options = {});

}  // namespace uq::fit
