// Event iteration, as in Modelica: at one instant, contacts stick or slip and events fire until nothing
// changes. Then marks occur and the integrator restarts. A run whose events accumulate (Zeno) is ended.

#include "sim/phases.hpp"

namespace uq::sim {
namespace {

/// Events closer together than this share of the time are taken to be closing in on a limit (Zeno). It is
/// some thousands of roundings, so a bouncing ball is given up before rounding could let it through the
/// floor.
constexpr double zeno_gap = 1e-12;

/// A step over which no state changes by more than a tenth of itself. The error estimate corrects it.
Expr first_step(const Plan& plan, const std::vector<Expr>& rates) {
  std::vector<Expr> speeds{20 / plan.frame.duration};
  for (std::size_t i = 0; i < plan.system.states.size(); ++i) {
    const Expr x = abs(plan.tracked[i].variable);
    speeds.push_back(select(x > 0, 10 * abs(rates[i]) * rough_power(x, -1), 0));
  }
  return greater(1 / greatest(plan.graph, speeds), 1e-9 * plan.frame.duration);
}

void refresh_states(Plan& plan, expr::Updates& updates) {
  const Frame& frame = plan.frame;
  expr::Magnitude terms;
  for (const Tracked& state : plan.tracked) {
    if (plan.is_adaptive()) {
      Expr at_rest = holds(frame.fresh);
      if (!state.is_integral) at_rest = at_rest & equal(state.variable, 0) & equal(state.rate, 0);
      // One that is driven from rest later may be seeded far below the size that was assumed.
      const Expr seeded = state.is_integral ? plan.graph.truth(false)
                                            : equal(state.size, state.assumed_size) &
                                                  equal(state.variable, 0) & differ(state.rate, 0);
      updates.set(state.size, greater(select(at_rest, state.assumed_size, abs(state.variable)),
                                      select(seeded, no_size, state.size)));
      if (!is_stiff(plan.settings.method))
        updates.set(state.noise, greater(terms(state.rate) * (2 * rounding), 0));
    } else {
      updates.set(state.size, greater(abs(state.variable), state.size));
    }
    if (plan.settings.fixed_step > 0 && !state.is_integral) {
      updates.set_if(differ(state.rate, state.start_rate), frame.planned_for, -1.0);
    }
  }
  const Expr longest = plan.graph.constant(expr::infinity);
  updates.set_if(holds(frame.fresh), frame.natural,
                 plan.is_adaptive() ? first_step(plan, plan.field.rates) : longest);
}

void refresh_bands(Plan& plan, expr::Updates& updates) {
  for (const WatchedBand& band : plan.watched) {
    Expr margin = add_product(band.offset, 2 * rounding, rounding_error(band.value));
    // A contact that has let go may still be held at its guard by others, and wander there by the rates'
    // rounding.
    if (plan.is_adaptive() && plan.dynamics.contacts().are_coupled() && !band.is_load) {
      margin =
          margin + plan.frame.duration *
                       updates.now(expr::Magnitude()(plan.change(band.smooth, plan.each(&Tracked::noise))));
    }
    // A NaN is on neither side of its guard, so the band is made empty: any number then counts as a crossing.
    const Expr sideless = band.needed & is_nan(band.value);
    updates.set(band.low, select(sideless, expr::infinity, lesser(band.value - margin, band.lower)));
    updates.set(band.high, greater(band.value + margin, band.upper));
  }
  const Expr t = plan.system.time;
  Expr pause = plan.frame.duration;
  if (plan.timer)
    pause = lesser(select(plan.timer->upper > t, plan.timer->upper, t + plan.frame.fine(t)), pause);
  updates.set(plan.frame.pause, pause);
}

}  // namespace

kernel::Source start_kernel(Plan& plan) {
  expr::Updates updates = plan.memory.start();
  updates.set(plan.frame.phase, Frame::code(plan.system.is_static ? Phase::ended : plan.first_of_instant()));
  for (const EventState& event : plan.events) {
    const Expr period = event.source->period;
    if (period.empty()) continue;
    plan.end(updates, !(period * most_steps >= plan.frame.duration), outcome_of(Status::step_limit),
             event.origin);
  }
  return plan.masked(Phase::starting, updates);
}

kernel::Source stick_detection_kernel(Plan& plan) {
  expr::Updates updates;
  plan.dynamics.update_modes(updates, true);
  updates.set(plan.frame.phase, Frame::code(Phase::releasing));
  return plan.masked(Phase::detecting_stick, updates);
}

kernel::Source release_kernel(Plan& plan) {
  expr::Updates updates;
  const Expr settled = !plan.dynamics.contacts().release_worst(updates);
  plan.dynamics.contacts().project(updates, settled);
  updates.set_if(settled, plan.frame.phase, Frame::code(Phase::firing));
  return plan.masked(Phase::releasing, updates);
}

kernel::Source fire_kernel(Plan& plan) {
  constexpr double most_rounds = 1000;
  const Frame& frame = plan.frame;
  const Expr t = plan.system.time;
  expr::Updates updates;
  plan.dynamics.update_modes(updates, false);
  const expr::Updates moded = updates;
  expr::Rewriter before = moded.view();

  std::vector<Expr> due;
  Expr any = plan.graph.truth(false);
  for (const EventState& event : plan.events) {
    const bool ticks = event.condition.empty();
    due.push_back(frame.in(Phase::firing) & (ticks ? event.source->next <= t * (1 + rounding)
                                                   : before(event.condition) & !holds(event.was)));
    if (!ticks) updates.set(event.was, before(event.condition));
    any = any | due.back();
  }

  // Marks are read once no event is due. Before that, only what the path itself brought about counts.
  const Expr calm = !any;
  const Expr ending = plan.is_over();
  plan.marks.notice(updates, plan.system.is_recorded ? calm : calm | equal(frame.rounds + frame.fresh, 0));
  plan.marks.settle(updates, calm, ending);
  plan.readings.settle(updates, calm);
  updates.set(frame.switches, frame.switches + number(calm));
  const Expr next = select(has_losses(plan), Frame::code(Phase::examining),
                           select(ending, Frame::code(Phase::ended), Frame::code(Phase::resuming)));
  updates.set(frame.phase, select(calm, next, Frame::code(plan.first_of_instant())));

  std::vector<kernel::Scatter> scatters;
  plan.fire(updates, due, scatters);
  plan.dynamics.note_displacements(updates, before);
  if (plan.settings.fixed_step > 0) updates.set_if(any, frame.planned_for, -1.0);
  if (!any.is_false()) updates.set(frame.rounds, frame.rounds + 1);
  for (std::size_t i = 0; i < due.size(); ++i) {
    const EventState& event = plan.events[i];
    if (event.condition.empty()) continue;
    const Expr gap = t - event.fired_at;
    updates.set_if(due[i] & (gap > 0), event.quick, select(gap <= zeno_gap * t, event.quick + 1, 0));
    updates.set_if(due[i], event.fired_at, t);
    updates.set_if(due[i], frame.culprit, event.origin);
    const Expr endless = due[i] & ((updates[event.quick] >= 2) | (frame.rounds > most_rounds));
    plan.end(updates, endless, outcome_of(Status::endless_switching), event.origin);
  }
  kernel::Source source = plan.masked(Phase::firing, updates);
  source.scatters = std::move(scatters);
  return source;
}

kernel::Source resume_kernel(Plan& plan, const std::vector<kernel::Store>& hoisted) {
  constexpr double most_zeno_instants = 1000;
  const Frame& frame = plan.frame;
  const Expr t = plan.system.time;
  expr::Updates updates;
  refresh_states(plan, updates);
  if (plan.is_adaptive()) find_roots(plan, updates);
  refresh_bands(plan, updates);
  for (const CarriedValue& carried : plan.fsal.all()) updates.set(carried.variable, carried.value);
  for (int mark = 0; mark < std::ssize(plan.system.marks); ++mark) {
    updates.set(plan.marks[mark].picked, 0.0);
    updates.set(plan.marks[mark].occurred, 0.0);
  }
  for (const Expr flag : {frame.fresh, frame.rounds, frame.misses, frame.landing}) updates.set(flag, 0.0);
  updates.set(frame.stop, plan.next_stop(updates));
  updates.set(frame.h, lesser(updates[frame.natural], frame.first_share * (updates[frame.stop] - t)));
  updates.set(frame.settled_at, t);
  updates.set(frame.phase, Frame::code(Phase::stepping));

  if (!plan.system.is_recorded) {
    const Expr close = (t - frame.settled_at <= fma(t, zeno_gap, frame.fine(t))) & (t > frame.grace);
    updates.set(frame.zeno_count, select(close, frame.zeno_count + 1, 0));
    plan.end(
        updates,
        (frame.zeno_count > most_zeno_instants) | (frame.switches > lesser(frame.step_limit, most_switches)),
        outcome_of(Status::endless_switching), frame.culprit);
    for (std::size_t i = plan.system.states.size(); i-- > 0;) {
      const Tracked& state = plan.tracked[i];
      plan.end(updates, !is_finite(state.variable + state.rate), outcome_of(Status::non_finite),
               state.origin);
    }
  }
  kernel::Source source = plan.masked(Phase::resuming, updates);
  source.stores.insert(source.stores.end(), hoisted.begin(),
                       hoisted.end());  // Idle lanes need addresses too.
  return source;
}

}  // namespace uq::sim
