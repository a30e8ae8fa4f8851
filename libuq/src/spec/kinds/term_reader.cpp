#include "spec/kinds/term_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "text/shorten.hpp"

namespace uq::spec {
namespace {

using expr::Syntax;
using units::Dimension;
using Constraint = AffineSolver::Constraint;

constexpr double absolute_zero = 1e-9;  // Kelvin. It allows for the rounding of -459.67 degF.

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

Term plain_result(double value) { return {.dimension = Dimension{}, .value = value}; }

/// Whether it is 273.15[K], or a rounding of that.
bool is_ice_point(const Syntax& syntax) {
  return syntax.kind == Syntax::Kind::number && syntax.name == "K" &&
         std::round(syntax.value) == std::round(ice_point);
}

/// Whether it is the heat of vaporisation of water at 0 degC, from which the enthalpies of moist air count.
bool is_latent_heat(const Term& term) {
  constexpr double joules_per_kilogram = 2.501e6;
  constexpr double rounding = 1e-3;
  return term.dimension == Dimension{{2, 0, -2}} && std::abs(term.value / joules_per_kilogram - 1) < rounding;
}

/// Whether it is a product that is written out, other than the T * ratio^k of a gas.
bool is_plain_product(const Syntax& syntax) {
  const auto is_chain = [](const Syntax& of, std::initializer_list<std::string_view> signs) {
    return of.kind == Syntax::Kind::chain && is_among(of.operators.front(), signs);
  };
  const auto is_power = [&](const Syntax& part) { return is_chain(part, {"^"}); };
  return is_chain(syntax, {"*", "/"}) &&
         (syntax.parts.size() > 2 || std::ranges::none_of(syntax.parts, is_power));
}

}  // namespace

Term TermReader::operator()(Syntax& syntax) {
  switch (syntax.kind) {
    case Syntax::Kind::number:
      return literal(syntax, 1, syntax);
    case Syntax::Kind::name:
      return named(syntax.name);
    case Syntax::Kind::call:
      return call(syntax);
    case Syntax::Kind::prefix: {
      Syntax& part = syntax.parts[0];
      if (syntax.name != "-") return plain_result(1 - (*this)(part).value);
      if (part.kind == Syntax::Kind::number) return literal(part, -1, syntax);
      Term term = (*this)(part);
      term.value = -term.value;
      term.number = -term.number;
      kinds_.solver.scale(term.weight, -1, -1);
      kinds_.solver.scale(term.bare, -1, -1);
      return term;
    }
    case Syntax::Kind::chain:
      break;
  }
  const std::string& sign = syntax.operators.front();
  if (sign == "+" || sign == "-") return sum(syntax);
  if (sign == "and" || sign == "or") return logic(syntax);
  if (sign == "^") return call(syntax);
  if (sign != "*" && sign != "/") return comparison(syntax);
  std::vector<Factor> factors;
  factors.reserve(syntax.parts.size());
  for (std::size_t i = 0; i < syntax.parts.size(); ++i) {
    Syntax& part = syntax.parts[i];
    factors.push_back({(*this)(part), i > 0 && syntax.operators[i - 1] == "/" ? -1.0 : 1.0});
    // 1[degC] as a factor puts a unit on, or takes it off.
    const bool is_degree = !literals_.empty() && literals_.back().syntax == &part && part.value == 1;
    if (is_degree) kinds_.spread(factors.back().term, site(syntax));
  }
  return product(factors, syntax);
}

Term TermReader::literal(Syntax& number, double sign, const Syntax& whole) {
  const std::optional<units::Unit> unit = number.name.empty() ? units::Unit{} : units::find_unit(number.name);
  if (!unit) return {};
  const double value = unit->to_si(sign * number.value);
  if (!unit->stated()) return value == 0 ? Term{.is_zero = true, .value = 0} : Term::of(value);
  const bool is_origin = std::abs(value) < absolute_zero;
  Term term = kinds_.leaf(text(whole), *unit, value,
                          is_origin ? Temperature::Source::constant : Temperature::Source::literal);
  if (unit->is_affine()) literals_.push_back({*term.weight.sole(), &number});
  return term;
}

Term TermReader::named(const std::string& name) const {
  if (name == "pi") return Term::of(std::numbers::pi);
  if (name == "true" || name == "false") return plain_result(name == "true" ? 1 : 0);
  if (first_ != nullptr && first_->contains(name)) return first_->at(name);
  if (const auto found = kinds_.variables.find(name); found != kinds_.variables.end()) return found->second;
  return {.dimension = name == "t" ? std::optional(Dimension::time()) : std::nullopt,
          .value = arbitrary(name)};
}

Term TermReader::sum(Syntax& syntax) {
  const Site here = site(syntax);
  Term total = (*this)(syntax.parts[0]);
  bool counts_from_freezing = is_latent_heat(total);
  if (total.is_temperature()) {
    const Weight first = std::exchange(total.weight, {});
    total.weight.collect(first, 1, true);
  }
  for (std::size_t i = 1; i < syntax.parts.size(); ++i) {
    const double sign = syntax.operators[i - 1] == "+" ? 1 : -1;
    Term term = (*this)(syntax.parts[i]);
    kinds_.adopt(total, term);
    kinds_.adopt(term, total);
    if (total.dimension != term.dimension) {
      total = {};
      continue;
    }
    if (sign > 0 && total.is_temperature() && is_ice_point(syntax.parts[i]))
      kinds_.solver.constrain({Constraint::Is::reading, total.weight, here, Constraint::Strength::likely});
    const bool is_one = total.is_number && total.value == 1;
    const bool takes_one = term.is_number && term.value == 1;
    if (sign > 0 && ((is_one && term.is_over_ice) || (takes_one && total.is_over_ice))) {
      kinds_.solver.constrain(
          {Constraint::Is::reading, (is_one ? term : total).radicand, here, Constraint::Strength::likely});
    }
    counts_from_freezing = counts_from_freezing || is_latent_heat(term);
    const bool is_pair = sign < 0 && syntax.parts.size() == 2;
    total.subtrahend = is_pair ? std::optional(term.value) : std::nullopt;
    total.is_excess = is_pair && ((takes_one && !total.is_number) || (is_one && term.is_root));
    if (total.is_number) check_ratio(term.turns, here);
    if (term.is_number) check_ratio(total.turns, here);
    total.turns = meet(total.turns, term.turns, here);
    total.has_other_terms =
        total.has_other_terms || term.has_other_terms || total.weight.empty() || term.weight.empty();
    if (total.is_temperature() && !(term.is_shown_point && sign < 0)) {
      const bool leaves_cold =
          total.is_nominal && term.is_nominal && total.value + sign * term.value < surely_large;
      total.weight.collect(term.weight, sign,
                           leaves_cold || !is_plain_product(syntax.parts[sign < 0 ? i : 0]));
    } else {
      total.weight.add(term.weight, sign);
    }
    if (sign < 0 || term.squares.empty()) total.squares.clear();
    if (!total.squares.empty())
      total.squares.insert(total.squares.end(), term.squares.begin(), term.squares.end());
    total.is_shown_point = false;
    if (total.radicand.empty()) total.radicand = std::move(term.radicand);
    total.mentions.merge(term.mentions);
    total.value += sign * term.value;
    total.is_zero = total.is_zero && term.is_zero;
    total.is_logarithm = total.is_root = total.is_over_ice = false;
    total.reference.reset();
    total.is_nominal = total.is_nominal && term.is_nominal;
    total.is_number = total.is_number && term.is_number;
    total.per_degree = total.per_degree || term.per_degree;
    total.of_degrees = total.of_degrees && term.of_degrees;
    total.is_graded = total.is_graded || term.is_graded;
    total.coefficient = std::max(total.coefficient, term.coefficient);
    total.bare.add(term.bare, sign);
    total.is_heat = total.is_heat || term.is_heat;
  }
  if (counts_from_freezing) total.is_heat = false;
  // In 1 + alpha * T, no later term can take a reference from T.
  if (total.has_other_terms && !total.is_heat && !total.is_graded) {
    kinds_.suspect_bare(total, here);
    total.bare = {};
  }
  total.number = total.is_number ? total.value : 1;
  if (total.is_temperature()) {
    total.weight.note_mean();
    total.radicand = total.weight;
    total.has_other_terms = false;
  }
  return total;
}

/// A condition's arbitrary value is such that its opposite makes up 1 with it.
Term TermReader::comparison(Syntax& syntax) {
  const Term a = (*this)(syntax.parts[0]);
  const Term b = (*this)(syntax.parts[1]);
  const Term& other = a.is_zero ? b : a;
  if ((a.is_zero || b.is_zero) && other.is_temperature()) {
    // In Celsius, T < 0 would be taken for frost.
    kinds_.solver.constrain(
        {Constraint::Is::signed_difference, other.weight, site(syntax), Constraint::Strength::weak});
  }
  kinds_.alike(a, b, site(syntax));
  const double below =
      arbitrary(fmt::format("{} {}", std::min(a.value, b.value), std::max(a.value, b.value)));
  const std::string& sign = syntax.operators.front();
  const bool is_less = sign == "==" || (sign != "!=" && sign.starts_with('<') == (a.value < b.value));
  return plain_result(is_less ? below : 1 - below);
}

Term TermReader::logic(Syntax& syntax) {
  double total = 0;
  for (Syntax& part : syntax.parts) total += (*this)(part).value;
  // As for ranges that overlap, or that do not.
  return plain_result(
      syntax.operators.front() == "or" ? total : total - static_cast<double>(syntax.operators.size()));
}

Term TermReader::reading(Syntax& syntax) {
  Term term = TermReader(kinds_, source_, literals_, nullptr)(syntax.parts.back());
  term.is_nominal = false;
  term.is_number = false;
  term.value *= 2 * arbitrary(text(syntax));
  if (syntax.name == "rms") kinds_.used(term, site(syntax));
  if (syntax.name != "integral") return term;
  if (term.is_temperature() && !term.weight.cancels()) kinds_.used(term, site(syntax));
  return product({{term, 1}, {named("t"), 1}}, syntax);
}

Term TermReader::choice(std::vector<Term> options, const Syntax& syntax) {
  double value = 0;
  for (const Term& option : options) value += option.value;
  Term all = std::move(options.front());
  for (std::size_t i = 1; i < options.size(); ++i) {
    if (!all.is_temperature() && !options[i].is_temperature()) {
      // Each branch is used alone, so neither is a term of the other.
      for (Term* branch : {&all, &options[i]}) {
        kinds_.used(*branch, site(syntax));
        if (branch->dimension) branch->weight = {};
        branch->bare = {};
        branch->is_graded = false;
      }
    }
    all = kinds_.alike(std::move(all), std::move(options[i]), site(syntax));
  }
  all.value = arbitrary(fmt::format("{} {}", syntax.name, value));
  all.number = 1;
  all.is_nominal = false;
  all.is_number = all.is_excess = false;
  all.subtrahend.reset();
  return all;
}

Term TermReader::call(Syntax& syntax) {
  const std::string& name = syntax.name;
  if (syntax.parts.empty()) return {};
  if (name == "count") return {.dimension = Dimension{}, .value = arbitrary(text(syntax)), .is_number = true};
  if (is_among(name, {"at", "mean", "maximum", "minimum", "rms", "integral"})) return reading(syntax);
  std::vector<Term> args;
  args.reserve(syntax.parts.size());
  for (Syntax& part : syntax.parts) args.push_back((*this)(part));
  Term& x = args.front();
  const Site here = site(syntax);

  if (is_among(name, {"past", "past_mean", "smooth", "unwrap"})) return x;
  if (name == "derivative") {
    x.weight = x.bare = {};
    return product({{x, 1}, {named("t"), -1}}, syntax);
  }
  if (name == "sqrt" || name == "cbrt") return power(x, name == "sqrt" ? 0.5 : 1.0 / 3, syntax);
  if ((name == "pow" || syntax.kind == Syntax::Kind::chain) && args.size() == 2) {
    kinds_.used(args[1], here);
    return power(x, args[1].value, syntax);
  }
  if ((name == "if" || name == "friction") && args.size() > 1)
    return choice({args.begin() + 1, args.end()}, syntax);
  if (is_among(name, {"min", "max", "fmin", "fmax", "clamp", "hypot"})) {
    if (name == "hypot") {
      for (const Term& arg : args) kinds_.spread(arg, here);
    }
    const auto is_zero = [](const Term& arg) { return arg.is_zero; };
    const bool has_zero = std::ranges::any_of(args, is_zero);
    Term result = choice(std::move(args), syntax);
    if (has_zero && result.is_temperature())
      kinds_.solver.constrain(
          {Constraint::Is::signed_difference, result.weight, here, Constraint::Strength::weak});
    return result;
  }
  if (name == "noise") {
    kinds_.spread(x, here);
    return {.dimension = x.dimension, .value = arbitrary(text(syntax)), .turns = x.turns};
  }
  if (is_among(name, {"quantize", "mod", "fmod", "remainder"}) && args.size() == 2) {
    kinds_.spread(args[1], here);
    if (x.dimension == args[1].dimension) x.turns = meet(x.turns, args[1].turns, here);
    if (name != "quantize") x.weight = x.bare = {};
    return choice({x}, syntax);
  }
  if (is_among(name, {"abs", "fabs", "copysign"})) {
    if (x.is_temperature()) kinds_.used(x, here);
    if (x.is_temperature() && x.weight.cancels())
      kinds_.solver.constrain({Constraint::Is::difference, x.weight, here, Constraint::Strength::likely});
    return choice({x}, syntax);
  }
  if (is_among(name, {"sin", "cos", "tan", "wrap"})) meet(x.turns, {.radians = 1}, here);
  for (const Term& arg : args) kinds_.used(arg, here);
  Term result = plain_result(arbitrary(fmt::format("{} {} {}", name, x.value, args.back().value)));
  if (x.is_nominal && is_among(name, {"log", "exp"})) {
    const double value = name == "log" ? std::log(x.value) : std::exp(x.value);
    result.is_nominal = std::isnormal(value);
    if (result.is_nominal) result.value = value;
  }
  result.is_logarithm = name == "log";
  if (result.is_logarithm && !x.mentions.empty()) result.radicand = x.radicand;
  return result;
}

std::string TermReader::text(const Syntax& syntax) const {
  return shorten(std::string_view(source_.text).substr(syntax.begin, syntax.end - syntax.begin));
}

Site TermReader::site(const Syntax& syntax) const { return {source_.where, "'" + text(syntax) + "'"}; }

}  // namespace uq::spec
