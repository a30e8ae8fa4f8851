#include <cmath>

#include "sampling/random.hpp"
#include "spec/experiment.hpp"
#include "store/bench_file.hpp"
#include "study/calibrate/rigs.hpp"
#include "study/studies.hpp"
#include "support/catch.hpp"

namespace uq::test {
namespace {

const std::string true_values = "inertia = '0.02 kg*m^2'\nweight = '0.7 N*m'\nviscous = '0.002 N*m*s'\n";
const std::string true_start = "start_angle = '1 rad'\n";
const std::string angle_channel = "[bench.channels]\ntheta = 'angle'\n";
const std::string driven_setup =
    angle_channel + "drive = 'torque'\n[setups.driven]\nruns = '*'\nreplay = ['drive']\n";

std::string fitting(const std::string& names, const std::string& match = "'theta'") {
  return "[calibrate]\nfit = [" + names + "]\nmatch = [" + match + "]\n";
}

double shaking(double time, double /*angle*/, double /*speed*/) { return 0.1 * std::sin(3.3 * time); }

/// Within four of its own standard deviations, which are themselves within `share` of the truth.
void check_found(const results::Fitted& fitted, double truth, double share) {
  INFO(fitted.name << " = " << fitted.value << " +- " << fitted.sd);
  CHECK(std::abs(fitted.value - truth) < 4 * fitted.sd);
  CHECK(fitted.sd < share * std::abs(truth));
}

TEST_CASE("Inertia and weight are found over ten swings when both are off by a factor of two") {
  const std::vector runs{Pendulum{.torque = shaking}.log("run", 1)};
  for (const char* inertia : {"0.01", "0.04"}) {
    for (const char* weight : {"0.35", "1.4"}) {
      const std::string starts = std::string{"inertia = '"} + inertia + " kg*m^2'\nweight = '" + weight +
                                 " N*m'\nviscous = '0 N*m*s'\n";
      const results::Calibration fit = calibrated(
          pendulum_file(starts + true_start, driven_setup + fitting("'inertia', 'weight', 'viscous'")), runs);
      check_found(fit.parameters[0], 0.02, 0.005);
      check_found(fit.parameters[1], 0.7, 0.005);
      check_found(fit.parameters[2], 0.002, 0.005);
      CHECK(!fit.piece);
    }
  }
}

TEST_CASE("A free swing shows only torques over inertia, and the fit says so") {
  const std::string starts = "inertia = '0.04 kg*m^2'\nweight = '0.35 N*m'\nviscous = '0.001 N*m*s'\n";
  const results::Calibration fit = calibrated(
      pendulum_file(starts + true_start, angle_channel + fitting("'inertia', 'weight', 'viscous'")),
      {Pendulum{}.log("run", 2)});
  CHECK(fit.parameters[1].value / fit.parameters[0].value == Approx(35).epsilon(1e-3));
  REQUIRE(!fit.inseparable.empty());
  CHECK(fit.inseparable[0].exactly);
  CHECK(fit.inseparable[0].parameters == std::vector<std::string>{"inertia", "weight", "viscous"});
}

TEST_CASE("A parameter that is drawn for each run is fitted for each, on any number of threads") {
  const std::vector<double> angles{0.8, 1.1, 1.3};
  std::vector<bench::Recording> runs;
  runs.reserve(angles.size());
  for (const double angle : angles)
    runs.push_back(
        Pendulum{.start_angle = angle, .duration = 4}.log("run" + std::to_string(runs.size()), runs.size()));
  runs[1].channels[0].values[50] = results::undefined;
  const std::string file = pendulum_file(
      true_values + "start_angle = { dist = 'normal', mean = '1 rad', sd = '0.3 rad', per = 'run' }\n",
      angle_channel + fitting("'viscous', 'start_angle'"));
  const results::Calibration fit = calibrated(file, runs, 1);
  check_found(fit.parameters[0], 0.002, 0.01);
  REQUIRE(fit.parameters[1].runs.size() == 3);
  for (std::size_t i = 0; i < 3; ++i)
    CHECK(fit.parameters[1].runs[i].value == Approx(angles[i]).margin(0.002));
  CHECK(fit.observations == 3 * 201 - 1);
  CHECK(calibrated(file, runs, 2).parameters[0].value == fit.parameters[0].value);
}

TEST_CASE("A sensor's gain is fitted although it changes the replayed input") {
  bench::Recording run = Pendulum{.torque = shaking}.log("run", 3);
  for (double& torque : run.channels[2].values) torque *= 1.2;
  const std::string setup =
      angle_channel + "drive = 'torque / gain'\n[setups.driven]\nruns = '*'\nreplay = ['drive']\n";
  check_found(
      calibrated(pendulum_file(true_values + true_start + "gain = 1\n", setup + fitting("'gain'")), {run})
          .parameters[0],
      1.2, 0.005);
}

TEST_CASE("Measures are matched, with margins from the runs' scatter or from one log's noise") {
  const std::string measures =
      "[marks]\npass = { crossing = 'theta', deadband = '0.1 rad' }\n[measures]\nfall = { is = 'at(pass, t)' "
      "}\nswing = { is = 'rms(start, end, theta)' }\n";
  const std::string starts = "inertia = '0.02 kg*m^2'\nweight = '0.5 N*m'\nviscous = '0.004 N*m*s'\n";
  const std::string file = pendulum_file(
      starts + true_start, angle_channel + measures + fitting("'weight', 'viscous'", "'fall', 'swing'"));
  std::vector<bench::Recording> runs;
  for (const std::size_t count : {1U, 8U}) {
    while (runs.size() < count)
      runs.push_back(Pendulum{.interval = 0.005}.log("run" + std::to_string(runs.size()), 10 + runs.size()));
    const results::Calibration fit = calibrated(file, runs);
    check_found(fit.parameters[0], 0.7, 0.01);
    check_found(fit.parameters[1], 0.002, 0.01);
  }
}

TEST_CASE("The margin of a parameter that is not fitted is carried into the fit") {
  const std::string values =
      "inertia = { dist = 'normal', mean = '0.02 kg*m^2', sd = '3 %' }\nweight = '0.6 N*m'\nviscous = '0.002 "
      "N*m*s'\n";
  const results::Calibration fit = calibrated(
      pendulum_file(values + true_start, angle_channel + fitting("'weight'")), {Pendulum{}.log("run", 4)});
  // The log fixes weight over inertia, so the weight is known exactly as well as the inertia is.
  CHECK(fit.parameters[0].sd / 0.7 == Approx(0.03).epsilon(0.08));
  REQUIRE(fit.nuisances.size() == 1);
  for (std::size_t i = 0; i < 20; ++i)
    CHECK(fit.parameters[0].draws[i] / fit.nuisances[0].draws[i] == Approx(35).epsilon(0.003));
}

TEST_CASE("An arm that is balanced upright is fitted in pieces") {
  const auto balance = [](double time, double angle, double speed) {
    return -2.5 * (angle - 3.14159) - 0.2 * speed + 0.5 * std::sin(4 * time) + 0.4 * std::sin(11 * time);
  };
  const Pendulum rig{.viscous = 0.02, .start_angle = 3, .interval = 0.01, .noise = 0.001, .torque = balance};
  const std::string starts =
      "inertia = '0.03 kg*m^2'\nweight = '0.5 N*m'\nviscous = '0.01 N*m*s'\nstart_angle = '3 rad'\n";
  const results::Calibration fit = calibrated(
      pendulum_file(starts, driven_setup + fitting("'inertia', 'weight', 'viscous'")), {rig.log("run", 5)});
  REQUIRE(fit.piece);
  check_found(fit.parameters[0], 0.02, 0.01);
  check_found(fit.parameters[1], 0.7, 0.01);
  check_found(fit.parameters[2], 0.02, 0.05);
  CHECK(fit.setups[0].matched[0].rms_in_pieces == Approx(0.001).epsilon(0.15));
}

TEST_CASE("calibrated.toml runs as it is, with the fit's margins and correlations") {
  const Scratch scratch;
  store::add_runs(scratch / "rig.h5", std::vector{Pendulum{.torque = shaking}.log("run \"1\"", 6)});
  const std::string measures =
      "[measures]\nown_weight = { is = 'weight' }\nratio = { is = 'weight / inertia' }\n";
  const auto file = scratch.write(
      "my rig.toml",
      "title = '<b>\"A\"</b>'\n" +
          pendulum_file(true_values + true_start, driven_setup + measures + fitting("'inertia', 'weight'")));
  const nlohmann::json fit = summary_of("calibrate", file, scratch / "a/fit", {});
  const nlohmann::json run = summary_of("run", scratch / "a/fit/calibrated.toml", scratch / "run");
  const double weight_sd = fit["parameters"]["weight"]["sd"];
  const double inertia_sd = fit["parameters"]["inertia"]["sd"];
  const double correlation = fit["correlation"]["weight"]["inertia"];
  const double a = weight_sd / 0.7;
  const double b = inertia_sd / 0.02;
  // 1,000 machines give an sd to 2 %.
  CHECK(run["measures"]["own_weight"]["model"]["sd"].get<double>() == Approx(weight_sd).epsilon(0.1));
  CHECK(run["measures"]["ratio"]["model"]["sd"].get<double>() ==
        Approx(35 * std::sqrt(a * a + b * b - 2 * correlation * a * b)).epsilon(0.1));
  CHECK(spec::load(scratch / "a/fit/calibrated.toml").bench->fitted == std::vector<std::string>{"run \"1\""});
  CHECK(read(scratch / "a/fit/report.html").find("<b>\"A\"") == std::string::npos);
}

TEST_CASE("A search that is stopped by runs of too many steps has not converged") {
  // `p` hardly touches `x`, but rings over 100,000 times faster at the true k than at the start.
  const std::string file = R"toml(
parameters = { k = 0.1 }
signals = { w = "exp(25 * k)" }
bench = { channels.x = "x" }
calibrate = { fit = ["k"], match = ["x"] }
[states]
x = { start = "1", rate = "-k * x + 1e-9 * p" }
p = { start = "1", rate = "w * q" }
q = { rate = "-w * p" }
)toml";
  const results::Calibration fit =
      calibrated(file, {log_of("run", 0.6, [](double time) { return std::exp(-0.6 * time); })});
  CHECK(!fit.converged);
  CHECK(fit.obstacle == results::Calibration::Obstacle::failed_runs);
}

TEST_CASE("What cannot be fitted is refused with its cause") {
  const std::vector runs{Pendulum{.duration = 1}.log("run", 7)};
  const auto attempt = [&](const std::string& values, const std::string& rest) {
    return calibrated(pendulum_file(values + true_start, rest), runs);
  };
  CHECK_THROWS_WITH(attempt(true_values, angle_channel), Says("no [calibrate] table"));
  CHECK_THROWS_WITH(attempt("inertia = '0.02 kg*m^2'\nweight = '0.7 N*m'\nviscous = 0\n",
                            angle_channel + fitting("'viscous'")),
                    Says("its 0 has no unit"));
  CHECK_THROWS_WITH(
      attempt(true_values, angle_channel + "[setups.a]\nruns = '*'\nparameters = { weight = '1 N*m' }\n" +
                               fitting("'weight'")),
      Says("every fitted setup"));
  CHECK_THROWS_WITH(attempt(true_values, angle_channel + "[measures]\nfast = { is = 'at(end, omega)' }\n" +
                                             fitting("'weight'", "'fast'")),
                    Says("has a value of 'fast'"));
  CHECK_THROWS_WITH(attempt(true_values + "gain = { each = [1, 2] }\n", angle_channel + fitting("'weight'")),
                    Says("'gain' is swept"));
}

TEST_CASE("Over 100 rigs with correlated noise, 95 % intervals hold the truth 88 to 99 times", "[.slow]") {
  const std::string starts = "inertia = '0.025 kg*m^2'\nweight = '0.6 N*m'\nviscous = '0.001 N*m*s'\n";
  // The rig holds its torque. Unstated, the intervals would also cover the other ways, and be wider than
  // noise asks.
  const std::string setup =
      angle_channel + "drive = 'torque'\n[setups.driven]\nruns = '*'\nreplay.drive = 'held'\n";
  const std::string file =
      pendulum_file(starts + true_start, setup + fitting("'inertia', 'weight', 'viscous'"));
  for (const double memory : {0.0, 0.8, 0.95, 0.99}) {
    std::vector<int> held(3);
    for (std::uint64_t seed = 0; seed < 100; ++seed) {
      sampling::Stream random{seed, "rig"};
      const std::vector truth{0.02 * (1 + 0.05 * random.normal()), 0.7 * (1 + 0.05 * random.normal()),
                              0.002 * (1 + 0.2 * random.normal())};
      const Pendulum rig{.inertia = truth[0],
                         .weight = truth[1],
                         .viscous = truth[2],
                         .noise = 0.01,
                         .memory = memory,
                         .torque = shaking};
      const results::Calibration fit = calibrated(file, {rig.log("run", seed)}, 1);
      for (std::size_t k = 0; k < 3; ++k)
        held[k] += std::abs(fit.parameters[k].value - truth[k]) < 1.96 * fit.parameters[k].sd ? 1 : 0;
    }
    WARN("correlation " << memory << " between samples: " << held[0] << ", " << held[1] << ", " << held[2]);
    for (const int count : held) CHECK((count >= 88 && count <= 99));
  }
}

}  // namespace
}  // namespace uq::test
