// The review that finds a run's method unsuited to the part of the run that it has come to. The test for
// stiffness is that of Hairer and Wanner, Solving ODEs II, IV.2.

#include "sim/error_norm.hpp"
#include "sim/phases.hpp"

namespace uq::sim {
namespace {

Expr ticks_so_far(const Plan& plan) {
  Expr ticks = plan.graph.constant(0);
  for (const model::Event& event : plan.system.events) {
    if (!event.next.empty()) ticks = ticks + event.count;
  }
  return ticks;
}

/// Counts the reviews in a row that find stability limiting the steps of order 8.
void review_order_8(const Plan& plan, expr::Updates& updates) {
  const Frame& frame = plan.frame;
  Expr rate_gap = plan.graph.constant(0);
  Expr state_gap = rate_gap;
  for (std::size_t i = 0; i < plan.system.states.size(); ++i) {
    const Tracked& state = plan.tracked[i];
    const Expr weight = rough_power(scale_of(plan, state), -1);
    const int velocity = plan.field.velocities[i];
    const Expr gap = velocity < 0 ? state.start_rate - state.last_rate : plan.tracked[velocity].last_gap;
    rate_gap = rate_gap + pow(gap * frame.natural * weight, 2);
    state_gap = state_gap + pow(state.last_gap * weight, 2);
  }
  // These methods are stable up to about 6 times the fastest time constant, and accurate only to about 1.
  const Expr limited = rate_gap > 3 * 3 * state_gap;
  const Expr informative = state_gap > 1e-29;  // Above rounding.
  // At a tight tolerance a stiff mode shortens the steps by its error, which looks like any other. So a very
  // long run tries the stiff method anyway.
  constexpr double very_long = 1e5;
  const Expr is_long =
      (frame.tries > 0.005 * very_long) & (fma(greater(frame.natural, plan.system.time / frame.tries),
                                               very_long, plan.system.time) < frame.duration);
  // States that leave 0 as powers of time hold the step to a share of the time.
  const double highest_power = 12 + static_cast<double>(plan.system.states.size());
  const Expr is_own_pace = (frame.steps() > 10 * ticks_so_far(plan) + frame.switches) &
                           (plan.system.time > frame.unsized * frame.natural * (4 * highest_power));
  // So does one in which something has died away: the guards on what is left of it can hold the steps short.
  const Expr worth_a_try = is_long | ((frame.tries > 0.005 * very_long) & has_losses(plan));
  updates.set_if(informative | worth_a_try, frame.doubts,
                 select((limited | worth_a_try) & is_own_pace, frame.doubts + 1, 0));
}

/// Likewise, that find a stiff method resolving the fastest time constant, or too slow for its cost.
void review_stiff(const Plan& plan, expr::Updates& updates) {
  constexpr double resolved = 0.75;  // The gain at a step of 1.5 time constants.
  const Frame& frame = plan.frame;
  const Expr wasted =
      ((frame.least_gain > resolved) & !has_losses(plan)) | (frame.natural < frame.least_step);
  updates.set(frame.doubts, select(wasted, frame.doubts + 1, 0));
}

}  // namespace

kernel::Source method_review_kernel(Plan& plan) {
  constexpr double most_a_tick = 3;  // Steps of RK4, which then cost as much as one of order 8.
  constexpr double convincing = 3;   // Reviews in a row, as one estimate can be off by chance.
  const Frame& frame = plan.frame;
  const Method method = plan.settings.method;
  expr::Updates updates;
  updates.set(frame.phase,
              select(has_losses(plan), Frame::code(Phase::examining), Frame::code(Phase::resuming)));
  if (has_order_8(method)) review_order_8(plan, updates);
  if (is_stiff(method)) review_stiff(plan, updates);
  const Expr may_leave = frame.tries >= frame.stay_until;
  updates.set_if(!may_leave, frame.doubts, 0.0);
  updates.set(frame.next_review, frame.tries + select(updates.flag(frame.doubts), 3,
                                                      greater(0.5 * (frame.tries - frame.tries_before), 12)));
  const Expr unsuited = method == Method::rk4
                            ? frame.steps() > most_a_tick * ticks_so_far(plan) + 4 * frame.switches +
                                                  fma(frame.unsized, 2000, 24)
                            : updates[frame.doubts] >= convincing;
  plan.end(updates, unsuited & may_leave, wants_other_method);

  // A run that will plainly pass the limit is given up early.
  const Expr hopeless = (frame.tries > 1e-3 * most_steps) &
                        (frame.tries * frame.duration > 100 * most_steps * plan.system.time);
  plan.end(updates, hopeless | (frame.tries > frame.step_limit), outcome_of(Status::step_limit));
  return plan.masked(Phase::reviewing, updates);
}

}  // namespace uq::sim
