#include "ensemble/growing_modes.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <limits>

namespace uq::ensemble {
namespace {

/// Osborne's balancing, which Eigen leaves out. It keeps the eigenvalues, and frees their rounding from the
/// states' units.
void balance(Eigen::MatrixXd& matrix) {
  constexpr int most_sweeps = 20;
  const Eigen::VectorXd diagonal = matrix.diagonal();
  matrix.diagonal().setZero();
  bool changed = true;
  for (int sweep = 0; changed && sweep < most_sweeps; ++sweep) {
    changed = false;
    for (Eigen::Index i = 0; i < matrix.rows(); ++i) {
      const double row = matrix.row(i).lpNorm<1>();
      const double column = matrix.col(i).lpNorm<1>();
      if (row <= 4 * column && column <= 4 * row) continue;
      changed = true;
      // A state that only reads others, or is only read, has its diagonal entry for an eigenvalue.
      const bool is_alone = row == 0 || column == 0;
      matrix.row(i) *= is_alone ? 0 : std::sqrt(column) / std::sqrt(row);
      matrix.col(i) *= is_alone ? 0 : std::sqrt(row) / std::sqrt(column);
    }
  }
  matrix.diagonal() = diagonal;
}

/// A step of order 5 damps by about the sixth power of its angle, which must stay well under the growth.
double longest_step_for(std::complex<double> mode) {
  return std::min(2 * std::pow(mode.real() / std::abs(mode), 0.2), 1.0) / std::abs(mode);
}

}  // namespace

HiddenGrowth hidden_growth(Eigen::MatrixXd jacobian, double step, double least_rate) {
  if (jacobian.size() == 0 || !jacobian.allFinite()) return {};
  balance(jacobian);
  const Eigen::EigenSolver<Eigen::MatrixXd> solver(jacobian, false);
  if (solver.info() != Eigen::Success) return {};
  const double rounding = 100 * std::numeric_limits<double>::epsilon() * jacobian.norm();
  HiddenGrowth found{.longest_step = step};
  for (const std::complex<double> mode : solver.eigenvalues()) {
    if (mode.real() <= std::max(least_rate, rounding) || step <= 2 * longest_step_for(mode)) continue;
    found = {std::max(found.rate, mode.real()), std::min(found.longest_step, longest_step_for(mode))};
  }
  return found;
}

}  // namespace uq::ensemble
