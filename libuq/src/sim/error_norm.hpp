#pragma once

#include "sim/plan.hpp"

namespace uq::sim {

/// The largest that a state has been, once it has reached `end`.
inline Expr grown_size(const Tracked& state, Expr end) { return greater(abs(end), state.size); }

/// The `Norm` of a step with these ends.
class ErrorNorm {
 public:
  ErrorNorm(const Plan& plan, const std::vector<Expr>& ends);

  Expr operator()(const std::vector<Expr>& errors);

  /// Each state's error over what is allowed, from the first call.
  [[nodiscard]] const std::vector<Expr>& ratios() const { return ratios_; }

 private:
  const Plan& plan_;
  std::vector<Expr> weights_;
  std::vector<Expr> ratios_;
};

}  // namespace uq::sim
