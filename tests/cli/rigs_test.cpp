#include "results.hpp"
#include "support/catch.hpp"

namespace {

namespace fs = std::filesystem;
using uq::test::run_uq;

void import_synthetic_rig(const fs::path& logs, const fs::path& file) {
  std::vector<std::string> arguments{"import", "--out", file};
  for (const auto& entry : fs::directory_iterator(logs)) {
    if (entry.path().filename().string().starts_with("run")) arguments.push_back(entry.path());
  }
  REQUIRE(run_uq(arguments).status == 0);
}

/// From an independent simulator of 99,385 machines, in SI.
struct Known {
  const char* name;
  double low, median, high, bench;
};
const std::vector<Known> catch_study{{"catch_time", 2.580, 2.658, 2.750, 2.591},
                                     {"handover_offset", -0.0649, -0.0272, -0.0173, -0.0252},
                                     {"fall_angle", 1.603, 1.681, 1.779, 1.687},
                                     {"fall_time", 0.2877, 0.2930, 0.3002, 0.2936},
                                     {"energy_released", 0.1204, 0.1298, 0.1417, 0.1306},
                                     {"friction_loss", 0.00516, 0.00569, 0.00632, 0.00571},
                                     {"bottom_speed", 9.674, 10.042, 10.491, 10.069},
                                     {"kinetic_gain", 0.1624, 0.1754, 0.1919, 0.1763},
                                     {"motor_work", 0.0471, 0.0512, 0.0556, 0.0591}};

/// `margin` is a share of each measure's 95 % range.
void check_catch_quantiles(const nlohmann::json& measures, double margin) {
  for (const Known& known : catch_study) {
    CAPTURE(known.name);
    const auto& measure = measures.at(known.name);
    const double range = known.high - known.low;
    CHECK(measure["model"]["median"].get<double>() == Approx(known.median).margin(margin * range));
    CHECK(measure["model"]["low"].get<double>() == Approx(known.low).margin(2 * margin * range));
    CHECK(measure["model"]["high"].get<double>() == Approx(known.high).margin(2 * margin * range));
    CHECK(measure["bench"]["mean"].get<double>() == Approx(known.bench).margin(0.015 * range));
  }
}

void check_catch_study(const fs::path& file, const fs::path& out) {
  const auto run = run_uq({"run", file, "--out", out, "--no-report"});
  INFO(run.err);
  REQUIRE(run.status == 0);
  const auto summary = uq::test::summary_in(out);
  const auto& measures = summary["measures"];
  check_catch_quantiles(measures, 0.04);  // The median of 2,000 machines has an error of 0.7 % of the range.
  for (const auto& [name, measure] : measures.items()) {
    CAPTURE(name);
    CHECK(measure["verdict"] ==
          (name == "motor_work" || name == "unexplained_loss" ? "disagrees" : "agrees"));
  }
  CHECK(measures["catch_time"]["offset"].get<double>() == Approx(0.067).margin(0.005));
  CHECK(measures["catch_time"]["centred"] == false);
  CHECK(measures["unexplained_loss"]["bench"]["mean"].get<double>() == Approx(0.0077).margin(1e-4));
  CHECK(measures["catch_time"]["model"]["present"]["value"] == 1);
  CHECK(measures["swings"]["model"]["shares"]["5"]["value"].get<double>() == Approx(0.0114).margin(0.008));
  CHECK(measures["missed"]["model"]["share"]["value"].get<double>() == Approx(0.0088).margin(0.007));
  CHECK(measures["upright"]["model"]["share"]["value"] == 1);
  CHECK(summary["joint"]["facts"].dump() == R"([["motor_work","unexplained_loss"]])");
  CHECK(uq::test::column_in(out, "/measures/catch_time").size() == 20000);
  CHECK_THAT(run.out, Says("late") && Says("six of eight") && Says("one fact") && Says("7.7 mJ") &&
                          Says("59 mJ") && Says("one tuned value"));
}

/// The shared catch study, unchanged, beside its model and the imported logs.
std::optional<fs::path> shared_catch_study(const uq::test::Scratch& scratch) {
  const auto spec = uq::test::shared("spec");
  if (!spec) return std::nullopt;
  for (const char* name : {"catch_study.toml", "swingup.toml"}) fs::copy_file(*spec / name, scratch / name);
  import_synthetic_rig(*uq::test::shared("data/synthetic_rig"), scratch / "swingup.h5");
  return scratch / "catch_study.toml";
}

}  // namespace

TEST_CASE("The catch study finds the synthetic rig's faults") {
  const uq::test::Scratch scratch;
  fs::copy(uq::test::source("models"), scratch / "models");
  const auto file = scratch.write("experiments/catch_study.toml",
                                  uq::test::read(uq::test::source("experiments/catch_study.toml")));
  import_synthetic_rig(uq::test::source("bench_data/synthetic_rig"), scratch / "experiments/swingup.h5");
  check_catch_study(file, scratch / "out");
}

TEST_CASE("The shared catch study runs unchanged") {
  const uq::test::Scratch scratch;
  if (const auto file = shared_catch_study(scratch)) check_catch_study(*file, scratch / "out");
}

TEST_CASE("With 100,000 machines the catch study has the independent simulator's quantiles", "[.slow]") {
  const uq::test::Scratch scratch;
  const auto file = shared_catch_study(scratch);
  if (!file) return;
  REQUIRE(run_uq({"run", *file, "--out", scratch / "out", "--no-report", "--machines", "100000"}).status ==
          0);
  check_catch_quantiles(uq::test::summary_in(scratch / "out")["measures"],
                        0.008);  // Mostly the table's rounding.
}

TEST_CASE("The fitted DFKI pendulum predicts the run that it has not seen") {
  const auto studies = uq::test::shared("studies");
  if (!studies) return;
  const auto logs = *uq::test::shared("data/dfki_pendulum");
  const uq::test::Scratch scratch;
  for (const char* name : {"dfki_fitted.toml", "dfki_pendulum.toml"})
    fs::copy_file(*studies / name, scratch / name);
  REQUIRE(run_uq({"import", logs / "july06_measured.csv", logs / "july14_measured.csv", "--out",
                  scratch / "dfki_pendulum.h5", "--time", "time", "--channel", "angle=position:rad",
                  "--channel", "speed=velocity:rad/s", "--channel", "torque=torque:N*m"})
              .status == 0);
  REQUIRE(run_uq({"run", scratch / "dfki_fitted.toml", "--out", scratch / "out", "--no-report"}).status == 0);
  const auto setups = uq::test::summary_in(scratch / "out")["setups"];
  const auto& unseen = setups["unseen"]["measures"];
  const auto& seen = setups["seen"]["measures"];

  // The values and margins of a separate implementation.
  struct Expected {
    const char* name;
    double seen, unseen, median, margin;
  };
  for (const Expected& expected : {Expected{"handover_time", 2.8266, 4.2053, 4.135, 0.002},
                                   {"catch_time", 3.2022, 4.5881, 4.532, 0.002},
                                   {"climb_time", 2.9012, 4.2690, 4.243, 0.002},
                                   {"swings", 3, 5, 5, 0},
                                   {"motor_work", 8.806, 9.828, 9.750, 0.01},
                                   {"energy_gain", 7.184, 7.263, 7.193, 0.01},
                                   {"friction_loss", 1.690, 2.553, 2.556, 0.01},
                                   {"unexplained_loss", -0.067, 0.012, 0, 0.01}}) {
    CAPTURE(expected.name);
    const auto& measure = unseen[expected.name];
    CHECK(seen[expected.name]["bench"]["mean"].get<double>() ==
          Approx(expected.seen).margin(expected.margin));
    CHECK(measure["bench"]["mean"].get<double>() == Approx(expected.unseen).margin(expected.margin));
    CHECK(measure["model"]["median"].get<double>() == Approx(expected.median).margin(0.02));
    // The logged torque's jitter lasts over a few rows, which takes the interval of motor_work to its
    // `within`.
    if (expected.name == std::string_view("motor_work")) {
      CHECK(measure["offset_low"].get<double>() == Approx(-0.2).margin(0.03));
    } else if (measure.contains("within")) {
      CHECK(measure["adequate"] == true);
    }
  }
  struct Interval {
    const char* name;
    double low, high, margin;
  };
  for (const Interval& expected : {Interval{"handover_time", 4.07, 4.43, 0.1},
                                   {"catch_time", 4.47, 4.82, 0.1},
                                   {"climb_time", 4.21, 4.27, 0.1},
                                   {"motor_work", 9.72, 9.77, 0.02},
                                   {"energy_gain", 7.19, 7.20, 0.02},
                                   {"friction_loss", 2.53, 2.57, 0.02},
                                   {"unexplained_loss", 0, 0, 0.001}}) {
    CAPTURE(expected.name);
    const auto& model = unseen[expected.name]["model"];
    CHECK(model["low"].get<double>() == Approx(expected.low).margin(expected.margin));
    CHECK(model["high"].get<double>() == Approx(expected.high).margin(expected.margin));
  }
  CHECK(unseen["swings"]["model"]["shares"]["5"]["value"].get<double>() > 0.99);
  CHECK(seen["catch_time"]["model"]["median"].get<double>() == Approx(3.183).margin(0.02));
  for (const char* name : {"handover_time", "catch_time", "swings", "friction_loss"})
    CHECK(unseen[name]["verdict"] == "agrees");
  CHECK(seen["catch_time"]["verdict"] == "agrees");
  CHECK(seen["catch_time"]["model"]["present"]["value"].get<double>() == Approx(0.9).margin(0.04));
  CHECK(seen["swings"]["model"]["shares"]["3"]["value"].get<double>() == Approx(0.67).margin(0.04));
}
