#pragma once

#include "model/system.hpp"

namespace uq::measure {

using expr::Expr;

/// How a solver follows the expressions of a system. Within a step it holds every switch where it is, and it
/// ends the step wherever one that is watched moves.
class Path {
 public:
  virtual ~Path() = default;

  /// With every jump and kink held, and so smooth over a step.
  virtual Expr smooth(Expr x, const model::Origin& origin) = 0;
  /// With only its jumps held: the value on this side of the end of a step.
  virtual Expr one_sided(Expr x) = 0;
  /// The value at an instant that has settled. It adds no switches.
  virtual Expr instant(Expr x) = 0;
  /// Asks that the switches in a result of `smooth` be located while `needed` holds.
  virtual void watch(Expr smooth, Expr needed) = 0;
};

}  // namespace uq::measure
