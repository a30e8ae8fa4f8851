// The weighted norm of a step's error (Hairer, Norsett and Wanner, Solving ODEs I, II.4), as a sum of
// squares, not a mean. There is no absolute tolerance. A state is weighed by its own size, down to
// `Frame::depth` times the largest that it has been, plus the rounding of its rate. Below that it loses
// digits, which is noted for `falls.cpp` to judge.

#include "sim/error_norm.hpp"

namespace uq::sim {
namespace {

constexpr double rate_rounding = 2 * rounding;  // Of the terms of a rate, as the stages magnify it.

Expr over(Expr a, Expr b) { return a * rough_power(b, -1); }

/// A state that leaps far in a step has been driven there, and what was lost of it before no longer counts.
/// One that grew so by itself still has the pace for it at the end, where its tangent would add `rise` in
/// another step. The power of that pace stays above the exponential, as far as a step can follow one.
Expr is_kicked(Expr before, Expr size_after, Expr rise) {
  return size_after > greater(pow(over(rise, size_after), 6), 32) * before;
}

}  // namespace

Expr floor_of(const Plan& plan, Expr size) {
  constexpr double least = 1e-280;  // The error allowed of it must be a normal number.
  return plan.follows_falls() ? greater(plan.frame.depth * size, least) : size;
}

Expr scale_of(const Plan& plan, const Tracked& state) {
  if (!plan.follows_falls()) return state.size;
  const Expr reach = lesser(abs(state.variable) + abs(state.start_rate) * plan.frame.natural, state.size);
  return greater(reach, floor_of(plan, state.size));
}

ErrorNorm::ErrorNorm(const Plan& plan, const Step& step, const std::vector<Expr>& ends)
    : plan_(plan), step_(step) {
  for (std::size_t i = 0; i < ends.size(); ++i) {
    const Tracked& tracked = plan.tracked[i];
    State state{.end = abs(ends[i]), .scale = grown_size(tracked, ends[i]), .noise = tracked.noise};
    state.level = greater(state.end, abs(tracked.variable));
    if (plan.follows_falls() && !tracked.is_integral) {
      state.scale = select(equal(state.scale, tracked.assumed_size) | holds(tracked.runs_out), state.scale,
                           greater(state.level, floor_of(plan, tracked.size)));
    }
    states_.push_back(state);
  }
  const std::vector<Expr> noise =
      !step.noise.empty() || !plan.follows_falls() ? step.noise : rounding_noise();
  for (std::size_t i = 0; i < noise.size(); ++i) states_[i].noise = noise[i];
  for (State& state : states_) state.weight = rough_power(fma(state.scale, allowed_, state.noise), -1);
}

/// A state is also as blurred as those that drive it, as a servo's speed is by the rounding of its position.
/// Half of that is passed on, so that it dies out in a loop.
std::vector<Expr> ErrorNorm::rounding_noise() const {
  expr::Magnitude terms;
  expr::Magnitude blurred;
  for (const Tracked& state : plan_.tracked) blurred.set(state.variable, abs(state.variable) * state.blur);
  std::vector<Expr> noise;
  for (std::size_t i = 0; i < plan_.system.states.size(); ++i) {
    const Expr rate = plan_.tracked[i].rate;
    const Expr passed_on = 0.5 * over(blurred(rate), terms(rate)) * over(states_[i].level, plan_.frame.h);
    noise.push_back(rate_rounding * greater(passed_on, greater(terms(rate), 0)));
  }
  return noise;
}

Expr ErrorNorm::operator()(const std::vector<Expr>& errors) {
  const Expr zero = plan_.graph.constant(0);
  const bool is_first = ratios_.empty();
  // An integral that is lost takes its measure with it, but not the run.
  const auto counts = [](const Tracked& state) { return state.open & equal(state.variable, state.variable); };
  for (std::size_t i = ratios_.size(); i < errors.size(); ++i)
    ratios_.push_back(select(counts(plan_.tracked[i]), abs(times(errors[i], states_[i].weight)), 0));

  const std::size_t states = plan_.system.states.size();
  std::map<int, Expr> sums;  // By the factor that their errors share.
  for (std::size_t i = 0; i < states; ++i) {
    const auto [factor, rest] = expr::slow_factor(errors[i], expr::Pace::continuous);
    const Expr ratio = times(rest, states_[i].weight);
    if (is_first) std::tie(states_[i].factor, states_[i].error) = std::pair{factor, rest};
    Expr& sum = sums.try_emplace(factor.id, zero).first->second;
    sum = add_product(ratio, ratio, sum);
  }
  Expr total = zero;
  for (const auto& [factor, sum] : sums) total = add_product(pow(Expr{&plan_.graph, factor}, 2), sum, total);
  for (std::size_t i = states; i < errors.size(); ++i) {
    const Expr ratio = times(errors[i], states_[i].weight);
    total = select(counts(plan_.tracked[i]), add_product(ratio, ratio, total), total);
  }
  if (is_first) first_total_ = total;
  return total;
}

/// One that has yet to reach the size that is assumed of it has nothing to lose, nor has one that runs out,
/// or one that has never risen clear of the rounding of its rate.
Expr ErrorNorm::can_lose(std::size_t index) const {
  const Tracked& state = plan_.tracked[index];
  return differ(greater(states_[index].end, state.size), state.assumed_size) & !holds(state.runs_out) &
         (state.size * allowed_ > state.noise);
}

/// From the errors of the first call to the method's estimate.
Expr ErrorNorm::correction(Expr error) const {
  return error.same(first_total_) ? plan_.graph.constant(1) : rough_power(over(first_total_, error), -0.5);
}

Expr ErrorNorm::loses_digits(Expr error) const {
  std::map<int, std::vector<Expr>> ratios;  // By their factor.
  for (std::size_t i = 0; i < plan_.system.states.size(); ++i) {
    const State& state = states_[i];
    if (plan_.tracked[i].shares_loss || state.error.is(0)) continue;
    ratios[state.factor.id].push_back(select(can_lose(i), over(abs(state.error), state.level), 0));
  }
  std::vector<Expr> losses;
  losses.reserve(ratios.size());
  for (const auto& [factor, same] : ratios)
    losses.push_back(abs(Expr{&plan_.graph, factor}) * greatest(plan_.graph, same));
  return times(greatest(plan_.graph, losses), correction(error)) > most_loss * allowed_;
}

/// A state's error, over what it would be allowed if it were weighed by its own size.
Expr ErrorNorm::loss(std::size_t index, Expr correction) const {
  const State& state = states_[index];
  const Expr own = plan_.follows_falls() ? fma(state.level, allowed_, state.noise) : state.level;
  const Expr factor = state.factor * (plan_.follows_falls() ? correction : over(correction, allowed_));
  return times(abs(times(state.error, factor)), rough_power(own, -1));
}

void ErrorNorm::note_losses(expr::Updates& updates, Expr taken, Expr error,
                            const std::vector<Expr>& end_slopes) const {
  const Expr corrected = correction(error);
  std::vector<Expr> regrown;
  std::vector<Expr> losses;
  for (std::size_t i = 0; i < plan_.system.states.size(); ++i) {
    const Tracked& tracked = plan_.tracked[i];
    const State& state = states_[i];
    if (plan_.follows_falls() && step_.noise.empty()) {
      const Expr blur = over(state.noise * (plan_.frame.h * (1 / rate_rounding)), state.level);
      updates.set_if(taken, tracked.blur, clamp(blur, 1, 1 / rate_rounding));
    }
    if (tracked.shares_loss) continue;
    // It may have been passing zero, but not at two steps in a row.
    const Expr was = greater(abs(tracked.variable), tracked.last_size);
    updates.set_if(taken, tracked.last_size, abs(tracked.variable));
    const Expr before = select(is_kicked(was, state.end, plan_.frame.h * end_slopes[i]), 0, tracked.loss);
    updates.set_if(taken & can_lose(i), tracked.loss, greater(loss(i, corrected), before));
    regrown.push_back(before * (state.end * state.weight));
    losses.push_back(tracked.loss);
  }
  if (!plan_.may_regrow) return;
  Expr regrows = greatest(plan_.graph, regrown) * allowed_ > most_loss;
  if (!step_.gains.empty()) {
    // A long implicit step damps what should grow. The determinant of its matrix is then negative.
    Expr determinant = plan_.graph.constant(1);
    for (const Expr gain : step_.gains) determinant = select(gain < 0, -determinant, determinant);
    regrows = regrows | ((determinant < 0) & (greatest(plan_.graph, losses) > most_loss));
  }
  updates.set_if(taken & regrows, plan_.frame.too_shallow, 1.0);
}

}  // namespace uq::sim
