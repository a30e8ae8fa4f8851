// Filippov's sliding motion, in Utkin's equivalent-control form: the forces of stuck contacts solve the
// linear system that holds their guards at zero. No complementarity problem is solved: the contact furthest
// over its limit lets go, and the rest are solved again.

#include "sim/contacts.hpp"

#include <algorithm>
#include <memory>

namespace uq::sim {

Contacts::Contacts(const model::System& system, Switches& switches, expr::Memory& memory,
                   const std::vector<Expr>& rates)
    : system_(system), switches_(switches) {
  expr::Graph& graph = *system.graph;
  std::vector<Expr> shares;
  for (const Guard& guard : switches.guards()) {
    if (!guard.share.empty()) shares.push_back(guard.share);
  }
  expr::Search has_share(shares);
  for (int i = 0; i < std::ssize(switches.guards()); ++i) {
    const Guard& guard = switches.guards()[i];
    if (!guard.share.empty()) {
      expr::Derivative by_share(guard.share);
      for (std::size_t state = 0; state < rates.size(); ++state) {
        if (!has_share(by_share(rates[state])) && !has_share(guard.form.core)) continue;
        const model::Origin& origin = system.states[state].origin;
        throw InputError(origin.where, origin.what + ", is not linear in the friction forces",
                         "only add and scale friction(); its own arguments must not hold another friction()");
      }
    }
    if ((guard.jumps_rates || !guard.share.empty()) && !has_share(guard.form.core))
      consider(i, memory, rates);
  }

  for (int i = 0; i < std::ssize(switches.guards()); ++i) {
    const Guard& guard = switches.guards()[i];
    const Contact* contact = of_guard(i);
    const bool is_jump = contact != nullptr && contact->is_jump;
    if (is_jump) unforced_.set(guard.mode, select(holds(contact->stuck), 1, guard.mode));
    if (guard.share.empty()) continue;
    unforced_.set(guard.share, graph.constant(is_jump ? 1 : 0));
    unforced_.set(guard.direction, guard.mode);
  }
  rates_ = unforced_(rates);
  for (Contact& contact : contacts_) {
    for (Expr& effect : contact.effect) effect = select(holds(contact.stuck), unforced_(effect), 0);
  }
  solve(rates_);

  for (int i = 0; i < std::ssize(switches.guards()); ++i) {
    const Guard& guard = switches.guards()[i];
    const Contact* contact = of_guard(i);
    if (guard.share.empty()) continue;
    forced_.set(guard.share,
                contact == nullptr ? graph.constant(0) : contact->unknown + (contact->is_jump ? 1 : 0));
    forced_.set(guard.direction, guard.mode);
  }
  for (const Contact& contact : contacts_) {
    for (int state = 0; state < std::ssize(rates_); ++state) {
      if (state != contact.pinned)
        rates_[state] = add_product(contact.effect[state], contact.unknown, rates_[state]);
    }
  }
  const std::vector<Expr> held = held_still();
  for (std::size_t state = 0; state < rates_.size(); ++state)
    rates_[state] = select(held[state], 0, rates_[state]);
}

/// For each state, the condition that stuck contacts tie it to the ground, directly or through other states.
/// Its rate is then exactly 0, where the solved forces would leave rounding.
std::vector<Expr> Contacts::held_still() const {
  std::vector<Expr> held(system_.states.size(), system_.graph->truth(false));
  std::vector<std::tuple<Expr, int, int>> links;
  for (const Contact& contact : contacts_) {
    if (contact.pinned >= 0) held[contact.pinned] = held[contact.pinned] | holds(contact.stuck);
    std::vector<int> ends;
    bool is_linear = true;
    for (const Expr node : nodes_under(std::span(&contact.value, 1))) {
      if (node.op() != expr::Op::variable || node.pace() != expr::Pace::continuous) continue;
      const auto state =
          std::ranges::find(system_.states, node.id, [](const model::State& s) { return s.variable.id; });
      is_linear =
          is_linear && state != system_.states.end() && expr::Derivative(node)(contact.value).is_constant();
      ends.push_back(static_cast<int>(state - system_.states.begin()));
    }
    if (is_linear && ends.size() == 2) links.emplace_back(holds(contact.stuck), ends[0], ends[1]);
  }
  // Sweeps in both directions follow a chain in one go, and anything else in a few.
  for (std::size_t sweep = 0; sweep < std::min<std::size_t>(links.size(), 6); ++sweep) {
    for (const auto& [stuck, a, b] : links) {
      const Expr either = stuck & (held[a] | held[b]);
      held[a] = held[a] | either;
      held[b] = held[b] | either;
    }
    std::ranges::reverse(links);
  }
  return held;
}

bool Contacts::has_still_load(const Contact& contact) const {
  if (contact.pinned < 0 || coupled_) return false;
  expr::Substitution stuck;
  stuck.set(contact.stuck, system_.graph->constant(1));
  stuck.set(system_.states[contact.pinned].variable, contact.pinned_at);
  std::vector<Expr> moving{system_.time};
  for (std::size_t state = 0; state < rates_.size(); ++state) {
    if (!stuck(rates_[state]).is(0)) moving.push_back(system_.states[state].variable);
  }
  return !expr::Search(moving)(contact.load);
}

const Contacts::Contact* Contacts::of_guard(int guard) const {
  const auto found = std::ranges::find(contacts_, guard, &Contact::guard);
  return found == contacts_.end() ? nullptr : &*found;
}

/// A guard is a contact if the side that it is on changes its own rate.
void Contacts::consider(int index, expr::Memory& memory, const std::vector<Expr>& rates) {
  const Guard& guard = switches_.guards()[index];
  Contact contact{.guard = index, .value = guard.value(), .is_jump = guard.jumps_rates};
  contact.effect = half_difference(guard)(rates);
  if (rate_of(contact.value, contact.effect, 0).is(0)) return;
  contact.stuck = guard.stuck.empty() ? memory.keep(expr::Pace::settled) : guard.stuck;
  contact.displaced = memory.keep(expr::Pace::tick, 1.0);
  const expr::Affine form = separate(contact.value, expr::Pace::continuous);
  for (int state = 0; state < std::ssize(system_.states); ++state) {
    if (!form.core.same(system_.states[state].variable)) continue;
    contact.pinned = state;
    contact.pinned_at = form.level;
  }
  switches_.watch(guard.mode, system_.graph->truth(true));
  contacts_.push_back(std::move(contact));
}

/// Half of what an expression gains from one side of a stuck guard to the other. Terms that are the same on
/// both sides are left out rather than subtracted, which keeps it exact and mostly constant.
expr::Rewriter Contacts::half_difference(const Guard& guard) const {
  expr::Graph& graph = *system_.graph;
  const auto sides = std::make_shared<std::array<expr::Substitution, 2>>();
  for (const int sign : {0, 1}) {
    const Expr side = graph.constant(sign == 0 ? -1 : 1);
    if (guard.jumps_rates) (*sides)[sign].set(guard.mode, side);
    if (guard.share.empty()) continue;
    (*sides)[sign].set(guard.share, side);
    (*sides)[sign].set(guard.stuck, graph.constant(1));
  }
  return expr::Rewriter([sides, zero = graph.constant(0)](Expr node, const expr::Rewriter::Args& halves) {
    auto& [minus, plus] = *sides;
    if (node.is_condition() || plus(node).same(minus(node))) return zero;
    const auto steady = [&](int i) { return (*sides)[1](node.arg(i)).same((*sides)[0](node.arg(i))); };
    const auto [a, b, c] = halves;
    const expr::Op op = node.op();
    if (op == expr::Op::add) return a + b;
    if (op == expr::Op::sub) return a - b;
    if (op == expr::Op::neg) return -a;
    if (op == expr::Op::mul && steady(0)) return times(plus(node.arg(0)), b);
    if (op == expr::Op::mul && steady(1)) return times(a, plus(node.arg(1)));
    if (op == expr::Op::div && steady(1)) return a / plus(node.arg(1));
    if (op == expr::Op::select && steady(0)) return select(plus(node.arg(0)), b, c);
    return (plus(node) - minus(node)) * 0.5;
  });
}

Expr Contacts::rate_of(Expr value, const std::vector<Expr>& rates, double time_rate) const {
  expr::Derivative along;
  along.set(system_.time, system_.graph->constant(time_rate));
  for (std::size_t i = 0; i < rates.size(); ++i) along.set(system_.states[i].variable, rates[i]);
  return along(value);
}

/// The rate of each stuck guard is its drift less `matrix_` times the unknowns, and must be 0.
void Contacts::solve(const std::vector<Expr>& free_rates) {
  const int count = static_cast<int>(contacts_.size());
  matrix_.resize(count);
  std::vector<Expr> holding(count);
  std::vector<Expr> drifts(count);
  for (int i = 0; i < count; ++i) {
    Contact& contact = contacts_[i];
    const Expr own = -rate_of(contact.value, contact.effect, 0);
    const Expr drift = rate_of(contact.value, free_rates, 1);
    contact.attracts = own > 0;
    contact.drift = contact.is_jump ? drift + own : drift;
    holding[i] = holds(contact.stuck) & contact.attracts;
    drifts[i] = select(holding[i], drift, 0);
    matrix_[i][i] = select(holding[i], own, 1);
  }
  for (int i = 0; i < count; ++i) {
    for (int j = 0; j < count; ++j) {
      const Expr entry = -rate_of(contacts_[i].value, contacts_[j].effect, 0);
      if (i == j || entry.is(0)) continue;
      matrix_[i][j] = select(holding[i] & holding[j], entry, 0);
      coupled_ = true;
    }
  }
  // Contacts that hold the same motion make the matrix singular. A small ridge makes them take equal shares,
  // and one step of iterative refinement in `solution` removes its bias.
  expr::SparseMatrix regular = matrix_;
  for (int i = 0; coupled_ && i < count; ++i) {
    constexpr double ridge = 1e-9;  // Far above rounding, while its square is below it.
    for (const auto& [column, entry] : matrix_[i]) regular[i][i] = fma(abs(entry), ridge, regular[i][i]);
  }
  constexpr double most_products = 1e6;  // About 140 contacts that all act on one another.
  const expr::Pivots order = expr::choose_pivots(expr::pattern_of(regular));
  if (order.products() > most_products) {
    throw InputError(switches_.guards()[contacts_[0].guard].origin.where,
                     "too many contacts act on one another", "keep it to about 140, or fewer couplings");
  }
  elimination_.emplace(regular, order);
  const std::vector<Expr> unknowns = solution(drifts);
  for (int i = 0; i < count; ++i) {
    Contact& contact = contacts_[i];
    contact.unknown = reassociate_(unknowns[i]);
    // The terms of a nearly singular solution are huge and cancel, but its rounding does not reach the rates.
    if (coupled_) contact.unknown = system_.graph->make(expr::Op::copy, {contact.unknown});
    contact.load = select(contact.attracts, contact.unknown + (contact.is_jump ? 1 : 0), 1e300);
  }
}

std::vector<Expr> Contacts::solution(const std::vector<Expr>& right) const {
  std::vector<Expr> first = elimination_->solve(right);
  if (!coupled_) return first;
  std::vector<Expr> left_over = right;
  for (std::size_t i = 0; i < right.size(); ++i) {
    for (const auto& [column, entry] : matrix_[i])
      left_over[i] = add_product(-entry, first[column], left_over[i]);
  }
  const std::vector<Expr> correction = elimination_->solve(left_over);
  for (std::size_t i = 0; i < right.size(); ++i) first[i] = first[i] + correction[i];
  return first;
}

Expr Contacts::resolve(Expr frozen) {
  Expr result = forced_(frozen);
  if (frozen.is_condition()) return result;
  Expr sliding = system_.graph->truth(false);
  Expr mixed = unforced_(frozen);
  bool mixes = false;
  for (const Contact& contact : contacts_) {
    const Expr half = unforced_(half_difference(switches_.guards()[contact.guard])(frozen));
    if (half.is(0)) continue;
    mixed = fma(select(holds(contact.stuck), half, 0), contact.unknown, mixed);
    if (contact.is_jump) sliding = sliding | holds(contact.stuck);
    mixes = mixes || contact.is_jump;
  }
  return mixes ? select(sliding, mixed, result) : result;
}

Expr Contacts::release_worst(expr::Updates& updates) const {
  std::vector<Expr> loads;
  loads.reserve(contacts_.size());
  for (const Contact& contact : contacts_)
    loads.push_back(select(holds(contact.stuck), greater(abs(contact.load), 0), 0));
  const Expr worst = greater(greatest(*system_.graph, loads), 1);
  Expr released = system_.graph->truth(false);
  for (std::size_t i = 0; i < contacts_.size(); ++i) {
    const Contact& contact = contacts_[i];
    const Expr goes = (!released) & (loads[i] > 1) & (loads[i] >= worst);
    const Expr free_side = sign(select(equal(contact.value, 0), contact.drift, contact.value));
    updates.set_if(goes, contact.stuck, 0.0);
    updates.set_if(goes, switches_.guards()[contact.guard].mode,
                   select(contact.attracts, sign(contact.load), free_side));
    released = released | goes;
  }
  return released;
}

void Contacts::project(expr::Updates& updates, Expr when) const {
  std::vector<Expr> offsets;
  offsets.reserve(contacts_.size());
  for (const Contact& contact : contacts_) offsets.push_back(select(holds(contact.stuck), contact.value, 0));
  const std::vector<Expr> impulses = solution(offsets);
  for (std::size_t i = 0; i < contacts_.size(); ++i) {
    for (std::size_t state = 0; state < system_.states.size(); ++state) {
      const Expr variable = system_.states[state].variable;
      updates.set_if(when, variable, add_product(contacts_[i].effect[state], impulses[i], updates[variable]));
    }
  }
  for (const Contact& contact : contacts_) {
    if (contact.pinned < 0) continue;
    updates.set_if(when & holds(contact.stuck), system_.states[contact.pinned].variable, contact.pinned_at);
  }
}

}  // namespace uq::sim
