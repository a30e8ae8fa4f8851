#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numbers>
#include <numeric>
#include <random>

#include "ensemble/models.hpp"
#include "support/catch.hpp"

namespace uq::ensemble {
namespace {

using test::column;
using test::model_of;
using test::one_run;

/// By `kind`, a run is smooth, sticks, stops early, turns stiff or blows up; all tick, with noise and memory.
const char* const motley = R"toml(
[parameters]
kind = 0.5
[states]
x = { start = "1", rate = "v" }
v = { rate = "-sin(x) + push - friction(v, if(kind > 0.3, 0.2, 0))" }
fast = { rate = "if(kind > 0.8, 1e6, 1) * (x - fast)" }
wild = { start = "1", rate = "if(kind < 0.1, wild^2, 0)" }
[held]
push = 0
[[events]]
every = "0.2 + kind / 10"
set = ["push = noise(0.05) - 0.1 * past_mean(v, 1, 3)"]
[[events]]
when = "x < -0.2 and abs(kind - 0.5) < 0.1"
stop = true
[marks]
zero = { crossing = "x", pick = "last" }
[measures]
last_zero = { is = "at(zero, t)" }
top = { is = "maximum(zero, end, fast)" }
work = { is = "integral(start, end, push * v)" }
)toml";

TEST_CASE("A run's bits depend on neither its neighbours, the threads nor the samples taken") {
  const spec::Model model = model_of(motley);
  const Simulator simulator(model, {.inputs = {"kind"}, .probes = test::probes({"x"})});
  std::mt19937 random(3);
  std::vector<double> kinds(150);
  for (double& kind : kinds) kind = std::uniform_real_distribution<>()(random);
  const Outputs all = simulator.run(column(kinds), {.duration = 12, .threads = 1});
  REQUIRE(all.effort.stiff_runs > 10);
  REQUIRE(std::ranges::count(all.status, Status::blew_up) > 5);
  REQUIRE(all.measures.col(2).array().isFinite().count() > 120);

  std::vector<std::uint32_t> order(kinds.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  order.resize(GENERATE(1, 11, 150));
  Rows some{column(kinds).values(order, Eigen::all)};
  for (const std::uint32_t machine : order) some.ids.push_back({machine, 0});
  const Outputs again =
      simulator.run(some, {.duration = 12, .threads = 3, .sample_times = {0, 0.01, 0.5, 3, 3.001, 12}});
  CHECK(test::same_bits(again.measures, all.measures(order, Eigen::all)));
}

TEST_CASE("Every instruction set gives the same answers, to the tolerance") {
  const auto measures = [](const char* level) {
    setenv("UQ_CPU", level, 1);
    Eigen::MatrixXd found = Simulator(model_of(motley), {.inputs = {"kind"}})
                                .run(column({0.2, 0.35, 0.5, 0.7, 0.9}), {.duration = 12, .tolerance = 1e-9})
                                .measures;
    unsetenv("UQ_CPU");
    return found;
  };
  const Eigen::MatrixXd best = measures("avx512");
  CHECK((measures("avx2") - best).cwiseAbs().maxCoeff<Eigen::PropagateNaN>() < 1e-7);
  CHECK((measures("baseline") - best).cwiseAbs().maxCoeff<Eigen::PropagateNaN>() < 1e-7);
}

const char* const forced_decay = R"toml(
[states]
x = { start = "1", rate = "-x^2 + cos(t) + (1 + sin(t))^2" }
[measures]
final = { is = "at(end, x)" }
)toml";

TEST_CASE("Each stepper converges at its order on a rate that depends on time") {
  // The solution is 1 + sin t. Odeint's own rosenbrock4 measures order 1 here.
  // The error of order 5 in Rodas5P is too small to show beside the next.
  const auto [stepper, step, order] = GENERATE(table<std::string, double, double>({{"euler", 0.002, 1},
                                                                                   {"rk4", 0.02, 4},
                                                                                   {"rosenbrock4", 0.02, 4},
                                                                                   {"rodas5p", 0.05, 6},
                                                                                   {"dop853", 0.125, 8},
                                                                                   {"verner8", 0.1, 8}}));
  const auto error = [&, name = stepper](double h) {
    const Simulator simulator(model_of(forced_decay), {.stepper = name, .step = h});
    return std::abs(simulator.run(one_run(), {.duration = 2}).measures(0, 0) - 1 - std::sin(2.0));
  };
  INFO(stepper);
  CHECK(std::log2(error(2 * step) / error(step)) == Approx(order).margin(0.06 * order + 0.05));
}

TEST_CASE("A hundred swings keep to a tolerance that is close to rounding") {
  const double tolerance = GENERATE(1e-9, 1e-10, 3e-12);
  const Outputs outputs = Simulator(model_of(R"toml(
[states]
x = { start = "1", rate = "v" }
v = { rate = "-x" }
[measures]
off = { is = "at(end, hypot(x - cos(t), v + sin(t)))" }
)toml"),
                                    {})
                              .run(one_run(), {.duration = 600, .tolerance = tolerance});
  CHECK(outputs.measures(0, 0) < tolerance);
}

TEST_CASE("Marks do not disturb a fixed step") {
  const Simulator simulator(model_of(R"toml(
[states]
x = { start = "1", rate = "v" }
v = { rate = "-x" }
[marks]
zero = { crossing = "x" }
half = { when = "t >= 3.333" }
[measures]
final = { is = "at(end, x)" }
zeros = { is = "count(zero)" }
top = { is = "maximum(half, end, x)" }
)toml"),
                            {.stepper = "euler", .step = 0.1});
  const Outputs outputs = simulator.run(one_run(), {.duration = 10});
  // Euler's recurrence multiplies x + iv by 1 - ih.
  CHECK(outputs.measures(0, 0) == Approx(std::pow(1.01, 50) * std::cos(100 * std::atan(0.1))).epsilon(1e-12));
  CHECK(outputs.measures(0, 1) == 3);
}

TEST_CASE("A large model is stepped stage by stage, and a long chain starts from rest cheaply") {
  // A pulse passes down a row of equal lags, and the n-th holds t^n exp(-t) / n! (Poisson).
  constexpr int lags = 60;
  std::string text =
      "[measures]\nlast = { is = \"at(end, x60)\" }\ntop = { is = \"at(half, t)\" }\n"
      "[marks]\nhalf = { crossing = \"x59 - x60\" }\n[states]\nx0 = { start = \"1\", rate = \"-x0\" }\n";
  for (int i = 1; i <= lags; ++i) {
    text += "x" + std::to_string(i) + " = { rate = \"x" + std::to_string(i - 1) + " - x" + std::to_string(i) +
            "\" }\n";
  }
  const Outputs outputs = Simulator(model_of(text), {}).run(one_run(), {.duration = 70});
  CHECK(outputs.measures(0, 0) ==
        Approx(std::exp(lags * std::log(70.0) - 70 - std::lgamma(lags + 1.0))).epsilon(2e-6));
  CHECK(outputs.measures(0, 1) == Approx(lags).epsilon(1e-6));
}

TEST_CASE("A state far smaller than in the nominal run keeps its relative accuracy") {
  const Simulator simulator(model_of(R"toml(
[parameters]
size = 1
[states]
x = { rate = "size * sin(9 * t)^3" }
[measures]
final = { is = "at(end, x) / size" }
)toml"),
                            {.inputs = {"size"}});
  const Outputs outputs = simulator.run(column({1, 1e-12}), {.duration = 5});
  const double exact = (2.0 / 3 - std::cos(45.0) + std::pow(std::cos(45.0), 3) / 3) / 9;
  CHECK(outputs.measures(0, 0) == Approx(exact).margin(2e-7));
  CHECK(outputs.measures(1, 0) == Approx(exact).margin(2e-7));
}

TEST_CASE("Probes are read at any time, after a tick at that time, and at marks") {
  const Simulator simulator(model_of(R"toml(
[states]
x = { rate = "cos(t)" }
[held]
n = 0
[[events]]
every = 0.1
set = ["n = n + 1"]
[[events]]
name = "halt"
when = "x < -0.5"
stop = true
[marks]
down = { crossing = "x" }
)toml"),
                            {.probes = test::probes({"x", "n"})});
  const RunOptions options{
      .duration = 9, .sample_times = {0, 0.3, 0.3001, 1.234, 3.6, 8}, .mark_probes = true};
  Outputs outputs;
  const std::vector<Moment> moments = simulator.trace(one_run(), options, outputs);
  for (int i = 0; i < 5; ++i)
    CHECK(outputs.samples[0](i, 0) == Approx(std::sin(options.sample_times[i])).margin(1e-6));
  CHECK(outputs.samples[1](1, 0) == 4);
  CHECK(std::isnan(outputs.samples[0](5, 0)));
  CHECK(outputs.marks[0](0, 0) == Approx(std::numbers::pi).margin(1e-6));
  CHECK(outputs.marks[0](0, 2) == 32);
  CHECK(moments.back().time == Approx(7 * std::numbers::pi / 6).margin(1e-6));
  CHECK(moments.back().happened == std::vector<std::string>{"halt"});
}

TEST_CASE("The self-check tightens until the results hold, and says when they cannot") {
  const auto accuracy = [](const char* rates, double duration) {
    const std::string text = std::string("[measures]\nfinal = { is = \"at(end, x)\" }\n[states]\n") + rates;
    return Simulator(model_of(text), {}).check_accuracy(one_run(), {.duration = duration});
  };
  const Accuracy long_swing =
      accuracy("x = { start = \"2\", rate = \"v\" }\nv = { rate = \"-sin(x)\" }", 3000);
  CHECK(long_swing.met);
  CHECK(long_swing.tightenings > 0);
  CHECK(long_swing.worst[0] < 2e-6);
  const Accuracy chaos = accuracy(
      "x = { start = \"1\", rate = \"10 * (y - x)\" }\ny = { rate = \"x * (28 - z) - y\" }\nz = { rate = \"x "
      "* y - 2.67 * z\" }",
      100);
  CHECK_FALSE(chaos.met);
  CHECK(chaos.cause == Inaccuracy::sensitive);
}

TEST_CASE("A failed run names its cause, its time and its expression") {
  const auto [rate, status, time] = GENERATE(table<std::string, Status, double>({
      {"y^2", Status::blew_up, 1},
      {"1 / (2 - t)^2", Status::blew_up, 2},
      {"sqrt(3 - t)", Status::non_finite, 3},
      {"log(-y)", Status::non_finite, 0},
  }));
  const spec::Model model =
      model_of("[states]\nx = { rate = \"y\" }\ny = { start = \"1\", rate = \"" + rate + "\" }\n");
  const Outputs outputs = Simulator(model, {}).run(one_run(), {.duration = 5});
  REQUIRE(outputs.failure);
  CHECK(outputs.failure->status == status);
  CHECK(outputs.failure->time == Approx(time).margin(1e-5));
  CHECK_THAT(outputs.failure->culprit, Says(rate));
  CHECK(outputs.failure->where.line == 3);
}

TEST_CASE("Runs past the limits on ticks and steps are given up early, and any run can be cancelled") {
  const spec::Model model = model_of(R"toml(
[parameters]
period = 1
[states]
x = { start = "1", rate = "v" }
v = { rate = "-x" }
[[events]]
every = "period"
set = ["x = x"]
)toml");
  const Simulator simulator(model, {.inputs = {"period"}});
  CHECK(simulator.run(column({1e-12, -1, 1}), {.duration = 5}).status ==
        std::vector{Status::step_limit, Status::step_limit, Status::finished});
  CHECK(simulator.run(column({1e13}), {.duration = 1e13}).status[0] == Status::step_limit);
  const Simulator swing(model_of("parameters.w = 1\n[states]\nx = { rate = \"cos(w * t)\" }"),
                        {.inputs = {"w"}});
  CHECK(swing.run(column({10, 1e5}), {.duration = 5, .impatient = true}).status ==
        std::vector{Status::finished, Status::step_limit});
  std::atomic<bool> cancel = false;
  const Progress progress{[&](std::string_view, double) { cancel = true; }, &cancel};
  CHECK_THROWS_AS(simulator.run(column({1e-8}), {.duration = 5, .progress = progress}), Cancelled);
}

TEST_CASE("An absent number spreads through a measure unless it cannot matter") {
  const Outputs outputs = Simulator(model_of(R"toml(
[states]
x = { rate = "1" }
[marks]
never = { when = "x > 9" }
[measures]
absent = { is = "at(never, t)" }
compared = { is = "absent < 3" }
scaled = { is = "0 * min(absent, 1)" }
either = { is = "absent < 3 or at(end, x) > 0" }
both = { is = "absent < 3 and at(end, x) < 0" }
guarded = { is = "if(count(never) > 0, absent, 7)" }
)toml"),
                                    {})
                              .run(one_run(), {.duration = 1});
  CHECK(test::same_bits(outputs.measures, Eigen::RowVectorXd{{NAN, NAN, NAN, 1, 0, 7}}));
}

TEST_CASE("A mistake in a model gets its line, the cause and a remedy") {
  const auto [text, cause, remedy] = GENERATE(table<std::string, std::string, std::string>({
      {"[signals]\ny = \"sine(x)\"", "no function 'sine'", "'sin'"},
      {"[signals]\ny = \"x + lenght\"", "'lenght'", "'length'"},
      {"[signals]\ny = \"x + 1\"", "do not match", "3[deg]"},
      {"[signals]\ny = \"sin(x)\"", "is in m", "plain number"},
      {"[signals]\ny = \"clamp(x, 0)\"", "too few", "x, low, high"},
      {"[signals]\ny = \"noise(x)\"", "cannot be used here", "every"},
      {"[measures]\ny = { is = \"x\" }", "changes along the run", "at(end, x)"},
      {"[measures]\ny = { is = \"at(ned, x)\" }", "no mark 'ned'", "'end'"},
      {"[measures]\ny = { is = \"at(end, x)\", unit = \"s\" }", "must be in s", "check the units"},
      {"[marks]\na = { when = \"x > 0\", after = \"a\" }", "a -> a", "break the cycle"},
      {"[marks]\na = { when = \"x\" }", "must be a condition", "x > 0"},
      {"[marks]\na = { when = \"x > 0\", before = \"b\" }\nb = { crossing = \"x\", pick = \"last\" }",
       "`before`", "first"},
      {"[[events]]\nset = [\"length = x\"]\nwhen = \"x > 0\"", "cannot set 'length'", "[held]"},
      {"[[events]]\nevery = \"length / x * 1[s]\"\nset = [\"x = 0\"]", "period changes", "parameters"},
      {"[states.v]\nrate = \"friction(v, 1[1/s])^2 * 1[s]\"", "not linear", "friction()"},
  }));
  const std::string start =
      "parameters.length = \"1 m\"\n[states]\nx = { unit = \"m\", rate = \"length / 1[s]\" }\n";
  CHECK_THROWS_WITH(check(model_of(start + text)), Says(":5: ") && Says(cause) && Says(remedy));
}

}  // namespace
}  // namespace uq::ensemble
