#include "study/diagnose/diagnose.hpp"

#include <algorithm>

#include "sampling/random.hpp"
#include "study/calibrate/rigs.hpp"
#include "study/common/prepared.hpp"
#include "study/studies.hpp"
#include "support/catch.hpp"

namespace uq::test {
namespace {

using Conclusion = results::Diagnosis::Conclusion;

std::vector<std::string> explaining(const results::Diagnosis& diagnosis) {
  std::vector<std::string> names;
  for (const results::Suspect& suspect : diagnosis.suspects) {
    if (suspect.explains) names.push_back(suspect.name);
  }
  return names;
}

/// Three runs of a pendulum, judged on its fall, its decay and its speed.
results::Diagnosis diagnose_pendulum(const Pendulum& rig, const std::string& suspects = "") {
  const std::string values = R"toml(
inertia = "0.02 kg*m^2"
weight = { dist = "normal", mean = "0.7 N*m", sd = "1 %" }
viscous = { dist = "uniform", min = "0.0019 N*m*s", max = "0.0021 N*m*s" }
start_angle = { dist = "normal", mean = "1 rad", sd = "0.01 rad" }
unused = { value = 1, tuned = "It does nothing." }
)toml";
  const std::string rest = R"toml(
channels = { theta = "angle" }
[marks]
pass = { crossing = "theta", deadband = "0.1 rad" }
late = { when = "t >= 7[s]" }
[measures]
height = { is = "at(start, theta)" }
fall = { is = "at(pass, t)" }
swing = { is = "rms(start, late, theta)" }
late_swing = { is = "rms(late, end, theta)" }
)toml";
  return study::diagnose(on_bench(spec::load_text(pendulum_file(values, rest + suspects)),
                                  std::vector{rig.log("a", 1), rig.log("b", 2), rig.log("c", 3)}),
                         {});
}

TEST_CASE("A model that agrees is accused of nothing") {
  const results::Diagnosis diagnosis = diagnose_pendulum({});
  CHECK(diagnosis.conclusion == Conclusion::nothing_disagrees);
  CHECK(diagnosis.suspects.empty());
}

TEST_CASE("The parameter at fault is named with its size, ahead of a suspect with more free values") {
  const results::Diagnosis diagnosis = diagnose_pendulum(
      {.viscous = 0.004}, "[suspects.anything]\nfit = ['weight', 'viscous', 'start_angle']\n");
  REQUIRE(explaining(diagnosis) == std::vector<std::string>{"viscous", "anything"});
  const results::Suspect::Value& found = diagnosis.suspects[0].values[0];
  CHECK(found.value == Approx(0.004).margin(3 * found.sd));
  CHECK(found.sd < 2e-4);
  CHECK(found.sigmas > 30);
  CHECK(diagnosis.separated_by.empty());
}

TEST_CASE("Two faults at once are explained by no one suspect") {
  const results::Diagnosis diagnosis = diagnose_pendulum({.weight = 0.9, .viscous = 0.004});
  CHECK(diagnosis.conclusion == Conclusion::nothing_explains);
  for (const results::Suspect& suspect : diagnosis.suspects) CHECK(!suspect.open.empty());
}

/// The experiments and the model, beside a bench file of the synthetic rig's logs whose names begin so.
std::filesystem::path fault_study(const Scratch& scratch, const std::string& name, const std::string& bench,
                                  const std::string& prefix) {
  for (const char* folder : {"experiments", "models"})
    std::filesystem::copy(source(folder), scratch / folder);
  std::vector<std::string> logs;
  for (const auto& log : std::filesystem::directory_iterator{source("bench_data/synthetic_rig")}) {
    if (log.path().extension() == ".csv" && log.path().filename().string().starts_with(prefix))
      logs.push_back(log.path().string());
  }
  std::filesystem::remove(scratch / "experiments" / bench);
  import_logs(logs, scratch / "experiments" / bench);
  return scratch / "experiments" / name;
}

std::vector<std::string> explaining(const nlohmann::json& summary) {
  std::vector<std::string> names;
  for (const nlohmann::json& suspect : summary["suspects"]) {
    if (suspect["explains"] == true) names.push_back(suspect["name"]);
  }
  return names;
}

TEST_CASE("The downswing has two explanations, and a coast-down is proposed", "[long]") {
  const Scratch scratch;
  const nlohmann::json summary =
      summary_of("diagnose", fault_study(scratch, "find_the_fault.toml", "swingup.h5", "run"),
                 scratch / "out", {"--machines", "200"});
  REQUIRE(explaining(summary) == std::vector<std::string>{"current_gain", "missing_loss"});
  CHECK(summary["suspects"][0]["values"]["current_gain"]["value"].get<double>() ==
        Approx(1.15).margin(0.015));
  CHECK(summary["separated_by"][0]["setup"] == "coast");
  CHECK(summary["separated_by"][0]["measure"] == "decay");
}

TEST_CASE("Three coast-downs settle it", "[.slow]") {
  const Scratch scratch;
  const nlohmann::json summary = summary_of(
      "diagnose", fault_study(scratch, "settle_the_fault.toml", "swingup_and_coast.h5", ""), scratch / "out");
  CHECK(explaining(summary) == std::vector<std::string>{"current_gain"});
}

/// Ten swing-ups and three coast-downs of a rig that differs from the catch study's medians by `fault`.
std::vector<bench::Recording> planted_rig(const std::string& fault) {
  const std::string text = "model = 'swingup.toml'\nensemble.duration = '5 s'\n" + fault;
  const spec::Experiment rig = spec::load_text(text, source("models/rig.toml"));
  const study::Prepared prepared{
      rig,
      {.duration = 5},
      {},
      {.inputs = {"supply", "start_angle"}, .probes = {{"theta"}, {"omega"}, {"current"}}}};
  std::vector<double> times(5001);
  std::ranges::generate(times, [i = 0]() mutable { return 0.001 * i++; });
  sampling::Stream random{1, "planted rig"};
  ensemble::Rows rows = prepared.nominal(13);
  for (Eigen::Index run = 0; run < 13; ++run) {
    rows.values(run, 0) *= run < 10 ? 1 + 0.002 * random.normal() : 0;
    rows.values(run, 1) = (run < 10 ? 0 : 1.7) + 0.0035 * random.normal();
  }
  const ensemble::Outputs outputs = prepared.simulate(rows, {.sample_times = times});
  std::vector<bench::Recording> runs;
  for (Eigen::Index run = 0; run < 13; ++run) {
    const auto channel = [&](const char* name, std::size_t probe, const char* unit, double noise) {
      bench::Channel logged{name, {}, units::parse_unit(unit, {})};
      for (const double value : outputs.samples[probe].col(run))
        logged.values.push_back(value + noise * random.normal());
      return logged;
    };
    runs.push_back({(run < 10 ? "run" : "coast") + std::to_string(run),
                    times,
                    {channel("angle", 0, "rad", 2e-4), channel("speed", 1, "rad/s", 0.01),
                     channel("current", 2, "A", 0.001)}});
  }
  return runs;
}

TEST_CASE("A fault that is planted in the rig is the one that is named", "[.slow]") {
  const spec::Experiment study = spec::load(source("experiments/settle_the_fault.toml"));
  const std::string loss =
      "parameters.supply = 1.15\nstates.omega.rate = '(motor - gravity - friction(omega, coulomb + "
      "4.5[mN*m]) - viscous * omega) / inertia'";
  const std::vector<std::tuple<std::string, std::string, double>> faults{
      {loss, "missing_loss", 1.15},
      {"parameters.omega0 = '5.6 rad/s'", "omega0", 5.6},
      {"parameters.coulomb = '4 mN*m'", "coulomb", 0.004},
      {"parameters.viscous = '0.5 mN*m*s/rad'", "viscous", 5e-4},
      {"parameters.supply = 1.08", "supply", 1.08}};
  for (const auto& [fault, name, size] : faults) {
    INFO(fault);
    const results::Diagnosis diagnosis = study::diagnose(on_bench(study, planted_rig(fault)), {});
    REQUIRE(!diagnosis.suspects.empty());
    const results::Suspect& first = diagnosis.suspects.front();
    WARN(name << ": " << first.name << " " << first.values[0].value << " +- " << first.values[0].sd << ", of "
              << explaining(diagnosis).size() << " that explain");
    CHECK(first.name == name);
    CHECK(first.explains);
    CHECK(first.values[0].value == Approx(size).margin(3 * first.values[0].sd));
  }
}

}  // namespace
}  // namespace uq::test
