// A model means the same whatever its units, so no threshold in the engine may have a size of its own.

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <random>

#include "ensemble/simulator.hpp"
#include "spec/experiment.hpp"
#include "support/catch.hpp"

namespace uq::test {
namespace {

// A mass on a spring with dry friction and a hard stop, pushed through a lag by a sampled, saturating
// controller.
constexpr std::string_view slider_equations = R"toml(
[states]
x = { start = "release", rate = "v" }
v = { rate = "(force - stiffness * x - friction(v, drag, 1.5 * drag)) / mass" }
force = { rate = "(demand - force) / lag" }
[held]
demand = 0
[[events]]
every = "period"
set = ["demand = clamp(gain * (release * sin(t / (4 * period)) - x), -limit, limit)"]
[[events]]
when = "x < -release / 4 and v < 0"
set = ["v = -0.6 * v"]
[marks]
zero = { crossing = "x", pick = "last" }
[measures]
final_x = { is = "at(end, x)" }
fastest = { is = "maximum(start, end, abs(v))" }
last_zero = { is = "at(zero, t)" }
work = { is = "integral(start, end, force * v)" }
zeros = { is = "count(zero)" }
)toml";

/// How many of the new units make a kilogram, a metre and a second.
struct Scales {
  double mass = 1, length = 1, time = 1;

  [[nodiscard]] double of(int m, int l, int t) const {
    return std::pow(mass, m) * std::pow(length, l) * std::pow(time, t);
  }
};

/// The measures, back in SI, where each is of order 1.
std::array<double, 5> slider_measures(const Scales& s, double lag) {
  const std::string parameters = fmt::format(
      "[parameters]\nmass = {:.17e}\nstiffness = {:.17e}\ndrag = {:.17e}\nrelease = {:.17e}\nlag = "
      "{:.17e}\nperiod = {:.17e}\n"
      "gain = {:.17e}\nlimit = {:.17e}\n",
      0.8 * s.mass, 3 * s.of(1, 0, -2), 0.3 * s.of(1, 1, -2), s.length, lag * s.time, 0.25 * s.time,
      2 * s.of(1, 0, -2), 1.2 * s.of(1, 1, -2));
  const ensemble::Simulator simulator(spec::load_text(parameters + std::string(slider_equations)).model, {});
  const ensemble::Rows row{Eigen::MatrixXd(1, 0)};
  ensemble::RunOptions options{.duration = 8.1 * s.time};
  options.tolerance = simulator.check_accuracy(row, options).tolerance;
  const Eigen::MatrixXd got = simulator.run(row, options).measures;
  return {got(0) / s.length, got(1) / s.of(0, 1, -1), got(2) / s.time, got(3) / s.of(1, 2, -2), got(4)};
}

}  // namespace

TEST_CASE("Restating a model in other units changes no result beyond the tolerance") {
  const double lag = GENERATE(0.05, 1e-7);  // The second is stiff.
  const auto in_si = slider_measures({}, lag);
  REQUIRE(in_si[4] >= 2);

  std::mt19937_64 random(7);
  std::uniform_real_distribution<double> decades(-12, 12);
  const auto scale = [&] { return std::pow(10.0, decades(random)); };
  for (int trial = 0; trial < 6; ++trial) {
    const Scales scales{scale(), scale(), scale()};
    const auto restated = slider_measures(scales, lag);
    for (std::size_t i = 0; i < in_si.size(); ++i) {
      CAPTURE(lag, scales.mass, scales.length, scales.time, i);
      CHECK(restated[i] == Approx(in_si[i]).epsilon(1e-6).margin(1e-6));
    }
  }
}

}  // namespace uq::test
