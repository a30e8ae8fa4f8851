#include "sim/plan.hpp"

#include <algorithm>
#include <set>

namespace uq::sim {

using expr::Pace;

namespace {

/// Adds a fixed step as a periodic event that assigns nothing, so that steps end on its grid.
model::System with_grid(model::System system, double step) {
  if (step == 0 || system.is_static) return system;
  const Expr count = system.graph->variable(Pace::tick);
  system.held.push_back({count, system.graph->constant(0)});
  system.events.push_back({.count = count,
                           .next = count * step,
                           .period = system.graph->constant(step),
                           .origin = {"the fixed step", {}}});
  return system;
}

bool has_root_of(Expr rate, Expr state) {
  expr::Search reads_state(std::span(&state, 1));
  return expr::Search([&](Expr node) {
    const auto calls = [&](expr::Function function) {
      return node.op() == expr::Op::call && node.value() == static_cast<double>(function);
    };
    return (node.op() == expr::Op::sqrt || calls(expr::Function::cbrt) || calls(expr::Function::pow)) &&
           reads_state(node.arg(0));
  })(rate);
}

/// Compiling a whole step as one kernel saves loads and stores, but takes time in proportion to its length.
/// Nor does it save any once twelve stages of every state are far more than the registers hold.
bool too_long_to_unroll(const std::vector<Expr>& rates, std::size_t states, Method method) {
  constexpr std::size_t most_states = 5;
  constexpr std::size_t most_operations = 2000;
  constexpr std::size_t per_function = 20;
  constexpr std::size_t most_stiff_states = 6;
  if (method == Method::euler) return false;
  if (is_stiff(method) && states > most_stiff_states) return true;
  if (has_order_8(method) && states > most_states) return true;
  std::size_t operations = (method == Method::rk4 ? 3 : 7) * rates.size();
  for (const Expr node : nodes_under(rates)) {
    if (!node.is_leaf() && node.pace() == Pace::continuous)
      operations += node.op() == expr::Op::call ? per_function : 1;
  }
  return operations * (method == Method::rk4 ? 4 : 12) > most_operations;
}

}  // namespace

Plan::Plan(model::System&& source, const Settings& settings)
    : system(with_grid(std::move(source), settings.fixed_step)), settings(settings) {
  memory.start_with(system.time, 0.0);
  for (const model::Held& held : system.held) memory.start_with(held.variable, held.start);
  for (const model::State& state : system.states) memory.start_with(state.variable, state.start);
  add_events();
  add_states();
  for (const Band& band : dynamics.bands()) {
    if (band.value.same(system.time) && settings.fixed_step == 0) {
      timer = band;
      continue;
    }
    const Interpolated interpolated = band.is_still
                                          ? Interpolated{band.value, band.value, band.needed}
                                          : interpolate(band.value, band.value, band.needed, band.origin);
    watched.push_back({interpolated, band.lower, band.upper, band.offset, band.jumps, band.is_load,
                       band.is_still, graph.variable(Pace::tick), graph.variable(Pace::tick),
                       graph.variable(Pace::tick)});
  }
  find_steady_states();
  field.has_guards = !watched.empty();
  field.is_stepping = frame.in(Phase::stepping);
  for (const measure::Peak& peak : readings.peaks()) {
    peaks.push_back({interpolate(peak.value, peak.smooth, peak.open, peak.origin), peak.best});
  }
  for (const model::Value& probe : system.probes) {
    probes.push_back(dynamics.instant(probe.node));
    probe_sinks.push_back(graph.variable(Pace::run));
  }
}

int Plan::note(const model::Origin& origin) {
  origins.push_back(origin);
  return static_cast<int>(origins.size()) - 1;
}

void Plan::add_events() {
  for (const model::Event& source : system.events) {
    EventState event{.source = &source, .updates = source.updates, .origin = note(source.origin)};
    for (model::Update& update : event.updates) update.value = dynamics.assigned(update.value);
    if (!source.condition.empty()) {
      event.condition = dynamics.smooth(source.condition, source.origin);
      dynamics.watch(event.condition, graph.truth(true));
      event.was = memory.keep(Pace::settled);
      event.fired_at = memory.keep(Pace::settled, -expr::infinity);
      event.quick = memory.keep(Pace::settled);
    }
    events.push_back(std::move(event));
  }
}

void Plan::add_states() {
  const auto add = [&](Expr variable, Expr rate, const model::Origin& origin, Expr open) {
    tracked.push_back(
        {.variable = variable,
         .rate = reassociate_(rate),
         .size = memory.keep(Pace::tick, no_size),
         .assumed_size = graph.variable(Pace::run),
         .noise = graph.variable(Pace::tick),
         .loss = memory.keep(Pace::tick),
         .last_size = memory.keep(Pace::tick),
         .examined = memory.keep(Pace::tick),
         .blur = memory.keep(Pace::tick, 1.0),
         .runs_out = has_root_of(rate, variable) ? memory.keep(Pace::settled) : graph.constant(0),
         .planned = graph.variable(Pace::tick),
         .open = open,
         .origin = note(origin),
         .is_integral = tracked.size() >= system.states.size()});
  };
  for (std::size_t i = 0; i < system.states.size(); ++i) {
    add(system.states[i].variable, dynamics.rates()[i], system.states[i].origin, graph.truth(true));
  }
  for (const measure::Integral& integral : readings.integrals())
    add(integral.variable, integral.rate, integral.origin, integral.open);

  field = {system.time, frame.h, frame.tolerance, each(&Tracked::variable), each(&Tracked::rate)};
  std::map<int, int> place_of;
  for (int i = 0; i < std::ssize(system.states); ++i) place_of[tracked[i].variable.id] = i;
  for (const Expr rate : field.rates) {
    const auto found = place_of.find(rate.id);
    field.velocities.push_back(found == place_of.end() ? -1 : found->second);
  }
  for (std::size_t i = 0; i < system.states.size(); ++i) {
    const int velocity = field.velocities[i];
    tracked[i].shares_loss = velocity >= 0 && field.velocities[velocity] < 0;
    if (tracked[i].shares_loss) tracked[i].loss = tracked[velocity].loss;
  }
  field.staged = too_long_to_unroll(field.rates, system.states.size(), settings.method);
  find_approximable();
  for (Tracked& state : tracked) {
    // A fixed step compares a rate after an instant with the one that it carried there.
    const bool compared = settings.fixed_step > 0 && !state.rate.is_leaf();
    state.start_rate = compared ? fsal.carry(state.rate, state.open) : fsal.at_start(state.rate, state.open);
  }
  field.start_rates = each(&Tracked::start_rate);
  slope_marks_ = graph.variables(tracked.size(), Pace::continuous);
  steady_.assign(tracked.size(), frame.h);
  slope_.set(system.time, graph.constant(1));
  for (std::size_t i = 0; i < tracked.size(); ++i) slope_.set(tracked[i].variable, slope_marks_[i]);
}

/// RK4's stages lie close together, and it has an exact rate at the end of the step to compare the last one
/// with. So they can follow a Taylor series, whose remainder is of a higher order than the method's own
/// error, and counts in its estimate.
void Plan::find_approximable() {
  // A value a little over 1 could leave the domain of a function that it feeds.
  std::vector<Expr> delicate = nodes_under(field.rates);
  std::erase_if(delicate, [](Expr node) { return !is_partial(node); });
  std::set<int> exact;
  for (const Expr node : nodes_under(delicate)) exact.insert(node.id);

  for (const Expr node : nodes_under(field.rates)) {
    if (node.op() != expr::Op::call || node.pace() != Pace::continuous || exact.contains(node.id)) continue;
    const auto function = static_cast<expr::Function>(node.value());
    if (is_sin_or_cos(function) || function == expr::Function::exp) field.approximable[node.id];
  }
  if (!is_adaptive() || settings.method != Method::rk4 || field.staged) return;
  for (const Tracked& state : tracked) {
    for (const Expr node : nodes_under(std::span(&state.rate, 1))) {
      if (!field.approximable.contains(node.id)) continue;
      expr::Derivative by_argument;
      by_argument.set(node.arg(0), graph.constant(1));
      field.approximable[node.id] = {fsal.at_start(node.arg(0), state.open), fsal.at_start(node, state.open),
                                     fsal.at_start(by_argument(node), state.open)};
    }
  }
}

/// Where the states obey one linear system for the whole run, which events only drive, what has died away was
/// stable and stays so.
void Plan::find_steady_states() {
  const Expr direction = frame.duration;  // Any number that stays the same.
  expr::Derivative along;
  for (const model::State& state : system.states) along.set(state.variable, direction);
  const auto only_drives = [&](const model::Update& update) {
    return along(update.value).same(update.to_memory ? graph.constant(0) : along(update.target));
  };
  may_regrow = !std::ranges::all_of(
      events, [&](const EventState& event) { return std::ranges::all_of(event.updates, only_drives); });
  for (Tracked& state : tracked) {
    state.is_steady = along(state.rate).pace() <= Pace::run;
    may_regrow = may_regrow || !(state.is_steady || state.is_integral);
  }
}

Interpolated Plan::interpolate(Expr value, Expr smooth, Expr needed, const model::Origin& origin) {
  const bool slopes_from_step = is_stiff(settings.method);
  return {.value = value,
          .smooth = smooth,
          .needed = needed,
          .start = fsal.at_start(value, needed),
          .start_slope = slopes_from_step ? Expr{} : fsal.at_start(slope(smooth, field.rates), needed),
          .end = graph.variable(Pace::tick),
          .slope_out = graph.variable(Pace::tick),
          .slope_in = graph.variable(Pace::tick),
          .origin = note(origin)};
}

std::vector<Expr> Plan::each(Expr Tracked::* member) const {
  std::vector<Expr> all;
  all.reserve(tracked.size());
  for (const Tracked& state : tracked) all.push_back(state.*member);
  return all;
}

Expr Plan::slope(Expr smooth, const std::vector<Expr>& rates) const {
  return expr::Substitution(slope_marks_, rates)(reassociate_(slope_(smooth)));
}

Expr Plan::change(Expr smooth, const std::vector<Expr>& changes) const {
  expr::Derivative along;
  for (std::size_t i = 0; i < tracked.size(); ++i) along.set(tracked[i].variable, changes[i]);
  return along(smooth);
}

void Plan::fire(expr::Updates& updates, const std::vector<Expr>& due,
                std::vector<kernel::Scatter>& scatters) const {
  for (std::size_t i = 0; i < events.size(); ++i) {
    if (due[i].is_false()) continue;
    // The lines run as if the event were due, and only their last results are chosen between.
    expr::Updates lines = updates;
    for (const model::Update& update : events[i].updates) {
      if (update.to_memory) {
        scatters.push_back({due[i], lines.now(update.target), lines.now(update.value)});
      } else {
        assign(lines, update);
      }
    }
    const Expr count = events[i].source->count;
    lines.set(count, lines[count] + 1);
    if (events[i].source->stop) lines.set(frame.stopped, 1.0);
    for (const auto& [id, value] : lines.values()) updates.set_if(due[i], {&graph, id}, value);
  }
}

void Plan::assign(expr::Updates& lines, const model::Update& update) const {
  const Expr value = lines.now(update.value);
  const auto state =
      std::ranges::find_if(tracked, [&](const Tracked& one) { return one.variable.same(update.target); });
  if (state != tracked.end() && is_adaptive()) {
    if (watches_falls()) {
      // It takes on the losses of what it is made from, so a dose dilutes them and a copy keeps them.
      expr::Propagation errors;
      for (const Tracked& from : tracked)
        errors.set(from.variable, lesser(from.loss * abs(from.variable), from.size));
      const Expr loss = times(lines.now(errors(update.value)), rough_power(abs(value), -1));
      lines.set(state->loss, greater(loss, state->shares_loss ? lines[state->loss] : graph.constant(0)));
    }
    // A seed may be far below the size that was assumed, and grow by itself.
    const Expr seeds =
        equal(lines[state->variable], 0) & differ(value, 0) & equal(lines[state->size], state->assumed_size);
    lines.set_if(seeds, state->size, abs(value));
  }
  lines.set(update.target, value);
}

Expr Plan::next_stop(const expr::Updates& updates) const {
  Expr tick;
  for (const model::Event& event : system.events) {
    if (!event.next.empty())
      tick = tick.empty() ? updates.now(event.next) : lesser(updates.now(event.next), tick);
  }
  const Expr pause = updates[frame.pause];
  return tick.empty() ? pause : select(tick * (1 + rounding) >= pause, pause, tick);
}

void Plan::end(expr::Updates& updates, Expr when, expr::Term outcome, expr::Term culprit) const {
  updates.set_if(when, frame.phase, Frame::code(Phase::ended));
  updates.set_if(when, frame.outcome, outcome);
  updates.set_if(when, frame.culprit, culprit);
}

kernel::Source Plan::masked(Phase phase, const expr::Updates& updates) const {
  kernel::Source source;
  for (const auto& [id, value] : updates.values()) {
    const Expr variable{&graph, id};
    source.stores.push_back({variable, select(frame.in(phase), value, variable)});
  }
  return source;
}

}  // namespace uq::sim
