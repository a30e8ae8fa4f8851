#pragma once

#include "sim/plan.hpp"

namespace uq::sim {

/// The largest that a state has been, once it has reached `end`.
inline Expr grown_size(const Tracked& state, Expr end) { return greater(abs(end), state.size); }

/// The least size that a state's errors are weighed by.
Expr floor_of(const Plan& plan, Expr size);

/// What they are weighed by between steps.
Expr scale_of(const Plan& plan, const Tracked& state);

/// The `Norm` of a step with these ends.
class ErrorNorm {
 public:
  ErrorNorm(const Plan& plan, const Step& step, const std::vector<Expr>& ends);

  Expr operator()(const std::vector<Expr>& errors);

  /// Each state's error over what is allowed, from the first call.
  [[nodiscard]] const std::vector<Expr>& ratios() const { return ratios_; }

  /// The condition that some state loses digits in the step. `error` is what the method made of the norms.
  [[nodiscard]] Expr loses_digits(Expr error) const;

  /// Notes the digits that states lose in the step, where it is `taken`, and whether one that has lost some
  /// is growing back.
  void note_losses(expr::Updates& updates, Expr taken, Expr error, const std::vector<Expr>& end_slopes) const;

 private:
  struct State {
    Expr end;    // Its size there.
    Expr level;  // At whichever end it is larger.
    Expr scale;  // What it is weighed by.
    Expr noise;
    Expr weight;
    // The error in the first call is the product of these:
    Expr factor;
    Expr error;
  };

  [[nodiscard]] std::vector<Expr> rounding_noise() const;
  [[nodiscard]] Expr can_lose(std::size_t index) const;
  [[nodiscard]] Expr correction(Expr error) const;
  [[nodiscard]] Expr loss(std::size_t index, Expr correction) const;

  const Plan& plan_;
  const Step& step_;
  const Expr allowed_ =
      plan_.frame.tolerance / plan_.frame.h;  // A step of 0 only reads a sample, and is not judged.
  std::vector<State> states_;
  std::vector<Expr> ratios_;
  Expr first_total_;
};

}  // namespace uq::sim
