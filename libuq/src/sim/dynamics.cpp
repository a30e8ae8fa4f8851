#include "sim/dynamics.hpp"

namespace uq::sim {

Dynamics::Dynamics(const model::System& system, expr::Memory& memory)
    : system_(system),
      switches_(memory),
      contacts_(system, switches_, memory, frozen_rates()),
      instant_(reusing(true)),
      assigned_(reusing(false)) {}

std::vector<Expr> Dynamics::frozen_rates() {
  std::vector<Expr> rates;
  rates.reserve(system_.states.size());
  for (const model::State& state : system_.states) {
    rates.push_back(switches_.freeze_rate(state.rate, state.origin));
    switches_.watch(rates.back(), system_.graph->truth(true));
  }
  // The direction of friction stands in for a mode, which must be followed even where nothing can stick.
  for (const Guard& guard : switches_.guards()) {
    if (!guard.share.empty()) switches_.watch(guard.mode, system_.graph->truth(true));
  }
  return rates;
}

/// Leaves an expression as it is, but for the friction forces, and perhaps the jumps, that contacts decide.
expr::Rewriter Dynamics::reusing(bool jumps) {
  return expr::Rewriter([this, jumps](Expr node, const expr::Rewriter::Args& args) {
    const auto [frozen, guard] = switches_.in_rates(node);
    const bool reused = contacts_.of_guard(guard) != nullptr && (jumps || node.op() == expr::Op::friction);
    return reused ? frozen : node.with(args);
  });
}

Expr Dynamics::smooth(Expr x, const model::Origin& origin) {
  return contacts_.resolve(switches_.freeze(x, origin));
}

std::vector<Band> Dynamics::bands() {
  expr::Graph& graph = *system_.graph;
  needs_ = switches_.needs();
  std::map<int, Band> by_core;
  for (int i = 0; i < std::ssize(needs_); ++i) {
    if (needs_[i].is_false()) continue;
    const Guard& guard = switches_.guards()[i];
    const Contacts::Contact* contact = contacts_.of_guard(i);
    const Expr needed = contact == nullptr ? contacts_.resolve(needs_[i]) : !holds(contact->stuck);
    const Expr level = guard.form.level;
    Expr lower = select(needed & (guard.mode >= 0), level, -expr::infinity);
    Expr upper = select(needed & (guard.mode <= 0), level, expr::infinity);
    if (guard.is_cell) {
      const double scale = guard.form.scale;
      lower = select(needed, level + (guard.mode + (scale > 0 ? 0 : 1)) / scale, -expr::infinity);
      upper = select(needed, level + (guard.mode + (scale > 0 ? 1 : 0)) / scale, expr::infinity);
    }
    const Expr offset = guard.is_cell ? abs(level) : graph.constant(0);
    const Band own{contacts_.resolve(guard.form.core), lower, upper, needed, guard.origin, offset,
                   guard.jumps || guard.is_cell};
    const auto [found, is_new] = by_core.try_emplace(guard.form.core.id, own);
    if (is_new) continue;
    Band& band = found->second;
    band.lower = greater(lower, band.lower);
    band.upper = lesser(upper, band.upper);
    band.needed = band.needed | needed;
    band.jumps = band.jumps || own.jumps;
    band.offset = band.offset + offset;
  }
  std::vector<Band> bands;
  bands.reserve(by_core.size() + contacts_.all().size());
  for (auto& [core, band] : by_core) bands.push_back(std::move(band));
  for (const Contacts::Contact& contact : contacts_.all()) {
    const Expr stuck = holds(contact.stuck);
    bands.push_back({contact.load, select(stuck, graph.constant(-1), -expr::infinity),
                     select(stuck, 1, expr::infinity), stuck, guard(contact.guard).origin, graph.constant(0),
                     false, true, contacts_.has_still_load(contact)});
  }
  return bands;
}

void Dynamics::update_modes(expr::Updates& updates, bool detect_stick) {
  expr::Rewriter now = updates.view();  // A guard depends only on earlier ones, so it stays good.
  for (int i = 0; i < std::ssize(needs_); ++i) {
    if (needs_[i].is_false()) continue;
    const Guard& guard = switches_.guards()[i];
    const Contacts::Contact* contact = contacts_.of_guard(i);
    if (contact == nullptr) {
      const Expr value = now(contacts_.resolve(guard.value()));
      updates.set(guard.mode, guard.is_cell ? floor(guard.form.scale * value) : sign(value));
    } else if (detect_stick) {
      const Expr value = now(contact->value);
      Expr jumped = holds(contact->displaced);
      if (!value.same(contact->value)) jumped = jumped | differ(value, contact->value);
      const Expr arrived = holds(contact->stuck) | (guard.mode * value <= 0);
      const Expr stuck = equal(value, 0) | (arrived & !jumped);
      updates.set(contact->stuck, stuck);
      updates.set(guard.mode, select(stuck, 0, sign(value)));
      updates.set(contact->displaced, 0.0);
    }
  }
}

Expr Dynamics::note_displacements(expr::Updates& updates, expr::Rewriter& before) {
  expr::Rewriter now = updates.view();
  Expr any = system_.graph->truth(false);
  for (const Contacts::Contact& contact : contacts_.all()) {
    const Expr value = now(contact.value);
    if (value.same(before(contact.value))) continue;
    const Expr displaced = differ(value, before(contact.value)) & (guard(contact.guard).mode * value <= 0);
    updates.set_if(displaced, contact.displaced, 1.0);
    any = any | displaced;
  }
  return any;
}

}  // namespace uq::sim
