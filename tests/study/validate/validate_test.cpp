#include <cmath>
#include <numbers>

#include "report/validate/validation.hpp"
#include "sampling/random.hpp"
#include "study/studies.hpp"
#include "support/catch.hpp"

namespace {

using uq::results::Verdict;
using uq::test::log_of;
using uq::test::measure;
using uq::test::SavedRows;
using uq::test::validated;

/// x = (start_x + speed t) exactly, so every answer below has a closed form.
const std::string ramp = R"toml(
[states]
x = { start = "start_x", rate = "speed" }
[measures]
final_x = { is = "at(end, x)" }
[bench]
file = "unused.h5"
)toml";

std::string all_findings(const uq::results::Validation& validation) {
  std::string text;
  for (const auto& finding : uq::report::findings(validation)) text += sentence(finding) + "\n";
  return text;
}

/// Keeps checkpoints in memory, and stops the study once it has so many.
struct KeptCheckpoints : uq::results::Checkpoints {
  std::optional<Eigen::MatrixXd> restore() override {
    if (restored == left_by_earlier) return std::nullopt;
    return blocks[restored++];
  }
  void save(const Eigen::MatrixXd& block) override {
    blocks.push_back(block);
    if (blocks.size() == stop_at) throw uq::Cancelled();
  }
  std::vector<Eigen::MatrixXd> blocks;
  std::size_t stop_at = 0;
  std::size_t left_by_earlier = 0;
  std::size_t restored = 0;
};

const std::string gained_ramp = ramp + R"(
channels.x = "x / gain"
[parameters]
start_x = { dist = "normal", mean = 0, sd = 0.01, per = "run" }
speed = { dist = "normal", mean = 1, sd = 0.03 }
gain = { dist = "uniform", min = 0.99, max = 1.01 }
[ensemble]
duration = 1
machines = 3000
)";

/// They differ in their last digits, as copies would be one run.
std::vector<uq::bench::Recording> ramps(int count, double speed) {
  std::vector<uq::bench::Recording> logs;
  logs.reserve(count);
  for (int i = 0; i < count; ++i)
    logs.push_back(log_of("run" + std::to_string(i), 1, [=](double t) { return speed * t + 1e-13 * i; }));
  return logs;
}

}  // namespace

TEST_CASE("The offset has the spread of a machine's mean and of the bench's gain") {
  const auto validation = validated(gained_ramp, ramps(4, 1.04));
  const auto& setup = validation.setups.front();
  CHECK(setup.rows == 12000);
  const auto& side = *setup.measures[0].bench;
  CHECK(side.values[0] == Approx(1.04));
  const double sd = std::sqrt(0.03 * 0.03 + 0.01 * 0.01 / 4 + std::pow(1.04 * 0.02, 2) / 12);
  CHECK(side.comparison.offset == Approx(-0.04).margin(0.003));
  CHECK(side.comparison.high - side.comparison.low == Approx(2 * 1.96 * sd).epsilon(0.06));
  CHECK(side.comparison.model_scatter == Approx(0.01).epsilon(0.05));
  CHECK(side.comparison.verdict == Verdict::agrees);
  CHECK_FALSE(side.comparison.centred);
  CHECK_THAT(all_findings(validation),
             Says("too low**: all 4 bench runs lie inside its range, but off centre"));
}

TEST_CASE("An interrupted study carries on from its checkpoints to the same rows and verdict") {
  const auto bench = ramps(2, 1);
  SavedRows whole;
  const auto expected = validated(gained_ramp, bench, {}, {{&whole}});

  KeptCheckpoints checkpoints;
  checkpoints.stop_at = 1;
  CHECK_THROWS_AS(validated(gained_ramp, bench, {.threads = 1}, {{}, &checkpoints}), uq::Cancelled);
  checkpoints.left_by_earlier = checkpoints.blocks.size();
  SavedRows resumed;
  const auto validation = validated(gained_ramp, bench, {}, {{&resumed}, &checkpoints});
  CHECK(validation.resumed_rows > 0);
  CHECK(whole.opens(resumed));
  CHECK(validation.setups[0].measures[0].bench->comparison.low ==
        expected.setups[0].measures[0].bench->comparison.low);
}

TEST_CASE("The white noise of one log reaches the verdict, on the model's side too") {
  uq::sampling::Stream noise{3, "sensor"};
  const std::vector bench{log_of("one", 20, [&](double t) { return t + 0.1 * noise.normal(); })};
  const std::string text = ramp + "channels.x = 'x'\n[parameters]\nstart_x = 0\nspeed = 1\n";
  const auto noise_of = [&](const std::string& file) {
    return validated(file, bench).setups[0].measures[0].bench->comparison.noise;
  };
  // The sd of 64 noisy copies is known to 9 %.
  CHECK(noise_of(text) == Approx(0.1).epsilon(0.25));
  CHECK(noise_of(text + "[setups.a]\nruns = 'one'\nparameters.start_x = 'at(start, x)'") ==
        Approx(0.1 * std::numbers::sqrt2).epsilon(0.25));
}

TEST_CASE("Setups take settings and lengths from their own runs") {
  const std::vector bench{log_of("long", 3, [](double t) { return 5 + 2 * t; }),
                          log_of("other", 1, [](double) { return 0; }),
                          log_of("short", 2, [](double t) { return -1 + 2 * t; })};
  const auto validation = validated(ramp + R"toml(
channels.x = "x"
fitted = ["long"]
[parameters]
start_x = 0
speed = { dist = "uniform", min = 7, max = 8 }
[setups.measured]
runs = ["l*", "short"]
from = 1
parameters = { speed = 2, start_x = "at(start, x)" }
[setups.planned]
duration = 2
)toml",
                                    bench);
  const auto& measured = validation.setups[0];
  CHECK(measured.bench_runs == std::vector<std::string>{"long", "short"});
  CHECK(measured.measures[0].model.min == Approx(3));
  CHECK(measured.measures[0].model.max == Approx(11));
  CHECK(measured.measures[0].bench->comparison.verdict == Verdict::agrees);
  CHECK(measured.measures[0].bench->inside == 2);
  CHECK_THAT(all_findings(validation), Says("not validation"));
  CHECK_FALSE(validation.setups[1].measures[0].bench);
  CHECK(validation.setups[1].measures[0].model.median == Approx(15).margin(0.15));
}

TEST_CASE("A log with no noise agrees with the model that made it, and with no other") {
  const std::string model = R"toml(
[states]
x = { rate = "v" }
v = { start = "gain * 3", rate = "-9 * x" }
[measures]
area = { is = "integral(start, end, x)" }
peak = { is = "maximum(start, end, x)" }
[bench]
file = "unused.h5"
channels.x = "x"
[parameters]
)toml";
  const std::vector bench{log_of("exact", 1, [](double t) { return std::sin(3 * t); })};
  const auto right = validated(model + "gain = 1", bench);
  const auto wrong = validated(model + "gain = 1.002", bench);
  for (const std::size_t i : {0, 1}) {
    CHECK(right.setups[0].measures[i].bench->comparison.verdict == Verdict::agrees);
    CHECK(wrong.setups[0].measures[i].bench->comparison.verdict == Verdict::disagrees);
  }
}

TEST_CASE("A channel that only other runs have leaves a measure to the model") {
  auto bench = ramps(2, 1);
  bench[1].channels[0].name = "other";
  const auto validation = validated(
      ramp + "channels.x = 'x'\n[parameters]\nstart_x = 0\nspeed = 1\n[setups.a]\nruns = 'run1'", bench);
  CHECK_FALSE(validation.setups[0].measures[0].bench);
}

TEST_CASE("A setup that names no run is refused with the nearest name") {
  CHECK_THROWS_WITH(
      validated(ramp + "[parameters]\nstart_x = 0\nspeed = 1\n[setups.a]\nruns = 'rnu0'", ramps(1, 1)),
      Says("experiment.toml:11") && Says("did you mean 'run0'"));
}

TEST_CASE("Each row of a static model's table is one observation") {
  const std::vector<uq::bench::Recording> table{
      {.name = "table", .channels = {{"load", {1, 2, 3, 4, 5}}, {"stretch", {2.1, 4.3, 6.2, 8.1, 10.3}}}}};
  const auto validation = validated(R"(
[parameters]
load = 0
[signals]
stretch = "2 * load"
[measures]
y = { is = "stretch" }
[bench]
file = "unused.h5"
channels = { load = "load", stretch = "stretch" }
)",
                                    table);
  // The residuals have mean 0.2 and sd 0.1, and t(4) is 2.776445.
  const auto& comparison = validation.setups[0].measures[0].bench->comparison;
  CHECK(comparison.offset == Approx(-0.2));
  CHECK(comparison.high == Approx(-0.2 + 2.776445 * 0.1 / std::sqrt(5)).margin(1e-5));
  CHECK(comparison.verdict == Verdict::disagrees);
}

TEST_CASE("A static measure that reads no response has no verdict") {
  const std::vector<uq::bench::Recording> table{
      {.name = "table", .channels = {{"load", {1, 2, 3}}, {"stretch", {9, 9, 9}}}}};
  for (const std::string channels : {"", "channels.load = 'load'"}) {
    const auto validation = validated(
        "parameters.load = 0\nmeasures.y.is = '2 * load'\n[bench]\nfile = 'unused.h5'\n" + channels, table);
    CHECK_FALSE(validation.setups[0].measures[0].bench);
  }
}

TEST_CASE("Failed runs are counted, explained, and fail a requirement") {
  // x = 1 / (1 - gain t) blows up at t = 1 / gain.
  const auto validation = validated(R"toml(
[parameters]
gain = { each = [0.5, 2] }
[states]
x = { start = "1", rate = "gain * x^2" }
[measures]
final_x = { is = "at(end, x)" }
[requirements.finite]
holds = "not final_x < 0"
share = "90 %"
[ensemble]
duration = 1
)toml");
  const auto& setup = validation.setups[0];
  CHECK(setup.measures[0].absent == 1);
  CHECK(setup.measures[0].failed == 1);
  CHECK(setup.measures[0].model.median == Approx(2).epsilon(1e-4));
  REQUIRE(setup.failures.example);
  CHECK(setup.failures.example->time == Approx(0.5).epsilon(1e-3));
  CHECK(setup.sweep.points[0].requirements[0].outcome == uq::results::Outcome::met);
  CHECK(setup.requirements[0].outcome == uq::results::Outcome::failed);
  CHECK_THAT(all_findings(validation), Says(".machine = 0") && Says(".point = 1") && Says("gain * x^2"));
}

TEST_CASE("A grid has the same machines at every point, with the last axis fastest") {
  SavedRows rows;
  const auto validation = validated(R"(
[parameters]
a = { sweep = [0, 20], points = 3 }
b = { each = [1, 2] }
z = { dist = "normal", mean = 0, sd = 1 }
[measures]
y = { is = "a + b + z" }
[ensemble]
machines = 101
)",
                                    {}, {}, {{&rows}});
  const auto& points = validation.setups[0].sweep.points;
  REQUIRE(points.size() == 6);
  CHECK(rows.values.size() == 6 * 101 * 4);
  CHECK(points[3].at == std::vector<double>{10, 2});
  CHECK(points[3].measures[0].model.median - points[0].measures[0].model.median == Approx(11).epsilon(1e-12));
}

TEST_CASE("Variants are paired on the same draws, and ranked against the bench") {
  const auto validation = validated(gained_ramp + R"(
[variants.faster]
states.x.rate = "1.2 * speed"
[variants.slower]
states.x.rate = "0.9 * speed"
)",
                                    ramps(1, 1.2));
  const auto& difference = validation.variants[0].setups[0].differences.at(0);
  CHECK(difference.spread.sd == Approx(0.2 * 0.03).epsilon(0.05));  // Unpaired, it would be eight times this.
  CHECK(difference.high - difference.low == Approx(2 * 1.96 * 0.006 / std::sqrt(3000)).epsilon(0.05));
  CHECK(difference.spread.mean == Approx(0.2).margin(5e-4));
  REQUIRE(validation.ranking.size() == 3);
  CHECK(validation.ranking[0].variant == "faster");
  CHECK(validation.ranking[2].variant == "slower");
}

TEST_CASE("A fixed step has its order measured, and is called too coarse when it is") {
  const auto validation = validated(R"toml(
[states]
x = { start = "1", rate = "v" }
v = { rate = "-x" }
[measures]
radius = { is = "at(end, sqrt(x^2 + v^2))" }
[ensemble]
duration = 10
[variants.euler]
ensemble = { stepper = "euler", step = 0.1 }
[variants.rk4]
ensemble = { stepper = "rk4", step = 0.1 }
)toml");
  const auto& euler = validation.variants[0].setups[0];
  const auto& rk4 = validation.variants[1].setups[0];
  CHECK(euler.measures[0].model.median == Approx(std::pow(1.01, 50)).epsilon(1e-12));
  CHECK(euler.numerics.order == Approx(1).margin(0.06));
  CHECK(rk4.numerics.order == Approx(4).margin(0.06));
  CHECK(euler.numerics.too_coarse);
  CHECK_FALSE(rk4.numerics.too_coarse);
  CHECK_THAT(uq::report::warnings(validation).at(0), Says("too coarse"));
}

TEST_CASE("A Sobol design's error comes from its replicates") {
  const auto spread = validated(R"(
[parameters]
u = { dist = "uniform", min = 0, max = 1 }
[measures]
y = { is = "u^2" }
[ensemble]
machines = 4096
sampling = "sobol"
)")
                          .setups[0]
                          .measures[0]
                          .model;
  CHECK(spread.mean_error < spread.sd / 64 / 20);
  CHECK(std::abs(spread.mean - 1.0 / 3) < 4 * spread.mean_error);
}

TEST_CASE("From logs to verdict, a correct model is called wrong about one time in twenty", "[.slow]") {
  const int runs = GENERATE(1, 10);
  const double sensor_noise = GENERATE(0.0, 0.1);
  constexpr int rigs = 400;
  uq::sampling::Stream world{11, "rigs"};
  int wrong = 0;
  for (int rig = 0; rig < rigs; ++rig) {
    const double speed = (1 + 0.03 * world.normal());
    const double gain = 0.99 + 0.02 * world.uniform();
    std::vector<uq::bench::Recording> bench;
    for (int run = 0; run < runs; ++run) {
      const double start = 0.01 * world.normal();
      bench.push_back(log_of(std::to_string(run), 1, [&](double t) {
        return gain * (start + speed * t) + sensor_noise * world.normal();
      }));
    }
    const auto validation = validated(gained_ramp, bench, {.machines = 1000, .seed = rig, .threads = 1});
    wrong += measure(validation.setups[0].measures, "final_x").bench->comparison.p_value < 0.05 ? 1 : 0;
  }
  WARN(runs << " runs, noise " << sensor_noise << ": " << wrong << " of " << rigs);
  CHECK(wrong == Approx(0.05 * rigs).margin(3 * std::sqrt(0.05 * rigs)));
}
