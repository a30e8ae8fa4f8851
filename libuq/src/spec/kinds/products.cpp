// The part of `TermReader` that reads products and powers, where a temperature may count from absolute zero.
#include <algorithm>
#include <cmath>

#include "spec/kinds/term_reader.hpp"

namespace uq::spec {

namespace {

using expr::Syntax;
using units::Dimension;
using Constraint = AffineSolver::Constraint;
using Suspect = AffineSolver::Suspect;
using Source = Temperature::Source;

constexpr Dimension pressure{{-1, 1, -2}};

// Formulas for Celsius readings add 273.15 K less some tens: 243 in Magnus's, 234.5 for copper.
constexpr double largest_shift = 280;

}  // namespace

Term TermReader::product(const std::vector<Factor>& factors, const Syntax& syntax) {
  Term result = Term::of(1);
  std::vector<TurnsFactor> turns;
  turns.reserve(factors.size());
  for (const auto& [term, power] : factors) {
    const std::optional<Dimension> dimension =
        term.dimension ? std::optional(term.dimension->pow(power)) : std::nullopt;
    turns.push_back({term.turns.pow(power), dimension.value_or(Dimension{}), power,
                     term.is_number ? std::optional(term.number) : std::nullopt});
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
  result.turns = turns_of_product(std::move(turns), site(syntax));
  note_ratio(factors, result);
  result.coefficient = coefficient_of(factors, result);
  const Term& divisor = factors.back().term;
  const bool is_reciprocal =
      factors.back().power < 0 &&
      std::all_of(
          factors.begin(), factors.end() - 1, [](const Factor& factor) { return factor.term.is_number; });
  for (const Factor& factor : factors) constrain_factor(factors, factor, syntax);
  if (result.is_temperature() && (is_reciprocal || is_absolute(factors, result))) {
    // A reciprocal is as in a thermistor's 1 / (1 / T0 + log(R / R0) / B).
    result.weight = computed(result, syntax, Source::stated);
  } else if (result.is_temperature() && divisor.is_logarithm && !divisor.radicand.empty() &&
             factors.back().power < 0 && factors.size() == 2) {
    result.weight = divisor.radicand;  // A logarithmic mean is of the kind of what it averages.
  } else {
    weigh_product(factors, syntax, result);
  }
  if (result.kelvin_power() >= 0) result.per_degree = false;
  if (result.kelvin_power() <= 0 || result.is_temperature()) result.of_degrees = false;
  if (result.kelvin_power() == 0 || result.is_temperature()) result.coefficient = Coefficient::none;
  if (result.is_temperature()) result.radicand = result.weight;
  return result;
}

/// Notes the shapes (a - b) / b and T / 273[K].
void TermReader::note_ratio(const std::vector<Factor>& factors, Term& result) const {
  std::vector<const Factor*> named;
  for (const Factor& factor : factors) {
    if (!factor.term.is_number) named.push_back(&factor);
    const auto is_subtrahend = [&](const Factor& other) {
      return other.power < 0 && other.term.value == factor.term.subtrahend &&
             other.term.dimension == factor.term.dimension;
    };
    if (factor.power > 0 && (factor.term.is_excess || std::ranges::any_of(factors, is_subtrahend)))
      result.is_excess = true;
  }
  if (named.size() == 1 && named[0]->power > 0) result.reference = named[0]->term.reference;
  if (named.size() != 2 || named[0]->power < 0 || named[1]->power > 0) return;
  const Term& above = named[0]->term;
  const Term& below = named[1]->term;
  const std::optional<int> base = below.weight.sole();
  if (!above.is_temperature() || !below.is_temperature() || !base) return;
  result.is_over_ice = factors.size() == 2 && below.is_nominal &&
                       std::round(below.value) == std::round(ice_point) && !above.weight.cancels();
  const auto share = above.weight.shares.find(*base);
  if (share == above.weight.shares.end() || !above.weight.cancels()) return;
  // An error of control is taken from a fixed setpoint, which (hot - cold) / hot is not.
  const bool is_carnot =
      share->second.exact > 0 && (!below.is_nominal || (above.is_nominal && above.value > 0));
  if (!is_carnot) result.reference = base;
}

/// Of all the factors that are no temperatures.
Coefficient TermReader::coefficient_of(const std::vector<Factor>& factors, const Term& result) {
  const auto has = [&](const Dimension& dimension) {
    return std::ranges::any_of(factors,
                               [&](const Factor& factor) { return factor.term.dimension == dimension; });
  };
  Coefficient all = Coefficient::none;
  for (const Factor& factor : factors) all = std::max(all, factor.term.coefficient);
  const bool has_log = std::ranges::any_of(
      factors, [](const Factor& factor) { return factor.term.is_logarithm && factor.power > 0; });
  // As in rho * R * T, cp * T * (ratio^k - 1) and R * T * log(ratio).
  const bool is_gas = all == Coefficient::capacity &&
                      (result.is_excess || has_log || result.dimension == pressure || has(pressure));
  // Peltier's heat S * I * T, and the S^2 of a figure of merit.
  const bool is_thermoelectric = has(volts_per_kelvin) && (has({{0, 0, 0, 1}}) || has({{-2, 0, 0, 1}}));
  return is_gas || is_thermoelectric ? Coefficient::absolute : all;
}

/// Whether a product that gives a temperature counts from absolute zero: it is as warm as a point, and comes
/// from the law of a gas, or is near a point that it is no multiple of, as the sky's c * T^1.5 is.
bool TermReader::is_absolute(const std::vector<Factor>& factors, const Term& result) const {
  const auto is_step = [](const Factor& factor) {
    return factor.term.subtrahend || (!factor.term.weight.empty() && factor.term.weight.cancels());
  };
  const auto holding =
      std::ranges::count_if(factors, [](const Factor& factor) { return !factor.term.mentions.empty(); });
  const auto temperatures =
      std::ranges::count_if(factors, [](const Factor& factor) { return factor.term.is_temperature(); });
  if (!result.is_nominal || result.value < surely_large || result.of_degrees ||
      std::ranges::any_of(factors, is_step))
    return false;
  if (holding == 0) return result.coefficient == Coefficient::absolute;
  if (temperatures == 1) return false;
  return std::ranges::any_of(factors, [&](const Factor& factor) {
    const std::optional<int> point = factor.term.radicand.sole();
    constexpr double near = 1.25;
    return point && !factor.term.mentions.empty() && kinds_.solver[*point].kind == Affine::point &&
           std::abs(std::log(result.value / kinds_.solver[*point].kelvin.value_or(0))) < std::log(near);
  });
}

/// A factor such as 243[K] + T belongs to a formula for Celsius readings, unless a law of absolute
/// temperatures is at hand, as Sutherland's T^1.5 / (T + S) is.
void TermReader::suspect_shift(const std::vector<Factor>& factors, const Factor& factor,
                               const Syntax& syntax) {
  AffineSolver& solver = kinds_.solver;
  if (std::ranges::any_of(factors, [](const Factor& other) {
        return other.term.is_root || other.term.coefficient > Coefficient::slope;
      }))
    return;
  for (const auto& [index, share] : factor.term.weight.shares) {
    const Temperature& shift = solver[index];
    if (share.exact != 1 || shift.is_certain || shift.reading() < surely_large ||
        shift.reading() > largest_shift || shift.is_origin() ||
        (shift.source == Source::stated && shift.offset != 0))
      continue;
    Weight rest = factor.term.weight;
    rest.shares.erase(index);
    const auto is_freezing = [&](const auto& entry) {
      return entry.second.exact < 0 && solver[entry.first].is_origin();
    };
    if (rest.sole() && rest.total() == 1 && solver[*rest.sole()].offset != 0) {
      solver.suspect({Suspect::Is::shift, index, site(syntax), rest});
    } else if (shift.source == Source::stated && std::ranges::any_of(rest.shares, is_freezing)) {
      solver.distrust(index);  // It is added to a reading, so its size does not show it to be a point.
    }
  }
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
    const Source source = solver[index].source;
    const bool is_added_literal = source == Source::literal && share.exact > 0 && !weight.cancels();
    if (is_added_literal || (only && source == Source::constant)) doubtful.push_back(index);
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
    for (const int index : doubtful)
      solver.suspect({Suspect::Is::factor, index, site(syntax), other.term.weight});
  }
  if (only) return;
  const bool is_algebra = std::ranges::includes(elsewhere, factor.term.mentions);
  constexpr double half = 0.5;
  if (!is_algebra && plain != half && number != half) suspect_shift(factors, factor, syntax);
  if (rest.none() && factor.power > 0) return;  // It may yet become a mean.
  const bool is_gas = std::ranges::any_of(
      factors, [](const Factor& other) { return other.term.coefficient == Coefficient::absolute; });
  if (weight.cancels() && !(is_gas && suspect_drop(factor.term, syntax)))
    solver.constrain({Constraint::Is::difference, weight, site(syntax), Constraint::Strength::likely});
  // (a^2 + b^2) * (a + b) and (a - b) / (a + b) are algebra on absolute temperatures.
  if (is_algebra) return;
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
    if (is_linear && factor == linear) continue;
    const bool is_gas = factor->term.is_heat && std::ranges::any_of(factors, [](const Factor& other) {
                          return other.term.dimension == pressure;
                        });
    if (factor->term.is_graded) {
      kinds_.used(factor->term, site(syntax));
    } else if (!is_gas) {
      kinds_.suspect_bare(factor->term, site(syntax));
    }
  }
  if (!is_linear) {
    if (result.is_temperature()) result.weight = computed(result, syntax, Source::computed);
    return;
  }

  double factor = 1;
  double number = 1;
  bool converts = false;  // Another factor holds kelvins, as a resistance in K/W does.
  bool is_given = true;   // And none of those comes from a temperature, as 1 / T0 does.
  for (auto other = factors.begin(); other != factors.end(); ++other) {
    if (other == linear) continue;
    factor *= std::pow(other->term.value, other->power);
    number *= std::pow(other->term.number, other->power);
    converts = converts || other->term.kelvin_power() != 0;
    is_given = is_given && (other->term.kelvin_power() == 0 || other->term.radicand.empty());
  }
  const Term& term = linear->term;
  result.weight = term.weight;
  kinds_.solver.scale(result.weight, std::isfinite(factor) ? factor : arbitrary(text(syntax)), number);
  if (!result.is_temperature()) {
    result.bare.add(term.bare, std::copysign(1.0, number));
    result.is_heat = term.is_heat;
    if (term.is_temperature() && result.kelvin_power() < 1 && is_given && !term.weight.cancels()) {
      result.is_heat = result.coefficient == Coefficient::capacity;
      if (result.coefficient == Coefficient::absolute) {
        anchor(term, syntax);
      } else {
        result.bare.add(term.weight, std::copysign(1.0, number));
      }
    }
    result.has_other_terms = term.has_other_terms;
    result.is_graded = term.is_graded || (result.per_degree && !term.weight.cancels());
    return;
  }
  constexpr double rounding = 1e-9;
  const bool is_affine_again = result.weight.cancels() || std::abs(result.weight.total() - 1) < rounding;
  if (converts && !is_affine_again) {
    kinds_.suspect_bare(term, site(syntax));
    result.weight = computed(result, syntax, Source::computed);
  } else if (term.has_other_terms) {
    result.is_nominal = false;
    result.weight.add(computed(result, syntax, Source::computed), 1);
  } else if (result.is_excess && !is_affine_again) {
    for (auto& [index, share] : result.weight.shares) share = {share.exact, 0, true};
  }
}

/// Notes a use as an absolute temperature, which shows that a parameter in Celsius is meant as the point it
/// is.
void TermReader::anchor(const Term& term, const Syntax& syntax) {
  const std::optional<int> only = term.weight.sole();
  if (only && kinds_.solver[*only].source == Source::constant)
    kinds_.solver.constrain({Constraint::Is::point, term.weight, site(syntax), Constraint::Strength::likely});
}

/// Where an absolute temperature is likely, as in (T - 20[degC])^4, the literal may be a drop or a reference.
/// Returns whether there is such a literal.
bool TermReader::suspect_drop(const Term& term, const Syntax& syntax) {
  const auto drop = std::ranges::find_if(term.weight.shares, [&](const auto& entry) {
    const Temperature& temperature = kinds_.solver[entry.first];
    return entry.second.exact < 0 && temperature.source == Source::literal && temperature.reading() > 0 &&
           !temperature.is_origin();
  });
  if (drop == term.weight.shares.end()) return false;
  kinds_.solver.suspect({Suspect::Is::factor, drop->first, site(syntax)});
  return true;
}

Term TermReader::power(const Term& base, double exponent, const Syntax& syntax) {
  if (!base.is_heat || exponent != 0.5) kinds_.used(base, site(syntax));  // That root is a speed of sound.
  constexpr double radiation = 4;
  if (base.is_temperature() &&
      (exponent == radiation ? !suspect_drop(base, syntax) : base.weight.cancels())) {
    const auto likely = base.weight.cancels() ? Constraint::Is::difference : Constraint::Is::point;
    kinds_.solver.constrain({likely, base.weight, site(syntax), Constraint::Strength::likely});
  }
  const double value = std::pow(std::abs(base.value), exponent);
  Term result{.dimension = base.dimension ? std::optional(base.dimension->pow(exponent)) : std::nullopt,
              .value = value,
              .is_nominal = base.is_nominal,
              .radicand = base.radicand,
              .mentions = base.mentions,
              .coefficient = base.dimension == volts_per_kelvin && exponent == 2 ? Coefficient::absolute
                                                                                 : base.coefficient,
              .is_root = exponent != std::round(exponent),
              .turns = base.turns.pow(exponent)};
  const bool is_natural =
      exponent == 0.5 && result.dimension && result.turns.pis == 0 &&
      (result.dimension == Dimension::time() || result.dimension == Dimension::time().pow(-1));
  if (is_natural && std::abs(result.turns.radians + result.turns.cycles) != 1)
    result.turns = {.radians = -result.dimension->powers[2], .has_rate = true, .is_guessed = true};
  if (base.is_temperature() && exponent == 2) result.squares = {base.weight};
  if (!result.is_temperature()) return result;
  result.coefficient = Coefficient::none;
  // Only differences add in quadrature.
  if (base.squares.size() > 1) {
    for (const Weight& weight : base.squares)
      kinds_.spread({.dimension = result.dimension, .weight = weight}, site(syntax));
  }
  if (exponent == 1 / radiation || exponent == -1) {
    result.weight = computed(result, syntax, Source::stated);
  } else if (exponent > 0 && !base.radicand.empty()) {
    result.weight = base.radicand;
  } else {
    result.weight = computed(result, syntax, Source::computed);
  }
  return result;
}

Weight TermReader::computed(const Term& term, const Syntax& syntax, Source source) {
  std::string key = source_.text.substr(syntax.begin, syntax.end - syntax.begin);
  std::erase(key, ' ');
  const auto [found, is_new] = kinds_.products.try_emplace(key);
  if (!is_new) return found->second;
  const bool has_size = term.is_nominal && source == Source::computed;
  return found->second =
             kinds_.solver.add({.source = source,
                                .name = text(syntax),
                                .kelvin = has_size ? std::optional(term.value) : std::nullopt,
                                .kind = term.of_degrees ? std::optional(Affine::difference) : std::nullopt});
}

}  // namespace uq::spec
