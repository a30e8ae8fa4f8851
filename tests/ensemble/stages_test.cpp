#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "ensemble/models.hpp"
#include "support/catch.hpp"

namespace uq::ensemble {
namespace {

/// Masses between walls, in their third mode, with the velocities listed first, and a lag that follows the
/// first.
std::string chain(int masses, double damping) {
  std::string text =
      "[measures]\nx = { is = \"at(end, x1)\" }\nv = { is = \"at(end, v1)\" }\n"
      "path = { is = \"at(end, path)\" }\n[signals]\nx0 = \"0\"\n";
  text += fmt::format("x{} = \"0\"\n[states]\npath = {{ rate = \"v1\" }}\n", masses + 1);
  for (int i = 1; i <= masses; ++i) {
    text += fmt::format("v{0} = {{ rate = \"x{1} - 2 * x{0} + x{2}{3}\" }}\n", i, i - 1, i + 1,
                        damping == 0 ? "" : fmt::format(" - {} * v{}", 2 * damping, i));
    text += fmt::format("x{0} = {{ start = \"sin(3 * pi * {0} / {1})\", rate = \"v{0}\" }}\n", i, masses + 1);
  }
  return text;
}

TEST_CASE("Positions and velocities keep order 8, in small models and large, damped or not") {
  const int masses = GENERATE(4, 40);
  const double damping = GENERATE(0.0, 0.01);
  const std::string stepper = GENERATE("verner8", "dop853");
  CAPTURE(masses, damping, stepper);
  const double angle = 3 * std::numbers::pi / (masses + 1);
  const double natural = 2 * std::sin(angle / 2);
  const double ringing = std::sqrt(natural * natural - damping * damping);
  const double duration = 4.8 / natural;
  const double size = std::sin(angle) * std::exp(-damping * duration);
  const double x = size * (std::cos(ringing * duration) + damping / ringing * std::sin(ringing * duration));
  const double v = -size * natural * natural / ringing * std::sin(ringing * duration);

  const spec::Model model = test::model_of(chain(masses, damping));
  const auto error = [&](double step, double tolerance) {
    const Eigen::MatrixXd found = Simulator(model, {.stepper = stepper, .step = step})
                                      .run(test::one_run(), {.duration = duration, .tolerance = tolerance})
                                      .measures;
    CHECK(found(0, 2) == Approx(found(0, 0) - std::sin(angle)).margin(1e-13));
    return std::hypot(found(0, 0) - x, (found(0, 1) - v) / natural);
  };
  CHECK(std::log2(error(duration / 8, 1e-6) / error(duration / 16, 1e-6)) == Approx(8).margin(0.3));
  CHECK(error(0, 1e-10) < 1e-10);
}

TEST_CASE("Verner's formula is chosen for mild rates alone") {
  const auto [rate, stepper] =
      GENERATE(table<std::string, std::string>({{"-sin(x) * cos(t) / k - abs(v)^3", "verner8"},
                                                {"-x - tanh(30 * v)", "dop853"},
                                                {"-x / (k + v^2)", "dop853"},
                                                {"-x * sqrt(k + v^2)", "dop853"}}));
  const spec::Model model = test::model_of(fmt::format(R"toml(
[parameters]
k = 2
[states]
x = {{ start = "1", rate = "v" }}
v = {{ rate = "{}" }}
[measures]
final = {{ is = "at(end, x)" }}
)toml",
                                                       rate));
  const auto final_by = [&](const std::string& name) {
    return Simulator(model, {.inputs = {"k"}, .stepper = name})
        .run(test::column({3}), {.duration = 9})
        .measures(0, 0);
  };
  INFO(rate);
  CHECK(final_by("auto") == final_by(stepper));
  CHECK(final_by("verner8") != final_by("dop853"));
}

TEST_CASE("A chain is found stiff only if it is") {
  const int masses = GENERATE(1, 12);
  const double damping = GENERATE(0.0, 0.001, 1e4);
  CAPTURE(masses, damping);
  const Outputs outputs =
      Simulator(test::model_of(chain(masses, damping)), {}).run(test::one_run(), {.duration = 3000});
  CHECK(outputs.effort.stiff_runs == (damping > 1 ? 1 : 0));
}

TEST_CASE("Between ticks, functions hold to the tolerance however far their arguments move") {
  const Simulator simulator(test::model_of(R"toml(
[parameters]
w = 1
[states]
wave = { rate = "w * (cos(w * t) - sin(w * t))" }
bell = { rate = "-2 * w^2 * (t - 0.5) * exp(-(w * (t - 0.5))^2)" }
zigzag = { rate = "asin(sin(3 * t))^2" }  # Its sine must never pass 1.
[held]
n = 0
[[events]]
every = 0.001
set = ["n = n + 1"]
[marks]
top = { when = "t >= 0.5" }
[measures]
final = { is = "at(end, wave)" }
risen = { is = "at(top, bell)" }
)toml"),
                            {.inputs = {"w"}});
  // Up to a whole turn from one tick to the next, and past it.
  const std::vector<double> speeds{3, 30, 100, 300, 1000, 2000 * std::numbers::pi, 4000 * std::numbers::pi};
  const Outputs outputs = simulator.run(test::column(speeds), {.duration = 0.7101});
  for (Eigen::Index i = 0; i < std::ssize(speeds); ++i) {
    const double w = speeds[i];
    CAPTURE(w);
    CHECK(outputs.measures(i, 0) == Approx(std::sin(w * 0.7101) + std::cos(w * 0.7101) - 1).margin(2e-6));
    CHECK(outputs.measures(i, 1) == Approx(1 - std::exp(-w * w / 4)).margin(2e-6));
  }
}

}  // namespace
}  // namespace uq::ensemble
