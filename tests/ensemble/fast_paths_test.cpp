#include <fmt/format.h>

#include <random>

#include "ensemble/models.hpp"
#include "support/catch.hpp"

namespace uq::ensemble {
namespace {

/// A driven rotor, put together from parts that each give the solver something else to do.
std::string random_ticking_model(std::mt19937& random) {
  const auto one_of = [&](std::initializer_list<const char*> texts) {
    return texts.begin()[random() % texts.size()];
  };
  const std::string spring =
      one_of({"sin(x)", "x * exp(-x^2 / 9)", "clamp(x, -0.7, 0.5)", "tanh(x) + 0.2 * cos(3 * t)"});
  const std::string drag =
      one_of({"friction(v, 0.3 * k, 0.5 * k)", "0.1 * v * abs(v)", "0.2 * sign(v)", "k * (v - y)"});
  const std::string law = one_of({"if(t < 9 * k, 0.4 * sign(v), 0)", "noise(0.3) - past(v, 3) / 9",
                                  "k * cos(t) + past_mean(x, 1, 5) / 9", "sqrt(3 - x - k * t / 4) / 9"});
  const std::string event =
      one_of({"when = \"x < -0.5\"\nset = [\"v = abs(v) * k\", \"gear = 1 - gear\"]",
              "every = \"0.0123 + k / 50\"\nset = [\"y = y / 2\"]", "when = \"t > 5 and x > k\"\nstop = true",
              "every = 1.5\nset = [\"v = v + k\"]"});
  return fmt::format(R"toml(
[parameters]
k = 0.5
[states]
x = {{ start = "1 + k", rate = "v" }}
v = {{ rate = "(push - 2 * ({}) - {}) / (1 + k)" }}
y = {{ rate = "if(gear > 0, sin(x), 0.5) - y" }}
[held]
push = 0
gear = 0
[[events]]
every = "{}"
set = ["push = {}"]
[[events]]
{}
[marks]
late = {{ when = "t > 12 + k" }}
turn = {{ crossing = "v", deadband = 0.01, before = "late", pick = "last" }}
middle = {{ crossing = "x", after = "turn" }}
[measures]
final = {{ is = "at(end, x + y)" }}
turns = {{ is = "count(turn)" }}
work = {{ is = "integral(turn, middle, push * v + abs(sin(x)))" }}
top = {{ is = "maximum({}, end, y * x)" }}
)toml",
                     spring, drag, one_of({"0.001", "0.001 + k / 2000"}), law, event,
                     one_of({"start", "late"}));
}

TEST_CASE("Fast paths give the same bits as full steps", "[long]") {
  std::mt19937 random(GENERATE(range(0, 6)));
  const std::string text = random_ticking_model(random);
  INFO(text);
  const bool samples = random() % 2 == 0;
  const Request request{
      .inputs = {"k"}, .probes = test::probes({"x + push"}), .step = random() % 4 == 0 ? 0.001 : 0};
  const Simulator simulator(test::model_of(text),
                            samples ? request : Request{.inputs = {"k"}, .step = request.step});
  std::vector<double> ks(1000);
  for (double& k : ks) k = std::uniform_real_distribution<>(0.45, 0.6)(random);
  RunOptions options{.duration = 20, .threads = 2};
  if (samples) options.sample_times = {0, 3, 11.0004, 19};

  // How soon the first run gets its fast paths depends on how the threads are scheduled.
  const Outputs mixed = simulator.run(test::column(ks), options);
  const Outputs quick = simulator.run(test::column(ks), options);
  options.profile = true;  // Which looks at every step.
  const Outputs full = simulator.run(test::column(ks), options);
  REQUIRE(quick.effort.fast_path_steps > quick.effort.steps / 4);
  REQUIRE(full.effort.fast_path_steps == 0);
  CHECK(quick.status == full.status);
  CHECK(quick.effort.steps == full.effort.steps);
  CHECK(test::same_bits(quick.measures, full.measures));
  CHECK(test::same_bits(mixed.measures, full.measures));
  if (samples) CHECK(test::same_bits(quick.samples[0], full.samples[0]));
}

TEST_CASE("Fast paths are left alone by a small job, and by one whose steps are seldom routine") {
  const Simulator simulator(test::model_of(R"toml(
[parameters]
w = 1
[states]
x = { rate = "w * cos(w * t)" }
[held]
seen = 0
[[events]]
every = 0.001
set = ["seen = x"]
[marks]
zero = { crossing = "x" }
[measures]
zeros = { is = "count(zero)" }
)toml"),
                            {.inputs = {"w"}});
  CHECK(simulator.run(test::column({1, 2, 3}), {.duration = 10}).effort.fast_path_steps == 0);
  const Outputs busy = simulator.run(test::column(std::vector(64, 1000.0)), {.duration = 40, .threads = 1});
  CHECK(busy.effort.fast_path_steps < busy.effort.lane_steps / 10);
  CHECK(busy.measures(63, 0) == 12732);  // 40000 / pi
}

}  // namespace
}  // namespace uq::ensemble
