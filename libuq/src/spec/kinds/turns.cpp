#include "spec/kinds/turns.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <tuple>

namespace uq::spec {
namespace {

using std::numbers::pi;
using units::Dimension;
using Factors = std::vector<TurnsFactor>;

constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
constexpr double pi_in_figures = 1e-3;  // Relative. It admits 6.28 and 0.159.

constexpr Dimension length{{1}};
constexpr Dimension rate{{0, 0, -1}};
constexpr Dimension velocity{{1, 0, -1}};
constexpr Dimension torque{{2, 1, -2}};

bool is_near(double number, double figure) { return std::abs(number / figure - 1) < pi_in_figures; }

bool is_of_time_alone(const Dimension& dimension) {
  return dimension == Dimension::time().pow(dimension.powers[2]);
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

    if (by.counts() || !is_of_time_alone(factor.dimension)) return false;
    return !is_of_time_alone(other.dimension) || (own.has_rate && other.dimension.powers[2] < 0);
  };
  if (is_lost(x, a, y, b) || is_lost(y, b, x, a)) return {};
  const Turns product{.radians = x.radians + y.radians,
                      .cycles = x.cycles + y.cycles,
                      .pis = x.pis + y.pis,
                      .spare_pis = x.spare_pis + y.spare_pis,
                      .has_rate = x.has_rate || y.has_rate};
  // An amplitude in radians times an angular frequency.
  if (product.radians * product.cycles > 0 || (x.counts() && y.counts() && x.has_rate != y.has_rate))
    return {};
  if (!product.counts() && (x.counts() || y.counts())) return {};
  return product;
}

[[noreturn]] void refuse_turns(const Site& site, const std::string& fault) {
  throw InputError(
      site.where, site.what + " " + fault,
      "rpm and rad/s count radians, and Hz counts cycles: write 2 * pi * frequency for an angular speed, or "
      "speed / (2 * pi) for Hz; the unit rev/s shows or imports turns a second. If the formula is right as "
      "it "
      "stands, as for a sample rate, a loop gain or a noise bandwidth, give or show that in 1/s, the unit of "
      "a "
      "rate that is neither");
}

[[noreturn]] void refuse_minutes(const Site& site) {
  throw InputError(
      site.where, site.what + " converts between minutes and seconds, which its units do themselves",
      "drop the 60: a speed in rpm is in rad/s inside an expression, so n / 60 becomes n / (2 * pi), 60 * f "
      "becomes 2 * pi * f, and 2 * pi / 60 or 30 / pi goes altogether. If the figure is a count or a gear "
      "ratio, make it a parameter");
}

template <typename Of>
double sum_of(const Factors& factors, Of of) {
  double sum = 0;
  for (const TurnsFactor& factor : factors) sum += of(factor);
  return sum;
}

double pis_in(const Factors& factors) {
  return sum_of(factors, [](const TurnsFactor& factor) { return factor.turns.pis; });
}

double figures_in(const Factors& factors) {
  double product = 1;
  for (const TurnsFactor& factor : factors) product *= std::pow(factor.figure.value_or(1), factor.power);
  return product;
}

/// The power to which a length stands in a product, if it has only one length, area or volume. Otherwise 0.
double sole_length(const Factors& factors) {
  const auto extent = [](const TurnsFactor& factor) {
    const double metres = factor.dimension.powers[0];
    return factor.dimension == length.pow(metres) ? metres : 0;
  };
  const double all = sum_of(factors, [&](const TurnsFactor& factor) { return std::abs(extent(factor)); });
  return all == 1 ? sum_of(factors, extent) : 0;
}

/// Refuses the formulas that take turns for radians, or radians for turns, in a product that counts neither.
void check_mechanics(const Factors& factors, const Dimension& result, const Site& site) {
  const auto counts = [](const TurnsFactor& factor) {
    return factor.turns.counts() && !factor.turns.is_guessed;
  };
  if (std::ranges::count_if(factors, counts) != 1) return;
  const TurnsFactor& speed = *std::ranges::find_if(factors, counts);
  const Dimension rest = result / speed.dimension;
  const double pis = pis_in(factors);
  const auto others =
      std::ranges::count_if(factors, [](const TurnsFactor& factor) { return !factor.figure; }) - 1;

  if (speed.turns.radians == speed.power && speed.dimension == rate.pow(speed.power) &&
      pis * speed.power > 0) {
    // Beside any other factor, the pi may be that of a circle.
    if (rest == torque.pow(speed.power) && others == 1)
      refuse_turns(site, "multiplies an angular speed by 2 pi, which it already holds");
    if (sole_length(factors) == speed.power &&
        (rest == length.pow(speed.power) || speed.turns.per_minute != 0)) {
      throw InputError(site.where, site.what + " multiplies a circumference by a speed that counts radians",
                       "write speed * radius, or circumference * speed / (2 * pi)");
    }
  }
  // Other figures may hold the 4 pi^2, or come from a formula for a frequency, as that of a string does.
  const double figures = figures_in(factors);
  if (speed.turns.cycles == 2 && speed.dimension == rate.pow(2) && pis == 0 &&
      (figures == 1 || figures == 0.5) &&
      std::ranges::any_of(factors,
                          [](const TurnsFactor& factor) {
                            const double metres = factor.dimension.powers[0];
                            return metres >= 0 && factor.dimension == Dimension{{metres, 1}};
                          }) &&
      rest == Dimension{{rest.powers[0], 1}})
    refuse_turns(site,
                 "takes a force or an energy of inertia from a frequency, where it needs an angular speed");
}

/// The factors that count nothing go together, so that speed * r1 / r2 is a speed times a plain ratio.
Turns counted(const Factors& factors) {
  TurnsFactor counting;
  TurnsFactor plain;
  for (const TurnsFactor& factor : factors) {
    TurnsFactor& group = factor.turns.counts() ? counting : plain;
    group = {times(group, factor), group.dimension * factor.dimension};
  }
  Turns product = times(counting, plain);
  // No frequency is divided by 2 pi. With a gain in Hz/V, that is the phase detector of a loop.
  if (!is_of_time_alone(counting.dimension) && counting.turns.cycles * plain.turns.pis < 0)
    product.pis = unknown;

  const auto lone = std::ranges::find(factors, pi, &TurnsFactor::figure);
  const auto multiplies = [&](const TurnsFactor& other) {
    return &other != &*lone && other.figure && other.power == lone->power;
  };
  if (product.counts() && lone != factors.end() && std::ranges::none_of(factors, multiplies))
    product.spare_pis += lone->power;
  return product;
}

/// What the shape of a product says that it counts, where its units say nothing.
std::optional<Turns> by_shape(const Factors& factors, const Dimension& result) {
  const auto is_named = [](const TurnsFactor& factor) { return !factor.figure; };
  const auto is_velocity = [](const TurnsFactor& factor) { return factor.dimension == velocity; };
  const auto counts = [](const TurnsFactor& factor) { return factor.turns.counts(); };
  const double pis = pis_in(factors);
  if (std::ranges::count_if(factors, is_named) != 1) {
    const bool is_over_circumference = result == rate && pis == -1 && sole_length(factors) == -1 &&
                                       std::ranges::any_of(factors, is_velocity) &&
                                       std::ranges::none_of(factors, counts);
    return is_over_circumference ? std::optional(Turns{.radians = 1, .pis = -1, .has_rate = true})
                                 : std::nullopt;
  }
  const TurnsFactor& named = *std::ranges::find_if(factors, is_named);
  Turns turns = named.turns;
  if (turns.is_guessed && (pis == turns.pis || turns.radians != 0) &&
      is_near(figures_in(factors), std::pow(2 * pi, pis - turns.pis))) {
    turns.pis = pis;
    return turns;
  }
  if (named.power > 0 || result != rate || turns.counts() || turns.pis != 0) return std::nullopt;
  return Turns{
      .radians = pis == 1 ? 1.0 : 0.0, .cycles = pis == 1 ? 0.0 : 1.0, .has_rate = true, .is_guessed = true};
}

/// Whether it has a 60 that would turn it into the rpm of `other`.
bool converts_to_minutes(const Turns& turns, const Turns& other) {
  return turns.sixties > 0 && turns.per_minute == 0 && other.counts() && other.per_minute > 0;
}

bool differ(const Turns& a, const Turns& b) {
  const double gap = a.radians + a.pis - b.radians - b.pis;
  return gap != 0 && gap != a.spare_pis && gap != -b.spare_pis && gap != a.spare_pis - b.spare_pis;
}

}  // namespace

Turns Turns::of(const units::Unit& unit) {
  Turns turns{.radians = unit.angle_power, .cycles = unit.cycle_power};
  turns.has_rate = turns.counts() && unit.dimension.powers[2] != 0;
  // The scale of rpm, under any prefix, is a power of ten times pi / 30.
  if (turns.has_rate && turns.radians != 0) {
    const double decades = std::log10(unit.scale / std::pow(pi / 30, turns.radians));
    constexpr double rounding = 1e-9;
    if (std::abs(decades - std::round(decades)) < rounding) turns.per_minute = turns.radians;
  }
  return turns;
}

Turns Turns::of(double number) {
  // The last is 1 / 9549, of a torque from kW and rpm.
  constexpr std::array<std::pair<double, Turns>, 6> figures{{{pi, {.pis = 1}},
                                                             {2 * pi, {.pis = 1}},
                                                             {60, {.sixties = 1}},
                                                             {120, {.sixties = 1}},
                                                             {pi / 30, {.pis = 1, .sixties = -1}},
                                                             {pi / 30000, {.pis = 1, .sixties = -1}}}};
  for (const auto& [figure, turns] : figures) {
    if (is_near(number, figure)) return turns;
    if (is_near(number, 1 / figure)) return turns.pow(-1);
  }
  return {};
}

Turns Turns::shown_in(const units::Unit& unit) {
  constexpr double minute = 60;
  const bool is_per_minute = unit.dimension == rate && unit.scale == 1 / minute && unit.angle_power == 0;
  return is_per_minute ? Turns{.cycles = 1, .per_minute = 1, .has_rate = true} : of(unit);
}

Turns Turns::pow(double exponent) const {
  Turns raised = *this;
  for (double* power :
       {&raised.radians, &raised.cycles, &raised.pis, &raised.spare_pis, &raised.per_minute, &raised.sixties})
    *power *= exponent;
  return raised;
}

Turns turns_of_product(std::vector<TurnsFactor> factors, const Site& site) {
  Dimension result;
  for (const TurnsFactor& factor : factors) result = result * factor.dimension;
  const double pis = pis_in(factors);
  const double per_minute =
      sum_of(factors, [](const TurnsFactor& factor) { return factor.turns.per_minute; });
  const double sixties = sum_of(factors, [&](const TurnsFactor& factor) {
    return factor.figure == 30 && pis * factor.power < 0 ? factor.power : factor.turns.sixties;
  });
  if (sixties * per_minute < 0) refuse_minutes(site);
  check_mechanics(factors, result, site);

  // The ratio of a frequency to sqrt(k / m) has no factor that could have converted the root.
  if (factors.size() == 2 && result.none() && factors.back().power < 0) {
    for (TurnsFactor& factor : factors)
      factor.turns.is_guessed = factor.turns.is_guessed && factor.turns.radians == 0;
  }
  Turns product = by_shape(factors, result).value_or(counted(factors));
  product.per_minute = per_minute;
  product.sixties = is_of_time_alone(result) ? sixties : 0;
  return product;
}

Turns meet(const Turns& a, const Turns& b, const Site& site) {
  if (converts_to_minutes(a, b) || converts_to_minutes(b, a)) refuse_minutes(site);
  const bool comparable = is_clear(a) && is_clear(b) && a.radians + a.cycles == b.radians + b.cycles;
  // A guess of cycles is too weak: 1 / tau is a corner in rad/s.
  const auto is_weak = [](const Turns& turns) { return turns.is_guessed && turns.cycles != 0; };
  if (comparable && !is_weak(a) && !is_weak(b) && differ(a, b)) {
    if (a.sixties != 0 || b.sixties != 0) refuse_minutes(site);
    const bool twice = std::max(std::abs(a.radians + a.pis - a.spare_pis),
                                std::abs(b.radians + b.pis - b.spare_pis)) > std::abs(a.radians + a.cycles);
    refuse_turns(site, twice ? "multiplies an angular speed by 2 pi, which it already holds"
                             : "mixes an angular speed with a frequency, and they differ by 2 pi");
  }
  if (a.counts() || b.counts()) {
    const auto firmness = [](const Turns& turns) {
      return std::tuple(turns.counts(), !turns.is_guessed, is_clear(turns));
    };
    return firmness(a) >= firmness(b) ? a : b;
  }
  return {.pis = a.pis == b.pis ? a.pis : unknown};
}

void check_ratio(const Turns& turns, const Site& site) {
  if (turns.radians != 0 && turns.radians == -turns.cycles && turns.pis == 0)
    refuse_turns(site, "takes the ratio of an angular speed and a frequency, and they differ by 2 pi");
}

}  // namespace uq::spec
