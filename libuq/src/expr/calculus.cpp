// Forward-mode differentiation on the graph (Griewank and Walther, Evaluating Derivatives), in which a jump
// counts as flat; a first-order estimate of rounding error; and the affine form of an expression.

#include "expr/calculus.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "expr/arithmetic.hpp"

namespace uq::expr {
namespace {

/// Of a function `y` by its first argument `x`; `z` is its second.
Expr first_slope(Expr y, Expr x, Expr z) {
  using enum Function;
  const auto function = static_cast<Function>(y.value());
  // clang-format off
  switch (function) {
    case sin:   return call(cos, x);
    case cos:   return -call(sin, x);
    case tan:   return 1 + y * y;
    case asin:  return 1 / expr::sqrt(1 - x * x);
    case acos:  return -1 / expr::sqrt(1 - x * x);
    case atan:  return 1 / (1 + x * x);
    case sinh:  return call(cosh, x);
    case cosh:  return call(sinh, x);
    case tanh:  return 1 - y * y;
    case asinh: return 1 / expr::sqrt(x * x + 1);
    case acosh: return 1 / expr::sqrt(x * x - 1);
    case atanh: return 1 / (1 - x * x);
    case exp:   return y;
    case exp2:  return y * std::numbers::ln2;
    case expm1: return y + 1;
    case log:   return 1 / x;
    case log2:  return std::numbers::log2e / x;
    case log10: return std::numbers::log10e / x;
    case log1p: return 1 / (1 + x);
    case cbrt:  return 1 / (3 * y * y);
    case erf:   return 2 * std::numbers::inv_sqrtpi * call(exp, -(x * x));
    case erfc:  return -2 * std::numbers::inv_sqrtpi * call(exp, -(x * x));
    case pow:   return z * expr::pow(x, z - 1);
    case atan2: return z / (x * x + z * z);
    case hypot: return x / y;
    case fmod:  return x.graph->constant(1);
    case tgamma:
    case lgamma: break;
  }
  // clang-format on
  // <cmath> has no digamma. Slopes only guide searches and implicit steps, so ten digits serve.
  constexpr double step = 1e-5;
  return (call(function, x * (1 + step)) - call(function, x * (1 - step))) / (2 * step * x);
}

Expr second_slope(Expr y, Expr x, Expr z) {
  switch (static_cast<Function>(y.value())) {
    case Function::pow:
      return select(equal(y, 0), 0, y * call(Function::log, x));
    case Function::atan2:
      return -x / (x * x + z * z);
    case Function::hypot:
      return z / y;
    default:
      return (y - x) / z;  // fmod
  }
}

Expr differentiate(Expr y, const Rewriter::Args& rates) {
  const auto [da, db, dc] = rates;
  const Expr zero = y.graph->constant(0);
  if (y.is_condition() || std::ranges::all_of(rates, [](Expr d) { return d.empty() || d.is(0); }))
    return zero;
  const Expr a = y.arg(0);
  const Expr b = y.arg(1);
  // clang-format off
  switch (y.op()) {
    case Op::add:      return da + db;
    case Op::sub:      return da - db;
    case Op::neg:      return -da;
    case Op::copy:     return da;
    case Op::mul:      return a.same(b) ? 2 * (a * da) : times(da, b) + times(a, db);
    case Op::fma:      return add_product(da, b, add_product(a, db, dc));
    case Op::div:      return (da - times(y, db)) / b;
    case Op::abs:      return select(a < 0, -da, da);
    case Op::sqrt:     return select(equal(da, 0), 0, da / (2 * y));
    case Op::select:   return select(a, db, dc);
    case Op::min:
    case Op::lesser:   return select(a < b, da, db);
    case Op::max:
    case Op::greater:  return select(a > b, da, db);
    case Op::friction: return times(db, sign(a));
    case Op::call:     break;
    default:           return zero;
  }
  // clang-format on
  const Expr first = da.is(0) ? zero : first_slope(y, a, b) * da;
  return b.empty() || db.is(0) ? first : first + second_slope(y, a, b) * db;
}

Gradient::Slopes differentiate_by_all(Expr y, const Fold<Gradient::Slopes>::Args& slopes) {
  const Expr zero = y.graph->constant(0);
  Gradient::Slopes all;
  std::array<std::size_t, 3> next{};
  for (;;) {
    int place = std::numeric_limits<int>::max();
    for (int i = 0; i < 3; ++i) {
      if (next[i] < slopes[i].size()) place = std::min(place, slopes[i][next[i]].first);
    }
    if (place == std::numeric_limits<int>::max()) return all;
    Rewriter::Args rates{zero, zero, zero};
    for (int i = 0; i < 3; ++i) {
      if (next[i] < slopes[i].size() && slopes[i][next[i]].first == place)
        rates[i] = slopes[i][next[i]++].second;
    }
    // Most slopes of a long sum pass through it as they are.
    const bool passes = (y.op() == Op::fma && rates[0].same(zero) && rates[1].same(zero));
    const Expr slope = passes ? rates[2] : differentiate(y, rates);
    if (!slope.same(zero)) all.emplace_back(place, slope);
  }
}

Expr propagate(Expr y, const Rewriter::Args& errors) {
  if (y.op() == Op::select) return differentiate(y, errors);
  const Expr zero = y.graph->constant(0);
  Expr sum = zero;
  for (int i = 0; i < 3 && !errors[i].empty(); ++i) {
    Rewriter::Args one{zero, zero, zero};
    one[i] = errors[i];
    const Expr change = differentiate(y, one);
    sum = sum + (change.same(errors[i]) ? change : abs(change));
  }
  return sum;
}

Expr measure_terms(Expr y, const Rewriter::Args& sizes) {
  const Expr a = sizes[0];
  const Expr b = sizes[1];
  const Expr c = sizes[2];
  if (y.is_condition()) return y;
  // An error in one factor counts times the value of the other.
  const auto product = [&] { return greater(a * abs(y.arg(1)), abs(y.arg(0)) * b); };
  // clang-format off
  switch (y.op()) {
    case Op::add:
    case Op::sub:    return a + b;
    case Op::neg:
    case Op::abs:    return a;
    case Op::mul:    return product();
    case Op::fma:    return product().op() == Op::mul ? fma(product().arg(0), product().arg(1), c) : product() + c;
    case Op::div:    return a / abs(y.arg(1));
    case Op::select: return select(y.arg(0), b, c);
    case Op::copy:   return greater(abs(y), 1);
    case Op::min:
    case Op::max:    return select(equal(y, y.arg(0)), a, b);
    default:         break;
  }
  // clang-format on
  // Near a zero of a sine or a cosine, what counts is the rounding of the angle.
  return is_sin_or_cos(y) ? greater(abs(y), lesser(a, 1)) : abs(y);
}

}  // namespace

Derivative::Derivative() : Rewriter(differentiate) {}
Derivative::Derivative(Expr variable) : Derivative() { set(variable, variable.graph->constant(1)); }
Gradient::Gradient(std::span<const Expr> variables) : slopes_(differentiate_by_all) {
  for (int i = 0; i < std::ssize(variables); ++i)
    slopes_.set(variables[i], {{i, variables[i].graph->constant(1)}});
}

Propagation::Propagation() : Rewriter(propagate) {}
Magnitude::Magnitude() : Rewriter(measure_terms) {}

Affine separate(Expr x, Pace pace) {
  Graph& graph = *x.graph;
  // Weights pass from each sum down to its terms. Highest id first, so that a shared term is visited once.
  std::map<int, double, std::greater<>> pending{{x.id, 1.0}};
  std::map<int, double> terms;
  std::map<int, double> slow_terms;
  while (!pending.empty()) {
    const auto [id, weight] = *pending.begin();
    pending.erase(pending.begin());
    const Expr term{&graph, id};
    const Expr a = term.arg(0);
    const Expr b = term.arg(1);
    const auto usable = [](Expr factor) { return factor.is_constant() && std::isnormal(factor.value()); };
    if (weight == 0) continue;
    if (term.pace() < pace) {
      slow_terms[id] = weight;
    } else if (term.op() == Op::add || term.op() == Op::sub) {
      pending[a.id] += weight;
      pending[b.id] += term.op() == Op::add ? weight : -weight;
    } else if (term.op() == Op::neg) {
      pending[a.id] -= weight;
    } else if (term.op() == Op::mul && (usable(a) || usable(b))) {
      pending[usable(a) ? b.id : a.id] += weight * (usable(a) ? a : b).value();
    } else if (term.op() == Op::div && usable(b)) {
      pending[a.id] += weight / b.value();
    } else {
      terms[id] = weight;
    }
  }
  const double scale = terms.empty() ? 1 : terms.begin()->second;
  const auto sum = [&](const std::map<int, double>& parts, double divisor) {
    Expr total = graph.constant(0);
    for (const auto& [id, weight] : parts) {
      const Expr part{&graph, id};
      total = total + (part.is_constant() ? weight * part / divisor : weight / divisor * part);
    }
    return total;
  };
  return {sum(terms, scale), sum(slow_terms, -scale), scale};
}

}  // namespace uq::expr
