#include <cmath>

#include "sampling/random.hpp"
#include "study/calibrate/rigs.hpp"
#include "study/studies.hpp"
#include "support/catch.hpp"

namespace uq::test {
namespace {

/// A lag whose input is shaken every 10 ms, and `spare`, whose noise reaches nothing.
std::string shaken_lag(const std::string& sd, const std::string& calibrate) {
  return "[parameters]\nlevel = 1.5\nrate = 1\nsd = " + sd + R"toml(
[states]
x = { rate = "rate * (level + shake - x)" }
[held]
shake = 0
spare = 0
[[events]]
every = 0.01
set = ["shake = noise(sd)", "spare = noise(1)"]
[bench]
channels.x = "x"
[calibrate]
match = ["x"]
)toml" + calibrate +
         "\n";
}

/// The exact solution at level 2 and rate 2, through a sensor with noise of 0.002.
std::vector<bench::Recording> shaken_log(double sd, std::uint64_t seed) {
  sampling::Stream random{seed, "shaken rig"};
  double x = 0;
  return {log_of("run", 3, [&](double /*time*/) {
    const double read = x + 0.002 * random.normal();
    x += (2 + sd * random.normal() - x) * -std::expm1(-2 * 0.01);
    return read;
  })};
}

const std::string both = "fit = ['level', 'rate']\n";
// The posterior trusts a stated noise, so nothing in the residuals can widen it.
const std::string trusting = both + "method = 'bayes'\nnoise = { x = 0.002 }";

TEST_CASE("A margin is no narrower than the rig's own noise allows") {
  const results::Calibration fit = calibrated(shaken_lag("0.3", trusting), shaken_log(0.3, 1));
  // 300 shakes of 0.3 leave their mean uncertain by 0.017, and the model's own draw adds about as much again.
  CHECK(fit.parameters[0].sd > 0.017);
  CHECK(fit.parameters[0].sd < 0.07);
}

TEST_CASE("Margins hold the truth whichever draw of its noise the model met", "[.slow]") {
  for (const std::string& method : {both, trusting}) {
    int held = 0;
    for (std::uint64_t rig = 1; rig <= 20; ++rig) {
      const std::string file = shaken_lag("0.3", method) + "[ensemble]\nseed = " + std::to_string(rig) + "\n";
      for (const results::Fitted& fitted : calibrated(file, shaken_log(0.3, rig)).parameters)
        held += fitted.low < 2 && fitted.high > 2 ? 1 : 0;
    }
    CHECK(held >= 34);  // 38 are expected, with an sd of 1.4.
  }
}

TEST_CASE("Noise that does not reach what is matched changes nothing") {
  const results::Calibration fit = calibrated(shaken_lag("0", both), shaken_log(0, 1));
  CHECK(fit.warnings.empty());
  CHECK(fit.parameters[0].sd == Approx(fit.parameters[0].independent_sd).epsilon(0.2));
}

TEST_CASE("The sd of a noise cannot be fitted to a trace of another draw") {
  CHECK_THROWS_WITH(calibrated(shaken_lag("0.3", "fit = ['level', 'rate', 'sd']"), shaken_log(0.3, 1)),
                    Says("the effect of 'sd' depends on the draw"));
}

}  // namespace
}  // namespace uq::test
