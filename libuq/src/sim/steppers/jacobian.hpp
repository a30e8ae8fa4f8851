#pragma once

#include "expr/linear.hpp"
#include "sim/steppers.hpp"

namespace uq::sim {

expr::SparseMatrix jacobian_of(const VectorField& field);

/// `diagonal` times the identity, less the Jacobian.
expr::SparseMatrix stage_matrix(expr::SparseMatrix jacobian, Expr diagonal);

std::vector<Expr> slopes_by_time(const VectorField& field);

}  // namespace uq::sim
