#pragma once

#include "fit/problem.hpp"

// What correlated errors along a trace do to a fit.
namespace uq::fit {

struct ScoreCovariance {
  MatrixXd covariance;
  double freedom = infinity;  // Of the estimate, as for Student's t.
  bool coloured = false;      // The residuals are plainly no white noise.
};

/// The covariance of basis' * errors over one block of traces, estimated from its residuals.
///
/// `basis` holds this block's rows of an orthonormal basis for what the fit can change, and `residuals` are
/// orthogonal to the whole of it. Errors matter at the frequencies at which the basis has its power, so
/// their spectrum is estimated there: a white plus first-order shape by Whittle's likelihood, times the
/// smoothed periodogram of what that shape leaves. Both allow for the power that the fit itself took out of
/// each frequency. Cross-spectra carry what the channels have in common.
ScoreCovariance score_covariance(const Block& block, const MatrixXd& basis, const VectorXd& residuals);

}  // namespace uq::fit
