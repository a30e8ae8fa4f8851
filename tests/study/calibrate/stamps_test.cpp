#include <cmath>

#include "sampling/random.hpp"
#include "study/calibrate/rigs.hpp"
#include "study/studies.hpp"
#include "support/catch.hpp"

namespace uq::test {
namespace {

/// A lag of 0.5 s and a gain of 2, under a controller that follows `target` every 0.1 s.
const std::string controlled_lag = R"toml(
parameters = { tau = 0.45, gain = 1.9 }
held = { u = 0, target = 0 }
states.y.rate = "(gain * u - y) / tau"
events = [{ every = 0.1, set = "u = 1.5 * (target - y)" }]
measures.last.is = "at(end, y)"
bench.channels = { target = "target", y = "y" }
calibrate = { fit = ["tau", "gain"], match = ["y"] }
[setups.main]
runs = "run"
replay = { target = "held" }
)toml";

/// In closed form. Row k is sampled `late(k)` after tick k, and stamped `late(k) + error(k)` after it. The
/// target steps only at stamps, if those are true, and otherwise at ticks.
bench::Recording controlled_lag_log(const std::function<double(int)>& late,
                                    const std::function<double(int)>& error) {
  sampling::Stream random{3, "controlled lag"};
  bench::Recording log{.name = "run", .channels = {{"target"}, {"y"}}};
  const auto after = [](double y, double u, double time) {
    return std::lerp(2 * u, y, std::exp(-time / 0.5));
  };
  double y = 0;
  double u = 0;
  double target = 0;
  for (int tick = 0, row = 0; row < 400; ++tick) {
    std::vector<double> waits;
    for (; row < 400 && (row - tick) * 0.1 + late(row) < 0.1; ++row) {
      waits.push_back((row - tick) * 0.1 + late(row));
      log.time.push_back(row * 0.1 + late(row) + error(row));
      log.channels[0].values.push_back(row / 7 % 2);
      if (waits.back() == 0) target = row / 7 % 2;
    }
    u = 1.5 * (target - y);
    for (const double wait : waits)
      log.channels[1].values.push_back(after(y, u, wait) + 0.002 * random.normal());
    y = after(y, u, 0.1);
    target = log.channels[0].values.back();
  }
  return log;
}

double on_time(int /*row*/) { return 0; }
double scattered(int row) { return row == 0 ? 0 : 0.008 * sampling::Stream(row, "stamps").normal(); }
double drifting(int row) { return 4e-4 * row; }

/// The larger error of the two fitted values, as a share.
double fit_error(const bench::Recording& log, const std::string& more = "") {
  const results::Calibration fit = calibrated(controlled_lag + more, {log});
  return std::max(std::abs(fit.parameters[0].value / 0.5 - 1), std::abs(fit.parameters[1].value / 2 - 1));
}

TEST_CASE("The bench shows whether stamps that scatter or drift about the ticks are true") {
  constexpr double noise_allows = 0.003;  // About four sds of the lag.
  for (const auto stray : {scattered, drifting}) {
    const bench::Recording true_stamps = controlled_lag_log(stray, on_time);
    const bench::Recording false_stamps = controlled_lag_log(on_time, stray);
    CHECK(fit_error(true_stamps) < noise_allows);
    CHECK(fit_error(false_stamps) < noise_allows);
    CHECK(fit_error(true_stamps, "sampled = 'on_ticks'") > 3 * noise_allows);
    CHECK(fit_error(false_stamps, "sampled = 'at_stamps'") > 3 * noise_allows);
    const std::string free = "[variants.right.parameters]\ntau = 0.5\ngain = 2";
    for (const bench::Recording& log : {true_stamps, false_stamps}) {
      const results::Validation verdict = validated(controlled_lag + free, {&log, 1});
      CHECK(std::abs(verdict.variants[0].setups[0].measures[0].bench->comparison.offset) < 0.008);
    }
  }
}

TEST_CASE("A drift that passes for a parameter, or that no response shows, is a question") {
  // The log fits a rate of 1 on the ticks, and one of 1 / 1.004 on its stamps.
  const std::string file = R"toml(
parameters.speed = 0.9
held = { u = 0, count = 0 }
states.y.rate = "speed * u"
events = [{ every = 0.1, set = "count = count + u" }]
measures.last.is = "at(end, y)"
bench.channels.u = "u"
setups.main.runs = "run"
setups.main.replay.u = "held"
)toml";
  const std::string fitted =
      file + "bench.channels.y = 'y'\ncalibrate = { fit = 'speed', match = ['y', 'last'] }\n";
  sampling::Stream random{1, "ramp"};
  bench::Recording log{.name = "run", .channels = {{"u"}, {"y"}}};
  for (int row = 0; row < 400; ++row) {
    log.time.push_back(0.1004 * row);
    log.channels[0].values.push_back(1);
    log.channels[1].values.push_back(0.1 * row + 0.01 * random.normal());
  }
  CHECK_THROWS_WITH(calibrated(fitted, {log}), Says("sampled = \"on_ticks\""));
  CHECK_THROWS_WITH(validated(file, {&log, 1}), Says("sampled = \"at_stamps\""));
  for (const auto& [sampled, speed] : {std::pair{"'on_ticks'", 1.0}, {"'at_stamps'", 1 / 1.004}}) {
    CHECK(calibrated(fitted + "setups.main.sampled = " + sampled, {log}).parameters[0].value ==
          Approx(speed).margin(5e-4));
  }
}

}  // namespace
}  // namespace uq::test
