#include "expr/arithmetic.hpp"

#include <cmath>

namespace uq::expr {
namespace {

Expr in(Graph& graph, Term term) { return term.node.empty() ? graph.constant(term.number) : term.node; }
Graph& graph_of(Term a, Term b) { return a.node.empty() ? *b.node.graph : *a.node.graph; }
bool is_zero(Term term) { return term.node.empty() ? term.number == 0 : term.node.is(0); }

Expr binary(Op op, Term a, Term b) {
  Graph& graph = graph_of(a, b);
  return graph.make(op, {in(graph, a), in(graph, b)});
}

Expr whole_power(Expr base, int exponent) {
  if (exponent == 0) return base.graph->constant(1);
  const Expr half = whole_power(base, exponent / 2);
  return exponent % 2 == 0 ? half * half : half * half * base;
}

}  // namespace

Expr operator+(Term a, Term b) { return binary(Op::add, a, b); }
Expr operator-(Term a, Term b) { return binary(Op::sub, a, b); }
Expr operator*(Term a, Term b) { return binary(Op::mul, a, b); }
Expr operator/(Term a, Term b) { return binary(Op::div, a, b); }
Expr operator-(Expr a) { return a.graph->make(Op::neg, {a}); }

Expr operator<(Term a, Term b) { return binary(Op::less, a, b); }
Expr operator<=(Term a, Term b) { return binary(Op::less_equal, a, b); }
Expr operator>(Term a, Term b) { return b < a; }
Expr operator>=(Term a, Term b) { return b <= a; }
Expr equal(Term a, Term b) { return binary(Op::equal, a, b); }
Expr differ(Term a, Term b) { return binary(Op::not_equal, a, b); }
Expr operator&(Expr a, Expr b) { return binary(Op::both, a, b); }
Expr operator|(Expr a, Expr b) { return binary(Op::either, a, b); }
Expr operator!(Expr a) { return a.graph->make(Op::negate, {a}); }
Expr is_nan(Expr a) { return differ(a, a); }
Expr is_finite(Expr a) { return abs(a) < infinity; }

Expr number(Expr condition) { return select(condition, 1, 0); }
Expr holds(Expr number) { return differ(number, 0); }

Expr select(Expr condition, Term a, Term b) {
  Graph& graph = *condition.graph;
  return graph.make(Op::select, {condition, in(graph, a), in(graph, b)});
}

Expr fma(Term a, Term b, Term c) {
  Graph& graph = graph_of(a, b);
  return graph.make(Op::fma, {in(graph, a), in(graph, b), in(graph, c)});
}

Expr abs(Expr a) { return a.graph->make(Op::abs, {a}); }
Expr sqrt(Expr a) { return a.graph->make(Op::sqrt, {a}); }
Expr floor(Expr a) { return a.graph->make(Op::floor, {a}); }
Expr trunc(Expr a) { return select(a < 0, -floor(-a), floor(a)); }
Expr sign(Expr a) { return a.graph->make(Op::sign, {a}); }
Expr min(Term a, Term b) { return binary(Op::min, a, b); }
Expr max(Term a, Term b) { return binary(Op::max, a, b); }
Expr lesser(Term a, Term b) { return binary(Op::lesser, a, b); }
Expr greater(Term a, Term b) { return binary(Op::greater, a, b); }
Expr clamp(Expr a, Term low, Term high) { return lesser(greater(a, low), high); }
Expr rough_power(Expr a, double exponent) { return a.graph->make(Op::rough_power, {a}, exponent); }

Expr call(Function function, Expr a, Expr b) {
  return a.graph->make(Op::call, {a, b}, static_cast<double>(function));
}

Expr pow(Expr base, Term exponent) {
  constexpr double most_multiplied = 32;  // Rounding grows by half an ulp with each factor.
  const Expr power = in(*base.graph, exponent);
  const double size = std::abs(power.value());
  if (base.is_constant() || !power.is_constant() || size > most_multiplied || std::fmod(size, 0.5) != 0) {
    return call(Function::pow, base, power);
  }
  Expr result = whole_power(base, static_cast<int>(size));
  if (size != std::floor(size)) result = result * sqrt(base);
  return power.value() < 0 ? 1 / result : result;
}

Expr times(Term a, Term b) { return is_zero(a) || is_zero(b) ? graph_of(a, b).constant(0) : a * b; }

Expr add_product(Term a, Term b, Term c) {
  return is_zero(a) || is_zero(b) ? in(graph_of(a, b), c) : fma(a, b, c);
}

Expr greatest(Graph& graph, std::vector<Expr> values) {
  std::erase_if(values, [](Expr value) { return value.is(0); });
  if (values.empty()) return graph.constant(0);
  for (std::size_t next = 0; next + 1 < values.size(); next += 2) {
    values.push_back(greater(values[next], values[next + 1]));
  }
  return values.back();
}

}  // namespace uq::expr
