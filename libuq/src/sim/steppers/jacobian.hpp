#pragma once

#include "expr/linear.hpp"
#include "sim/steppers.hpp"

namespace uq::sim {

/// `diagonal` times the identity, less the Jacobian of the rates.
expr::SparseMatrix stage_matrix(const VectorField& field, Expr diagonal);

}  // namespace uq::sim
