#pragma once

#include <map>
#include <vector>

#include "expr/calculus.hpp"
#include "expr/updates.hpp"
#include "model/system.hpp"

namespace uq::sim {

using expr::Expr;

/// A place where an expression jumps or kinks. Its `mode` says which piece applies, and holds for a whole
/// step.
struct Guard {
  expr::Affine form;  // `mode` is the sign of core - level, or for a cell the floor of the whole form.
  bool is_cell = false;
  Expr mode;
  bool jumps = false;
  bool jumps_rates = false;
  // Of a guard that friction in the rates acts on:
  Expr stuck;      // 1 or 0.
  Expr share;      // Stands for the force, from -1 to 1 of breakaway, until `Contacts` solves for it.
  Expr direction;  // Stands for `mode` in the friction force alone.
  model::Origin origin;

  [[nodiscard]] Expr value() const { return form.core - form.level; }
};

/// Finds the jumps and kinks in expressions, and restates the expressions in terms of modes.
class Switches {
 public:
  explicit Switches(expr::Memory& memory);
  Switches(const Switches&) = delete;
  Switches& operator=(const Switches&) = delete;

  /// Every rate goes through here, before anything else.
  Expr freeze_rate(Expr x, const model::Origin& origin);
  Expr freeze(Expr x, const model::Origin& origin);
  /// Of something already frozen: kinks are left to follow the state.
  Expr freeze_jumps(Expr x) { return jumps_only_(x); }

  /// The frozen form of a jump or a friction force in the rates, and its guard; -1 for any other node.
  [[nodiscard]] std::pair<Expr, int> in_rates(Expr node) const;

  /// Each comes after those that it depends on.
  [[nodiscard]] const std::vector<Guard>& guards() const { return guards_; }

  void watch(Expr frozen, Expr needed) { watched_.emplace_back(frozen, needed); }
  /// For each guard, when it can affect anything that is watched: not in a branch that is not taken, and not
  /// on one side of an `and` whose other side is false.
  [[nodiscard]] std::vector<Expr> needs() const;

 private:
  Expr frozen(Expr node, const expr::Rewriter::Args& args);
  Expr compare(Expr node, Expr a, Expr b);
  Expr side(Expr x, bool jump);
  Expr whole_part(Expr x);
  Expr cell(Expr x);
  Expr friction(Expr node, const expr::Rewriter::Args& args);
  Expr defined_past_root(Expr node, const expr::Rewriter::Args& args);

  expr::Memory& memory_;
  expr::Rewriter all_;
  expr::Rewriter jumps_only_;
  expr::Search partial_;
  std::vector<Guard> guards_;
  std::map<std::pair<int, int>, int> sides_;  // By core and level.
  std::map<int, int> cells_;                  // By argument.
  std::map<int, std::pair<Expr, int>> rate_jumps_;
  std::vector<std::pair<Expr, Expr>> watched_;
  model::Origin origin_;
  bool in_rate_ = false;
  int last_guard_ = -1;
};

/// Whether a node is NaN for some finite arguments.
bool is_partial(Expr node);

}  // namespace uq::sim
