#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "spec/kinds/affine.hpp"
#include "spec/kinds/turns.hpp"

namespace uq::spec {

inline constexpr units::Dimension volts_per_kelvin{{2, 1, -3, -1, -1}};

/// What a coefficient per kelvin says of a temperature that it multiplies. In a product, the later one wins.
enum class Coefficient {
  none,
  slope,     // As of a resistor or a rod. It is meant for a difference, or for a reading in degrees.
  capacity,  // A heat capacity, which is meant for a difference, or an entropy, which is not.
  absolute,  // A gas constant, Boltzmann's, or a thermoelectric one.
};

/// What is known of an expression.
struct Term {
  std::optional<units::Dimension> dimension;  // Nothing if any would fit, or if it is mistaken.
  bool is_zero = false;                       // A bare 0.

  /// Its value with the file's parameters, and an arbitrary number for whatever varies or is 0. Weights that
  /// add up to 1 for arbitrary numbers, as w and 1 - w do, do so for all.
  double value = 1;
  bool is_nominal = false;  // No arbitrary number went into `value`.
  double number = 1;        // Its factor that is written in figures.
  bool is_number = false;   // It is nothing else.

  Weight weight;                 // It also follows a temperature into other dimensions, as in G * (T - T0).
  bool has_other_terms = false;  // It is a sum of which `weight` covers only a part.
  Weight radicand;               // The first temperature in a power or product, whose kind a root has again.
  std::vector<Weight> squares;   // Its terms, if it is a sum of squared temperatures.
  bool is_shown_point = false;   // It is a measure that is shown in Celsius, so a multiple in it is no step.
  bool is_logarithm = false;     // If of a ratio of temperatures, the first of them is `radicand`.
  std::set<std::string> mentions;  // The temperatures in a power or product of them.
  bool per_degree = false;         // It holds a coefficient such as W/degC.
  bool of_degrees = false;         // It holds one such as degC/W, which gives a difference.
  bool is_graded = false;          // A coefficient per degree multiplies a weight that does not cancel.

  Coefficient coefficient = Coefficient::none;
  Weight bare;           // The temperatures that a coefficient per kelvin multiplies, by their written signs.
  bool is_heat = false;  // That coefficient is a capacity.
  std::optional<int> reference;      // The b of (a - b) / b.
  std::optional<double> subtrahend;  // The value of b, if it is a - b.
  bool is_root = false;              // It is a fractional power, as in the laws of gases.
  bool is_excess = false;            // It is ratio - 1, or 1 - ratio^k, so T times it is T2 - T.
  bool is_over_ice = false;          // It is `radicand` over 273 K.

  Turns turns;

  /// A number that is written in figures.
  [[nodiscard]] static Term of(double number);

  [[nodiscard]] bool is_temperature() const { return dimension == units::Dimension::temperature(); }
  [[nodiscard]] double kelvin_power() const { return dimension ? dimension->powers[4] : 0; }
};

/// All that is known of a model's names.
struct Kinds {
  AffineSolver solver;
  std::map<std::string, Term> variables;  // Parameters, states, held values and signals.
  std::map<std::string, Term> measures;
  std::map<std::string, Weight> products;  // By their text, so that each use of one tells about the others.

  /// A value in `unit`, which varies if no `value` is given. If it is affine, it is a `source`.
  Term leaf(const std::string& name, const units::Unit& unit, std::optional<double> value,
            Temperature::Source source);
  /// Two things that are compared, or that stand for each other.
  Term alike(Term a, Term b, const Site& site);
  /// Something that must be a difference, if it is a temperature.
  void spread(const Term& term, const Site& site);
  /// Something that is used as it stands, rather than as a part of a sum.
  void used(const Term& term, const Site& site);
  /// Something that is shown or compared, rather than worked with further.
  void judged(const Term& term, const Site& site);
  /// Something to which nothing more will be added that could cancel its `bare` temperatures.
  void suspect_bare(const Term& term, const Site& site);
  /// Something with no unit takes the dimension of what it meets.
  void adopt(Term& term, const Term& other);
  /// Whether something that is shown in the affine unit of that `offset` must be shown without it.
  bool shows_difference(const Term& term, double offset, const Site& site);
};

void check_shown_turns(const Term& term, const units::Unit& unit, const Site& site);

/// A number from 0.25 to 0.75 that hangs on the text alone.
[[nodiscard]] double arbitrary(std::string_view text);

}  // namespace uq::spec
