// A linearly implicit Rosenbrock step, with the symbolic Jacobian. Odeint's `rosenbrock4` takes only uBLAS
// vectors of numbers, so the stages are written out here.

#include <algorithm>
#include <cmath>

#include "expr/calculus.hpp"
#include "kernel/looped_lu.hpp"
#include "sim/steppers/jacobian.hpp"
#include "sim/steppers/rosenbrock_tableaus.hpp"
#include "uq/error.hpp"

namespace uq::sim {
namespace {

using Vector = std::vector<Expr>;
using Weights = RosenbrockTableau::Weights;

Weights plus(Weights sum, double factor, const Weights& more) {
  for (std::size_t i = 0; i < more.size(); ++i) sum[i] += factor * more[i];
  return sum;
}

/// The stages of one step. In a staged field each part of a stage is a pass that is compiled once, and its
/// results lie in arrays. Otherwise they are expressions, and the step has no passes.
class RosenbrockStages {
 public:
  RosenbrockStages(const VectorField& field, double gamma, Step& step)
      : field_(field), passes_(step.passes), diagonal_(per_h_ * (1 / gamma)) {
    if (field.staged && std::isinf(stiff_cost(field).step))
      throw InputError({}, "the model is too large and densely coupled for a stiff stepper",
                       "leave `stepper` out");
    step.jacobian = jacobian_of(field);
    const expr::SparseMatrix matrix = stage_matrix(step.jacobian, diagonal_);
    const expr::Pivots order = expr::choose_pivots(expr::pattern_of(matrix));
    if (field.staged) {
      prepare_passes(matrix, order);
    } else {
      elimination_.emplace(matrix, order);
      inverse_pivots_ = elimination_->inverse_pivots();
    }
  }

  [[nodiscard]] Expr per_h() const { return per_h_; }
  [[nodiscard]] const Vector& from_last(int back) const { return stages_.rbegin()[back]; }

  /// Each is about 1 / (1 - gamma h lambda), for an eigenvalue of the Jacobian.
  [[nodiscard]] Vector gains() const {
    Vector gains = inverse_pivots_;
    for (Expr& gain : gains) gain = gain * diagonal_;
    return gains;
  }

  Vector solve(const Vector& right) {
    if (!field_.staged) return elimination_->solve(right);
    passes_.push_back(storing(right_, right));
    return solve_right();
  }

  void add(const RosenbrockTableau::Stage& stage) {
    const Expr time_weight = graph_.constant(stage.time_weight);
    const Expr share = graph_.constant(stage.share);
    if (stages_.empty()) {
      stages_.push_back(solve(with_time(field_.start_rates, time_weight)));
    } else if (!field_.staged) {
      stages_.push_back(solve(right_side(share, time_weight, sum(stage.move), sum(stage.push))));
    } else {
      passes_.push_back(along_arrays({{move_[0], sum_at(0, stage.move)}, {push_[0], sum_at(0, stage.push)}}));
      passes_.push_back({.stores = {{share_, share}, {time_weight_, time_weight}}});
      passes_.push_back(evaluate_);
      stages_.push_back(solve_right());
    }
  }

  /// Of the stages, for each state.
  Vector sum(const Weights& weights) {
    if (field_.staged && !weights.empty()) {
      const Vector sums = array();
      passes_.push_back(along_arrays({{sums[0], sum_at(0, weights)}}));
      return sums;
    }
    Vector sums(field_.states.size());
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] = sum_at(i, weights);
    return sums;
  }

 private:
  [[nodiscard]] Vector array() const {
    return graph_.variables(field_.states.size(), expr::Pace::continuous);
  }

  [[nodiscard]] kernel::Source along_arrays(std::vector<kernel::Store> stores) const {
    return {.stores = std::move(stores), .repeats = static_cast<int>(field_.states.size())};
  }

  static kernel::Source storing(const Vector& variables, const Vector& values) {
    kernel::Source source;
    for (std::size_t i = 0; i < values.size(); ++i) source.stores.push_back({variables[i], values[i]});
    return source;
  }

  void prepare_passes(const expr::SparseMatrix& matrix, const expr::Pivots& order) {
    // Unrolled, a small factorisation stays in registers. A large one takes seconds to compile.
    constexpr double most_unrolled = 3000;
    kernel::Source first;
    const auto keep = [&](Expr& x) {
      if (x.is_leaf() || x.pace() <= expr::Pace::settled) return;
      first.stores.push_back({graph_.variable(expr::Pace::continuous), x});
      x = first.stores.back().variable;
    };
    right_ = array();
    if (order.products() > most_unrolled) {
      const kernel::LoopedLu lu(matrix, order, field_.is_stepping, kernel::Target::host());
      first = lu.factoring();
      solving_ = lu.solving(right_);
      inverse_pivots_ = lu.inverse_pivots();
    } else {
      expr::Elimination lu(matrix, order);
      lu.for_each_entry(keep);
      solving_ = storing(right_, lu.solve(right_));
      inverse_pivots_ = lu.inverse_pivots();
    }
    std::ranges::for_each(by_time_, keep);
    keep(per_h_);
    passes_.push_back(std::move(first));
    share_ = graph_.variable(expr::Pace::continuous);
    time_weight_ = graph_.variable(expr::Pace::continuous);
    move_ = array();
    push_ = array();
    evaluate_ = storing(right_, right_side(share_, time_weight_, move_, push_));
  }

  Vector solve_right() {
    const Vector solution = array();
    passes_.push_back(solving_);
    passes_.push_back(along_arrays({{solution[0], right_[0]}}));
    return solution;
  }

  [[nodiscard]] Expr sum_at(std::size_t state, const Weights& weights) const {
    Expr sum = graph_.constant(0);
    for (std::size_t stage = 0; stage < weights.size(); ++stage)
      sum = add_product(weights[stage], stages_[stage][state], sum);
    return sum;
  }

  [[nodiscard]] Vector with_time(Vector rates, Expr weight) const {
    for (std::size_t i = 0; i < rates.size(); ++i)
      rates[i] = add_product(times(field_.h, weight), by_time_[i], rates[i]);
    return rates;
  }

  [[nodiscard]] Vector right_side(Expr share, Expr time_weight, const Vector& move,
                                  const Vector& push) const {
    expr::Substitution there;
    there.set(field_.time, fma(field_.h, share, field_.time));
    for (std::size_t i = 0; i < move.size(); ++i) there.set(field_.states[i], field_.states[i] + move[i]);
    Vector right = with_time(there(field_.rates), time_weight);
    for (std::size_t i = 0; i < right.size(); ++i) right[i] = add_product(per_h_, push[i], right[i]);
    return right;
  }

  const VectorField& field_;
  kernel::Sequence& passes_;
  expr::Graph& graph_ = *field_.h.graph;
  Expr per_h_ = 1 / greater(field_.h, 1e-100);  // A sample at the start of a step is read with a step of 0.
  const Expr diagonal_;
  Vector by_time_ = slopes_by_time(field_);
  Vector inverse_pivots_;
  std::vector<Vector> stages_;
  std::optional<expr::Elimination> elimination_;
  // When staged:
  Expr share_;
  Expr time_weight_;
  Vector move_;
  Vector push_;
  Vector right_;
  kernel::Source evaluate_;
  kernel::Source solving_;
};

}  // namespace

Step rosenbrock_step(Method method, const VectorField& field) {
  const RosenbrockTableau tableau = method == Method::rodas5p ? rodas5p() : rodas4();
  Step step{.exponent = -1.0 / 8, .safety = 0.65};  // So that it is about as accurate as order 8.
  RosenbrockStages stages(field, tableau.gamma, step);
  const auto times_each = [](Vector values, Expr factor) {
    for (Expr& value : values) value = times(value, factor);
    return values;
  };
  step.gains = stages.gains();
  // A state that is pulled back quickly keeps little of the rounding in its rate, and passes it on to others.
  constexpr double roundings = 4;
  step.noise =
      times_each(stages.solve(expr::Magnitude()(field.rates)), roundings * expr::epsilon * stages.per_h());
  for (const RosenbrockTableau::Stage& stage : tableau.stages) stages.add(stage);
  // That is a bound, and rounding often cancels. Where it does, the last stage is far smaller than the one
  // before.
  for (std::size_t i = 0; i < step.noise.size(); ++i) {
    const Expr fall = stages.from_last(0)[i] * rough_power(abs(stages.from_last(1)[i]), -1);
    step.noise[i] = greater(abs(step.noise[i]) * lesser(pow(8 * fall, 2), 1), 0);
  }
  step.end = stages.sum(tableau.change);
  std::ranges::transform(field.states, step.end, step.end.begin(), std::plus<>());
  step.start_slopes = times_each(stages.sum(plus(tableau.change, 1, tableau.square)), stages.per_h());
  const Weights end_rise =
      plus(plus(plus(tableau.change, -1, tableau.square), -1, tableau.cube), -1, tableau.quartic);
  step.end_slopes = times_each(stages.sum(end_rise), stages.per_h());
  if (field.has_guards) {
    // The highest term of the dense output stands for the error of the cubic.
    constexpr double bow = 0.25;  // Four times how far s^2 (1 - s)^2 gets from 0.
    step.defects = {times_each(stages.sum(tableau.quartic.empty() ? tableau.cube : tableau.quartic),
                               bow * stages.per_h())};
    step.defect_weights = {0};
  }
  // Not `per_h`: the norm divides by the true step.
  step.error = [errors = times_each(stages.from_last(0), 1 / field.h)](const Vector&, const Norm& norm) {
    return norm(errors);
  };
  return step;
}

}  // namespace uq::sim
