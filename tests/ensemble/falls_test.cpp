// States that fall by many decades keep their digits where those matter, and cost nothing where they do not.

#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <unsupported/Eigen/MatrixFunctions>

#include "ensemble/models.hpp"
#include "support/catch.hpp"

namespace uq::ensemble {
namespace {

constexpr double ten_tolerances = 1e-5;

/// The nominal machine has k = 0.01, at which nothing falls far, so each run must find out for itself.
Outputs run_with(const std::string& model, const std::vector<double>& ks, double duration,
                 const std::string& stepper = "auto") {
  return Simulator(test::model_of("parameters.k = 0.01\n" + model), {.inputs = {"k"}, .stepper = stepper})
      .run(test::column(ks), {.duration = duration});
}

void check_each(const std::string& model, double duration, double (*exact)(double k)) {
  const std::string stepper = GENERATE("auto", "rodas5p");
  const std::vector<double> ks{0.05, 0.3, 0.7, 1.5, 4, 11, 30};
  const Outputs outputs = run_with(model, ks, duration, stepper);
  for (Eigen::Index i = 0; i < std::ssize(ks); ++i) {
    CAPTURE(stepper, ks[i]);
    CHECK(outputs.measures(i, 0) / exact(ks[i]) == Approx(1).epsilon(ten_tolerances));
  }
}

TEST_CASE("A state that falls and grows back reaches what only another state shows") {
  check_each(R"toml(
states.x = { start = 1, rate = "if(t < 10, -k, k) * x" }
states.dose = { rate = "k * x" }
measures.total.is = "at(end, dose)"
)toml",
             20, [](double k) { return -2 * std::expm1(-10 * k); });
}

TEST_CASE("A ringing state that turns slowly unstable is not damped by long steps") {
  check_each(R"toml(
signals.growth = "k * (t - 10) / 5"
states.x = { start = 1, rate = "growth * x - 40 * y" }
states.y = { rate = "40 * x + growth * y" }
states.felt = { rate = "if(t > 10, growth * hypot(x, y), 0)" }
measures.total.is = "at(end, felt)"
)toml",
             20, [](double k) { return -std::expm1(-10 * k); });
}

/// It falls until t = 1, and is back where it began at t = 2.
constexpr const char* dip = R"toml(
states.gain = { start = -1, rate = "1" }
states.x = { start = 1, rate = "k * gain * x" }
measures.final.is = "at(end, x)"
)toml";

TEST_CASE("A state that grows back in long, accurate steps is not taken for one that was driven back") {
  std::vector<double> ks;
  for (int k = 20; k < 1200; k += 7) ks.push_back(k);
  const Outputs outputs = run_with(dip, ks, 1.8, GENERATE("verner8", "dop853"));
  for (Eigen::Index i = 0; i < std::ssize(ks); ++i) {
    CAPTURE(ks[i]);
    CHECK(outputs.measures(i, 0) / std::exp(-0.18 * ks[i]) == Approx(1).epsilon(10 * ten_tolerances));
  }
}

TEST_CASE("A run fails if a state grows back by itself from below the range of numbers") {
  CHECK(run_with(dip, {1000, 1500}, 2).status == std::vector{Status::finished, Status::underflow});
  CHECK(run_with(dip, {1500}, 1).status[0] == Status::finished);
  const Outputs driven = run_with(R"toml(
states.x = { start = 1, rate = "exp(-(t - 40)^2) - k * x * (1 + x)" }
measures.final.is = "at(end, x)"
)toml",
                                  {1000}, 40);
  CHECK(driven.measures(0, 0) == Approx(1 / 1001.0).epsilon(ten_tolerances));
}

TEST_CASE("A ringing state that grows back slowly is not taken for driven as it passes zero") {
  std::vector<double> ks(64);
  for (int i = 0; i < std::ssize(ks); ++i) ks[i] = 0.012 + 1e-4 * i;
  const Outputs outputs = run_with(R"toml(
states.x = { start = 1, rate = "v" }
states.v.rate = "-x - w"
states.w.rate = "2 * (if(t < 3000, k, -k) * v - w)"
measures.energy.is = "at(end, x^2 + v^2)"
)toml",
                                   ks, 6000);
  const auto flow = [](double k) -> Eigen::Matrix3d {
    return (3000 * Eigen::Matrix3d{{0, 1, 0}, {-1, 0, -1}, {0, 2 * k, -2}}).exp();
  };
  for (Eigen::Index i = 0; i < std::ssize(ks); ++i) {
    const double exact = (flow(-ks[i]) * flow(ks[i])).col(0).head<2>().squaredNorm();
    CHECK(outputs.measures(i, 0) / exact == Approx(1).epsilon(5 * ten_tolerances));
  }
}

TEST_CASE("A fallen state keeps its digits for a reading, a minimum, a late span, a mark and a ratio") {
  const std::string decay = R"(states.x = { start = 1, rate = "-k * x" })"
                            "\nmarks.late.when = 't >= 9'\n";
  SECTION("reading") {
    check_each(decay + "measures.m.is = 'at(end, x)'", 10, [](double k) { return std::exp(-10 * k); });
  }
  SECTION("minimum") {
    check_each(decay + "measures.m.is = 'minimum(start, end, x)'", 10,
               [](double k) { return std::exp(-10 * k); });
  }
  SECTION("late span") {
    check_each(decay + "measures.m.is = 'integral(late, end, x)'", 10,
               [](double k) { return (std::exp(-9 * k) - std::exp(-10 * k)) / k; });
  }
  SECTION("mark") {
    check_each(decay + "marks.gone.when = 'x < exp(-8 * k)'\nmeasures.m.is = 'at(gone, t)'", 10,
               [](double) { return 8.0; });
  }
  SECTION("ratio in a rate") {
    check_each(decay +
                   "states.y = { start = 1, rate = '-k * (y - x / 9)' }\nstates.z.rate = 'y / x'\n"
                   "measures.m.is = 'at(end, z)'",
               10, [](double k) { return 10 + 50 * k / 9; });
  }
}

TEST_CASE("What is left of a fallen state keeps its digits when it is passed on") {
  const std::string decay = R"(states.x = { start = 1, rate = "-k * x" })"
                            "\n";
  const auto at_nine = [](double k) { return std::exp(-9 * k); };
  SECTION("through a gate") {
    check_each(decay + "states.y.rate = 'if(t > 9, k * x, 0)'\nmeasures.m.is = 'at(end, y) / (1 - exp(-k))'",
               10, at_nine);
  }
  SECTION("to a state that grows") {
    check_each(decay + R"toml(
states.y.rate = "if(t > 5, k * y * (1 - y), 0)"
events = [{ when = "t >= 5", set = ["y = x / (1 + x)"] }]
measures.m.is = "at(end, y)"
)toml",
               10, [](double) { return 0.5; });
  }
  SECTION("to a held value") {
    check_each(
        decay + "held.h = 0\nevents = [{ when = 't >= 9', set = ['h = x'] }]\nmeasures.m.is = 'at(end, h)'",
        10, at_nine);
  }
  SECTION("to the memory of a clock") {
    check_each(decay +
                   "held.h = 0\nevents = [{ every = 3, set = ['h = log(past(x, 1))'] }]\nmeasures.m.is = "
                   "'at(end, h)'",
               10, [](double k) { return -6 * k; });
  }
}

TEST_CASE("A seed that is sown late in a state at rest grows on time") {
  check_each(R"toml(
states.x = { rate = "k * x * (1 - x)" }
events = [{ when = "t >= 1", set = ["x = 1 / (1 + exp(9 * k))"] }]
measures.final.is = "at(end, x)"
)toml",
             10, [](double) { return 0.5; });
}

TEST_CASE("A state that dies away unread, or is driven back, takes no more steps for dying further") {
  const std::string model = GENERATE(as<std::string>(),
                                     R"toml(
states.x = { start = 1, rate = "v" }
states.v = { rate = "-k * (v + k * sin(x))" }
measures.peak.is = "maximum(start, end, v)"
measures.area.is = "integral(start, end, x^2)"
)toml",
                                     R"toml(
states.gut = { start = 1, rate = "-k * gut" }
states.level = { rate = "k * gut - level / (1 + level)" }
events = [{ every = 4, set = ["gut = gut + 1"] }]
measures.final.is = "at(end, level + gut)"
)toml",
                                     R"toml(
states.x.rate = "max(sin(t), 0) - k * x"
measures.level.is = "mean(start, end, x)"
)toml");
  // Following either all the way down takes over 5,000 steps.
  CAPTURE(model);
  CHECK(run_with(model, {1e4}, 10).effort.steps < 1000);
}

TEST_CASE("A state that runs out in a finite time ends at 0 beside one that is followed") {
  const std::string drain =
      GENERATE("sqrt(max(x, 0))", "cbrt(x)", "sign(x) * abs(x)^0.7", "sign(x) * sqrt(abs(x))");
  const Outputs outputs = run_with("states.x = { start = 1, rate = '-" + drain + R"toml(' }
states.y = { start = 1, rate = "-k * y" }
measures.left.is = "at(end, x)"
measures.trace.is = "at(end, log(y))"
)toml",
                                   {10}, 5);
  CAPTURE(drain);
  CHECK(outputs.measures(0, 0) == Approx(0).margin(ten_tolerances));
  CHECK(outputs.measures(0, 1) == Approx(-50).margin(ten_tolerances));
}

TEST_CASE("A speed that is read after it has sunk into rounding costs few steps") {
  const double k = GENERATE(10.0, 1e6);
  const Outputs outputs = run_with(R"toml(
states.x = { rate = "w" }
states.w = { rate = "5 * i - w" }
states.i = { rate = "k * (2 * (1.3 - x) - i - 0.5 * w)" }
states.filtered = { rate = "3 * (w - filtered)" }
measures.speed.is = "at(end, filtered)"
)toml",
                                   {k}, 200);
  CHECK(std::abs(outputs.measures(0, 0)) < 1e-14);
  CHECK(outputs.effort.steps < 6000);
}

}  // namespace
}  // namespace uq::ensemble
