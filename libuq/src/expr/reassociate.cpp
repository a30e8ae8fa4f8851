#include "expr/reassociate.hpp"

#include <algorithm>
#include <numeric>

#include "expr/arithmetic.hpp"

namespace uq::expr {
namespace {

/// The rules for operations of one pace, to which anything slower is a constant.
struct Rules {
  Pace pace;

  [[nodiscard]] bool is_slow(Expr x) const { return x.pace() < pace; }

  /// (a x + b y + c) times a slow factor, as two products and a slow term; empty for any other form. A term
  /// without a factor of its own is left alone, so that k (x - x0) stays exact near x0.
  [[nodiscard]] Expr spread_factor(Expr sum, Expr factor) const {
    constexpr int most_terms = 8;
    std::vector<Expr> moving;
    Expr slow = factor.graph->constant(0);
    std::vector<std::pair<Expr, double>> pending{{sum, 1}};
    for (int seen = 0; !pending.empty(); ++seen) {
      const auto [term, sign] = pending.back();
      pending.pop_back();
      if (is_slow(term)) {
        slow = slow + sign * term;
      } else if (term.op() == Op::add || term.op() == Op::sub) {
        pending.insert(pending.end(),
                       {{term.arg(1), term.op() == Op::add ? sign : -sign}, {term.arg(0), sign}});
      } else {
        const auto [own, rest] = slow_factor(term, pace);
        if (own.is(1) || own.is(-1) || moving.size() == 2) return {};
        moving.push_back((sign * own * factor) * rest);
      }
      if (seen > 2 * most_terms) return {};
    }
    // The simpler term goes first, as the other is likely to be ready later.
    std::ranges::sort(moving, {}, [this](Expr term) { return slow_factor(term, pace).second.id; });
    return std::accumulate(moving.begin(), moving.end(), times(slow, factor));
  }

  [[nodiscard]] Expr gather_factors(Expr y, const Rewriter::Args& args) const {
    auto [a, b, c] = args;
    if (y.pace() != pace || (y.op() != Op::mul && y.op() != Op::div)) return y.with(args);
    if (y.op() == Op::div) {
      if (b.pace() >= a.pace()) return a / b;
      b = 1 / b;
    }
    if (is_slow(a)) std::swap(a, b);
    if (is_slow(a) || !is_slow(b)) return a * b;
    const auto [slow, rest] = slow_factor(a, pace);
    const Expr spread = spread_factor(rest, slow * b);
    return spread.empty() ? (slow * b) * rest : spread;
  }

  [[nodiscard]] Expr fuse_products(Expr y, const Rewriter::Args& args) const {
    const auto [a, b, c] = args;
    if (y.pace() != pace || (y.op() != Op::add && y.op() != Op::sub)) return y.with(args);
    const auto moving_product = [this](Expr x) { return x.op() == Op::mul && !is_slow(x); };
    // Of two products, only one could fuse, and a*b - c*d would no longer be 0 where its two sides are equal.
    // The solver allows for rounding noise in a rate, so the saving is taken all the same.
    const bool adds = y.op() == Op::add;
    if (moving_product(b) && !a.same(b)) return fma(adds ? b.arg(0) : -b.arg(0), b.arg(1), a);
    if (moving_product(a) && !a.same(b)) return fma(a.arg(0), a.arg(1), adds ? b : -b);
    return y.with(args);
  }
};

}  // namespace

std::pair<Expr, Expr> slow_factor(Expr x, Pace pace) {
  if (x.op() == Op::neg) {
    const auto [slow, rest] = slow_factor(x.arg(0), pace);
    return {-slow, rest};
  }
  if (x.op() == Op::mul && x.arg(0).pace() < pace) return {x.arg(0), x.arg(1)};
  if (x.op() == Op::mul && x.arg(1).pace() < pace) return {x.arg(1), x.arg(0)};
  return {x.graph->constant(1), x};
}

Reassociate::Reassociate(bool fuses) {
  // The slow factors that the first gathers are work for the second.
  for (const Rules rules : {Rules{Pace::continuous}, Rules{Pace::tick}}) {
    passes_.emplace_back(std::bind_front(&Rules::gather_factors, rules));
    if (fuses) passes_.emplace_back(std::bind_front(&Rules::fuse_products, rules));
  }
}

Expr Reassociate::operator()(Expr x) {
  for (Rewriter& pass : passes_) x = pass(x);
  return x;
}

}  // namespace uq::expr
