#include <cmath>
#include <numbers>
#include <random>

#include "study/calibrate/rigs.hpp"
#include "study/studies.hpp"
#include "support/catch.hpp"

namespace {

using namespace uq::test;
using uq::results::Ground;
using uq::results::Verdict;

/// x = sin(2 pi t), exactly.
const std::string sine = R"toml(
[states]
x = { rate = "v" }
v = { start = "2 * pi", rate = "-(2 * pi)^2 * x" }
[measures]
peak = { is = "maximum(start, end, x)" }
last = { is = "at(end, x)" }
)toml";

double unit_sine(double t) { return std::sin(2 * std::numbers::pi * t); }

std::function<double(double)> noisy(const std::function<double(double)>& truth, double sd, unsigned seed) {
  return [=, random = std::mt19937_64(seed)](double t) mutable {
    return truth(t) + std::normal_distribution(0.0, sd)(random);
  };
}

std::vector<uq::bench::Recording> noisy_logs(unsigned runs, double duration,
                                             const std::function<double(double)>& truth, double sd) {
  std::vector<uq::bench::Recording> logs(runs);
  for (unsigned run = 0; run < runs; ++run)
    logs[run] = log_of(std::to_string(run), duration, noisy(truth, sd, run));
  return logs;
}

uq::results::Comparison compared(const std::string& text, const std::vector<uq::bench::Recording>& logs,
                                 const std::string& name) {
  return measure(validated(text, logs).setups[0].measures, name).bench.value().comparison;
}

}  // namespace

TEST_CASE("A channel's filter is the sensor's doing") {
  // A mean over a fifth of a cycle keeps sin(pi / 5) / (pi / 5) of a sine.
  const auto smoothed =
      compared(sine + "[bench]\nchannels = { x = \"smooth(x, 0.2)\" }", {log_of("a", 2, unit_sine)}, "peak");
  CHECK(smoothed.sensor_effect ==
        Approx(std::sin(std::numbers::pi / 5) / (std::numbers::pi / 5) - 1).margin(5e-4));
  CHECK(smoothed.verdict == Verdict::agrees);

  const auto integral = [](double t) { return -std::cos(2 * std::numbers::pi * t) / (2 * std::numbers::pi); };
  const auto derived = compared(sine + "[bench]\nchannels = { x = \"derivative(x)\" }",
                                {log_of("a", 2, integral).thinned(5, 0)}, "peak");
  CHECK(derived.sensor_effect ==
        Approx(std::sin(std::numbers::pi / 10) / (std::numbers::pi / 10) - 1).margin(2e-4));
  CHECK(derived.verdict == Verdict::agrees);
}

TEST_CASE("A run that ends between two samples is read between them") {
  const auto last = compared(sine + "[ensemble]\nduration = 1.225\n[bench]\nchannels = { x = \"x\" }",
                             {log_of("a", 2, unit_sine).thinned(5, 0)}, "last");
  CHECK(last.sensor_effect == Approx((unit_sine(1.2) + unit_sine(1.25)) / 2 - unit_sine(1.225)).epsilon(0.1));
  CHECK(last.verdict == Verdict::agrees);
}

TEST_CASE("A mark that only noise makes is no disagreement") {
  const std::string text = sine + R"toml(tripped = { is = "at(trip, t)" }
[marks]
trip = { when = "x > 1.01" }
[bench]
channels = { x = "x" })toml";
  CHECK(compared(text, {log_of("a", 3, noisy(unit_sine, 0.03, 1))}, "tripped").verdict == Verdict::undecided);
  CHECK(compared(text, {log_of("a", 3, [](double t) { return 1.1 * unit_sine(t); })}, "tripped").ground ==
        Ground::absence);
}

TEST_CASE("What a wrong model leaves is not excused as noise") {
  const std::string at_rest = R"toml(
states.x.rate = 0
measures.power = { is = "rms(start, end, x)", within = 1 }
bench.channels.x = "x")toml";
  // A smooth motion of no one frequency, under a little noise.
  const auto swung = [](double t) { return 3 * std::sin(5 * t + 2 * std::sin(1.7 * t)) + std::sin(t * t); };
  const auto power = validated(at_rest, std::vector{log_of("a", 12, noisy(swung, 0.01, 4))})
                         .setups[0]
                         .measures[0]
                         .bench.value();
  CHECK(power.comparison.verdict == Verdict::disagrees);
  CHECK(power.adequate == false);

  // The rig is shaken five times as hard as the model, which one log cannot tell from a noisy sensor.
  const std::string shaken = R"toml(
states.clock.rate = 1
held.x = 0
events = [{ every = 0.01, set = "x = noise(0.2)" }]
measures.power = { is = "rms(start, end, x)", within = 0.3 }
bench.channels.x = "x")toml";
  const std::vector rough{log_of("a", 5, noisy([](double) { return 0; }, 1, 5))};
  const auto unsure = validated(shaken, rough).setups[0].measures[0].bench.value();
  CHECK(unsure.comparison.ground == Ground::noise);
  CHECK(unsure.adequate == false);
  CHECK(compared(shaken + "\nbench.noise.x = 0.01", rough, "power").verdict == Verdict::disagrees);
}

TEST_CASE("A fit to a noisy log's maximum finds the signal's") {
  const std::string text = R"toml(
parameters.size = 0.8
states.x.rate = "size * 2 * pi * cos(2 * pi * t)"
measures.peak.is = "maximum(start, end, x)"
bench.channels.x = "x"
calibrate = { fit = ["size"], match = ["peak"] })toml";
  const std::vector logs = noisy_logs(12, 3, unit_sine, 0.05);
  // The logs' maxima average 1.09.
  CHECK(calibrated(text, logs).parameters[0].value == Approx(1).margin(0.025));
}

TEST_CASE("A pause in a log gives no measure that spans it") {
  uq::bench::Recording log = log_of("a", 3, unit_sine);
  for (std::vector<double>* column : {&log.time, &log.channels[0].values})
    column->erase(column->begin() + 10, column->end() - 100);
  const auto validation = validated(sine + "[bench]\nchannels = { x = \"x\" }", std::vector{log});
  CHECK_FALSE(measure(validation.setups[0].measures, "peak").bench);
  CHECK(measure(validation.setups[0].measures, "last").bench.value().comparison.verdict == Verdict::agrees);
  CHECK_THAT(validation.warnings.at(0), Catch::Contains("no rows from t = 0.09 s to 2.01 s"));
}

TEST_CASE("An input that switches every few rows is signal") {
  const std::string text = R"toml(
parameters.gain = { dist = "normal", mean = 1.06, sd = 0.003 }
held.u = 0
states.x.rate = "20 * (gain * u - x)"
measures.average.is = "mean(start, end, x)"
bench.channels = { x = "x", u = "u" }
setups.main = { runs = "*", replay = { u = "held" } })toml";
  const double noise = GENERATE(0.0, 0.01);
  std::mt19937_64 random(6);
  std::vector<double> inputs;
  uq::bench::Recording log = log_of("a", 1, [&, x = 0.0](double /*t*/) mutable {
    inputs.push_back(inputs.size() % 2 == 0 ? 2.0 * static_cast<double>(random() % 2) : inputs.back());
    return std::exchange(x, std::lerp(inputs.back(), x, std::exp(-0.2))) +
           std::normal_distribution(0.0, 0.02)(random);
  });
  for (double& input : inputs) input += noise * std::normal_distribution()(random);
  log.channels.push_back({"u", inputs});
  CHECK(compared(text, {log}, "average").verdict == Verdict::disagrees);
}

TEST_CASE("A run that an event stops keeps its own length") {
  const std::string text = R"toml(
[states]
x = { start = 1, rate = -1 }
[[events]]
when = "x < 0.25"
stop = true
[measures]
took = { is = "at(end, t)" }
[bench]
channels = { x = "x" })toml";
  const auto took = compared(text, {log_of("a", 1.5, [](double t) { return 1 - t / 2; })}, "took");
  CHECK(took.offset == Approx(-0.75).margin(0.011));
  CHECK(took.verdict == Verdict::disagrees);
  const std::vector logs{log_of("a", 0.75, [](double t) { return 1 - t; })};
  CHECK_FALSE(validated(text + "\n[ensemble]\nduration = 5", logs).setups[0].measures[0].bench);
}

TEST_CASE("Noise in a measured setting reaches the interval, and is no pattern") {
  const std::string text = R"toml(
[parameters]
x0 = 0
[states]
x = { start = "x0", rate = 1 }
[measures]
last = { is = "at(end, x)" }
[bench]
channels = { x = "x" }
noise = { x = 0.1 }
[setups.main]
runs = "*"
parameters = { x0 = "at(start, x)" })toml";
  const std::vector logs = noisy_logs(50, 0.1, [](double t) { return t; }, 0.1);
  const auto last = compared(text, logs, "last");
  CHECK(last.noise == Approx(0.1 * std::sqrt(2.0 / 50)).epsilon(0.15));
  CHECK(last.pattern_p_value > 0.05);
}

TEST_CASE("A margin on a replayed channel reaches the model") {
  const std::string text = R"toml(
[parameters]
gain = { dist = "uniform", min = 0.9, max = 1.1 }
[held]
u = 0
[states]
y = { rate = "u" }
[measures]
total = { is = "at(end, y)" }
[bench]
channels = { u = "x * gain" }
[setups.main]
runs = "*"
replay = { u = "linear" })toml";
  const std::vector logs{log_of("a", 2, [](double t) { return t; })};
  const uq::results::Spread total = validated(text, logs).setups[0].measures[0].model;
  CHECK(total.low == Approx(2 * 0.905).margin(0.01));
  CHECK(total.high == Approx(2 * 1.095).margin(0.01));
}

TEST_CASE("A margin that cancels between the model and the bench excuses no miss") {
  const std::string text = R"toml(
parameters.mass = { dist = "normal", mean = 1, sd = 0.2 }
states.x.rate = 1.05
measures.moment.is = "mass * at(end, x)"
bench.channels.x = "x")toml";
  const auto moment = compared(text, noisy_logs(1, 1, [](double t) { return t; }, 0.01), "moment");
  CHECK(moment.verdict == Verdict::disagrees);
  CHECK(moment.high < 0.12);
}

TEST_CASE("Each point of a sweep goes through the sensor") {
  const std::string text = R"toml(
[parameters]
size = { each = [1, 2] }
[states]
x = { rate = "v" }
v = { start = "size * 2 * pi", rate = "-(2 * pi)^2 * x" }
[measures]
peak = { is = "maximum(start, end, x)" }
[bench]
channels = { x = "x" })toml";
  const std::vector logs{log_of("a", 9, [](double t) { return 2 * unit_sine(t); }).thinned(10, 0)};
  const auto points = validated(text, logs).setups[0].sweep.points;
  for (const int size : {1, 2}) {
    const auto& peak = points.at(size - 1).measures[0].bench.value().comparison;
    CHECK(peak.sensor_effect == Approx(size * (unit_sine(0.2) - 1)).margin(1e-4));
    CHECK(peak.verdict == (size == 2 ? Verdict::agrees : Verdict::disagrees));
  }
}

TEST_CASE("Verdicts through the sensor do not depend on the threads") {
  const std::vector logs{log_of("a", 3, noisy(unit_sine, 0.02, 2)),
                         log_of("b", 3, noisy(unit_sine, 0.02, 3))};
  const auto high = [&](int threads) {
    return validated(sine + "[bench]\nchannels = { x = \"x\" }", logs, {.threads = threads})
        .setups[0]
        .measures[0]
        .bench.value()
        .comparison.high;
  };
  CHECK(high(1) == high(3));
}

TEST_CASE("A noise that cannot be meant is refused") {
  const auto [noise, cause] =
      GENERATE(table<std::string, std::string>({{"x = -1", "negative"},
                                                {"x = \"2 %\"", "may or may not be of the reading"},
                                                {"x = \"2 s\"", "the noise of 'x'"},
                                                {"x = { correlation_time = 1 }", "sd"},
                                                {"y = 1", "not a key of [bench.channels]"}}));
  const std::string text = R"toml(
[states]
x = { unit = "m", rate = "1[m/s]" }
[measures]
last = { is = "at(end, x)" }
[bench]
channels = { x = "x" }
[bench.noise]
)toml";
  CHECK_THROWS_WITH(validated(text + noise, std::vector{log_of("a", 1, unit_sine)}), Catch::Contains(cause));
}
