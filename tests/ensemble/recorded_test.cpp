#include "ensemble/recorded.hpp"

#include <cmath>
#include <functional>
#include <numbers>

#include "ensemble/models.hpp"
#include "support/catch.hpp"

namespace uq::ensemble {
namespace {

constexpr double pi = std::numbers::pi;

/// Samples a hundredth of a second apart, on a clock that starts at 60 s.
bench::Recording log_of(double length, const std::function<double(double)>& angle, const char* unit = "rad") {
  bench::Recording log{.name = "run", .channels = {{"angle", {}, units::find_unit(unit)}}};
  for (int row = 0; row <= std::lround(100 * length); ++row) {
    log.time.push_back(60 + row / 100.0);
    log.channels[0].values.push_back(angle(row / 100.0));
  }
  return log;
}

spec::Model swing(const std::string& channels, const std::string& measures) {
  return test::model_of(R"toml(
[parameters]
gain = 1
[states]
theta = { unit = "rad", rate = "omega" }
omega = { unit = "rad/s", rate = "-theta * 1[1/s^2]" }
[held]
level = 0
[marks]
zero = { crossing = "theta", deadband = 0.1 }
late = { when = "t >= 5[s]" }
[bench]
file = "none.h5"
[bench.channels]
)toml" + channels + "\n[measures]\n" +
                        measures);
}

Outputs measured(const spec::Model& model, const bench::Recording& log, const RecordedOptions& options = {}) {
  return Recorded(model, {}, {&log, 1}).measure({&log, 1}, test::one_run(), options)[0];
}

double sine(double t) { return std::sin(t); }

TEST_CASE("Channels are interpolated, but one for a held value keeps its value") {
  const Outputs outputs = measured(swing("theta = 'angle'\nlevel = 'angle'", R"toml(
root = { is = "at(zero, t)" }
smooth_area = { is = "integral(start, end, theta^2)" }
stepped_area = { is = "integral(start, end, level)" }
top = { is = "maximum(start, zero, level)" }
)toml"),
                                   log_of(2, [](double t) { return t - 0.755; }));
  CHECK(outputs.measures(0, 0) == Approx(0.755).margin(1e-9));
  CHECK(outputs.measures(0, 1) == Approx((std::pow(0.755, 3) + std::pow(1.245, 3)) / 3).margin(1e-12));
  CHECK(outputs.measures(0, 2) == Approx(2 * (0.995 - 0.755)).margin(1e-12));
  CHECK(outputs.measures(0, 3) == Approx(-0.005).margin(1e-12));
}

TEST_CASE("What a gap or a short log hides is unrecorded, which is not absent") {
  const spec::Model model = swing("theta = 'angle'", R"toml(
first = { is = "at(zero, t)" }
zeros = { is = "count(zero)" }
after = { is = "at(late, theta)" }
area = { is = "integral(late, end, theta)" }
)toml");
  const auto unrecorded = [&](const bench::Recording& log) {
    const Outputs outputs = measured(model, log, {.duration = 7});
    std::string flags;
    for (int i = 0; i < 4; ++i)
      flags += outputs.unrecorded(0, i) ? 'u' : std::isnan(outputs.measures(0, i)) ? 'a' : '.';
    return flags;
  };
  const auto with_gap = [](double at) {
    return log_of(7, [at](double t) { return std::abs(t - at) < 0.015 ? NAN : sine(t); });
  };
  CHECK(unrecorded(log_of(7, sine)) == "....");
  CHECK(unrecorded(log_of(7, [](double) { return 1; })) == "a...");
  CHECK(unrecorded(with_gap(1)) == "uu..");
  CHECK(unrecorded(with_gap(4)) == ".u..");
  CHECK(unrecorded(with_gap(6)) == ".u.u");
  CHECK(unrecorded(log_of(4, sine)) == ".uuu");
  CHECK(unrecorded(log_of(6.99, sine)) == "....");
  CHECK(unrecorded(log_of(6.98, sine)) == ".u.u");
}

TEST_CASE("A span may start between samples") {
  const Outputs outputs =
      measured(swing("theta = 'angle'", "first = { is = 'at(start, theta)' }\nroot = { is = 'at(zero, t)' }"),
               log_of(7, sine), {.from = 4.005, .duration = 2.5});
  CHECK(outputs.measures(0, 0) == Approx(std::sin(4.005)).margin(2e-5));  // A chord is off by h^2 / 8.
  CHECK(outputs.measures(0, 1) == Approx(2 * pi - 4.005).margin(1e-6));
}

TEST_CASE("Derived channels delay nothing") {
  const auto wrapped = [](double t) { return std::remainder(t * t, 2 * pi); };
  const auto [channel, expected] = GENERATE(table<std::string, double>({
      {"unwrap(angle)", 25},
      {"derivative(unwrap(angle)) * 1[s]", 10},
      {"smooth(derivative(unwrap(angle)), 0.333[s]) * 1[s]", 10},
      {"past(unwrap(angle), -10)", 5.1 * 5.1},
      {"past(unwrap(angle), 600)", 0},
      {"past_mean(t, 2, 4) / 1[s]", 4.97},
  }));
  const spec::Model model = swing("theta = '" + channel + "'", "there = { is = 'at(late, theta)' }");
  CHECK(measured(model, log_of(6, wrapped)).measures(0, 0) == Approx(expected).margin(1e-9));
}

TEST_CASE("A bench value follows the parameters in its channel, row by row") {
  const std::string channel = GENERATE("angle * gain", "smooth(angle * gain, 0.1[s])");
  const bench::Recording log = log_of(6, [](double t) { return t; });
  const Recorded recorded(swing("theta = '" + channel + "'", R"toml(
there = { is = "at(late, theta)" }
when = { is = "at(late, t)" }
speed = { is = "at(late, omega)" }
)toml"),
                          {.inputs = {"gain"}}, {&log, 1});
  CHECK(recorded.depends_on_inputs(0));
  CHECK_FALSE(recorded.depends_on_inputs(1));
  CHECK_FALSE(recorded.has_measure(2));
  const Outputs outputs = recorded.measure({&log, 1}, test::column({1, 3}), {})[0];
  CHECK(outputs.measures(0, 0) == Approx(5));
  CHECK(outputs.measures(1, 0) == Approx(15));
}

TEST_CASE("Data that would give a wrong verdict is noticed") {
  const spec::Model model = swing("theta = 'angle'", "");
  const auto notes = [&](const bench::Recording& log) { return Recorded(model, {}, {&log, 1}).notes(); };
  CHECK(notes(log_of(6, sine)).empty());
  CHECK_THROWS_WITH(notes(log_of(6, sine, "V")), Says("'theta'") && Says("must be a plain number"));
  CHECK_THAT(notes(log_of(6, sine, "no unit at all")).at(0), Says("taken to be in SI"));
  CHECK_THAT(notes(log_of(6, [](double t) { return std::remainder(t, 2 * pi); })).at(0),
             Says("unwrap()") && Says("3.15 s"));
}

}  // namespace
}  // namespace uq::ensemble
