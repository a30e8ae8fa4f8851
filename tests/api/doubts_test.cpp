#include <cmath>
#include <numbers>

#include "support/catch.hpp"
#include "uq/uq.hpp"

// A requirement's verdict and bounds where the simulated runs may not be the true ones.
namespace doubts_test {
namespace {

using namespace uq;
using Requirements = std::map<std::string, RequirementResult>;

double tail(double z) { return std::erfc(z / std::numbers::sqrt2) / 2; }

Requirements by_either_study(const Experiment& experiment) {
  return GENERATE(true, false) ? risk(experiment).requirements : run(experiment).requirements;
}

bool holds(const RequirementResult& result, double truth) {
  return result.failure.low <= truth && truth <= result.failure.high;
}

}  // namespace

TEST_CASE("The interval of a requirement holds its rate under every open way of replaying") {
  // A tenth of the integral of u is 9 if it is held, and 4.75 along lines. Each limit is 2 or 6.25 sd from
  // those.
  Table log({"t", "u"}, 5);
  log["t"] << 0, 9, 10, 19, 20;
  log["u"] << 5, 0, 5, 0, 0;
  const Requirements open = by_either_study(Experiment::parse(R"toml(
      parameters.a = { dist = "normal", mean = 0, sd = 1 }
      held.u = 0
      states.q.rate = "u"
      measures.total.is = "at(end, q) / 10 + a"
      bench.channels.u = "u"
      requirements.low = { holds = "total < 11", share = 0.9 }
      requirements.high = { holds = "total > 2.75", share = 0.9 }
      ensemble.machines = 4000
      setups.main = { runs = "run", replay = ["u"] }
  )toml")
                                                .with_bench({{"run", log}}));
  CHECK(open.at("low").outcome == Outcome::met);
  CHECK(holds(open.at("low"), tail(2)));
  CHECK(holds(open.at("low"), tail(6.25)));
  CHECK(holds(open.at("high"), tail(2)));
  CHECK(holds(open.at("high"), tail(6.25)));
}

TEST_CASE("A fixed step leaves undecided only what accurate steps would change") {
  // x ends at a / e = 0.368 a, and at 0.25 a after two steps of Euler's.
  const Requirements found = by_either_study(Experiment::parse(R"toml(
    parameters.a = { dist = "normal", mean = 1, sd = 0.02 }
    states.x = { start = "a", rate = "-x" }
    measures.left.is = "at(end, x)"
    requirements.flattered = { holds = "left < 0.3", share = 0.99 }
    requirements.wronged = { holds = "left > 0.3", share = 0.99 }
    requirements.clear = { holds = "left < 0.5", share = 0.99 }
    requirements.hopeless = { holds = "left < 0.1", share = 0.99 }
    ensemble = { duration = 1, stepper = "euler", step = 0.5 }
  )toml"));
  CHECK(found.at("flattered").outcome == Outcome::undecided);
  CHECK(found.at("wronged").outcome == Outcome::undecided);
  CHECK(found.at("clear").outcome == Outcome::met);
  CHECK(found.at("hopeless").outcome == Outcome::failed);
}

TEST_CASE("A function's coarse samples leave undecided only what their error could change") {
  // The peak is a, and eight samples a cycle show 0.924 a.
  const Requirements found =
      by_either_study(Experiment::parse(R"toml(
        parameters.a = { dist = "normal", mean = 1, sd = 0.01 }
        measures.peak.is = "maximum(start, end, x)"
        requirements.flattered = { holds = "peak < 0.98", share = 0.99 }
        requirements.negated = { holds = "not (peak > 0.98)", share = 0.99 }
        requirements.wronged = { holds = "peak > 0.96", share = 0.99 }
        requirements.clear = { holds = "peak < 2", share = 0.99 }
        requirements.hopeless = { holds = "peak < 0.2", share = 0.99 }
        ensemble.duration = 1
        risk.evaluations = 2000
      )toml")
                          .with_trace_model({"x"}, [](const Table& in, const Table&, Traces& out) {
                            out.set_times({0, 0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875, 1});
                            for (Eigen::Index k = 0; const double t : out.times())
                              out["x"].col(k++) = in["a"] * std::sin(2 * std::numbers::pi * (t + 1.0 / 16));
                          }));
  for (const char* name : {"flattered", "negated", "wronged"})
    CHECK(found.at(name).outcome == Outcome::undecided);
  CHECK(holds(found.at("flattered"), tail(-2)));
  CHECK(found.at("clear").outcome == Outcome::met);
  CHECK(found.at("hopeless").outcome == Outcome::failed);
}

TEST_CASE("Chaos decides a share of many machines, and not the fate of one") {
  const auto lorenz = [](const std::string& start) {
    return Experiment::parse("parameters.x0 = " + start + R"toml(
      states.x = { start = "x0", rate = "10 * (y - x)" }
      states.y = { start = 1, rate = "x * (28 - z) - y" }
      states.z = { start = 20, rate = "x * y - 8 / 3 * z" }
      measures.last.is = "at(end, x)"
      requirements.right = { holds = "last > 0", share = 0.9 }
      requirements.bounded = { holds = "abs(last) < 200", share = 0.9 }
      ensemble = { duration = 60, machines = 100 }
    )toml");
  };
  const bool drawn = GENERATE(true, false);
  const Requirements found = by_either_study(lorenz(drawn ? "{ dist = 'uniform', min = 1, max = 2 }" : "1"));
  CHECK(found.at("right").outcome ==
        (drawn ? Outcome::failed : Outcome::undecided));  // Half end on each wing.
  CHECK(found.at("bounded").outcome == Outcome::met);
}

}  // namespace doubts_test
