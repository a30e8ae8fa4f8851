#include <fmt/format.h>

#include "results.hpp"
#include "support/catch.hpp"

// The commands `sensitivity` and `risk`. tests/cases holds their known answers.
namespace drawn_studies_test {
namespace {

using nlohmann::json;
using namespace uq::test;

constexpr std::string_view drifting = R"toml(
title = "</script><b>loud"
parameters.speed = { dist = "normal", mean = "1 m/s", sd = "5 %" }
parameters.head_start = { dist = "uniform", min = 0, max = "100 mm" }
states.x = { unit = "m", start = "head_start", rate = "speed" }
held.seen = "0 m"
events = [{ every = "1 s", set = "seen = x + noise(10[mm])" }]
measures.reach = { is = "at(end, seen)", unit = "m" }
measures.path = { is = "integral(start, end, speed)", unit = "m" }
measures.gain = { is = "at(end, x) - at(start, x)", unit = "m" }
measures.balance = { is = "gain - path", unit = "m" }
requirements.short = { holds = "reach < 2.5[m]", share = "99.9 %" }
ensemble = { duration = "2 s", machines = 512 }
)toml";

json summary_of(const Scratch& folder, const std::string& study, const std::string& threads) {
  const Finished done =
      run_uq({study, folder.write("x.toml", drifting), "--out", folder / "out", "--threads", threads});
  REQUIRE(done.status == 0);
  CHECK_THAT(read(folder / "out/report.html"), !Says("</script><b>loud"));
  return summary_in(folder / "out");
}

}  // namespace

TEST_CASE("Sensitivity is the same on any threads, and does not share out a sum that cancels") {
  const Scratch folder;
  const json summary = summary_of(folder, "sensitivity", "1");
  CHECK(summary == summary_of(folder, "sensitivity", "3"));
  // The variances are 0.01, 0.01 / 12 and 0.0001.
  CHECK(summary["measures"]["reach"]["shapley"]["speed"]["value"].get<double>() ==
        Approx(0.9146).margin(0.03));
  CHECK(summary["measures"]["balance"]["shapley"].is_null());
}

TEST_CASE("A source that is idle at the first point of a sweep is not cleared for the others") {
  const Scratch folder;
  const Finished done = run_uq({"sensitivity", folder.write("x.toml", R"toml(
parameters.gain = { each = [0, 5] }
parameters.a = { dist = "normal", mean = 0, sd = 1 }
parameters.b = { dist = "normal", mean = 0, sd = 1 }
measures.y.is = "a + gain * b"
)toml"),
                                "--out", folder / "out", "--no-report"});
  CHECK_THAT(done.out, Says("b hardly matters with gain at the first value") && !Says("✓"));
}

TEST_CASE("Risk is the same on any threads, and its likeliest machine fails when it is traced") {
  const Scratch folder;
  const json summary = summary_of(folder, "risk", "1");
  CHECK(summary == summary_of(folder, "risk", "3"));
  const json& likeliest = summary["requirements"]["short"]["likeliest"];
  CHECK(likeliest["measures"]["reach"].get<double>() >= 2.5);

  const std::string line = likeliest["command"];
  REQUIRE(line.starts_with("uq trace "));
  const std::string traced = fmt::format("'{}' {} >'{}' 2>/dev/null", command().string(), line.substr(3),
                                         (folder / "run.csv").string());
  REQUIRE(std::system(traced.c_str()) == 0);
  const std::string rows = read(folder / "run.csv");
  const std::size_t last_row = rows.rfind('\n', rows.size() - 2);
  const double seen = std::stod(rows.substr(rows.find(',', rows.find(',', last_row) + 1) + 1));
  CHECK((seen >= 2.5 && seen < 2.52));
}

TEST_CASE("Each says what a file lacks for it") {
  const Scratch folder;
  const std::string file = folder.write("x.toml", "parameters.a = 1\nmeasures.y.is = 'a'");
  for (const auto& [study, words] :
       {std::pair{"sensitivity", "nothing is drawn"}, {"risk", "no requirement"}}) {
    const Finished done = run_uq({study, file, "--out", folder / "out"});
    CHECK(done.status == 2);
    CHECK_THAT(done.err, Says(words));
  }
}

}  // namespace drawn_studies_test
