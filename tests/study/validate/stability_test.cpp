// Runs that come to rest where that rest later turns unstable.

#include <fmt/format.h>

#include <cmath>
#include <random>

#include "ensemble/growing_modes.hpp"
#include "study/studies.hpp"
#include "support/catch.hpp"

namespace stability_test {
namespace {

using namespace uq;
using ensemble::hidden_growth;
using test::validated;

/// The Brusselator rests at (1, b) until b passes 2, and swings from then on. `z` makes it stiff.
std::string brusselator(const std::string& last_b) {
  return "parameters.last_b = " + last_b + R"toml(
    signals.b = "1 + (last_b - 1) * min(t / 2000, 1)"
    states.x = { start = 1.5, rate = "1 - (b + 1) * x + x^2 * y" }
    states.y = { start = 1, rate = "b * x - x^2 * y" }
    states.z.rate = "1e5 * (x - z)"
    marks.late.when = "t > 2900"
    measures.peak.is = "maximum(late, end, x)"
    ensemble.duration = 3000
  )toml";
}

constexpr double peak_at_3 = 3.75177391;  // Of the limit cycle, by SciPy's DOP853 at 1e-12.

}  // namespace

TEST_CASE("A growing mode is found if a step would damp it, whatever the states' units") {
  std::mt19937 random(GENERATE(1, 2, 3, 4));
  std::uniform_real_distribution<> decades(-8, 8);
  const Eigen::Vector3d units = Eigen::Vector3d::NullaryExpr([&] { return std::pow(10, decades(random)); });
  const auto jacobian = [&](double growth) {  // Its eigenvalues are growth ± 100 i, and -1e6.
    const Eigen::Matrix3d plain{{growth, 100, 0}, {-100, growth, 0}, {1e6, 1e6, -1e6}};
    return Eigen::MatrixXd(units.asDiagonal() * plain * units.cwiseInverse().asDiagonal());
  };
  const ensemble::HiddenGrowth found = hidden_growth(jacobian(0.5), 1, 1e-3);
  CHECK(std::abs(found.rate - 0.5) < 1e-9);
  CHECK(found.longest_step < 1.0 / 100);
  CHECK(hidden_growth(jacobian(0.5), found.longest_step, 1e-3).rate == 0);
  CHECK(hidden_growth(jacobian(0.5), 1, 1).rate == 0);
  CHECK(hidden_growth(jacobian(0), 1, 0).rate == 0);
  CHECK(hidden_growth(jacobian(-0.5), 1, 0).rate == 0);
}

TEST_CASE("A stiff run that is ramped past the end of its stable rest leaves it") {
  const results::Setup setup = validated(brusselator("3"), {}, {.machines = 1}).setups[0];
  CHECK(std::abs(setup.measures[0].model.mean - peak_at_3) < 1e-4);
}

TEST_CASE("So do a few such machines among many that stay at rest") {
  const results::Setup setup =
      validated(brusselator("{ dist = 'choice', values = [1.5, 3], weights = [99, 1] }"), {},
                {.machines = 400})
          .setups[0];
  CHECK(std::abs(setup.measures[0].model.min - 1) < 1e-5);
  CHECK(std::abs(setup.measures[0].model.max - peak_at_3) < 1e-4);
}

TEST_CASE("A state that rounds to a rest that turns unstable is owned up to") {
  // Each comes within exp(-10000) or less of its rest, and in exact arithmetic leaves it again.
  const std::string states =
      GENERATE("states.x = { start = 2, rate = '2000 * (t - 10) * (x - 1) * (1 - (x - 1)^2 / 4)' }",
               "states.x = { start = 0.5, rate = '1000 * cos(2 * pi * t / 40) * x * (1 - x)' }",
               R"toml(signals.growth = "1000 * (t - 10) - 1000 * ((x - 1)^2 + (y - 1)^2)"
             states.x = { start = 2, rate = "growth * (x - 1) - 30 * (y - 1)" }
             states.y = { start = 1, rate = "growth * (y - 1) + 30 * (x - 1)" })toml");
  CAPTURE(states);
  const results::Numerics numerics =
      validated(states + "\nmeasures.last.is = 'at(end, x)'\nensemble = { machines = 1, duration = 30 }")
          .setups[0]
          .numerics;
  CHECK_FALSE(numerics.met);
  CHECK(numerics.cause == Inaccuracy::sensitive);
}

TEST_CASE("A state that starts exactly at an unstable rest stays there, without a warning") {
  const double rest = GENERATE(0, 1);
  const results::Setup setup = validated(fmt::format(R"toml(
    states.x = {{ start = {0}, rate = "5 * (x - {0})" }}
    states.z = {{ start = 3, rate = "1e6 * (x + 2 - z)" }}
    measures.last.is = "at(end, z)"
    ensemble = {{ machines = 1, duration = 100 }}
  )toml",
                                                     rest))
                                   .setups[0];
  CHECK(setup.numerics.met);
  CHECK(std::abs(setup.measures[0].model.mean - (rest + 2)) < 1e-6);
}

}  // namespace stability_test
