#include "spec/kinds/turns.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <tuple>

namespace uq::spec {
namespace {

constexpr double pi_in_figures = 1e-3;  // Relative. It admits 6.28 and 0.159.

bool is_of_time_alone(const units::Dimension& dimension) {
  return dimension == units::Dimension::time().pow(dimension.powers[2]);
}

/// Whether it surely counts radians, or surely cycles.
bool is_clear(const Turns& turns) {
  // An angle times 2 pi over a period is the speed of a swing, so there pi converts nothing.
  return (turns.radians != 0) != (turns.cycles != 0) && !std::isnan(turns.pis) &&
         (turns.has_rate || turns.pis == 0);
}

Turns times(const TurnsFactor& a, const TurnsFactor& b) {
  const auto firm = [](const Turns& turns) { return turns.is_guessed ? Turns{} : turns; };
  const Turns x = firm(a.turns);
  const Turns y = firm(b.turns);
  // A speed times a radius, or times a plain rate, may become anything. A coefficient such as rpm/V says
  // itself what it gives.
  const auto is_lost = [](const Turns& own, const TurnsFactor& factor, const Turns& by,
                          const TurnsFactor& other) {
    if (!own.counts()) return false;
    if (!factor.dimension || !other.dimension) return true;
    if (by.counts() || !is_of_time_alone(*factor.dimension)) return false;
    return !is_of_time_alone(*other.dimension) || (own.has_rate && other.dimension->powers[2] < 0);
  };
  if (is_lost(x, a, y, b) || is_lost(y, b, x, a)) return {};
  Turns product{x.radians + y.radians, x.cycles + y.cycles, x.pis + y.pis, x.has_rate || y.has_rate};
  // An amplitude in radians times an angular frequency.
  if (product.radians * product.cycles > 0 || (x.counts() && y.counts() && x.has_rate != y.has_rate))
    return {};
  if (!product.counts() && (x.counts() || y.counts())) return {};
  return product;
}

[[noreturn]] void refuse_turns(const Site& site, const std::string& fault, bool has_minutes) {
  const std::string minutes = has_minutes ? "units convert minutes themselves, so first drop the 60 that "
                                            "does so (120 becomes 2, and 30 becomes 1/2). "
                                          : "";
  throw InputError(
      site.where, site.what + " " + fault,
      minutes +
          "rpm and rad/s count radians, and Hz counts cycles: write 2 * pi * frequency for an angular "
          "speed, or speed / (2 * pi) for Hz; the unit rev/s shows or imports turns a second. If the formula "
          "is "
          "right as it stands, as for a sample rate, a loop gain or a noise bandwidth, give or show that in "
          "1/s, "
          "the unit of a rate that is neither");
}

}  // namespace

Turns Turns::of(const units::Unit& unit) {
  Turns turns{.radians = unit.angle_power, .cycles = unit.cycle_power};
  turns.has_rate = turns.counts() && unit.dimension.powers[2] != 0;
  return turns;
}

Turns Turns::of(double number) {
  using std::numbers::pi;
  for (const double multiple : {pi, 2 * pi, pi / 30}) {
    if (std::abs(number / multiple - 1) < pi_in_figures) return {.pis = 1};
    if (std::abs(number * multiple - 1) < pi_in_figures) return {.pis = -1};
  }
  constexpr double rounding = 1e-9;
  const auto is_near = [&](double figure) {
    return std::abs(number / figure - 1) < rounding || std::abs(number * figure - 1) < rounding;
  };
  return {.has_minutes = is_near(30) || is_near(60) || is_near(120)};
}

Turns Turns::shown_in(const units::Unit& unit) {
  constexpr double minute = 60;
  const bool per_minute = unit.dimension == units::Dimension::time().pow(-1) && unit.scale == 1 / minute;
  return per_minute && unit.angle_power == 0 ? Turns{.cycles = 1, .has_rate = true} : of(unit);
}

Turns Turns::pow(double exponent) const {
  return {radians * exponent, cycles * exponent, pis * exponent, has_rate, is_guessed, has_minutes};
}

Turns turns_of_product(const std::vector<TurnsFactor>& factors) {
  const auto joined = [](const TurnsFactor& a, const TurnsFactor& b) {
    return TurnsFactor{
        times(a, b), a.dimension && b.dimension ? std::optional(*a.dimension * *b.dimension) : std::nullopt};
  };
  // The factors that count nothing go together, so that speed * r1 / r2 is a speed times a plain ratio.
  TurnsFactor counting{.dimension = units::Dimension{}};
  TurnsFactor plain = counting;
  for (const TurnsFactor& factor : factors) {
    TurnsFactor& group = factor.turns.counts() ? counting : plain;
    group = joined(group, factor);
  }
  Turns product = times(counting, plain);
  product.has_minutes =
      std::ranges::any_of(factors, [](const TurnsFactor& factor) { return factor.turns.has_minutes; });
  return product;
}

Turns meet(const Turns& a, const Turns& b, const Site& site) {
  const bool comparable = is_clear(a) && is_clear(b) && a.radians + a.cycles == b.radians + b.cycles;
  // A guess of cycles is too weak: 1 / tau is a corner in rad/s.
  const auto is_weak = [](const Turns& turns) { return turns.is_guessed && turns.cycles != 0; };
  if (comparable && !is_weak(a) && !is_weak(b) && a.radians + a.pis != b.radians + b.pis) {
    const bool twice =
        std::max(std::abs(a.radians + a.pis), std::abs(b.radians + b.pis)) > std::abs(a.radians + a.cycles);
    refuse_turns(site,
                 twice ? "multiplies an angular speed by 2 pi, which it already holds"
                       : "mixes an angular speed with a frequency, and they differ by 2 pi",
                 a.has_minutes || b.has_minutes);
  }
  if (a.counts() || b.counts()) {
    const auto firmness = [](const Turns& turns) {
      return std::tuple(turns.counts(), !turns.is_guessed, is_clear(turns));
    };
    return firmness(a) >= firmness(b) ? a : b;
  }
  return {.pis = a.pis == b.pis ? a.pis : std::numeric_limits<double>::quiet_NaN()};
}

void check_ratio(const Turns& turns, const Site& site) {
  if (turns.radians != 0 && turns.radians == -turns.cycles && turns.pis == 0)
    refuse_turns(site, "takes the ratio of an angular speed and a frequency, and they differ by 2 pi",
                 turns.has_minutes);
}

}  // namespace uq::spec
