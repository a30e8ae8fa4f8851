#include <cmath>
#include <map>

#include "study/calibrate/rigs.hpp"
#include "support/catch.hpp"

// The answers are those of a separate implementation, and NIST's certified values.
namespace uq::test {
namespace {

using nlohmann::json;

double number_at(const json& summary, const std::string& path) {
  return summary.at(json::json_pointer{path}).get<double>();
}

/// Copies a study beside the bench file that is made for it. False without the shared folder.
bool copy_studies(const Scratch& scratch, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    const auto file = shared("studies/" + name);
    if (!file) return false;
    scratch.write(name, read(*file));
  }
  return true;
}

std::string shared_log(const std::string& name) { return shared("data/" + name)->string(); }

TEST_CASE("NIST's problems match their certified values from both starts", "[long]") {
  const auto certified = shared("data/nist/certified.json");
  if (!certified) return;
  const Scratch scratch;
  const json problems = json::parse(read(*certified));
  for (const auto& [name, problem] : problems.items()) {
    import_logs({shared_log("nist/" + name + ".csv"), "--no-time"}, scratch / (name + ".h5"));
    for (const char* start : {"start1", "start2"}) {
      std::string file = "[parameters]\nx = 0\n";
      json names = json::array();
      for (const auto& [parameter, values] : problem["parameters"].items()) {
        file += parameter + " = " + values[start].dump() + "\n";
        names.push_back(parameter);
      }
      file += "[signals]\ny = " + problem["formula"].dump() + "\n[bench]\nfile = '" + name +
              ".h5'\nchannels = { x = 'x', y = 'y' }\n";
      const json fit = summary_of(
          "calibrate", scratch.write("nist.toml", file + "[calibrate]\nmatch = ['y']\nfit = " + names.dump()),
          scratch / "fit");
      CHECK(fit["converged"] == true);
      for (const auto& [parameter, values] : problem["parameters"].items()) {
        INFO(name << " from " << start << ": " << parameter);
        CHECK(number_at(fit, "/parameters/" + parameter + "/value") / values["value"].get<double>() ==
              Approx(1).epsilon(1e-5));
        CHECK(number_at(fit, "/parameters/" + parameter + "/sd") / values["sd"].get<double>() ==
              Approx(1).epsilon(0.01));
      }
    }
  }
}

TEST_CASE("The DFKI pendulum is fitted on one run and predicts the other") {
  const Scratch scratch;
  if (!copy_studies(scratch, {"dfki_pendulum.toml"})) return;
  import_logs({shared_log("dfki_pendulum/july06_measured.csv"),
               shared_log("dfki_pendulum/july14_measured.csv"), "--time", "time", "--channel",
               "angle=position:rad", "--channel", "speed=velocity:rad/s", "--channel", "torque=torque:N*m"},
              scratch / "dfki_pendulum.h5");
  const json fit = summary_of("calibrate", scratch / "dfki_pendulum.toml", scratch / "fit");
  CHECK(fit["observations"] == 280);
  CHECK(number_at(fit, "/setups/replayed/traces/theta/rms") == Approx(0.0134).epsilon(0.03));
  CHECK(number_at(fit, "/setups/replayed/traces/theta/rms_before") == Approx(0.643).epsilon(0.03));
  // Each value, and its sd if the residuals were independent.
  const std::map<std::string, std::pair<double, double>> answers{{"inertia", {0.18655, 0.0014}},
                                                                 {"weight_torque", {3.5967, 0.022}},
                                                                 {"viscous", {0.01472, 0.00096}},
                                                                 {"coulomb", {0.1428, 0.0098}}};
  for (const auto& [name, answer] : answers) {
    INFO(name);
    CHECK(number_at(fit, "/parameters/" + name + "/value") == Approx(answer.first).margin(answer.second / 2));
    CHECK(number_at(fit, "/parameters/" + name + "/sd") / answer.second == Approx(8.5).margin(6.5));
  }
  CHECK(number_at(fit, "/correlation/inertia/weight_torque") > 0.98);
  CHECK(number_at(fit, "/correlation/viscous/coulomb") == Approx(-0.815).margin(0.115));

  const json unseen =
      summary_of("run", scratch / "fit/calibrated.toml", scratch / "run")["setups"]["unseen"]["measures"];
  CHECK(number_at(unseen, "/catch_time/model/median") == Approx(4.575).margin(0.055));
  CHECK(unseen["catch_time"]["verdict"] == "agrees");
  CHECK(number_at(unseen, "/swings/model/median") == 5);
}

TEST_CASE("The free swing's frictions are fitted, and predict where it stops") {
  const Scratch scratch;
  if (!copy_studies(scratch, {"free_swing.toml", "free_swing_viscous.toml"})) return;
  import_logs({shared_log("free_swing/swing.csv"), shared_log("free_swing/tail.csv")},
              scratch / "free_swing.h5");
  const auto check_rms = [](const json& fit, const std::string& key,
                            const std::map<std::string, double>& answers) {
    for (const auto& [setup, rms] : answers)
      CHECK(fit["setups"][setup]["traces"]["theta"][key].get<double>() == Approx(rms).epsilon(0.05));
  };
  const json viscous = summary_of("calibrate", scratch / "free_swing_viscous.toml", scratch / "viscous");
  check_rms(viscous, "rms_before", {{"early", 0.679}, {"late", 0.0246}, {"tail", 0.0325}});
  check_rms(viscous, "rms", {{"early", 0.0095}, {"late", 0.0548}, {"tail", 0.0346}});
  CHECK(number_at(viscous, "/parameters/weight_torque/value") == Approx(0.213194).epsilon(2e-4));
  CHECK(number_at(viscous, "/parameters/viscous/value") == Approx(1.8219e-4).epsilon(0.005));
  CHECK(number_at(viscous, "/parameters/viscous/sd") > 5.3e-8);

  const json full = summary_of("calibrate", scratch / "free_swing.toml", scratch / "full");
  check_rms(full, "rms", {{"early", 0.00259}, {"late", 0.0233}, {"tail", 0.004}});
  CHECK(full["parameters"]["viscous"]["bound"] == "min");
  CHECK(number_at(full, "/parameters/weight_torque/value") == Approx(0.21334).epsilon(2e-4));
  CHECK(number_at(full, "/parameters/coulomb/value") == Approx(5.066e-4).epsilon(0.01));
  CHECK(number_at(full, "/parameters/drag/value") == Approx(1.432e-5).epsilon(0.01));
  CHECK(number_at(full, "/parameters/start_angle/value") == Approx(-1.6191).margin(0.001));
  CHECK(number_at(full, "/parameters/start_speed/value") == Approx(1.839).margin(0.02));
  CHECK(number_at(full, "/parameters/hanging/value") == Approx(3.14245).margin(0.0002));
  CHECK(full["inseparable"][0]["parameters"] == json::array({"viscous", "coulomb", "drag"}));

  const json run = summary_of("run", scratch / "full/calibrated.toml", scratch / "run");
  check_rms(run, "rms", {{"early", 0.00259}});
  const json& tail = run["setups"]["tail"]["measures"];
  CHECK(number_at(tail, "/passes/model/median") == 14);
  CHECK(number_at(tail, "/last_pass/model/median") == Approx(5.28).margin(0.02));
  CHECK(number_at(tail, "/final_speed/model/median") == 0);
}

TEST_CASE("The posterior of lynx and hare is the published one, and its forecast keeps the skew") {
  const Scratch scratch;
  if (!copy_studies(scratch, {"lynx_hare.toml"})) return;
  import_logs({shared_log("lynx_hare/hudson-bay-lynx-hare.csv"), "--time", "Year"}, scratch / "lynx_hare.h5");
  const json fit = summary_of("calibrate", scratch / "lynx_hare.toml", scratch / "fit");
  CHECK(fit["converged"] == true);
  const std::map<std::string, std::pair<double, double>> answers{
      {"alpha", {0.549, 0.064}},      {"beta", {0.0279, 0.0042}},    {"gamma", {0.797, 0.089}},
      {"delta", {0.024, 0.0035}},     {"start_hare", {34.06, 2.92}}, {"start_lynx", {5.935, 0.53}},
      {"hare_noise", {0.248, 0.044}}, {"lynx_noise", {0.251, 0.044}}};
  for (const auto& [name, answer] : answers) {
    INFO(name);
    CHECK(number_at(fit, "/parameters/" + name + "/value") ==
          Approx(answer.first).margin(0.15 * answer.second));
    CHECK(number_at(fit, "/parameters/" + name + "/sd") == Approx(answer.second).epsilon(0.12));
  }
  CHECK(number_at(fit, "/correlation/alpha/beta") == Approx(0.90).margin(0.04));
  CHECK(number_at(fit, "/correlation/alpha/gamma") == Approx(-0.94).margin(0.04));
  CHECK(number_at(fit, "/correlation/gamma/delta") == Approx(0.92).margin(0.04));

  // Two more measures count the machines below the 5 % and 95 % points.
  const std::string shares =
      "model = 'fit/calibrated.toml'\n[measures]\nlow = { is = 'hare_1925 < 19.9' }\nhigh = { is = "
      "'hare_1925 < 37.4' }\n";
  const json forecast =
      summary_of("run", scratch.write("forecast.toml", shares), scratch / "run")["measures"];
  CHECK(number_at(forecast, "/lynx_peak/model/median") == Approx(46.9).epsilon(0.05));
  CHECK(number_at(forecast, "/hare_1925/model/median") == Approx(26.9).epsilon(0.05));
  CHECK(number_at(forecast, "/low/model/mean") == Approx(0.05).margin(0.02));
  CHECK(number_at(forecast, "/high/model/mean") == Approx(0.95).margin(0.02));
}

}  // namespace
}  // namespace uq::test
