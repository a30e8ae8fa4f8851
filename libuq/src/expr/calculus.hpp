#pragma once

#include "expr/fold.hpp"

namespace uq::expr {

/// Derivatives along one direction: `set` the rate of each variable that moves. A jump counts as flat.
class Derivative : public Rewriter {
 public:
  Derivative();
  /// The partial derivative by one variable.
  explicit Derivative(Expr variable);
};

/// The partial derivatives of expressions by some variables, for a sparse Jacobian.
class Gradient {
 public:
  using Slopes =
      std::vector<std::pair<int, Expr>>;  // By the place of the variable, in order. The rest are 0.

  explicit Gradient(std::span<const Expr> variables);
  Slopes operator()(Expr x) { return slopes_(x); }

 private:
  Fold<Slopes> slopes_;
};

/// A first-order bound on the error of an expression: `set` that of each variable that has one.
class Propagation : public Rewriter {
 public:
  Propagation();
};

/// The size of the terms that an expression adds up, whatever cancels among them. Its rounding error is about
/// epsilon times this. `set` a variable to give it a size other than that of its value.
class Magnitude : public Rewriter {
 public:
  Magnitude();
};

/// An expression as `scale * (core - level)`, with everything that changes more seldom than `pace` in
/// `level`. Expressions that differ only by such terms, or by a constant factor, get the same core.
struct Affine {
  Expr core;
  Expr level;
  double scale = 1;
};
Affine separate(Expr x, Pace pace);

}  // namespace uq::expr
