#include "fit/linear.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <algorithm>

namespace uq::fit {
namespace {

VectorXd inverse_root_diagonal(const MatrixXd& symmetric) {
  return symmetric.diagonal().unaryExpr([](double value) { return value > 0 ? 1 / std::sqrt(value) : 0.0; });
}

}  // namespace

Eigensystem eigensystem(const MatrixXd& symmetric) {
  if (symmetric.size() == 0) return {};
  const Eigen::SelfAdjointEigenSolver<MatrixXd> solver{symmetric};
  return {solver.eigenvalues(), solver.eigenvectors()};
}

MatrixXd spectral_map(const MatrixXd& symmetric, const std::function<double(double)>& change) {
  Eigensystem system = eigensystem(symmetric);
  for (double& value : system.values) value = change(value);
  return sandwich(system.vectors, system.values.asDiagonal());
}

std::optional<MatrixXd> cholesky(const MatrixXd& symmetric) {
  const Eigen::LLT<MatrixXd> factors{symmetric};
  if (factors.info() != Eigen::Success || !factors.matrixLLT().allFinite()) return std::nullopt;
  return MatrixXd{factors.matrixL()};
}

MatrixXd principal_root(const MatrixXd& covariance) {
  const Eigensystem system = eigensystem(correlation_of(covariance));
  const VectorXd sd = covariance.diagonal().cwiseMax(0).cwiseSqrt();
  const VectorXd lengths = system.values.cwiseMax(0).cwiseSqrt();
  return sd.asDiagonal() * system.vectors * lengths.asDiagonal();
}

MatrixXd generalised_inverse(const MatrixXd& symmetric, double least) {
  const VectorXd scale = inverse_root_diagonal(symmetric);
  const MatrixXd inverse =
      spectral_map(correlation_of(symmetric), [=](double value) { return value > least ? 1 / value : 0.0; });
  return scale.asDiagonal() * inverse * scale.asDiagonal();
}

MatrixXd solve_lower(const MatrixXd& lower, const MatrixXd& right) {
  return lower.triangularView<Eigen::Lower>().solve(right);
}

MatrixXd product(const MatrixXd& left, const MatrixXd& right) { return left * right; }

MatrixXd inner(const Eigen::Ref<const MatrixXd>& left, const Eigen::Ref<const MatrixXd>& right) {
  // With few columns, dot products beat packing the operands for a blocked product.
  if (left.cols() * right.cols() <= 144) return left.transpose().lazyProduct(right);
  return product(left.transpose(), right);
}

MatrixXd sandwich(const MatrixXd& outer, const MatrixXd& middle) {
  return product(product(outer, middle), outer.transpose());
}

MatrixXd sample_covariance(const MatrixXd& points) {
  const VectorXd mean = points.rowwise().mean();
  const MatrixXd deviations = (points.colwise() - mean).transpose();
  return inner(deviations, deviations) / static_cast<double>(std::max<Index>(points.cols() - 1, 1));
}

MatrixXd correlation_of(const MatrixXd& covariance) {
  const VectorXd scale = inverse_root_diagonal(covariance);
  MatrixXd correlation = scale.asDiagonal() * covariance * scale.asDiagonal();
  correlation.diagonal().setOnes();
  return correlation;
}

}  // namespace uq::fit
