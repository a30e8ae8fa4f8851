#pragma once

#include "measure/path.hpp"
#include "sim/contacts.hpp"

namespace uq::sim {

/// A smooth value that must stay strictly between two bounds for a step to stand.
struct Band {
  Expr value;
  Expr lower;  // From the modes; infinite while no guard on that side is needed.
  Expr upper;
  Expr needed;
  model::Origin origin;
  Expr offset;            // Added to the value when modes are read, so that its rounding blurs the bounds.
  bool jumps = true;      // Something does so at a bound, and does not merely kink.
  bool is_load = false;   // Of a stuck contact.
  bool is_still = false;  // Only events change it while it is needed.
};

/// A system as a solver sees it: smooth between switches, with its contacts solved for.
class Dynamics final : public measure::Path {
 public:
  Dynamics(const model::System& system, expr::Memory& memory);

  Expr smooth(Expr x, const model::Origin& origin) override;
  Expr one_sided(Expr x) override { return contacts_.resolve(switches_.freeze_jumps(x)); }
  Expr instant(Expr x) override { return contacts_.resolve(instant_(x)); }
  void watch(Expr smooth, Expr needed) override { switches_.watch(smooth, needed); }

  /// For the lines of an event, which move the states and so cannot trust any mode but friction's.
  Expr assigned(Expr x) { return contacts_.resolve(assigned_(x)); }

  [[nodiscard]] const std::vector<Expr>& rates() const { return contacts_.rates(); }
  [[nodiscard]] const Contacts& contacts() const { return contacts_; }
  [[nodiscard]] const Guard& guard(int index) const { return switches_.guards()[index]; }

  /// Call it once everything is watched. Guards on one value share a band.
  std::vector<Band> bands();

  /// Reads the modes off the state. With `detect_stick`, a contact that has reached zero becomes stuck, to be
  /// judged by `Contacts::release_worst`; without it, contacts are left alone.
  void update_modes(expr::Updates& updates, bool detect_stick);

  /// Notes the contacts that the events in `updates` have moved off their guard or across it, and gives the
  /// condition that there is one. `before` restates an expression as it stood before those events.
  Expr note_displacements(expr::Updates& updates, expr::Rewriter& before);

 private:
  std::vector<Expr> frozen_rates();
  expr::Rewriter reusing(bool jumps);

  const model::System& system_;
  Switches switches_;
  Contacts contacts_;
  expr::Rewriter instant_;
  expr::Rewriter assigned_;
  std::vector<Expr> needs_;
};

}  // namespace uq::sim
