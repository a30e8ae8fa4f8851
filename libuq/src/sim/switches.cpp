// Discontinuity locking (Park and Barton, 1996): each jump or kink gets a guard, and keeps its branch for a
// whole step, so that the stepper sees smooth rates. Guards are found in the expressions, not declared.

#include "sim/switches.hpp"

#include <numbers>

namespace uq::sim {

using expr::Op;
using expr::Pace;

namespace {

bool moves(Expr x) { return !x.empty() && x.pace() == Pace::continuous; }
bool is_kink(Op op) { return op == Op::abs || op == Op::min || op == Op::max; }

bool calls(Expr x, expr::Function function) {
  return x.op() == Op::call && x.value() == static_cast<double>(function);
}

/// What is left of a product without one of its factors; empty if it has no such factor.
Expr without_factor(Expr product, Expr factor, int depth = 8) {
  if (product.same(factor)) return product.graph->constant(1);
  const Op op = product.op();
  if (depth == 0 || (op != Op::mul && op != Op::div && op != Op::neg)) return {};
  if (const Expr rest = without_factor(product.arg(0), factor, depth - 1); !rest.empty())
    return product.with({rest, product.arg(1)});
  const Expr rest = op == Op::mul ? without_factor(product.arg(1), factor, depth - 1) : Expr{};
  return rest.empty() ? rest : product.arg(0) * rest;
}

/// A jump that goes by another name, restated with the usual ones; empty for any other node.
Expr spelt_out(Expr x) {
  const Expr a = x.arg(0);
  const Expr b = x.arg(1);
  if (calls(x, expr::Function::fmod)) return a - b * trunc(a / b);
  if (x.op() != Op::div) return {};
  const Expr inner = b.op() == Op::abs ? b.arg(0) : b;
  const Expr rest = without_factor(a, b.op() == Op::abs ? inner : abs(b));
  return rest.empty() ? rest : rest * sign(inner);
}

}  // namespace

bool is_partial(Expr node) {
  return node.op() == Op::sqrt ||
         (node.op() == Op::call && info(static_cast<expr::Function>(node.value())).partial);
}

Switches::Switches(expr::Memory& memory)
    : memory_(memory),
      all_([this](Expr node, const expr::Rewriter::Args& args) {
        last_guard_ = -1;
        const Expr result = frozen(node, args);
        if (in_rate_ && last_guard_ >= 0 && !is_kink(node.op())) rate_jumps_[node.id] = {result, last_guard_};
        return result;
      }),
      jumps_only_([this](Expr node, const expr::Rewriter::Args& args) {
        const Op op = node.op();
        if (op == Op::select) return defined_past_root(node, args);
        const bool jumps = node.is_condition() || op == Op::sign || op == Op::floor || op == Op::turns ||
                           op == Op::friction || calls(node, expr::Function::atan2) ||
                           !spelt_out(node).empty();
        return jumps ? all_(node) : node.with(args);
      }),
      partial_([](Expr node) { return is_partial(node) && moves(node); }) {}

Expr Switches::freeze_rate(Expr x, const model::Origin& origin) {
  in_rate_ = true;
  const Expr result = freeze(x, origin);
  in_rate_ = false;
  return result;
}

Expr Switches::freeze(Expr x, const model::Origin& origin) {
  origin_ = origin;
  return all_(x);
}

std::pair<Expr, int> Switches::in_rates(Expr node) const {
  const auto found = rate_jumps_.find(node.id);
  return found == rate_jumps_.end() ? std::pair{node, -1} : found->second;
}

Expr Switches::frozen(Expr node, const expr::Rewriter::Args& args) {
  const auto [a, b, c] = args;
  if (node.op() == Op::friction) return friction(node, args);
  if (!moves(a) && !moves(b) && !moves(c)) return node.with(args);
  switch (node.op()) {
    case Op::less:
    case Op::less_equal:
    case Op::equal:
    case Op::not_equal:
      return compare(node, a, b);
    case Op::sign:
      return side(a, true);
    case Op::floor:
      return whole_part(a);
    case Op::turns:
      return whole_part((a + std::numbers::pi) * (0.5 / std::numbers::pi));
    case Op::abs:
      return select(side(a, false) < 0, -a, a);
    case Op::min:
      return select(side(a - b, false) < 0, a, b);
    case Op::max:
      return select(side(a - b, false) > 0, a, b);
    case Op::select:
      return defined_past_root(node, args);
    default:
      break;
  }
  if (const Expr plain = spelt_out(node); !plain.empty()) return all_(plain);
  if (calls(node, expr::Function::atan2)) {  // Each half of the plane carries on smoothly past its edge.
    const Expr half_turn = select(side(a, true) < 0, -std::numbers::pi, std::numbers::pi);
    return select(side(b, false) < 0, node.with({-a, -b}) + half_turn, node.with(args));
  }
  if (!is_partial(node)) return node.with(args);
  // As in sqrt(abs(x)): a kink held a little past its root would leave the domain.
  expr::Rewriter::Args inside;
  for (int i = 0; i < 2 && !args[i].empty(); ++i) {
    inside[i] = jumps_only_(node.arg(i));
    if (!inside[i].same(args[i])) watch(args[i], node.graph->truth(true));
  }
  return node.with(inside);
}

Expr Switches::compare(Expr node, Expr a, Expr b) {
  const Expr zero = node.graph->constant(0);
  const auto ordered = [&](Expr low, Expr high) { return node.with({side(low - high, true), zero}); };
  // The kink of abs(x) < c is of no interest; its two edges are.
  if (node.op() == Op::less || node.op() == Op::less_equal) {
    if (node.arg(0).op() == Op::abs && moves(a)) {
      const Expr x = all_(node.arg(0).arg(0));
      const Expr upper = ordered(x, b);
      return upper & ordered(-x, b);
    }
    if (node.arg(1).op() == Op::abs && moves(b)) {
      const Expr x = all_(node.arg(1).arg(0));
      const Expr upper = ordered(a, x);
      return upper | ordered(a, -x);
    }
  }
  return ordered(a, b);
}

Expr Switches::side(Expr x, bool jump) {
  const expr::Affine form = separate(x, Pace::tick);
  if (!moves(form.core)) return sign(form.scale * (form.core - form.level));
  const auto [found, is_new] = sides_.try_emplace({form.core.id, form.level.id}, guards_.size());
  if (is_new) guards_.push_back({.form = form, .mode = memory_.keep(Pace::settled), .origin = origin_});
  last_guard_ = found->second;
  Guard& guard = guards_[last_guard_];
  guard.jumps = guard.jumps || jump;
  guard.jumps_rates = guard.jumps_rates || (jump && in_rate_);
  return form.scale > 0 ? guard.mode : -guard.mode;
}

/// In a rate, the step of a staircase is an ordinary jump about the nearest whole number, so a state can
/// slide on it.
Expr Switches::whole_part(Expr x) {
  if (!in_rate_) return cell(x);
  const Expr nearest = cell(x + 0.5);
  return nearest - number(side(x - nearest, true) < 0);
}

Expr Switches::cell(Expr x) {
  const auto [found, is_new] = cells_.try_emplace(x.id, guards_.size());
  if (is_new) {
    guards_.push_back({.form = separate(x, Pace::tick),
                       .is_cell = true,
                       .mode = memory_.keep(Pace::settled),
                       .origin = origin_});
  }
  return guards_[found->second].mode;
}

Expr Switches::friction(Expr node, const expr::Rewriter::Args& args) {
  const auto [speed, sliding, breakaway] = args;
  if (!moves(speed)) return sliding * sign(speed);
  const Expr moving = side(speed, false);
  if (last_guard_ < 0) return sliding * moving;
  Guard& guard = guards_[last_guard_];
  if (guard.share.empty()) {
    if (!in_rate_) return sliding * moving;
    guard.stuck = memory_.keep(Pace::settled);
    guard.share = node.graph->variable(Pace::continuous);
    guard.direction = node.graph->variable(Pace::settled);
  }
  const Expr force = select(holds(guard.stuck), guard.share * breakaway, guard.direction * sliding);
  return moving.same(guard.mode) ? force : -force;
}

/// A step ends just past a root, where a branch such as that of if(x > 0, sqrt(x), 0) may have no value.
Expr Switches::defined_past_root(Expr node, const expr::Rewriter::Args& args) {
  const Expr held = node.with(args);
  if (!moves(node.arg(0)) || !(partial_(args[1]) || partial_(args[2]))) return held;
  return select(is_nan(held), select(node.arg(0), args[1], args[2]), held);
}

std::vector<Expr> Switches::needs() const {
  expr::Graph& graph = memory_.graph();
  std::map<int, int> guard_of;
  std::vector<Expr> modes;
  for (int i = 0; i < std::ssize(guards_); ++i) {
    guard_of[guards_[i].mode.id] = i;
    modes.push_back(guards_[i].mode);
  }
  expr::Search has_mode(modes);
  std::map<int, Expr, std::greater<>>
      pending;  // Highest id first, so that every user of a node is seen before it.
  const auto need = [&](Expr node, Expr when) {
    if (node.empty() || !has_mode(node)) return;
    const auto [found, is_new] = pending.try_emplace(node.id, when);
    if (!is_new) found->second = found->second | when;
  };
  for (const auto& [root, when] : watched_) need(root, when);

  std::vector<Expr> needs(guards_.size(), graph.truth(false));
  while (!pending.empty()) {
    const auto [id, when] = *pending.begin();
    pending.erase(pending.begin());
    const Expr node{&graph, id};
    if (const auto guard = guard_of.find(id); guard != guard_of.end()) {
      needs[guard->second] = when;
      need(guards_[guard->second].form.core, when);
      need(guards_[guard->second].form.level, when);
      continue;
    }
    Expr first = node.arg(0);
    Expr second = node.arg(1);
    const bool joins = node.op() == Op::both || node.op() == Op::either;
    if (joins && first.pace() > Pace::settled) std::swap(first, second);
    const bool decides = (joins || node.op() == Op::select) && first.pace() <= Pace::settled;
    need(first, when);
    need(second, !decides ? when : node.op() == Op::either ? when & !first : when & first);
    need(node.arg(2), decides ? when & !first : when);
  }
  return needs;
}

}  // namespace uq::sim
