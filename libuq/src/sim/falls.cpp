// Whether it matters that a state has fallen so far that it lost digits. It does if something reads the
// state, by a first-order bound on what the loss does to that reading, or if the state feeds its own growth.
// The run is then made again, and follows its states deeper.

#include <algorithm>

#include "sim/error_norm.hpp"
#include "sim/phases.hpp"

namespace uq::sim {
namespace {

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

class Examination {
 public:
  explicit Examination(const Plan& plan) : plan_(plan) {
    constexpr double least_level = 1e-300;  // A state may have underflowed.
    for (std::size_t i = 0; i < plan.system.states.size(); ++i) {
      const Tracked& state = plan.tracked[i];
      Expr level = abs(state.variable) + least_level;
      // It may be passing zero. In a stiff run its rate says nothing of how far a step takes it.
      if (!is_stiff(plan.settings.method)) level = greater(lesser(abs(state.rate) * plan.frame.natural, state.size), level);
      levels_.set(state.variable, level);
      errors_.set(state.variable, lesser(state.loss * level, floor_of(plan, state.size)));
    }
  }

  [[nodiscard]] Expr matters() { return is_read() | decides_a_switch() | feeds_itself(); }

 private:
  /// `least` is what it is compared with, if that is larger.
  Expr has_lost_digits(Expr x, expr::Term least = 0.0) {
    if (errors_(x).is(0)) return no_;
    return errors_(x) > most_loss * (levels_(x) + greater(abs(x), least));
  }

  Expr has_delicate_loss(std::span<const Expr> roots) {
    Expr any = no_;
    for (const Expr node : nodes_under(roots)) {
      if (node.pace() != expr::Pace::continuous) continue;
      if (const Expr argument = delicate_argument(node); !argument.empty())
        any = any | has_lost_digits(argument);
    }
    return any;
  }

  Expr is_read() {
    Expr any = has_delicate_loss(plan_.field.rates) | has_delicate_loss(plan_.probes);
    for (const measure::Read& read : plan_.readings.reads())
      any =
          any | (read.when & (has_lost_digits(read.value, read.least) | has_delicate_loss({&read.value, 1})));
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
  expr::Propagation levels_;  // Of relative errors of 1 in every state.
  expr::Propagation errors_;  // Of the states' errors, in units of the tolerance.
};

}  // namespace

Expr has_losses(const Plan& plan) {
  if (!plan.watches_falls()) return plan.graph.truth(false);
  return greatest(plan.graph, plan.each(&Tracked::loss)) > most_loss;
}

kernel::Source examination_kernel(Plan& plan) {
  const Frame& frame = plan.frame;
  expr::Updates updates;
  updates.set_if(Examination(plan).matters(), frame.too_shallow, 1.0);
  const Expr gives_up = updates.flag(frame.too_shallow) & (frame.depth > deepest);
  updates.set(frame.phase,
              select(plan.is_over() | gives_up, Frame::code(Phase::ended), Frame::code(Phase::resuming)));
  kernel::Source source = plan.masked(Phase::examining, updates);
  source.is_seldom_used = true;
  return source;
}

}  // namespace uq::sim
