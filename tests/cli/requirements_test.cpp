#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "results.hpp"
#include "support/catch.hpp"

#include "uq/uq.hpp"

namespace requirements_test {
namespace {

using namespace uq::test;
using nlohmann::json;
using uq::Outcome;

double tail(double z) { return std::erfc(z / std::sqrt(2.0)) / 2; }

/// The stress is (load + extra) * x, and the worst is 2.2 * x: in `heavy`, at the second point.
const std::string loaded = R"toml(
parameters.load = 1
parameters.extra = { each = [0, 0.4, 0.2] }
parameters.x = { dist = "normal", mean = 1, sd = 0.1 }
measures.stress.is = "(load + extra) * x"
requirements.strong = { holds = "stress < 2.4", share = "90 %" }
setups.light.parameters.load = 1
setups.heavy.parameters.load = 1.8
ensemble.machines = 4000
)toml";

/// The value of a column in the last row that a `uq trace` line prints.
double replayed(const Scratch& folder, const std::string& line, const std::string& column) {
  const std::string traced = fmt::format("'{}' {} >'{}' 2>/dev/null", command().string(), line.substr(3),
                                         (folder / "run.csv").string());
  REQUIRE(std::system(traced.c_str()) == 0);
  const std::string rows = read(folder / "run.csv");
  std::size_t at = rows.rfind('\n', rows.size() - 2) + 1;
  for (const char letter : rows.substr(0, rows.find(column))) {
    if (letter == ',') at = rows.find(',', at) + 1;
  }
  return std::stod(rows.substr(at));
}

}  // namespace

TEST_CASE("The API leads with the worst scenario, unless a setup is chosen") {
  const auto experiment = uq::Experiment::parse(loaded);
  for (const uq::RequirementResult& worst :
       {uq::run(experiment).requirements.at("strong"), uq::risk(experiment).requirements.at("strong")}) {
    CHECK(worst.outcome == Outcome::failed);
    CHECK(worst.setup == "heavy");
    CHECK(worst.at.at("extra") == 0.4);
    CHECK(worst.failure.value == Approx(tail((2.4 / 2.2 - 1) / 0.1)).margin(0.03));  // Five standard errors
    CHECK(worst.points == std::vector{Outcome::met, Outcome::failed, Outcome::met});
  }
  CHECK(uq::run(experiment, {.setup = "light"}).requirements.at("strong").outcome == Outcome::met);
  const uq::RiskResult narrowed = uq::risk(experiment, {.setup = "light"});
  CHECK(narrowed.requirements.at("strong").outcome == Outcome::met);
  CHECK(narrowed.setups.size() == 1);
}

TEST_CASE("A setup that sets a swept parameter is one scenario, and is not named by the sweep") {
  const auto experiment =
      uq::Experiment::parse(loaded + "setups.fixed.parameters = { load = 2, extra = 0.3 }");
  const uq::RunResult counted = uq::run(experiment);
  const uq::RiskResult searched = uq::risk(experiment);
  for (const std::string& summary : {counted.summary_json, searched.summary_json}) {
    const json strong = json::parse(summary)["requirements"]["strong"];
    CHECK(strong["worst"] == json{{"setup", "fixed"}});
    CHECK(strong["scenarios"] == json{{"met", 5}, {"undecided", 0}, {"failed", 2}});
    CHECK(strong["failure"]["value"].get<double>() == Approx(tail((2.4 / 2.3 - 1) / 0.1)).margin(0.04));
  }
  CHECK(searched.requirements.at("strong").at.empty());
}

TEST_CASE("A variant's verdict stands above its setups") {
  const std::string text =
      uq::run(uq::Experiment::parse(loaded + "variants.other.measures.stress.is = 'load * x * 1.3'")).text;
  const std::size_t heading = text.find("Variant other\n");
  REQUIRE(heading != std::string::npos);
  CHECK(text.find("strong is not met: in heavy", heading) < text.find("Variant other, setup"));
}

TEST_CASE("A verdict is printed with the bound that gives it, and says when it rests on a search") {
  const uq::RiskResult result = uq::risk(uq::Experiment::parse(R"toml(
parameters.a = { dist = "normal", mean = 0, sd = 1 }
measures.y.is = "a"
requirements.proven = { holds = "y < 100", share = "99.99 %" }
requirements.searched = { holds = "y < 6", share = "99.99999 %" }
risk.evaluations = 100000
)toml"));
  const json requirements = json::parse(result.summary_json)["requirements"];
  CHECK(requirements["proven"]["met_by_search"] == false);
  CHECK(requirements["searched"]["met_by_search"] == true);
  // 29,956 draws with no failure show 1e-4, where their central interval reaches 1.2e-4.
  CHECK_THAT(result.text, Says("under 1e-4") && !Says("1.2e-4") && Says("searched is met by search"));
  CHECK_THAT(result.warnings.at(0), Says("could have escaped the search"));
}

TEST_CASE("Each row of a table is judged, and the likeliest failure replays at its row and point") {
  const Scratch folder;
  std::string table = "load\n";
  for (int row = 1; row <= 200; ++row) table += row == 137 ? "2\n" : fmt::format("{}\n", 1 + row / 1000.0);
  REQUIRE(
      run_uq({"import", folder.write("loads.csv", table), "--no-time", "--out", folder / "rig.h5"}).status ==
      0);
  const std::string file = folder.write("x.toml", R"toml(
parameters.load = 1
parameters.extra = { each = [0, 0.2] }
parameters.x = { dist = "normal", mean = 1, sd = 0.1 }
measures.stress.is = "(load + extra) * x"
requirements.strong = { holds = "stress < 2.4", share = "95 %" }
bench = { file = "rig.h5", channels = { load = "load" } }
)toml");
  for (const char* study : {"run", "risk"}) {
    const Finished done = run_uq({study, file, "--out", folder / "out", "--no-report"});
    CHECK(done.status == 1);
    const json strong = summary_in(folder / "out")["requirements"]["strong"];
    CHECK(strong["worst"]["bench_run"] == "loads:137");
    CHECK(strong["worst"]["point"] == 1);
    CHECK(strong["scenarios"]["failed"] == 1);
    CHECK(strong["failure"]["value"].get<double>() == Approx(tail((2.4 / 2.2 - 1) / 0.1)).margin(0.06));
  }
  const double stress = replayed(
      folder, summary_in(folder / "out")["requirements"]["strong"]["likeliest"]["command"], "stress");
  CHECK((stress >= 2.4 && stress < 2.41));
}

TEST_CASE("Where runs differ by chance, the share is of runs") {
  // A run fails if a normal of variance 2 passes 3.
  const uq::RunResult result = uq::run(uq::Experiment::parse(R"toml(
parameters.a = { dist = "normal", mean = 0, sd = 1 }
parameters.b = { dist = "normal", mean = 0, sd = 1, per = "run" }
measures.y.is = "a + b"
requirements.low = { holds = "y < 3", share = "97 %" }
ensemble = { machines = 2000, runs = 20 }
)toml"));
  const uq::RequirementResult& low = result.requirements.at("low");
  CHECK(low.of_runs);
  CHECK(low.outcome == Outcome::met);
  CHECK(low.failure.value == Approx(tail(3 / std::sqrt(2.0))).margin(0.006));
  CHECK(json::parse(result.summary_json)["requirements"]["low"]["failure"]["of"] == 40'000);
  // Independent runs would give one-sided bounds 0.0021 apart, and first runs alone 0.0095.
  CHECK(low.failure.high - low.failure.low > 0.003);
  CHECK(low.failure.high - low.failure.low < 0.007);
}

TEST_CASE("Many points that each just meet a requirement do not fail it together") {
  // Each point fails on a stripe of its own, which holds 4.9 % of the machines.
  const auto experiment = uq::Experiment::parse(R"toml(
parameters.from = { sweep = [0, 0.95], points = 400 }
parameters.u = { dist = "uniform", min = 0, max = 1 }
measures.y.is = "u - from"
requirements.clear = { holds = "y < 0 or y > 0.049", share = "95 %" }
)toml");
  int failed = 0;
  for (std::uint64_t seed = 1; seed <= 20; ++seed)
    failed += uq::run(experiment, {.seed = seed}).requirements.at("clear").outcome == Outcome::failed ? 1 : 0;
  CHECK(failed <= 3);  // At a rate of 5 %, more has a chance of 1.6 %.
}

}  // namespace requirements_test
