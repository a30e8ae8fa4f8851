#include "sim/program.hpp"

#include "sim/phases.hpp"

namespace uq::sim {
namespace {

/// Takes out of the kernels of a step whatever stays the same between instants.
class Hoister {
 public:
  explicit Hoister(expr::Graph& graph)
      : graph_(graph), rewrite_([this](Expr node, expr::Rewriter::Args args) {
          if (node.pace() <= expr::Pace::settled) return node;
          for (Expr& arg : args) arg = hoist(arg);
          return node.with(args);
        }) {}

  void apply(Expr& x) { x = hoist(rewrite_(x)); }

  void operator()(kernel::Source& source) {
    source.for_each_value([this](Expr& x) { apply(x); });
  }

  [[nodiscard]] const std::vector<kernel::Store>& hoisted() const { return hoisted_; }

 private:
  Expr hoist(Expr x) {
    if (x.empty() || x.is_leaf() || x.pace() > expr::Pace::settled) return x;
    if (x.is_condition() && x.op() <= expr::Op::not_equal && x.arg(0).is_leaf() && x.arg(1).is_leaf())
      return x;
    const auto [found, is_new] = places_.try_emplace(x.id);
    if (is_new) {
      found->second = graph_.variable(expr::Pace::settled);
      hoisted_.push_back({found->second, x.is_condition() ? number(x) : x});
    }
    return x.is_condition() ? holds(found->second) : found->second;
  }

  expr::Graph& graph_;
  expr::Rewriter rewrite_;
  std::map<int, Expr> places_;
  std::vector<kernel::Store> hoisted_;
};

/// Stores each value in a new variable.
std::vector<Expr> store_all(const std::vector<Expr>& values, kernel::Source& source) {
  std::vector<Expr> places;
  for (const Expr value : values) {
    places.push_back(value.graph->variable(expr::Pace::tick));
    source.stores.push_back({places.back(), value.is_condition() ? number(value) : value});
  }
  return places;
}

}  // namespace

Program::Program(model::System system, const Settings& settings) : plan(std::move(system), settings) {
  std::vector<kernel::Sequence> kernels;
  const auto add = [&](kernel::Sequence sequence) {
    kernels.push_back(std::move(sequence));
    return kernels.size() - 1;
  };
  RoutineStep routine;
  const auto add_phase = [&](Phase phase, kernel::Source source) {
    phases[static_cast<std::size_t>(phase)] = add({std::move(source)});
  };
  if (!plan.system.is_static) {
    const Method method = plan.settings.method;
    plan.minds_falls = plan.is_adaptive() && can_falls_matter(plan);
    Step formula = (is_stiff(method) ? rosenbrock_step : explicit_step)(method, plan.field);
    constexpr std::size_t most_for_eigenvalues = 250;  // These take about 40 ms.
    if (is_stiff(method) && plan.is_adaptive() && plan.system.states.size() <= most_for_eigenvalues) {
      jacobian = std::move(formula.jacobian);
      jacobian.resize(plan.system.states.size());
    }
    kernel::Source accepting = acceptance_kernel(plan, formula, routine);
    Hoister hoist(plan.graph);
    for (kernel::Source& pass : formula.passes) {
      if (pass.repeats == 1) hoist(pass);
    }
    if (!formula.passes.empty()) passes = add(std::move(formula.passes));
    hoist(accepting);
    hoist(routine.step);
    for (Expr& fact : routine.facts) hoist.apply(fact);
    acceptance = add({std::move(accepting)});
    add_phase(Phase::locating, event_location_kernel(plan));
    add_phase(Phase::firing, fire_kernel(plan));
    add_phase(Phase::resuming, resume_kernel(plan, hoist.hoisted()));
    if (plan.is_adaptive()) {
      add_phase(Phase::reviewing, method_review_kernel(plan));
      if (plan.watches_falls()) add_phase(Phase::examining, examination_kernel(plan));
    }
    if (plan.first_of_instant() == Phase::detecting_stick) {
      add_phase(Phase::detecting_stick, stick_detection_kernel(plan));
      add_phase(Phase::releasing, release_kernel(plan));
    }
  }
  add_phase(Phase::starting, start_kernel(plan));
  finish = add({finish_kernel()});
  if (!plan.probes.empty()) {
    kernel::Source reading;
    probe_values = store_all(plan.probes, reading);
    read = add({std::move(reading)});
  }
  scales = plan.readings.scales(plan.each(&Tracked::variable), plan.each(&Tracked::size));

  const kernel::Target target = kernel::Target::host();
  library = std::make_unique<kernel::Library>(plan.graph, kernels, target, kernel::Tier::unoptimised,
                                              plan.settings.threads);
  lanes = target.lanes;
  slots = library->slots();
  if (!routine.facts.empty() && !plan.settings.explains) {
    fast_paths = std::make_unique<FastPaths>(routine, target, slots);
    slots = fast_paths->slots();
  }
}

kernel::Source Program::finish_kernel() {
  expr::Updates updates;
  if (plan.is_adaptive() && !plan.system.is_static) {
    const Frame& frame = plan.frame;
    for (const Tracked& state : plan.tracked) {
      const Expr overestimated =
          equal(state.size, state.assumed_size) & (state.size > no_size) & (abs(state.variable) > 0);
      updates.set_if(overestimated & equal(frame.outcome, 0), frame.outcome, wants_own_sizes);
    }
    // What is left of a state that has lost its digits can have the wrong sign.
    const Expr failed = equal(frame.outcome, outcome_of(Status::non_finite)) |
                        equal(frame.outcome, outcome_of(Status::blew_up));
    updates.set_if((holds(frame.too_shallow) | (failed & has_losses(plan))) & holds(frame.may_deepen),
                   frame.outcome, wants_more_depth);
  }
  kernel::Source source = plan.masked(Phase::ended, updates);
  measures = store_all(plan.readings.measures(), source);
  unrecorded = store_all(plan.readings.unrecorded(), source);
  return source;
}

}  // namespace uq::sim
