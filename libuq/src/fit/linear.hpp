#pragma once

#include <functional>
#include <optional>

#include "fit/problem.hpp"

// Small dense algebra. Each of Eigen's decompositions is compiled once, here.
namespace uq::fit {

/// matrix = vectors * diag(values) * vectors', with the values ascending.
struct Eigensystem {
  VectorXd values;
  MatrixXd vectors;
};

Eigensystem eigensystem(const MatrixXd& symmetric);

/// The matrix with the same eigenvectors and `change` applied to each eigenvalue.
MatrixXd spectral_map(const MatrixXd& symmetric, const std::function<double(double)>& change);

/// Lower triangular L with L * L' = `symmetric`. Nothing unless that is positive definite.
std::optional<MatrixXd> cholesky(const MatrixXd& symmetric);

/// L with L * L' = `covariance`, which may be singular or mix very different scales. Its columns are the
/// principal axes of the correlation matrix.
MatrixXd principal_root(const MatrixXd& covariance);

/// The inverse of a positive semi-definite matrix. Once it is scaled to a unit diagonal, directions with an
/// eigenvalue below `least` are left out.
MatrixXd generalised_inverse(const MatrixXd& symmetric, double least = 1e-14);

MatrixXd solve_lower(const MatrixXd& lower, const MatrixXd& right);

MatrixXd product(const MatrixXd& left, const MatrixXd& right);

/// left' * right
MatrixXd inner(const Eigen::Ref<const MatrixXd>& left, const Eigen::Ref<const MatrixXd>& right);

/// outer * middle * outer'
MatrixXd sandwich(const MatrixXd& outer, const MatrixXd& middle);

/// Of points in columns.
MatrixXd sample_covariance(const MatrixXd& points);

/// A variable without variance is uncorrelated with the others.
MatrixXd correlation_of(const MatrixXd& covariance);

}  // namespace uq::fit
