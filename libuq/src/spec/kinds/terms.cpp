#include "spec/kinds/terms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

namespace uq::spec {

namespace {

using Constraint = AffineSolver::Constraint;
using Suspect = AffineSolver::Suspect;
using units::Dimension;

constexpr Dimension heat_capacity{{2, 1, -2, 0, -1}};
constexpr Dimension specific_heat{{2, 0, -2, 0, -1}};
constexpr Dimension molar_heat{{2, 1, -2, 0, -1, -1}};
constexpr Dimension volumetric_heat{{-1, 1, -2, 0, -1}};

constexpr double gas_constant = 8.314463;

Coefficient coefficient_of(const Dimension& dimension, double value) {
  const std::array<std::pair<Dimension, double>, 4> constants{{
      {heat_capacity, 1.380649e-23},    // Boltzmann's
      {volts_per_kelvin, 8.617333e-5},  // The same, over the elementary charge
      {molar_heat, gas_constant},
      {specific_heat, 287.05},  // Of dry air
  }};
  constexpr double rounding = 3e-3;  // It admits 8.3 and 287.
  for (const auto& [own, constant] : constants) {
    if (dimension == own && std::abs(value / constant - 1) < rounding) return Coefficient::absolute;
  }
  // In kg/mol: H2, He, CH4, H2O, N2, O2, Ar and CO2. Four figures tell their constants from heat capacities.
  for (const double molar_mass :
       {2.016e-3, 4.0026e-3, 16.043e-3, 18.015e-3, 28.013e-3, 31.999e-3, 39.948e-3, 44.01e-3}) {
    constexpr double four_figures = 3e-4;
    if (dimension == specific_heat && std::abs(value * molar_mass / gas_constant - 1) < four_figures)
      return Coefficient::absolute;
  }
  if (dimension == volts_per_kelvin.pow(2)) return Coefficient::absolute;  // The Lorenz number.
  const std::array capacities{heat_capacity, specific_heat, molar_heat, volumetric_heat};
  if (std::ranges::count(capacities, dimension) > 0) return Coefficient::capacity;
  return dimension.powers[4] != 0 && dimension != Dimension::temperature() ? Coefficient::slope
                                                                           : Coefficient::none;
}

}  // namespace

// By the FNV-1a hash.
double arbitrary(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char letter : text) hash = (hash ^ letter) * 0x100000001b3;
  constexpr std::uint64_t steps = 1000003;
  return 0.25 + 0.5 * static_cast<double>(hash % steps) / steps;
}

Term Term::of(double number) {
  return {.dimension = Dimension{},
          .value = number,
          .is_nominal = true,
          .number = number,
          .is_number = true,
          .turns = Turns::of(number)};
}

void Kinds::adopt(Term& term, const Term& other) {
  if (term.dimension || !other.dimension) return;
  term.dimension = other.dimension;
  if (!other.is_temperature()) {
    term.weight = {};
  } else if (term.weight.empty() && !term.is_zero) {
    term.weight = solver.add({.name = "a value with no unit"});
  }
}

Term Kinds::leaf(const std::string& name, const units::Unit& unit, std::optional<double> value,
                 Temperature::Source source) {
  const bool is_nominal = value.value_or(0) != 0;
  Term term{.dimension = unit.dimension,
            .value = is_nominal ? *value : arbitrary(name),
            .is_nominal = is_nominal,
            .turns = Turns::of(unit)};
  if (is_nominal && !unit.stated()) term.turns = {.pis = Turns::of(*value).pis};
  term.coefficient = coefficient_of(unit.dimension, value.value_or(0));
  term.per_degree = unit.in_degrees && term.coefficient != Coefficient::absolute && term.kelvin_power() < 0;
  term.of_degrees = unit.in_degrees && term.kelvin_power() > 0 && !term.is_temperature();
  if (!term.is_temperature()) return term;
  term.mentions = {name};
  term.weight = solver.add({.source = unit.is_affine() ? source : Temperature::Source::stated,
                            .name = name,
                            .offset = unit.offset,
                            .kelvin = value,
                            .kind = unit.is_difference ? std::optional(Affine::difference) : std::nullopt});
  term.radicand = term.weight;
  return term;
}

Term Kinds::alike(Term a, Term b, const Site& site) {
  adopt(a, b);
  adopt(b, a);
  if (a.dimension != b.dimension) return {};
  judged(a, site);
  judged(b, site);
  if (a.is_number && !a.is_zero) check_ratio(b.turns, site);
  if (b.is_number && !b.is_zero) check_ratio(a.turns, site);
  const Turns turns = meet(a.turns, b.turns, site);
  if (a.is_temperature() && !a.is_zero && !b.is_zero) {
    solver.constrain({.is = Constraint::Is::alike, .weight = a.weight, .site = site, .other = b.weight});
  } else if (!a.is_temperature()) {
    Term gap{.dimension = a.dimension,
             .weight = a.weight,
             .is_graded = a.is_graded || b.is_graded,
             .bare = a.bare,
             .is_heat = a.is_heat || b.is_heat};
    gap.weight.add(b.weight, -1);
    gap.bare.add(b.bare, -1);
    used(gap, site);
  }
  // Of two temperatures, the one that is no literal says more about where it came from.
  const std::optional<int> first = a.weight.sole();
  const bool is_literal = first && solver[*first].source == Temperature::Source::literal;
  Term& kept = a.is_zero || (is_literal && !b.is_zero) ? b : a;
  kept.turns = turns;
  return std::move(kept);
}

void Kinds::spread(const Term& term, const Site& site) {
  if (term.is_temperature())
    solver.constrain({.is = Constraint::Is::difference, .weight = term.weight, .site = site});
}

void Kinds::judged(const Term& term, const Site& site) {
  if (term.reference) solver.suspect({Suspect::Is::reference, *term.reference, site});
}

void Kinds::suspect_bare(const Term& term, const Site& site) {
  const auto& shares = term.bare.shares;
  const auto added = std::ranges::count_if(shares, [](const auto& entry) { return entry.second.exact > 0; });
  if (added != 0 && added != std::ssize(shares)) return;  // As in G * T - G * T0.
  // Gibbs' H - T * S.
  if (term.is_heat && added == 0 && term.dimension == molar_heat * Dimension::temperature()) return;
  for (const auto& [index, share] : shares)
    solver.suspect({term.is_heat ? Suspect::Is::heat : Suspect::Is::sloped, index, site});
}

void Kinds::used(const Term& term, const Site& site) {
  if (!term.is_graded) suspect_bare(term, site);
  if (term.weight.empty()) return;
  if (term.is_temperature()) {
    solver.constrain({.is = Constraint::Is::either, .weight = term.weight, .site = site});
  } else if (term.is_graded) {
    solver.constrain({Constraint::Is::per_degree, term.weight, site, Constraint::Strength::likely});
  } else if (const std::optional<int> only = term.weight.sole();
             only && solver[*only].source == Temperature::Source::literal && solver[*only].kelvin) {
    solver.suspect({Suspect::Is::factor, *only, site});  // As in a rate of 10[degC] / 1[min].
  }
}

void check_shown_turns(const Term& term, const units::Unit& unit, const Site& site) {
  if (term.dimension != unit.dimension) return;
  Turns turns = term.turns;
  // 1 / period may be meant in rad/s, but hardly in rpm with its 2 pi left out.
  if (unit.angle_power != 0 && unit.text.find("rad") == std::string::npos) turns.is_guessed = false;
  if (unit.dimension.none() && !Turns::of(unit).counts()) check_ratio(turns, site);
  meet(turns, Turns::shown_in(unit), {site.where, fmt::format("{}, shown in {},", site.what, unit.text)});
}

bool Kinds::shows_difference(const Term& term, double offset, const Site& site) {
  const bool is_temperature = term.is_temperature() || (!term.dimension && !term.weight.empty());
  if (!is_temperature) return false;
  if (solver.shown(term.weight, offset, site) == Affine::difference) return true;
  // As in T * (ratio - 1). Only the size hints that it is a rise.
  if (term.is_nominal && term.value < surely_large && term.weight.shares.size() == 1 &&
      term.weight.shares.begin()->second.is_multiple() &&
      solver[term.weight.shares.begin()->first].kelvin.value_or(0) >= surely_large) {
    throw InputError(site.where,
                     site.what + " is so small a part of a temperature that it may be a difference",
                     "show it in delta_degC if it is a difference, or else in K");
  }
  return false;
}

}  // namespace uq::spec
