#include "kernel/maths.hpp"

#include <bit>
#include <cmath>
#include <numbers>

#include "expr/arithmetic.hpp"

namespace uq::kernel {
namespace {

using expr::Expr;
using expr::Op;

/// Adding this rounds a number to a whole one, and leaves that in the low bits of the sum.
constexpr double rounder = 0x1.8p52;

Expr bits(Op op, Expr x, std::uint64_t pattern) {
  return x.graph->make(op, {x, x.graph->constant(std::bit_cast<double>(pattern))});
}

Expr shift(Expr x, int left) { return x.graph->make(Op::shift, {x}, left); }

/// Lowest power first. The coefficients below are least-squares fits on Chebyshev points, each rounded to a
/// double before the higher ones were fitted again.
Expr horner(Expr x, std::initializer_list<double> coefficients) {
  auto next = std::rbegin(coefficients);
  Expr sum = x.graph->constant(*next);
  while (++next != std::rend(coefficients)) sum = fma(sum, x, *next);
  return sum;
}

Expr unless(Expr outside, Expr inlined, Expr x, expr::Function function) {
  return x.graph->make(Op::outside, {outside, inlined, x}, static_cast<double>(function));
}

/// Both reduce to the sine of r in [-pi/2, pi/2]. With three parts of pi and fused products, r keeps its
/// relative accuracy at every zero.
Expr wave(Expr x, expr::Function function) {
  const bool cosine = function == expr::Function::cos;
  const Expr rounded =
      cosine ? fma(x, std::numbers::inv_pi, 0.5) + rounder : fma(x, std::numbers::inv_pi, rounder);
  const Expr half_turns = cosine ? rounded - rounder - 0.5 : rounded - rounder;
  Expr r = x;
  for (const double part : {3.141592653589793, 1.2246467991473532e-16, -2.9947698097183397e-33}) {
    r = fma(half_turns, -part, r);
  }
  const Expr square = r * r;
  const Expr series = horner(square, {-0.16666666666666666, 0.008333333333333212, -0.0001984126984121525,
                                      2.75573192121256e-06, -2.5052106959587796e-08, 1.6058943899449858e-10,
                                      -7.643096614871279e-13, 2.722243209721243e-15});
  const Expr size =
      lesser(1, fma(abs(r) * square, series, abs(r)));  // Rounding must not take a crest past 1.
  const Expr sign = x.graph->make(Op::bit_xor, {bits(Op::bit_and, r, 1ULL << 63U), shift(rounded, 63)});
  return unless(abs(x) > 1e12, x.graph->make(Op::bit_xor, {size, sign}), x, function);
}

Expr exponential(Expr x) {
  const Expr rounded = fma(x, std::numbers::log2e, rounder + 1023);
  const Expr twos = rounded - (rounder + 1023);
  const Expr r = fma(twos, -2.3190468138462996e-17, fma(twos, -0.6931471805599453, x));
  const Expr series =
      horner(r, {1.0, 1.0, 0.5000000000000013, 0.16666666666666685, 0.04166666666651148, 0.008333333333315944,
                 0.0013888888947906249, 0.00019841269898699854, 2.4801489117366738e-05,
                 2.7557232820925414e-06, 2.763154987184327e-07, 2.5112676448218566e-08});
  return unless(abs(x) > 707, series * shift(rounded, 52), x, expr::Function::exp);
}

/// x = 2^k (1 + f) with 1 + f in [sqrt(1/2), sqrt(2)), and log(1 + f) = 2 atanh(s) with s = f / (2 + f).
Expr logarithm(Expr x) {
  constexpr auto one = std::bit_cast<std::uint64_t>(1.0);
  constexpr auto root_half = std::bit_cast<std::uint64_t>(0.5 * std::numbers::sqrt2);
  const Expr moved = bits(Op::bit_add, x, one - root_half);
  const Expr twos =
      bits(Op::bit_xor, shift(moved, -52), std::bit_cast<std::uint64_t>(0x1p52)) - (0x1p52 + 1023);
  const Expr f = bits(Op::bit_add, bits(Op::bit_and, moved, (1ULL << 52U) - 1), root_half) - 1;
  const Expr s = f / (2 + f);
  const Expr square = s * s;
  const Expr series =
      horner(square, {0.6666666666666736, 0.39999999999405034, 0.2857142874423165, 0.22222198403083,
                      0.18183572504150583, 0.1531385313789698, 0.14797840067142343});
  const Expr small = fma(s, fma(square, series, -f), twos * 2.3190468138462996e-17);
  const Expr normal = (x >= std::numeric_limits<double>::min()) & (x < expr::infinity);
  return unless(!normal, fma(twos, 0.6931471805599453, f + small), x, expr::Function::log);
}

/// The bits of a positive number are nearly its logarithm.
Expr rough(Expr x, double exponent) {
  constexpr auto one = std::bit_cast<std::uint64_t>(1.0);
  const int halvings = -std::ilogb(exponent);
  const Expr scaled = halvings == 0 ? x : shift(x, -halvings);
  return bits(Op::bit_add, bits(Op::bit_xor, scaled, ~0ULL), one + (one >> halvings) + 1);
}

Expr extreme(Op op, Expr a, Expr b) {
  const auto pick = [op](Expr x, Expr y) { return op == Op::min ? lesser(x, y) : greater(x, y); };
  if (b.is_constant()) std::swap(a, b);
  return a.is_constant() && !std::isnan(a.value()) ? pick(a, b) : select(is_nan(a), a, pick(a, b));
}

}  // namespace

expr::Rewriter inline_maths(const Target& target) {
  return expr::Rewriter([fused = target.fma](Expr node, const expr::Rewriter::Args& args) {
    const auto [a, b, c] = args;
    switch (node.op()) {
      case Op::sign:
        return select(a > 0, 1, select(a < 0, -1, a));
      case Op::friction:
        return b * select(a > 0, 1, select(a < 0, -1, a));
      case Op::min:
      case Op::max:
        return extreme(node.op(), a, b);
      case Op::turns:
        return floor((a + std::numbers::pi) * (0.5 / std::numbers::pi));
      case Op::rough_power:
        return rough(a, node.value());
      case Op::fma:
        return fused ? node.with(args) : a * b + c;
      case Op::call:
        break;
      default:
        return node.with(args);
    }
    const auto function = static_cast<expr::Function>(node.value());
    if (fused && function <= expr::Function::cos) return wave(a, function);
    if (fused && function == expr::Function::exp) return exponential(a);
    if (fused && function == expr::Function::log) return logarithm(a);
    return node.with(args);
  });
}

}  // namespace uq::kernel
