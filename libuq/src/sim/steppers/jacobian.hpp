#pragma once

#include "expr/linear.hpp"
#include "sim/steppers.hpp"

namespace uq::sim {

/// `diagonal` times the identity, less the Jacobian of the rates.
expr::SparseMatrix stage_matrix(const VectorField& field, Expr diagonal);

std::vector<Expr> slopes_by_time(const VectorField& field);

}  // namespace uq::sim
