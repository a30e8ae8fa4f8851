#pragma once

#include <optional>
#include <vector>

#include "spec/kinds/affine.hpp"
#include "units/units.hpp"

// Angular speeds and frequencies. Both are 1/s in SI, so each expression also counts the radians and the
// cycles in its units, and the factors of pi that turn the one into the other. Where the count cannot be
// trusted, as after a speed is multiplied by a radius, it is forgotten, and nothing is refused.
namespace uq::spec {

struct Turns {
  double radians = 0;
  double cycles = 0;
  double pis = 0;         // NaN for a sum whose terms differ in it.
  double spare_pis = 0;   // Those of `pis` that need not be half of a 2 pi, as in pi / 2 * f.
  double per_minute = 0;  // The power of rpm in its units.
  double sixties = 0;  // The power of 60 in its figures, as in formulas for plain numbers of turns a minute.
  bool has_rate = false;  // The radians or cycles came in a rate, and not in a plain angle.
  // From its shape alone, as for sqrt(k / m) and 1 / period. Any factor but its 2 pi undoes that.
  bool is_guessed = false;

  [[nodiscard]] static Turns of(const units::Unit& unit);
  /// Of a plain number, which may be pi in figures.
  [[nodiscard]] static Turns of(double number);
  /// Of a unit that something is shown in. There, 1/min counts turns.
  [[nodiscard]] static Turns shown_in(const units::Unit& unit);

  [[nodiscard]] bool counts() const { return radians != 0 || cycles != 0; }
  [[nodiscard]] Turns pow(double exponent) const;
};

struct TurnsFactor {
  Turns turns;
  units::Dimension dimension;
  double power = 1;              // 1 or -1. The members above are raised to it already.
  std::optional<double> figure;  // Its value as written, if it is a plain number in figures.
};

/// Throws `InputError` if the product is a formula for other units than those of its factors.
[[nodiscard]] Turns turns_of_product(std::vector<TurnsFactor> factors, const Site& site);

/// Of two things that are added, compared or stand for each other. Throws `InputError` if they differ by 2
/// pi.
Turns meet(const Turns& a, const Turns& b, const Site& site);

/// Throws `InputError` if it is a speed over a frequency, with no 2 pi, that meets a plain number.
void check_ratio(const Turns& turns, const Site& site);

}  // namespace uq::spec
