#include "study/calibrate/rigs.hpp"

#include <cmath>
#include <complex>

#include "sampling/random.hpp"
#include "study/calibrate/calibrate.hpp"
#include "study/studies.hpp"
#include "support/catch.hpp"

namespace uq::test {

bench::Recording Pendulum::log(const std::string& name, std::uint64_t seed) const {
  const auto unit = [](const char* text) { return units::parse_unit(text, {}); };
  bench::Recording run{
      name, {}, {{"angle", {}, unit("rad")}, {"speed", {}, unit("rad/s")}, {"torque", {}, unit("N*m")}}};
  sampling::Stream random{seed, "rig noise"};
  using State = std::complex<double>;  // Angle and speed.
  State state{start_angle, 0};
  double error = random.normal();
  for (int i = 0; i <= std::lround(duration / interval); ++i) {
    const double drive = torque ? torque(i * interval, state.real(), state.imag()) : 0;
    error = memory * error + std::sqrt(1 - memory * memory) * random.normal();
    run.time.push_back(i * interval);
    run.channels[0].values.push_back(state.real() + noise * error);
    run.channels[1].values.push_back(state.imag() + 10 * noise * random.normal());
    run.channels[2].values.push_back(drive);
    const auto rate = [&](State at) {
      return State{at.imag(), (drive - weight * std::sin(at.real()) - viscous * at.imag()) / inertia};
    };
    const double step = interval / 4;  // RK4 is then right to 1e-6, far within the noise.
    for (int k = 0; k < 4; ++k) {
      const State k1 = rate(state);
      const State k2 = rate(state + step / 2 * k1);
      const State k3 = rate(state + step / 2 * k2);
      state += step / 6 * (k1 + 2.0 * k2 + 2.0 * k3 + rate(state + step * k3));
    }
  }
  return run;
}

std::string pendulum_file(const std::string& parameters, const std::string& rest) {
  return "[parameters]\n" + parameters + R"toml(
[states]
theta = { unit = "rad", start = "start_angle", rate = "omega" }
omega = { unit = "rad/s", rate = "(drive - weight * sin(theta) - viscous * omega) / inertia" }
[held]
drive = "0 N*m"
[bench]
file = "rig.h5"
)toml" + rest;
}

results::Calibration calibrated(const std::string& file, const std::vector<bench::Recording>& runs,
                                int threads) {
  const Options options{.threads = threads};
  return study::calibrate(study::ready_to_fit(on_bench(spec::load_text(file), runs), options), options);
}

nlohmann::json summary_of(const std::string& command, const std::filesystem::path& file,
                          const std::filesystem::path& out, const std::vector<std::string>& options) {
  std::vector<std::string> arguments{command, file.string(), "--out", out.string()};
  arguments.insert(arguments.end(), options.begin(), options.end());
  const Finished finished = run_uq(arguments);
  INFO(finished.err);
  REQUIRE(finished.status == 0);
  return nlohmann::json::parse(read(out / "summary.json"));
}

void import_logs(std::vector<std::string> arguments, const std::filesystem::path& out) {
  arguments.insert(arguments.begin(), {"import", "--out", out.string()});
  const Finished finished = run_uq(arguments);
  INFO(finished.err);
  REQUIRE(finished.status == 0);
}

}  // namespace uq::test
