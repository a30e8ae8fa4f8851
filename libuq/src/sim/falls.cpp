// Whether it matters that a state has fallen so far that it lost digits. It does if something reads or grows
// from the state, by a first-order bound on what the loss does to that reading, or if the state feeds its own
// growth. The run is then made again, and follows its states deeper.

#include <algorithm>

#include "sim/error_norm.hpp"
#include "sim/phases.hpp"

namespace uq::sim {
namespace {

constexpr double least_level = 1e-300;  // A state may have underflowed.
constexpr double risen_level = 1e-200;  // Far above what is left of one that did.

/// What a node needs to many digits however small it is; empty if nothing.
Expr delicate_argument(Expr node) {
  using enum expr::Function;
  const expr::Op op = node.op();
  if (op == expr::Op::div) return node.arg(1);
  if (op == expr::Op::sign) return node.arg(0);
  if (op >= expr::Op::less && op <= expr::Op::not_equal) return node.arg(0) - node.arg(1);
  if (op != expr::Op::call) return {};
  const auto function = static_cast<expr::Function>(node.value());
  if (function == atan2) return call(hypot, node.arg(0), node.arg(1));
  if (function == pow) return select(node.arg(1) < 1, node.arg(0), 1);
  return function == log || function == log2 || function == log10 ? node.arg(0) : Expr{};
}

Expr true_size(const Tracked& state) {
  return select(equal(state.size, state.assumed_size), abs(state.variable), state.size);
}

class Examination {
 public:
  explicit Examination(const Plan& plan) : plan_(plan) {
    for (std::size_t i = 0; i < plan.system.states.size(); ++i) {
      const Tracked& state = plan.tracked[i];
      Expr level = abs(state.variable) + least_level;
      // It may be passing zero. In a stiff run its rate says nothing of how far a step takes it.
      if (!is_stiff(plan.settings.method))
        level = greater(lesser(abs(state.rate) * plan.frame.natural, state.size), level);
      levels_.set(state.variable, level);
      errors_.set(state.variable, lesser(state.loss * level, floor_of(plan, state.size)));
    }
    note_held_values();
  }

  [[nodiscard]] Expr matters() { return is_read() | seeds_another() | decides_a_switch() | feeds_itself(); }

 private:
  /// What events have kept of the states is no worse than the worst of those, nor than their floors allow.
  void note_held_values() {
    const Expr worst = greatest(plan_.graph, plan_.each(&Tracked::loss));
    expr::Propagation floors;
    for (const Tracked& state : plan_.tracked) floors.set(state.variable, floor_of(plan_, state.size));
    Expr remembered = plan_.graph.constant(0);  // The largest floor of what `past` keeps.
    const auto note = [&](Expr kept, Expr floor) {
      if (floor.is(0)) return;
      floors.set(kept, floor);
      errors_.set(kept, lesser(worst * (abs(kept) + least_level), floor));
    };
    for (const EventState& event : plan_.events) {
      for (const model::Update& update : event.updates) {
        lines_.push_back(update.value);
        for (const Expr node : nodes_under(std::span(&update.value, 1))) {
          if (node.op() == expr::Op::peek) note(node, remembered);
        }
        if (update.to_memory) {
          remembered = greater(floors(update.value), remembered);
        } else if (update.target.pace() < expr::Pace::continuous) {
          note(update.target, floors(update.value));
        }
      }
    }
  }

  /// `least` is what it is compared with, if that is larger.
  Expr has_lost_digits(Expr x, expr::Term least = 0.0) {
    if (errors_(x).is(0)) return no_;
    return errors_(x) > most_loss * (levels_(x) + greater(abs(x), least));
  }

  Expr has_delicate_loss(std::span<const Expr> roots) {
    Expr any = no_;
    for (const Expr node : nodes_under(roots)) {
      if (node.pace() <= expr::Pace::run) continue;
      if (const Expr argument = delicate_argument(node); !argument.empty())
        any = any | has_lost_digits(argument);
    }
    return any;
  }

  Expr is_read() {
    Expr any =
        has_delicate_loss(plan_.field.rates) | has_delicate_loss(plan_.probes) | has_delicate_loss(lines_);
    for (const measure::Read& read : plan_.readings.reads())
      any =
          any | (read.when & (has_lost_digits(read.value, read.least) | has_delicate_loss({&read.value, 1})));
    return any;
  }

  /// A gate can open on what is left of a state, and feed that to one for which it is not small.
  Expr seeds_another() {
    Expr any = no_;
    for (const Tracked& state : plan_.tracked) {
      if (state.is_steady) continue;
      const Expr swamped = errors_(state.rate) * plan_.frame.tried > most_loss * true_size(state);
      any = any | (state.open & (state.loss <= most_loss) & swamped & has_lost_digits(state.rate));
    }
    return any;
  }

  /// The bounds are still those of the steps before this instant.
  Expr decides_a_switch() {
    constexpr double margin = 10;
    Expr any = no_;
    for (const WatchedBand& band : plan_.watched) {
      if (!band.jumps) continue;
      const Expr room = lesser(band.value - band.low, band.high - band.value);
      any = any |
            (has_lost_digits(band.value) & (margin * plan_.frame.tolerance * errors_(band.value) >= room));
    }
    return any;
  }

  /// Steps too long for a ringing state damp it, and may hide that it has turned unstable.
  Expr feeds_itself() {
    Expr any = no_;
    for (std::size_t i = 0; i < plan_.system.states.size() && plan_.may_regrow; ++i) {
      const Tracked& state = plan_.tracked[i];
      const Expr feedback = expr::Derivative(state.variable)(state.rate);
      if (feedback.pace() > expr::Pace::run) any = any | ((feedback > 0) & has_lost_digits(state.variable));
    }
    return any;
  }

  const Plan& plan_;
  const Expr no_ = plan_.graph.truth(false);
  std::vector<Expr> lines_;   // Of the events.
  expr::Propagation levels_;  // Of relative errors of 1 in every state.
  expr::Propagation errors_;  // Of the states' errors, in units of the tolerance.
};

/// Ends a run whose lost states cannot be followed further, and have grown back although nothing else drives
/// them: all that they are has come from their errors.
void end_if_risen_from_underflow(const Plan& plan, expr::Updates& updates) {
  const std::span states = std::span(plan.tracked).first(plan.system.states.size());
  expr::Substitution without_lost;
  for (const Tracked& state : states)
    without_lost.set(state.variable, select(state.loss > most_loss, 0, state.variable));
  Expr undriven = plan.frame.depth < 1e-280;
  for (const Tracked& state : states)
    undriven = undriven & ((state.loss <= most_loss) | equal(without_lost(state.rate), 0));
  for (const Tracked& state : states) {
    if (state.shares_loss) continue;
    const Expr rises = (state.last_size <= risen_level) & (abs(state.variable) > risen_level);
    plan.end(updates, undriven & (state.loss > most_loss) & rises, outcome_of(Status::underflow),
             state.origin);
  }
}

}  // namespace

/// The slope of such a rate grows without bound as its state nears 0.
void find_roots(const Plan& plan, expr::Updates& updates) {
  for (const Tracked& state : plan.tracked) {
    if (state.runs_out.is(0)) continue;
    const Expr slope = expr::Derivative(state.variable)(state.rate);
    const auto slope_at = [&](double size) {
      expr::Substitution there;
      there.set(state.variable, select(state.variable < 0, plan.graph.constant(-size), size));
      return abs(there(slope));
    };
    updates.set_if(slope_at(1e-60) > 10 * slope_at(1e-30), state.runs_out, 1.0);
  }
}

bool can_falls_matter(const Plan& plan) { return plan.may_regrow || !Examination(plan).matters().is_false(); }

Expr may_be_seeded(const Plan& plan, const std::vector<Expr>& ends) {
  constexpr double growth = 4;  // Too little for the seed to be lost in what it has grown to.
  Expr grown = plan.graph.truth(false);
  for (std::size_t i = 0; i < ends.size(); ++i) {
    const Tracked& state = plan.tracked[i];
    if (!state.is_steady) grown = grown | (abs(ends[i]) > growth * state.examined);
    if (plan.follows_falls() && plan.may_regrow && !state.is_integral)
      grown = grown | ((abs(ends[i]) > risen_level) & (abs(state.variable) <= risen_level));
  }
  return grown & has_losses(plan);
}

Expr has_losses(const Plan& plan) {
  if (!plan.watches_falls()) return plan.graph.truth(false);
  return greatest(plan.graph, plan.each(&Tracked::loss)) > most_loss;
}

kernel::Source examination_kernel(Plan& plan) {
  const Frame& frame = plan.frame;
  expr::Updates updates;
  updates.set_if(Examination(plan).matters(), frame.too_shallow, 1.0);
  for (const Tracked& state : plan.tracked) updates.set(state.examined, true_size(state));
  const Expr gives_up = updates.flag(frame.too_shallow) & holds(frame.may_deepen);
  updates.set(frame.phase,
              select(plan.is_over() | gives_up, Frame::code(Phase::ended), Frame::code(Phase::resuming)));
  if (plan.follows_falls() && plan.may_regrow) end_if_risen_from_underflow(plan, updates);
  kernel::Source source = plan.masked(Phase::examining, updates);
  source.is_seldom_used = true;
  return source;
}

}  // namespace uq::sim
