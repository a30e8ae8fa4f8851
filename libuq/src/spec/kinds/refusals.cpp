// The part of `AffineSolver` that words its refusals. Each names a remedy for every reading that is left
// open.
#include <fmt/format.h>

#include <cmath>

#include "spec/kinds/affine.hpp"

namespace uq::spec {
namespace {

using Is = AffineSolver::Constraint::Is;

std::string in_kelvin(const Temperature& temperature, double less) {
  if (!temperature.kelvin) return "K";
  const double value = *temperature.kelvin - less;
  return temperature.source == Temperature::Source::literal ? fmt::format("{:.6g}[K]", value)
                                                            : fmt::format("\"{:.6g} K\"", value);
}

const char* scale_of(const Temperature& temperature) {
  return temperature.offset == ice_point ? "degC" : "degF";
}

std::string unclear_kind(const Temperature& temperature, const Site& site) {
  return fmt::format("in {}, it is unclear whether '{}' is a temperature or a difference of two", site.what,
                     temperature.name);
}

}  // namespace

void AffineSolver::refuse(const Constraint& constraint) {
  // Of the affine values that would mend it as differences, the smallest step up is the likeliest to be one.
  const auto reading = [&](int index) {
    const double degrees = temperatures_[index].reading();
    return std::pair(degrees <= 0, std::abs(degrees));
  };
  std::optional<int> culprit;
  for (const int index : constraint.temperatures()) {
    if (temperatures_[index].source != Temperature::Source::constant) continue;
    temperatures_[index].kind = Affine::difference;
    const std::optional<Ways> found = ways_to_meet(constraint, false);
    temperatures_[index].kind = Affine::point;
    if (found && !found->ways.empty() && (!culprit || reading(index) <= reading(*culprit))) culprit = index;
  }

  const auto is_fraction = [&](const Weight& weight) {
    return !kind(weight) && weight.shares.size() == 1 && has_affine(weight);
  };
  std::string fault = "adds or scales temperatures that are points on a scale";
  std::string remedy = "add only a difference to a temperature, and divide a sum by its count to make a mean";
  bool may_be_absolute = false;
  if (constraint.is == Is::per_degree) {
    may_be_absolute = true;
    fault = "multiplies a temperature, which counts from absolute zero, by a coefficient per degree";
    remedy = "subtract a reference first, as in (T - 0[degC]), or (T - 0[K]) if absolute zero is meant";
  } else if (constraint.is == Is::signed_difference && kind(constraint.weight)) {
    fault = "sets a temperature against a bare 0, which is absolute zero";
    remedy = "use 0[degC] for freezing, or 0[K] if absolute zero is meant";
  } else if (constraint.is == Is::reading) {
    fault = "adds 273 K to a temperature that already counts from absolute zero";
    remedy =
        "every temperature is in kelvin inside an expression, so write T for T + 273[K], and T / 273[K] for "
        "1 + T / 273[K]";
  } else if (constraint.is == Is::difference) {
    fault = "must be a difference, but is a point on a temperature scale";
    remedy = "subtract a temperature from it";
  } else if (is_fraction(constraint.weight) || is_fraction(constraint.other)) {
    may_be_absolute = true;
    fault =
        "takes a multiple of a Celsius or Fahrenheit temperature, which depends on where its scale starts";
    remedy = "scale a difference, as in T0 + 0.9 * (T - T0), or give the temperature in K if 0 K is meant";
  } else if (constraint.is == Is::alike && kind(constraint.weight) && kind(constraint.other)) {
    fault = "puts a point on a temperature scale beside a difference";
    remedy = "add a temperature to the difference, such as 0[degC], or subtract one from the point";
  }
  if (culprit) {
    const Temperature& blamed = temperatures_[*culprit];
    const std::string absolute =
        may_be_absolute ? fmt::format("if it is an absolute temperature, as {}; ", in_kelvin(blamed, 0)) : "";
    remedy = fmt::format("if '{}' is a difference, give it in kelvin, as {}; {}or else {}", blamed.name,
                         in_kelvin(blamed, blamed.offset), absolute, remedy);
  }
  throw InputError(constraint.site.where, constraint.site.what + " " + fault, remedy);
}

void AffineSolver::doubt(int temperature, const Site& site) const {
  const Temperature& unclear = temperatures_[temperature];
  std::string remedy = "if it is a temperature, give it in degC; if it is a difference, in delta_K";
  if (unclear.source == Temperature::Source::computed) {
    remedy = fmt::format(
        "if it is a difference, add it to a temperature, or make it a measure in delta_degC or delta_degF; "
        "if it "
        "counts from absolute zero, write -273.15[degC] + {}",
        unclear.name);
  } else if (unclear.source != Temperature::Source::stated) {
    remedy = fmt::format("give it in kelvin: {} for a difference, or {} for a temperature",
                         in_kelvin(unclear, unclear.offset), in_kelvin(unclear, 0));
  }
  throw InputError(site.where, unclear_kind(unclear, site), remedy);
}

void AffineSolver::doubt_drop(int temperature, const Site& site) const {
  const Temperature& drop = temperatures_[temperature];
  throw InputError(
      site.where, unclear_kind(drop, site),
      fmt::format("if it is a drop, write it in delta_{}; if it is a temperature, show or compare "
                  "what is left in delta_degC or delta_degF",
                  scale_of(drop)));
}

void AffineSolver::doubt_multiple(const Site& site) {
  throw InputError(
      site.where,
      site.what + " subtracts a multiple of a temperature, which may leave a temperature or a difference",
      "if it leaves a difference, show it and give what it meets in K or delta_degC; if a temperature, "
      "write -273.15[degC] + before it");
}

void AffineSolver::refuse(const Suspect& suspect) const {
  const Temperature& blamed = temperatures_[suspect.temperature];
  const Site& site = suspect.site;
  if (suspect.is == Suspect::Is::shift) {
    throw InputError(
        site.where,
        fmt::format("{} adds '{}' to a temperature that counts from absolute zero", site.what, blamed.name),
        "if the formula is for Celsius readings, give that number in K, and write (T - 0[degC]) for each "
        "temperature T; if it is a rise, give it in delta_K");
  }
  if (suspect.is == Suspect::Is::degrees) {
    throw InputError(
        site.where,
        fmt::format("{} is shown in degrees, but '{}' counts from absolute zero", site.what, blamed.name),
        "subtract a reference such as 0[degC] from the temperature, or put K in the unit if absolute zero is "
        "meant");
  }
  const bool is_written =
      blamed.kelvin && (suspect.is == Suspect::Is::heat || blamed.source == Temperature::Source::literal);
  if (suspect.is == Suspect::Is::factor || is_written) doubt(suspect.temperature, site);
  throw InputError(
      site.where,
      fmt::format("in {}, it is unclear whether '{}' counts from absolute zero", site.what, blamed.name),
      fmt::format("write ({0} - 0[{1}]) for its reading, or ({0} - 0[K]) for the absolute temperature; "
                  "if it is a difference, give it in delta_{1}",
                  blamed.name, scale_of(blamed)));
}

}  // namespace uq::spec
