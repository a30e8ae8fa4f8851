#include "expr/graph.hpp"

#include <algorithm>
#include <bit>
#include <boost/container_hash/hash.hpp>
#include <cmath>
#include <numbers>
#include <stdexcept>

#include "expr/functions.hpp"

namespace uq::expr {
namespace {

bool is_known(Expr x) { return x.empty() || x.is_constant() || x.op() == Op::truth; }

bool picks_constants(Expr x) {
  return x.op() == Op::select && x.arg(1).is_constant() && x.arg(2).is_constant();
}

}  // namespace

bool commutes(Op op) {
  return op == Op::add || op == Op::mul || op == Op::fma || op == Op::both || op == Op::either ||
         op == Op::equal || op == Op::not_equal;
}

std::size_t Graph::ByContent::operator()(const Node& node) const {
  std::size_t hash = boost::hash_range(node.args.begin(), node.args.end());
  boost::hash_combine(hash, node.op);
  boost::hash_combine(hash, std::bit_cast<std::uint64_t>(node.value));
  return hash;
}

bool Graph::ByContent::operator()(const Node& a, const Node& b) const {
  return a.op == b.op && a.args == b.args &&
         std::bit_cast<std::uint64_t>(a.value) == std::bit_cast<std::uint64_t>(b.value);
}

Expr Graph::intern(const Node& node) {
  const auto [found, is_new] = ids_.try_emplace(node, size());
  if (is_new) nodes_.push_back(node);
  return {this, found->second};
}

std::vector<Expr> Graph::variables(std::size_t count, Pace pace) {
  std::vector<Expr> made(count);
  for (Expr& one : made) one = variable(pace);
  return made;
}

Expr Graph::make(Op op, const std::array<Expr, 3>& args, double value) {
  Node node{.op = op, .args = {args[0].id, args[1].id, args[2].id}, .value = value};
  if (op <= Op::greater && op != Op::copy && std::ranges::all_of(args, is_known)) {
    std::array<double, 3> numbers{};
    std::ranges::transform(args, numbers.begin(), [](Expr x) { return x.empty() ? 0 : x.value(); });
    const double result = compute(node, numbers);
    return op <= Op::negate ? truth(result != 0) : constant(result);
  }
  if (const Expr simpler = simplify(op, args[0], args[1], args[2]); !simpler.empty()) return simpler;
  if (commutes(op) && node.args[0] > node.args[1]) std::swap(node.args[0], node.args[1]);
  for (const Expr arg : args) {
    if (!arg.empty()) node.pace = std::max(node.pace, arg.pace());
  }
  return intern(node);
}

Expr Graph::simplify(Op op, Expr a, Expr b, Expr c) {
  switch (op) {
    case Op::add:
      if (a.is(0) || b.is(0)) return a.is(0) ? b : a;
      if (b.op() == Op::neg) return make(Op::sub, {a, b.arg(0)});
      if (a.op() == Op::neg) return make(Op::sub, {b, a.arg(0)});
      break;
    case Op::sub:
      if (b.is(0)) return a;
      if (a.is(0)) return make(Op::neg, {b});
      if (b.op() == Op::neg) return make(Op::add, {a, b.arg(0)});
      break;
    case Op::mul:
      if (a.is(1) || b.is(1)) return a.is(1) ? b : a;
      if (a.is(-1) || b.is(-1)) return make(Op::neg, {a.is(-1) ? b : a});
      break;
    case Op::div:
      if (b.is(1)) return a;
      break;
    case Op::fma:
      if (c.is(0)) return make(Op::mul, {a, b});
      if (a.is(1) || b.is(1)) return make(Op::add, {a.is(1) ? b : a, c});
      if (a.is(-1) || b.is(-1)) return make(Op::sub, {c, a.is(-1) ? b : a});
      break;
    case Op::neg:
    case Op::negate:
      if (a.op() == op) return a.arg(0);
      break;
    case Op::abs:
      if (a.op() == Op::abs || a.op() == Op::neg) return make(Op::abs, {a.arg(0)});
      break;
    case Op::lesser:
    case Op::greater:
      if (a.same(b)) return a;
      break;
    case Op::select:
      if (a.op() == Op::truth) return a.is_true() ? b : c;
      if (b.same(c)) return b;
      if (a.op() == Op::negate) return make(Op::select, {a.arg(0), c, b});
      break;
    case Op::both:
    case Op::either:
      if (a.op() == Op::truth) std::swap(a, b);
      if (b.op() == Op::truth) return b.is_true() == (op == Op::both) ? a : b;
      if (a.same(b)) return a;
      break;
    case Op::less:
    case Op::less_equal:
    case Op::equal:
    case Op::not_equal: {
      // A condition that was turned into a number and is now compared is a condition again.
      const bool left = picks_constants(a) && b.is_constant();
      if (!left && !(picks_constants(b) && a.is_constant())) break;
      const Expr picked = left ? a : b;
      const auto given = [&](int i) { return left ? make(op, {a.arg(i), b}) : make(op, {a, b.arg(i)}); };
      if (given(1).same(given(2))) return given(1);
      return given(1).is_true() ? picked.arg(0) : make(Op::negate, {picked.arg(0)});
    }
    default:
      break;
  }
  return {};
}

double compute(const Node& node, const std::array<double, 3>& args) {
  const auto [a, b, c] = args;
  const auto sign = [](double x) { return x > 0 ? 1.0 : x < 0 ? -1.0 : x; };
  // clang-format off
  switch (node.op) {
    case Op::constant:
    case Op::truth:      return node.value;
    case Op::less:       return a < b;
    case Op::less_equal: return a <= b;
    case Op::equal:      return a == b;
    case Op::not_equal:  return a != b;
    case Op::both:       return a != 0 && b != 0;
    case Op::either:     return a != 0 || b != 0;
    case Op::has_sign:   return std::signbit(a);
    case Op::negate:     return a == 0;
    case Op::select:     return a != 0 ? b : c;
    case Op::add:        return a + b;
    case Op::sub:        return a - b;
    case Op::mul:        return a * b;
    case Op::div:        return a / b;
    case Op::neg:        return -a;
    case Op::fma:        return std::fma(a, b, c);
    case Op::abs:        return std::abs(a);
    case Op::sqrt:       return std::sqrt(a);
    case Op::floor:      return std::floor(a);
    case Op::sign:       return sign(a);
    case Op::min:        return a < b || std::isnan(a) ? a : b;
    case Op::max:        return a > b || std::isnan(a) ? a : b;
    case Op::turns:      return std::floor((a + std::numbers::pi) * (0.5 / std::numbers::pi));
    case Op::call:       return info(static_cast<Function>(node.value)).plain(a, b);
    case Op::friction:   return b * sign(a);
    case Op::copy:       return a;
    case Op::lesser:     return a < b ? a : b;
    case Op::greater:    return a > b ? a : b;
    case Op::peek:       return *std::bit_cast<const double*>(static_cast<std::uintptr_t>(a));
    default:             throw std::logic_error("this operation exists only in compiled kernels");
  }
  // clang-format on
}

}  // namespace uq::expr
