#pragma once

#include "expr/fold.hpp"
#include "kernel/target.hpp"

namespace uq::kernel {

/// Writes sin, cos, exp and log out as arithmetic, good to 2 ulp, with SLEEF behind them for arguments
/// outside their range. Also spells out the operations that are no single instruction.
expr::Rewriter inline_maths(const Target& target);

}  // namespace uq::kernel
