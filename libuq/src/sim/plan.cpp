#include "sim/plan.hpp"

namespace uq::sim {

using expr::Pace;

namespace {

/// A fixed step is a clock that sets nothing.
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

/// Compiling a whole step as one kernel saves loads and stores, but takes time in proportion to its length.
bool too_long_to_unroll(const std::vector<Expr>& rates, Method method) {
  constexpr std::size_t most_operations = 2000;
  constexpr std::size_t per_function = 20;
  if (method == Method::euler || method == Method::rosenbrock4) return false;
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
    watched.push_back({follow(band.value, band.value, band.needed, band.origin), band.lower, band.upper,
                       band.offset, band.is_load, graph.variable(Pace::tick), graph.variable(Pace::tick),
                       graph.variable(Pace::tick)});
  }
  field.has_guards = !watched.empty();
  for (const measure::Peak& peak : readings.peaks()) {
    climbed.push_back({follow(peak.value, peak.smooth, peak.open, peak.origin), peak.best});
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
    Armed event{.source = &source, .updates = source.updates, .origin = note(source.origin)};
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
  const auto add = [&](Expr variable, Expr rate, const model::Origin& origin, Expr open = {}) {
    tracked.push_back({.variable = variable,
                       .rate = streamline_(rate),
                       .size = memory.keep(Pace::tick, no_size),
                       .assumed_size = graph.variable(Pace::run),
                       .noise = graph.variable(Pace::tick),
                       .planned = graph.variable(Pace::tick),
                       .open = open,
                       .origin = note(origin),
                       .is_integral = !open.empty()});
  };
  for (std::size_t i = 0; i < system.states.size(); ++i) {
    add(system.states[i].variable, dynamics.rates()[i], system.states[i].origin);
  }
  for (const measure::Integral& integral : readings.integrals())
    add(integral.variable, integral.rate, integral.origin, integral.open);

  field = {system.time, frame.h, frame.tolerance, each(&Tracked::variable), each(&Tracked::rate)};
  field.staged = too_long_to_unroll(field.rates, settings.method);
  if (field.staged) field.start_rates = graph.variables(tracked.size(), Pace::tick);
  for (std::size_t i = 0; i < tracked.size(); ++i) {
    if (field.staged) {
      carried.push_back({field.start_rates[i], field.rates[i]});
      carried_by_id_.emplace(field.rates[i].id, field.start_rates[i]);
    } else {
      field.start_rates.push_back(carry(field.rates[i]));
    }
    tracked[i].start_rate = field.start_rates[i];
  }
  slope_marks_ = graph.variables(tracked.size(), Pace::continuous);
  steady_.assign(tracked.size(), frame.h);
  slope_.set(system.time, graph.constant(1));
  for (std::size_t i = 0; i < tracked.size(); ++i) slope_.set(tracked[i].variable, slope_marks_[i]);
}

Followed Plan::follow(Expr value, Expr smooth, Expr needed, const model::Origin& origin) {
  const bool slopes_from_step = settings.method == Method::rosenbrock4;
  return {.value = value,
          .smooth = smooth,
          .needed = needed,
          .start = carry(value),
          .start_slope = slopes_from_step ? Expr{} : carry(slope(smooth, field.rates)),
          .end = graph.variable(Pace::tick),
          .start_rise = graph.variable(Pace::tick),
          .end_rise = graph.variable(Pace::tick),
          .origin = note(origin)};
}

Expr Plan::carry(Expr x) {
  if (x.is_leaf() || x.pace() <= Pace::settled) return x;
  const auto [found, is_new] = carried_by_id_.try_emplace(x.id);
  if (is_new) carried.push_back({found->second = graph.variable(Pace::tick), x});
  return found->second;
}

std::vector<Expr> Plan::each(Expr Tracked::* member) const {
  std::vector<Expr> all;
  all.reserve(tracked.size());
  for (const Tracked& state : tracked) all.push_back(state.*member);
  return all;
}

Expr Plan::slope(Expr smooth, const std::vector<Expr>& rates) const {
  return expr::Substitution(slope_marks_, rates)(streamline_(slope_(smooth)));
}

Expr Plan::change(Expr smooth, const std::vector<Expr>& changes) const {
  expr::Derivative along;
  for (std::size_t i = 0; i < tracked.size(); ++i) along.set(tracked[i].variable, changes[i]);
  return along(smooth);
}

void Plan::fire(expr::Updates& updates, const std::vector<Expr>& due,
                std::vector<kernel::Poke>& pokes) const {
  for (std::size_t i = 0; i < events.size(); ++i) {
    if (due[i].is_false()) continue;
    // The lines run as if the event were due, and only their last results are chosen between.
    expr::Updates lines = updates;
    for (const model::Update& update : events[i].updates) {
      if (update.to_memory) {
        pokes.push_back({due[i], lines.now(update.target), lines.now(update.value)});
      } else {
        lines.set(update.target, lines.now(update.value));
      }
    }
    const Expr count = events[i].source->count;
    lines.set(count, lines[count] + 1);
    if (events[i].source->stop) lines.set(frame.stopped, 1.0);
    for (const auto& [id, value] : lines.values()) updates.set_if(due[i], {&graph, id}, value);
  }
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
