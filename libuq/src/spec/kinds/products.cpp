// The part of `TermReader` that reads products and powers, where a temperature may count from absolute zero.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "spec/kinds/term_reader.hpp"

namespace uq::spec {

using expr::Syntax;
using units::Dimension;
using Constraint = AffineSolver::Constraint;

Term TermReader::product(const std::vector<Factor>& factors, const Syntax& syntax) {
  Term result = Term::of(1);
  std::vector<TurnsFactor> turns;
  turns.reserve(factors.size());
  for (const auto& [term, power] : factors) {
    const std::optional<Dimension> dimension =
        term.dimension ? std::optional(term.dimension->pow(power)) : std::nullopt;
    turns.push_back({term.turns.pow(power), dimension});
    result.dimension =
        result.dimension && dimension ? std::optional(*result.dimension * *dimension) : std::nullopt;
    result.is_zero = result.is_zero || term.is_zero;
    result.value *= std::pow(term.value, power);
    result.number *= std::pow(term.number, power);
    result.is_nominal = result.is_nominal && term.is_nominal;
    result.is_number = result.is_number && term.is_number;
    result.per_degree = result.per_degree || (power > 0 ? term.per_degree : term.of_degrees);
    result.of_degrees = result.of_degrees || (power > 0 && term.of_degrees);
    if (result.radicand.empty()) result.radicand = term.radicand;
    if (term.kelvin_power() > 0) result.mentions.insert(term.mentions.begin(), term.mentions.end());
  }
  if (!result.dimension) return {.is_zero = result.is_zero, .value = result.value};
  // The ratio of a frequency to sqrt(k / m) has no factor that could have converted the root.
  if (factors.size() == 2 && result.dimension->none() && factors.back().power < 0) {
    for (TurnsFactor& factor : turns)
      factor.turns.is_guessed = factor.turns.is_guessed && factor.turns.radians == 0;
  }
  result.turns = turns_of_product(turns);
  check_shaft_power(factors, syntax);
  const Term& divisor = factors.back().term;
  const bool is_reciprocal =
      factors.back().power < 0 &&
      std::all_of(
          factors.begin(), factors.end() - 1, [](const Factor& factor) { return factor.term.is_number; });
  if (is_reciprocal && result.number == 1 && divisor.turns.is_guessed) {
    result.turns = divisor.turns.pow(-1);
  } else if (is_reciprocal && divisor.dimension == Dimension::time() && !divisor.turns.counts() &&
             divisor.turns.pis == 0) {
    const bool has_pi = result.turns.pis == 1;
    result.turns = {
        .radians = has_pi ? 1.0 : 0.0, .cycles = has_pi ? 0.0 : 1.0, .has_rate = true, .is_guessed = true};
  }
  if (!result.turns.is_guessed && result.turns.counts() && has_lone_pi(factors))
    result.turns.pis = std::numeric_limits<double>::quiet_NaN();
  for (const Factor& factor : factors) constrain_factor(factors, factor, syntax);
  if (is_reciprocal && result.is_temperature()) {
    // As in a thermistor's 1 / (1 / T0 + log(R / R0) / B).
    result.weight = computed(result, syntax, Temperature::Source::stated);
  } else if (result.is_temperature() && divisor.is_logarithm && factors.back().power < 0 &&
             factors.size() == 2) {
    result.weight = divisor.radicand;  // A logarithmic mean is of the kind of what it averages.
  } else {
    weigh_product(factors, syntax, result);
  }
  if (result.kelvin_power() >= 0) result.per_degree = false;
  if (result.kelvin_power() <= 0 || result.is_temperature()) result.of_degrees = false;
  if (result.is_temperature()) result.radicand = result.weight;
  return result;
}

/// A pi that no figure multiplies, as in pi / 2 * f or pi * diameter, need not be the 2 pi of a turn.
bool TermReader::has_lone_pi(const std::vector<Factor>& factors) {
  const auto pi = std::ranges::find_if(factors, [](const Factor& factor) {
    return factor.term.is_number && factor.term.value == std::numbers::pi;
  });
  return pi != factors.end() && std::ranges::none_of(factors, [&](const Factor& other) {
           return &other != &*pi && other.term.is_number &&
                  (other.power == pi->power || other.term.turns.has_minutes);
         });
}

/// Refuses 2 * pi * speed * torque. With any other factor, the pi may be that of a circle.
void TermReader::check_shaft_power(const std::vector<Factor>& factors, const Syntax& syntax) const {
  std::vector<TurnsFactor> speed;
  int torques = 0;
  int speeds = 0;
  for (const auto& [term, power] : factors) {
    if (power > 0 && term.dimension == units::find_unit("J")->dimension) {
      ++torques;
      continue;
    }
    const bool is_speed = power > 0 && term.dimension == Dimension::time().pow(-1) && term.turns.radians == 1;
    if (!is_speed && !term.is_number) return;
    speeds += is_speed ? 1 : 0;
    speed.push_back({term.turns.pow(power), term.dimension});
  }
  if (torques != 1 || speeds != 1) return;
  const Turns turns = turns_of_product(speed);
  if (turns.pis > 0) meet(turns, {.radians = 1, .has_rate = true}, site(syntax));
}

void TermReader::constrain_factor(const std::vector<Factor>& factors, const Factor& factor,
                                  const Syntax& syntax) {
  if (!factor.term.is_temperature() || factor.term.weight.empty()) return;
  AffineSolver& solver = kinds_.solver;
  const Weight& weight = factor.term.weight;
  const std::optional<int> only = weight.sole();
  // Those that could as well be differences, if this factor is in a ratio with one.
  std::vector<int> doubtful;
  for (const auto& [index, share] : weight.shares) {
    const Temperature::Source source = solver[index].source;
    const bool is_added_literal =
        source == Temperature::Source::literal && share.exact > 0 && !weight.cancels();
    if (is_added_literal || (only && source == Temperature::Source::constant)) doubtful.push_back(index);
  }
  Dimension rest;
  double number = 1;
  double plain = 1;
  std::set<std::string> elsewhere;
  for (const Factor& other : factors) {
    if (&other == &factor) continue;
    rest = rest * other.term.dimension->pow(other.power);
    number *= std::pow(other.term.number, other.power * factor.power);
    if (other.term.dimension->none()) plain *= std::pow(other.term.value, other.power * factor.power);
    if (other.term.kelvin_power() > 0)
      elsewhere.insert(other.term.mentions.begin(), other.term.mentions.end());
    if (!other.term.is_temperature() || other.power == factor.power) continue;
    for (const int index : doubtful) solver.suspect(index, other.term.weight, site(syntax));
  }
  if (only) return;
  if (rest.none() && factor.power > 0) return;  // It may yet become a mean.
  if (weight.cancels())
    solver.constrain({Constraint::Is::difference, weight, site(syntax), Constraint::Strength::likely});
  // (a^2 + b^2) * (a + b) and (a - b) / (a + b) are algebra on absolute temperatures.
  if (std::ranges::includes(elsewhere, factor.term.mentions)) return;
  const bool plain_makes_mean = std::abs(plain * weight.total() - 1) < std::abs(number * weight.total() - 1);
  solver.constrain({.is = Constraint::Is::either,
                    .weight = weight,
                    .site = site(syntax),
                    .factor = plain_makes_mean ? plain : number});
}

void TermReader::weigh_product(const std::vector<Factor>& factors, const Syntax& syntax, Term& result) {
  // The product is linear in its one temperature, or else in its one factor that came from temperatures.
  const auto is_temperature = [](const Factor& factor) { return factor.term.is_temperature(); };
  const auto is_weighted = [](const Factor& factor) {
    return !factor.term.weight.empty() && factor.power > 0;
  };
  const auto temperatures = std::ranges::count_if(factors, is_temperature);
  const auto linear = temperatures > 0 ? std::ranges::find_if(factors, is_temperature)
                                       : std::ranges::find_if(factors, is_weighted);
  const bool is_linear =
      temperatures <= 1 && linear != factors.end() && linear->power > 0 && linear->term.dimension;
  for (auto factor = factors.begin(); factor != factors.end(); ++factor) {
    if ((!is_linear || factor != linear) && factor->term.is_graded) kinds_.used(factor->term, site(syntax));
  }
  if (!is_linear) {
    if (result.is_temperature()) result.weight = computed(result, syntax, Temperature::Source::computed);
    return;
  }

  double factor = 1;
  double number = 1;
  bool converts = false;  // Another factor holds kelvins, as a resistance in K/W does.
  for (auto other = factors.begin(); other != factors.end(); ++other) {
    if (other == linear) continue;
    factor *= std::pow(other->term.value, other->power);
    number *= std::pow(other->term.number, other->power);
    converts = converts || other->term.kelvin_power() != 0;
  }
  const Term& term = linear->term;
  result.weight = term.weight;
  kinds_.solver.scale(result.weight, std::isfinite(factor) ? factor : arbitrary(text(syntax)), number);
  if (!result.is_temperature()) {
    result.has_other_terms = term.has_other_terms;
    result.is_graded = term.is_graded || (result.per_degree && !term.weight.cancels());
    return;
  }
  constexpr double rounding = 1e-9;
  const bool is_affine_again = result.weight.cancels() || std::abs(result.weight.total() - 1) < rounding;
  if (converts && !is_affine_again) {
    result.weight = computed(result, syntax, Temperature::Source::computed);
  } else if (term.has_other_terms) {
    result.is_nominal = false;
    result.weight.add(computed(result, syntax, Temperature::Source::computed), 1);
  }
}

Term TermReader::power(const Term& base, double exponent, const Syntax& syntax) {
  kinds_.used(base, site(syntax));
  constexpr double radiation = 4;
  if (base.is_temperature() && (exponent == radiation || base.weight.cancels())) {
    const auto likely = base.weight.cancels() ? Constraint::Is::difference : Constraint::Is::point;
    kinds_.solver.constrain({likely, base.weight, site(syntax), Constraint::Strength::likely});
  }
  const double value = std::pow(std::abs(base.value), exponent);
  Term result{.dimension = base.dimension ? std::optional(base.dimension->pow(exponent)) : std::nullopt,
              .value = value,
              .is_nominal = base.is_nominal,
              .radicand = base.radicand,
              .mentions = base.mentions,
              .turns = base.turns.pow(exponent)};
  const bool is_natural =
      exponent == 0.5 && result.dimension && result.turns.pis == 0 &&
      (result.dimension == Dimension::time() || result.dimension == Dimension::time().pow(-1));
  if (is_natural && std::abs(result.turns.radians + result.turns.cycles) != 1)
    result.turns = {.radians = -result.dimension->powers[2], .has_rate = true, .is_guessed = true};
  if (base.is_temperature() && exponent == 2) result.squares = {base.weight};
  if (!result.is_temperature()) return result;
  // Only differences add in quadrature.
  if (base.squares.size() > 1) {
    for (const Weight& weight : base.squares)
      kinds_.spread({.dimension = result.dimension, .weight = weight}, site(syntax));
  }
  if (exponent == 1 / radiation || exponent == -1) {
    result.weight = computed(result, syntax, Temperature::Source::stated);
  } else if (exponent > 0 && !base.radicand.empty()) {
    result.weight = base.radicand;
  } else {
    result.weight = computed(result, syntax, Temperature::Source::computed);
  }
  return result;
}

Weight TermReader::computed(const Term& term, const Syntax& syntax, Temperature::Source source) {
  std::string key = source_.text.substr(syntax.begin, syntax.end - syntax.begin);
  std::erase(key, ' ');
  const auto [found, is_new] = kinds_.products.try_emplace(key);
  if (!is_new) return found->second;
  const bool has_size = term.is_nominal && source == Temperature::Source::computed;
  return found->second =
             kinds_.solver.add({.source = source,
                                .name = text(syntax),
                                .kelvin = has_size ? std::optional(term.value) : std::nullopt,
                                .kind = term.of_degrees ? std::optional(Affine::difference) : std::nullopt});
}

}  // namespace uq::spec
