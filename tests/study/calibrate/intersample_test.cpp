#include <cmath>
#include <map>

#include "report/calibrate/calibration.hpp"
#include "report/validate/validation.hpp"
#include "sampling/random.hpp"
#include "study/calibrate/rigs.hpp"
#include "study/match/settle_replay.hpp"
#include "study/risk/risk.hpp"
#include "study/sensitivity/sensitivity.hpp"
#include "study/studies.hpp"
#include "support/catch.hpp"

namespace uq::test {
namespace {

using Ways = std::vector<Intersample>;

/// A lag with tau = 0.1 and gain = 2, stepped exactly on a grid a hundred times finer than its log.
bench::Recording lag_log(Intersample way, std::uint64_t seed, const std::string& name = "run") {
  constexpr double interval = 0.02;
  constexpr int parts = 100;
  sampling::Stream random{seed, "lag"};
  const double phase = random.normal();
  const auto input = [&](double t) {
    return std::sin(7 * t + phase) + std::sin(23 * t) + 0.7 * std::cos(41 * t + phase);
  };
  bench::Recording log{.name = name, .channels = {{"u"}, {"y"}}};
  double y = 0;
  for (int row = 0; row < 300; ++row) {
    const double t = row * interval;
    log.time.push_back(t);
    log.channels[0].values.push_back(input(t));
    log.channels[1].values.push_back(y + 0.001 * random.normal());
    for (int part = 0; part < parts; ++part) {
      const double share = (part + 0.5) / parts;
      const double u = way == Intersample::smooth
                           ? input(t + share * interval)
                           : std::lerp(input(t), input(t + interval), way == Intersample::held ? 0 : share);
      y = 2 * u + (y - 2 * u) * std::exp(-interval / parts / 0.1);
    }
  }
  return log;
}

std::string lag_file(const std::string& replay = "['u']", const std::string& more = "") {
  return R"toml(
parameters = { tau = { dist = "normal", mean = 0.11, sd = 0.02 }, gain = { dist = "normal", mean = 1.9, sd = 0.3 } }
held.u = 0
states.y = { rate = "(gain * u - y) / tau" }
measures.last = { is = "at(end, y)" }
ensemble.machines = 20
bench.channels = { u = "u", y = "y" }
calibrate.fit = ["tau", "gain"]
calibrate.match = ["y"]
setups.main = { runs = "run", replay = )toml" +
         replay + " }\n" + more;
}

void check_lag(const results::Calibration& fit) {
  CHECK(std::abs(fit.parameters[0].value - 0.1) < 4 * fit.parameters[0].sd);
  CHECK(std::abs(fit.parameters[1].value - 2) < 4 * fit.parameters[1].sd);
  CHECK(fit.parameters[0].sd < 1e-4);  // A held input where it was smooth moves tau by 0.01.
}

TEST_CASE("A fit and a verdict each find what lay between the samples of an input") {
  for (const Intersample way : {Intersample::held, Intersample::linear, Intersample::smooth}) {
    CAPTURE(word_for(way));
    const std::vector runs{lag_log(way, 1 + static_cast<int>(way))};
    const results::Calibration fit = calibrated(lag_file(), runs);
    CHECK(fit.setups[0].replay[0].ways == Ways{way});
    check_lag(fit);
    CHECK_THAT(report::calibrated_text(fit, {}),
               Says("replay = { u = \"" + std::string(word_for(way)) + "\" }"));
    const results::Validation verdict =
        validated(lag_file("['u']", "variants.slow.parameters.tau = 1"), runs);
    CHECK(verdict.setups[0].replay[0].ways == Ways{way});
    CHECK(verdict.variants[0].setups[0].replay[0].ways == Ways{way});
    CHECK_THAT(report::summary_json(verdict), Says("which the bench clearly prefers"));
  }
}

TEST_CASE("Each setup has its own way, whether or not it is fitted, and in pieces too") {
  const std::vector runs{lag_log(Intersample::smooth, 4), lag_log(Intersample::held, 5, "other")};
  for (const std::string fitting : {"", "calibrate.setups = ['main']", "calibrate.piece = 1"}) {
    CAPTURE(fitting);
    const results::Calibration fit =
        calibrated(lag_file("['u']", "setups.other = { runs = 'other', replay = 'u' }\n" + fitting), runs);
    CHECK(fit.setups[0].replay[0].ways == Ways{Intersample::smooth});
    CHECK(fit.setups[1].replay[0].ways == Ways{Intersample::held});
    check_lag(fit);
  }
}

TEST_CASE("A stated way is obeyed, and a value that events set or that moves in steps is held") {
  std::vector runs{lag_log(Intersample::smooth, 6)};
  const auto replayed = [&](const std::string& file) { return validated(file, runs).setups[0].replay[0]; };
  CHECK(calibrated(lag_file("{ u = 'held' }"), runs).parameters[0].value < 0.095);
  CHECK(replayed(lag_file("{ u = 'linear' }")).ways == Ways{Intersample::linear});
  CHECK(replayed(lag_file("['u']", "events = [{ every = 0.02, set = 'u = -y' }]")).ways ==
        Ways{Intersample::held});
  CHECK(replayed(lag_file("{ u = 'either' }")).ways.size() == 3);
  // Resting for most of a log is not moving in steps.
  std::vector<double>& u = runs[0].channels[0].values;
  std::fill(u.begin() + 100, u.end(), 0);
  CHECK(replayed(lag_file()).basis == Replayed::Basis::bench);
  for (std::size_t row = 0; row < u.size(); ++row) u[row] = u[row / 5 * 5];
  CHECK(replayed(lag_file()).basis == Replayed::Basis::steps);
  CHECK_THROWS_WITH(replayed(lag_file("{ u = 'smoth' }")), Says("smooth"));
  CHECK_THROWS_WITH(replayed(lag_file("{ y = 'held' }")), Says("not a held value"));
  CHECK_THROWS_WITH(replayed(lag_file("{ u = [] }")), Says("no way to be replayed"));
}

/// The integral of 2 exp(-t). Held every 0.1 s, that input gives the same samples with a gain of 20 (1 -
/// exp(-0.1)).
std::vector<bench::Recording> decaying_input() {
  sampling::Stream random{1, "decay"};
  bench::Recording log{.name = "run", .channels = {{"u"}, {"y"}}};
  for (int row = 0; row <= 40; ++row) {
    log.time.push_back(row / 10.0);
    log.channels[0].values.push_back(std::exp(-row / 10.0));
    log.channels[1].values.push_back(2 - 2 * std::exp(-row / 10.0) + 0.001 * random.normal());
  }
  return {log};
}

std::string integrator_file(double gain) {
  return "parameters.gain = { dist = 'normal', sd = 0.001, mean = " + std::to_string(gain) + R"toml( }
held.u = 0
states.y = { rate = "gain * u" }
measures.last = { is = "at(end, y)", within = 0.02 }
bench.channels = { u = "u", y = "y" }
setups.main = { runs = "run", replay = "u" }
)toml";
}

TEST_CASE("Where the bench cannot choose a way, a fit's interval and its draws cover them all") {
  const double if_held = 20 * (1 - std::exp(-0.1));
  for (const std::string method : {"least_squares", "bayes"}) {
    std::string file =
        integrator_file(2) + "calibrate = { fit = 'gain', match = 'y', method = '" + method + "' }";
    file.replace(file.find("0.001"), 5, "1");
    const results::Calibration fit = calibrated(file, decaying_input());
    const results::Fitted& gain = fit.parameters[0];
    CHECK((gain.low < if_held && gain.low > if_held - 0.01));
    CHECK((gain.high > 2 && gain.high < 2.01));
    CHECK((std::ranges::min(gain.draws) < if_held && std::ranges::max(gain.draws) > 2));
    CHECK_THAT(report::calibrated_text(fit, {}),
               Says("u = [") && Says("\"held\"") && Says("\"smooth\"") && Says("samples"));
  }
}

TEST_CASE("A spline's own error does not rule out a smooth input") {
  // Lines through the samples of one sine only scale it, so with 2 % more gain they fit a log without noise
  // exactly.
  bench::Recording log{.name = "run", .channels = {{"u"}, {"y"}}};
  for (int row = 0; row <= 40; ++row) {
    log.time.push_back(row / 2.0);
    log.channels[0].values.push_back(std::sin(row / 2.0));
    log.channels[1].values.push_back(2 - 2 * std::cos(row / 2.0));
  }
  std::string file = integrator_file(2) + "calibrate = { fit = 'gain', match = 'y' }";
  file.replace(file.find("0.001"), 5, "1");
  const results::Calibration fit = calibrated(file, {log});
  CHECK(fit.setups[0].replay[0].ways == Ways{Intersample::linear, Intersample::smooth});
  CHECK(fit.parameters[0].low == Approx(2).epsilon(1e-3));
}

TEST_CASE("Where the bench cannot choose a way, a verdict holds for them all") {
  using results::Verdict;
  for (const auto& [gain, verdict] : {std::pair{2.0, Verdict::agrees},
                                      {1.9033, Verdict::agrees},
                                      {1.85, Verdict::disagrees},
                                      {2.05, Verdict::disagrees}}) {
    CAPTURE(gain);
    const results::Setup setup = validated(integrator_file(gain), decaying_input()).setups[0];
    const results::BenchSide& bench = *setup.measures[0].bench;
    CHECK(setup.replay[0].word() == "either");
    CHECK(bench.comparison.verdict == verdict);
    CHECK((bench.comparison.low < 0 && bench.comparison.high > 0) == (verdict == Verdict::agrees));
    CHECK(bench.adequate == false);
  }
}

TEST_CASE("A mark that occurs in only some ways of replaying leaves its measure undecided") {
  // The output ends at 1.96 if the input is smooth, and at 2.06 if it is held.
  std::vector<bench::Recording> runs = decaying_input();
  std::string file =
      integrator_file(2) + "marks.full = { when = 'y > 2' }\nmeasures.fill = { is = 'at(full, t)' }";
  file.replace(file.find("replay = \"u\""), 12, "replay = { u = ['held', 'smooth'] }");
  const results::Comparison comparison =
      measure(validated(file, runs).setups[0].measures, "fill").bench->comparison;
  CHECK(comparison.verdict == results::Verdict::undecided);
  CHECK(comparison.ground == results::Ground::intersample);
}

/// The integral of `rate`, with nothing logged but the input.
std::string schedule_file(const std::string& rate, const std::string& more) {
  return "held.u = 0\nstates.q.rate = '" + rate + R"toml('
measures.total.is = "at(end, q)"
bench.channels.u = "u"
setups.main = { runs = "run", replay = ["u"] }
)toml" + more;
}

TEST_CASE("A requirement is decided only if it comes out alike under every way that is open") {
  // Held, the integral of u^2 is 450. Along lines it is 158.
  const std::vector<bench::Recording> runs{
      {.name = "run", .time = {0, 9, 10, 19, 20}, .channels = {{"u", {5, 0, 5, 0, 0}}}}};
  const std::string file = schedule_file("u * u", R"toml(
requirements.close = { holds = "total < 300", share = 0.9 }
requirements.clear = { holds = "total > 10", share = 0.9 }
requirements.hopeless = { holds = "total < 10", share = 0.9 }
)toml");
  const auto outcomes = [](const auto& requirements) {
    std::map<std::string, Outcome> by_name;
    for (const auto& requirement : requirements) by_name[requirement.name] = requirement.outcome;
    return by_name;
  };
  const std::map<std::string, Outcome> right{
      {"close", Outcome::undecided}, {"clear", Outcome::met}, {"hopeless", Outcome::failed}};
  const results::Validation counted = validated(file, runs);
  CHECK(outcomes(counted.requirements) == right);
  CHECK_THAT(report::summary_json(counted), Says("moved otherwise between its samples"));
  const spec::Experiment settled =
      study::with_replays_settled(on_bench(api::for_study(Experiment::parse(file), {}), runs), {});
  CHECK(outcomes(study::risk(settled, {}).requirements) == right);
}

/// An input that is 1 and then 0. Its integral is 1 if it is held, and 0.5 along a line.
std::string open_pulse_file(const std::string& rate, const std::string& more) {
  std::string file = schedule_file(rate, more);
  return file.replace(file.find("[\"u\"]"), 5, "{ u = ['linear', 'held'] }");
}

const std::vector<bench::Recording> one_pulse{{.name = "run", .time = {0, 1}, .channels = {{"u", {1, 0}}}}};

TEST_CASE("The model's range and a variant's difference cover every way that is open") {
  const results::Validation found = validated(open_pulse_file("a * u", R"toml(
parameters.a = { dist = "uniform", min = 1, max = 2 }
variants.doubled.states.q.rate = "2 * a * u"
ensemble.machines = 4000
)toml"),
                                              one_pulse);
  // 4,000 draws give these quantiles and means to about 0.005.
  const results::Spread& total = found.setups[0].measures[0].model;
  CHECK(total.median == Approx(0.75).margin(0.02));
  CHECK(total.low == Approx(0.5 * 1.025).margin(0.02));
  CHECK(total.high == Approx(1.975).margin(0.02));
  const results::Difference& gained = found.variants[0].setups[0].differences[0];
  CHECK(gained.low == Approx(0.75).margin(0.03));
  CHECK(gained.high == Approx(1.5).margin(0.03));
}

TEST_CASE("The intervals of sensitivity indices cover every way that is open") {
  // The total is a / 2 + b or a + b, so a has a fifth of the variance or half of it.
  const std::string file = open_pulse_file("a * u + b", R"toml(
parameters.a = { dist = "normal", mean = 1, sd = 0.1 }
parameters.b = { dist = "normal", mean = 1, sd = 0.1 }
)toml");
  const results::Indices indices =
      study::sensitivity(on_bench(api::for_study(Experiment::parse(file), {}), one_pulse), {})
          .measures[0]
          .indices;
  for (const Estimate& share : {indices.first[0], indices.total[0], indices.shapley[0]}) {
    CHECK(share.value == Approx(0.2).margin(0.01));
    CHECK((share.low <= 0.2 && share.low > 0.17));
    CHECK((share.high >= 0.5 && share.high < 0.53));
  }
}

/// A lag of 0.5 s and a gain of 2 on `drive`, stepped exactly on a fine grid, with `logged` as its input at
/// 10 Hz.
bench::Recording slow_lag_log(const std::function<double(double)>& drive,
                              const std::function<double(double)>& logged) {
  sampling::Stream random{1, "slow lag"};
  bench::Recording log{.name = "run", .channels = {{"u"}, {"y"}}};
  double y = 0;
  for (int row = 0; row < 200; ++row) {
    log.time.push_back(row / 10.0);
    log.channels[0].values.push_back(logged(row / 10.0 + 1e-9));
    log.channels[1].values.push_back(y + 0.002 * random.normal());
    for (int part = 0; part < 100; ++part)
      y = std::lerp(2 * drive((row + (part + 0.5) / 100) / 10), y, std::exp(-0.001 / 0.5));
  }
  return log;
}

std::string slow_lag_file(const std::string& drive) {
  return "states.y.rate = '(gain * " + drive + R"toml( - y) / tau'
parameters = { tau = 0.4, gain = 1.8 }
held.u = 0
bench.channels = { u = "u", y = "y" }
calibrate = { fit = ["tau", "gain"], match = ["y"] }
setups.main = { runs = "run", replay = ["u"] }
)toml";
}

TEST_CASE("A way under which the model cannot run is ruled out, and a line stops at its sample") {
  const auto root = [](double t) { return std::max(std::sin(11 * std::floor(10 * t) / 10), 0.0); };
  const std::vector runs{slow_lag_log(root, [&](double t) { return root(t) * root(t); })};
  const results::Calibration fit = calibrated(slow_lag_file("sqrt(u)"), runs);
  CHECK(fit.setups[0].replay[0].ways == Ways{Intersample::held});
  CHECK(fit.parameters[0].value == Approx(0.5).margin(0.003));

  const results::Setup unanswered = validated(schedule_file("sqrt(u)", ""), runs).setups[0];
  CHECK(unanswered.replay[0].way() == Intersample::linear);
  CHECK(unanswered.failures.runs == 0);
}

TEST_CASE("An input that moves in steps is held, unless the bench shows that it ramps") {
  const auto ramps = [](double t) {
    return std::clamp(10 * (std::fmod(t, 4) - 1), 0.0, 1.0) -
           std::clamp(10 * (std::fmod(t, 4) - 3), 0.0, 1.0);
  };
  const auto logged = [&](double t) { return std::round(ramps(t)); };
  const auto steps = [&](double t) { return logged(std::floor(10 * t) / 10); };
  for (const bool ramping : {true, false}) {
    CAPTURE(ramping);
    const std::vector runs{ramping ? slow_lag_log(ramps, logged) : slow_lag_log(steps, logged)};
    const results::Calibration fit = calibrated(slow_lag_file("u"), runs);
    CHECK(fit.parameters[0].value == Approx(0.5).margin(0.002));  // The other way is 0.05 out.
    const std::string measured = slow_lag_file("u") + "measures.last.is = 'at(end, y)'";
    for (const Replayed& replayed :
         {fit.setups[0].replay[0], validated(measured, runs).setups[0].replay[0]}) {
      CHECK(replayed.way() == (ramping ? Intersample::linear : Intersample::held));
      CHECK(replayed.basis == (ramping ? Replayed::Basis::bench : Replayed::Basis::steps));
    }
  }
}

TEST_CASE("The steps that rounding gives a smooth input do not make it held") {
  const auto drive = [](double t) { return std::sin(0.6 * t); };
  const std::vector runs{slow_lag_log(drive, [&](double t) { return std::round(10 * drive(t)) / 10; })};
  const results::Fitted tau = calibrated(slow_lag_file("u"), runs).parameters[0];
  CHECK(tau.value == Approx(0.5).margin(0.015));  // Held, it is 0.45.
}

}  // namespace
}  // namespace uq::test
