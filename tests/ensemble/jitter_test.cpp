#include "ensemble/jitter.hpp"

#include <cmath>

#include "ensemble/models.hpp"
#include "ensemble/recorded.hpp"
#include "sampling/random.hpp"
#include "support/catch.hpp"

namespace uq::ensemble {
namespace {

std::vector<double> without_jitter(std::vector<double> times, double period,
                                   bench::Sampled sampled = bench::Sampled::on_ticks_if_near) {
  remove_jitter(times, {&period, 1}, sampled);
  return times;
}

std::vector<double> stamps_every(double interval, double first, int count) {
  std::vector<double> times(count);
  for (int i = 0; i < count; ++i) times[i] = first + i * interval;
  return times;
}

TEST_CASE("Each tick is replayed its own sample, and is matched with it, whatever the jitter or drift") {
  // Row k logs k, so `slips` stays 0 only if tick k sees row k.
  const spec::Model model = test::model_of(R"toml(
states.x = { rate = "0" }
held = { u = 0, count = 0, slips = 0 }
events = [{ every = 0.002, set = ["slips = slips + abs(u - count)", "count = count + 1"] }]
measures = { all_slips = { is = "at(end, slips)" }, ticks = { is = "at(end, count)" } }
bench.channels = { u = "row", count = "row + 1" }
)toml");
  const Request request{.probes = {{"count"}}, .replay = {{"u", {Intersample::held}}}};
  const Simulator simulator(model, request);
  sampling::Stream random{1, "jitter"};
  for (const auto& [sd, drift] :
       {std::pair{0.0, 0.0}, {3e-8, 0}, {2e-5, 0}, {1.5e-4, 0}, {0, 1e-4}, {2e-5, 5e-3}, {1e-4, -4e-3}}) {
    for (const double uptime : {0.0, 9000.1}) {
      CAPTURE(sd, drift, uptime);
      bench::Recording log{.name = "run", .channels = {{"row"}}, .sampled = bench::Sampled::on_ticks_if_near};
      for (int row = 0; row < 300; ++row) {
        log.time.push_back(uptime + row * 0.002 * (1 + drift) + sd * random.normal());
        log.channels[0].values.push_back(row);
      }
      const Recorded recorded(model, request, {&log, 1});
      const Replay replay = recorded.replay(log, test::one_run(), {});
      const std::vector<double> times = recorded.sample_times(log, {});
      const Outputs made =
          simulator.run(test::one_run(),
                        {.duration = recorded.duration(log, {}), .sample_times = times, .replay = &replay});
      CHECK(made.measures(0, 0) == 0);
      CHECK(made.measures(0, 1) == 300);
      CHECK(made.samples[0] ==
            recorded.measure({&log, 1}, test::one_run(), {.sample_times = times})[0].samples[0]);
    }
  }
}

TEST_CASE("Only a log with a held value can be put on the ticks") {
  const auto periods = [](const std::string& channel) {
    return tick_periods(test::model_of(R"toml(
states.x.rate = "push"
held.u = 0
signals = { push = "2 * u", twice = "2 * x" }
events = [{ every = 0.1, set = ["u = 1 - x"] }]
bench.channels.)toml" + channel + " = 'logged'"));
  };
  CHECK(periods("x").empty());
  CHECK(periods("twice").empty());
  CHECK(periods("u") == std::vector{0.1});
  CHECK(periods("push") == std::vector{0.1});
}

TEST_CASE("A log that was not taken on the ticks keeps its stamps") {
  for (const std::vector<double>& times : {stamps_every(1.37, 0, 200), stamps_every(1, 0.2, 200),
                                           stamps_every(1.02, 0, 200), std::vector{0.0, 0.96, 1.96, 2.96}})
    CHECK(without_jitter(times, 1) == times);
}

TEST_CASE("A log that is quicker than the ticks is put on even parts of them") {
  CHECK(without_jitter(stamps_every(0.25, 1e-6, 9), 1) == stamps_every(0.25, 0, 9));
  CHECK(without_jitter(stamps_every(0.2505, 0, 2000), 1) == stamps_every(0.25, 0, 2000));
}

TEST_CASE("Scattered stamps move only once that is settled, and what is stated is obeyed") {
  using enum bench::Sampled;
  const std::vector<double> drifting = stamps_every(1.001, 0, 200);
  CHECK(without_jitter(drifting, 1, unknown) == drifting);
  CHECK(without_jitter({0, 1.0001, 2}, 1, unknown) == std::vector{0.0, 1.0, 2.0});
  CHECK(without_jitter({0, 1.0001, 2}, 1, at_stamps) == std::vector{0.0, 1.0001, 2.0});
  CHECK(without_jitter({0, 0.96, 2.1, 2.96}, 1, on_ticks) == stamps_every(1, 0, 4));
}

TEST_CASE("A stamp that is most of a tick late stays with its own tick") {
  std::vector<double> times = stamps_every(1, 0, 100);
  times[40] += 0.8;
  CHECK(without_jitter(times, 1) == stamps_every(1, 0, 100));
}

}  // namespace
}  // namespace uq::ensemble
