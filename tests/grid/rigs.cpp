#include "grid/rigs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <random>

namespace uq::test {
namespace {

constexpr double duration = 4;
constexpr double level = 1.2;  // That `rise_time` and `crossings` are about.
constexpr double gain_sd = 0.01;
constexpr double rate_sd = 0.02;
constexpr double supply_sd = 0.005;  // From run to run.
constexpr double usual_start = 0.7;

using Series = std::vector<double>;

struct Run {
  double gain = 1;
  double rate = 1;
  double start = usual_start;
  double phase = 0;
};

double input(double t, double phase) { return 1 + 0.4 * std::sin(4 * t + phase); }

/// By Runge and Kutta's fourth-order method, at increasing times from 0.
Series path(Plant plant, const Run& run, const Series& times, const std::function<double(double)>& u) {
  using State = std::array<double, 2>;
  const auto rates = [&](double t, const State& s) -> State {
    const double pull = run.gain * u(t) - s[0];
    if (plant == Plant::spring) return {s[1], 49 * run.rate * pull - 2 * s[1]};
    return {run.rate * (plant == Plant::lag ? 6 : 5 * s[0]) * pull, 0};
  };
  State state{run.start, 0};
  double t = 0;
  Series xs;
  for (const double time : times) {
    const int steps = static_cast<int>(std::ceil((time - t) / 0.0051));
    const double h = (time - t) / steps;
    for (int step = 0; step < steps; ++step, t += h) {
      const auto along = [&](const State& k, double by) {
        return State{state[0] + by * k[0], state[1] + by * k[1]};
      };
      const State k1 = rates(t, state);
      const State k2 = rates(t + h / 2, along(k1, h / 2));
      const State k3 = rates(t + h / 2, along(k2, h / 2));
      const State k4 = rates(t + h, along(k3, h));
      for (const int i : {0, 1}) state[i] += h / 6 * (k1[i] + 2 * k2[i] + 2 * k3[i] + k4[i]);
    }
    xs.push_back(state[0]);
  }
  return xs;
}

Series even_times(int intervals) {
  Series times;
  for (int i = 0; i <= intervals; ++i) times.push_back(duration * i / intervals);
  return times;
}

Series read_by(Sensor sensor, Series values, std::mt19937_64& random) {
  constexpr double noise = 0.02;
  constexpr double step = 0.03;
  const double kept = sensor == Sensor::coloured ? std::exp(-0.1) : 0;  // Over ten samples.
  std::normal_distribution<double> normal(0, noise);
  double error = normal(random);
  for (double& value : values) {
    error = kept * error + std::sqrt(1 - kept * kept) * normal(random);
    if (sensor == Sensor::white || sensor == Sensor::coloured) value += error;
    if (sensor == Sensor::rounded) value = 0.011 + step * std::round((value - 0.011) / step);
  }
  return values;
}

Measures measured(const Series& t, const Series& x) {
  double area = 0;
  double squares = 0;
  double rise = std::nan("");
  double crossings = 0;
  for (std::size_t i = 1; i < x.size(); ++i) {
    const double h = t[i] - t[i - 1];
    area += h * (x[i - 1] + x[i]) / 2;
    squares += h * (x[i - 1] * x[i - 1] + x[i - 1] * x[i] + x[i] * x[i]) / 3;
    if ((x[i - 1] < level) == (x[i] < level)) continue;
    if (++crossings == 1) rise = t[i - 1] + h * (level - x[i - 1]) / (x[i] - x[i - 1]);
  }
  return {area / duration,
          std::sqrt(squares / duration),
          std::ranges::max(x),
          std::ranges::min(x),
          x.back(),
          rise,
          crossings};
}

/// The mean over a rig's logs of what they give, less what the nominal machine predicts from them.
Measures offsets_of(const Cell& cell, std::uint64_t seed, const Fault& fault) {
  const Series fine = even_times(800);
  Measures sums{};
  for (const bench::Recording& log : logs_of(cell, seed, fault)) {
    const Series& x = log.channels[0].values;
    const Series& u = log.channels[1].values;
    const auto replayed = [&](double t) {
      const auto i =
          std::clamp<std::size_t>(std::ranges::upper_bound(log.time, t) - log.time.begin(), 1, u.size() - 1);
      return std::lerp(u[i - 1], u[i], (t - log.time[i - 1]) / (log.time[i] - log.time[i - 1]));
    };
    const Run nominal{.start = cell.pairing == Pairing::paired ? x[0] : usual_start};
    const Measures predicted = measured(
        fine, path(cell.plant, nominal, fine,
                   [&](double t) { return cell.pairing == Pairing::replayed ? replayed(t) : input(t, 0); }));
    const Measures logged = measured(log.time, x);
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += (logged[i] - predicted[i]) / cell.runs;
  }
  return sums;
}

}  // namespace

std::string Cell::name() const {
  return fmt::format("{}, {}, {} runs, {}", plant_names.at(static_cast<std::size_t>(plant)),
                     sensor_names.at(static_cast<std::size_t>(sensor)), runs,
                     pairing_names.at(static_cast<std::size_t>(pairing)));
}

std::vector<Cell> all_cells() {
  std::vector<Cell> cells;
  for (std::size_t plant = 0; plant < plant_names.size(); ++plant) {
    for (std::size_t sensor = 0; sensor < sensor_names.size(); ++sensor) {
      for (const int runs : {1, 3, 10}) {
        for (std::size_t pairing = 0; pairing < pairing_names.size(); ++pairing)
          cells.push_back(
              {static_cast<Plant>(plant), static_cast<Sensor>(sensor), runs, static_cast<Pairing>(pairing)});
      }
    }
  }
  return cells;
}

std::string study_of(const Cell& cell, std::uint64_t seed) {
  constexpr std::array states{R"(x = { start = "x0", rate = "v" }
v = { rate = "49 * rate * pull - 2 * v" })",
                              R"(x = { start = "x0", rate = "6 * rate * pull" })",
                              R"(x = { start = "x0", rate = "5 * rate * x * pull" })"};
  constexpr std::array setups{"", R"-(parameters = { x0 = "at(start, x)" })-", R"(replay = ["u"])"};
  const bool replayed = cell.pairing == Pairing::replayed;
  return fmt::format(R"toml(
[ensemble]
seed = {seed}
[parameters]
x0 = {start}
gain = {{ dist = "normal", mean = 1, sd = {gain_sd} }}
rate = {{ dist = "normal", mean = 1, sd = {rate_sd} }}
supply = {{ dist = "normal", mean = 1, sd = {supply_sd}, per = "run" }}
[held]
u = 0
[states]
{states}
[signals]
pull = "gain * supply * {input} - x"
[marks]
risen = {{ when = "x > {level}" }}
passing = {{ crossing = "x - {level}" }}
[measures]
average = {{ is = "mean(start, end, x)" }}
power = {{ is = "rms(start, end, x)" }}
peak = {{ is = "maximum(start, end, x)" }}
trough = {{ is = "minimum(start, end, x)" }}
last = {{ is = "at(end, x)" }}
rise_time = {{ is = "at(risen, t)" }}
crossings = {{ is = "count(passing)" }}
[bench]
channels = {{ x = "x"{input_channel} }}
[setups.main]
runs = "*"
{setup}
)toml",
                     fmt::arg("seed", seed), fmt::arg("start", usual_start), fmt::arg("gain_sd", gain_sd),
                     fmt::arg("rate_sd", rate_sd), fmt::arg("supply_sd", supply_sd), fmt::arg("level", level),
                     fmt::arg("states", states.at(static_cast<std::size_t>(cell.plant))),
                     fmt::arg("input", replayed ? "u" : "(1 + 0.4 * sin(4 * t))"),
                     fmt::arg("input_channel", replayed ? R"(, u = "u")" : ""),
                     fmt::arg("setup", setups.at(static_cast<std::size_t>(cell.pairing))));
}

std::vector<bench::Recording> logs_of(const Cell& cell, std::uint64_t seed, const Fault& fault) {
  std::mt19937_64 random(seed);
  std::normal_distribution<double> normal;
  std::uniform_real_distribution<double> uniform(-1, 1);
  const Run machine{fault.gain * (1 + gain_sd * normal(random)), fault.rate * (1 + rate_sd * normal(random))};
  const Series times = even_times(cell.sensor == Sensor::coarse ? 32 : 400);
  std::vector<bench::Recording> logs;
  for (int i = 0; i < cell.runs; ++i) {
    Run run = machine;
    run.gain *= 1 + supply_sd * normal(random);
    if (cell.pairing == Pairing::paired) run.start += 0.2 * uniform(random);
    if (cell.pairing == Pairing::replayed) run.phase = 0.5 * uniform(random);
    const auto u = [&](double t) { return input(t, run.phase); };
    Series inputs(times.size());
    std::ranges::transform(times, inputs.begin(), u);
    bench::Recording& log =
        logs.emplace_back(bench::Recording{.name = fmt::format("run{}", i), .time = times});
    log.channels.push_back({"x", read_by(cell.sensor, path(cell.plant, run, times, u), random)});
    log.channels.push_back({"u", read_by(cell.sensor, inputs, random)});
    // The samples are even, and their stamps are not.
    for (std::size_t row = 1; row + 1 < times.size() && cell.sensor == Sensor::jittered; ++row)
      log.time[row] += 0.4 * times[1] * uniform(random);
  }
  return logs;
}

Measures offset_sds(const Cell& cell) {
  constexpr int rigs = 2000;  // The sd of a minimum rests on a few rigs in a hundred.
  Measures sums{};
  Measures squares{};
  Measures counts{};
  for (int rig = 0; rig < rigs; ++rig) {
    const Measures offsets = offsets_of(cell, rig, {});
    for (std::size_t i = 0; i < offsets.size(); ++i) {
      if (std::isnan(offsets[i])) continue;
      sums[i] += offsets[i];
      squares[i] += offsets[i] * offsets[i];
      ++counts[i];
    }
  }
  Measures sds{};
  for (std::size_t i = 0; i < sds.size(); ++i)
    sds[i] = std::sqrt((squares[i] - sums[i] * sums[i] / counts[i]) / (counts[i] - 1));
  return sds;
}

std::optional<Fault> six_sds_off(const Cell& cell, std::uint64_t seed, std::size_t measure, double sd,
                                 bool upward) {
  // A count that never varies is off if it differs at all.
  const double wanted = std::max(6 * sd, measure + 1 == measure_names.size() ? 1.0 : 0.0);
  const double usual = offsets_of(cell, seed, {}).at(measure);
  const auto shift = [&](const Fault& fault) {
    return std::abs(offsets_of(cell, seed, fault).at(measure) - usual);
  };
  for (const auto parameter : {&Fault::gain, &Fault::rate}) {
    for (const double direction : {upward ? 1.0 : -1.0, upward ? -1.0 : 1.0}) {
      const auto fault_of = [&](double size) {
        Fault fault;
        fault.*parameter += direction * size;
        return fault;
      };
      double near = 0;
      double far = 0.5;
      for (int halving = 0; halving < 9; ++halving) {
        const double middle = (near + far) / 2;
        (shift(fault_of(middle)) < wanted ? near : far) = middle;
      }
      if (shift(fault_of(far)) >= wanted) return fault_of(far);
    }
  }
  return std::nullopt;
}

}  // namespace uq::test
