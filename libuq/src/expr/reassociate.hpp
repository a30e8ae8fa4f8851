#pragma once

#include "expr/fold.hpp"

namespace uq::expr {

/// A factor of `x` that changes more seldom than `pace`, or 1, and the rest.
std::pair<Expr, Expr> slow_factor(Expr x, Pace pace);

/// Restates expressions so that they cost less to repeat: factors that change seldom are gathered, dividing
/// by them becomes multiplying, and products fuse with sums. Results move by a few ulp.
class Reassociate {
 public:
  /// Without `fuses`, a product that several sums share rounds alike in all of them.
  explicit Reassociate(bool fuses = true);
  Expr operator()(Expr x);

 private:
  std::vector<Rewriter> passes_;
};

}  // namespace uq::expr
