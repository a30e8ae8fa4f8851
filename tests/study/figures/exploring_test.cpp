#include <array>
#include <cmath>
#include <numbers>

#include "report/render/html.hpp"
#include "report/validate/validation.hpp"
#include "study/figures/gathered.hpp"
#include "support/catch.hpp"

// The experiments in experiments/, against closed forms and recurrences written out here.
namespace uq::test {
namespace {

using results::Equilibrium;
using std::numbers::pi;

struct Swing {
  double angle = 0;
  double speed = 3;
};

Swing swing_rate(const Swing& at, double damping) {
  return {at.speed, -damping * at.speed - 9.8 * std::sin(at.angle)};
}

Swing moved(const Swing& at, const Swing& rate, double time) {
  return {at.angle + time * rate.angle, at.speed + time * rate.speed};
}

Swing euler_step(const Swing& at, double step, double damping) {
  return moved(at, swing_rate(at, damping), step);
}

Swing rk4_step(const Swing& at, double step, double damping) {
  const Swing k1 = swing_rate(at, damping);
  const Swing k2 = swing_rate(moved(at, k1, step / 2), damping);
  const Swing k3 = swing_rate(moved(at, k2, step / 2), damping);
  const Swing k4 = swing_rate(moved(at, k3, step), damping);
  return moved(moved(moved(moved(at, k1, step / 6), k2, step / 3), k3, step / 3), k4, step / 6);
}

std::size_t count_of(const results::Plane::Panel& panel, Equilibrium::Kind kind) {
  return std::ranges::count(panel.equilibria, kind, &Equilibrium::kind);
}

}  // namespace

TEST_CASE("A figure says which of its signals are too fast for its instants") {
  // A whole number of cycles lies between any two instants, so `fast` would be drawn as a constant.
  const Gathered gathered(api::for_study(Experiment::parse(R"toml(
states.slow = { start = 1, rate = "-slow" }
signals.fast = "cos(8000 * pi * t)"
figures = [{ show = "traces", of = ["slow", "fast"] }]
ensemble.duration = 1
)toml"),
                                         {}));
  CHECK(gathered.picture<results::Motion>().too_fast == std::vector<std::string>{"fast"});
}

TEST_CASE("The damped pendulum's film follows an independent solution to 1e-6") {
  const Gathered gathered(example("damped_pendulum"));
  const auto& film = gathered.picture<results::Motion>();
  REQUIRE(film.kind == FigureKind::film);
  REQUIRE(film.time.size() >= 150);
  CHECK(film.time.back() == 20);
  const results::Motion::Run& run = film.panels[0].ensembles[0].runs.at(0);
  Swing truth;
  double worst = 0;
  double worst_bob = 0;
  for (std::size_t i = 0; i < film.time.size(); ++i) {
    worst =
        std::max({worst, std::abs(run.values[0][i] - truth.angle), std::abs(run.values[1][i] - truth.speed)});
    worst_bob = std::max(worst_bob, std::abs(run.parts[2].numbers[0][i] - std::sin(truth.angle)));
    for (int part = 0; part < 40; ++part) truth = rk4_step(truth, film.time[1] / 40, 0.05);  // Good to 1e-10.
  }
  CHECK(worst < 1e-6);
  CHECK(worst_bob < 1e-6);
}

TEST_CASE("A sweep of amplitude gives the elliptic period, and the true swing falls behind the sine") {
  const Gathered gathered(example("small_angle"));
  const results::Sweep& sweep = gathered.validation.setups[0].sweep;
  REQUIRE(sweep.points.size() == 21);
  for (const results::Sweep::Point& point : sweep.points) {
    const double period = 4 / std::sqrt(9.8) * std::comp_ellint_1(std::sin(point.at[0] / 2));
    CHECK(std::abs(point.measures[0].model.median - period) < 1e-6);
  }

  const auto& traces = gathered.picture<results::Motion>();
  REQUIRE(traces.panels.size() == 6);
  std::ptrdiff_t last_lag = -1;
  for (const results::Motion::Panel& panel : traces.panels) {
    const auto first_pass = [&](std::size_t ensemble) {
      const results::Series& angle = panel.ensembles.at(ensemble).runs.at(0).values[0];
      return std::ranges::find_if(angle, [](double value) { return value < 0; }) - angle.begin();
    };
    CHECK(first_pass(0) - first_pass(1) > last_lag);
    last_lag = first_pass(0) - first_pass(1);
  }
}

TEST_CASE("The pendulum's portraits have its equilibria, loops, bands and separatrix") {
  const Gathered gathered(example("phase_space"));
  const auto& portrait = gathered.picture<results::Plane>(2);
  REQUIRE(portrait.panels.size() == 2);
  const results::Plane::Panel& free = portrait.panels[0];
  const results::Plane::Panel& damped = portrait.panels[1];

  REQUIRE(free.equilibria.size() == 5);
  for (std::size_t i = 0; i < 5; ++i) {
    CHECK(std::abs(free.equilibria[i].x - (static_cast<double>(i) - 2) * pi) < 1e-9);
    CHECK(free.equilibria[i].kind == (i % 2 == 0 ? Equilibrium::Kind::centre : Equilibrium::Kind::saddle));
    CHECK(std::abs(free.equilibria[i].eigenvalues[0]) == Approx(std::sqrt(9.8)).epsilon(1e-7));
  }
  CHECK(count_of(damped, Equilibrium::Kind::stable) == 3);
  CHECK(count_of(damped, Equilibrium::Kind::saddle) == 2);
  CHECK(damped.equilibria[2].eigenvalues[0].real() == Approx(-0.25).epsilon(1e-7));

  // The separatrix is |omega| = 2 sqrt(g/L) |cos(theta/2)|, and so is 2 sqrt(g/L) at the bottom.
  double worst = 0;
  double fastest = 0;
  for (const results::Path& path : free.separatrices) {
    for (std::size_t i = 0; i < path.x.size(); ++i) {
      worst = std::max(
          worst, std::abs(std::abs(path.y[i]) - 2 * std::sqrt(9.8) * std::abs(std::cos(path.x[i] / 2))));
      if (std::abs(path.x[i]) < 0.1) fastest = std::max(fastest, path.y[i]);
    }
  }
  CHECK(worst < 1e-6);
  CHECK(fastest == Approx(2 * std::sqrt(9.8)).epsilon(1e-4));  // The nearest sample is up to 0.02 rad off.

  std::array<int, 2> spinning_or_not{};
  for (const results::Path& path : free.flows) {
    const bool spins = path.y[0] * path.y[0] / 2 > 9.8 * (1 + std::cos(path.x[0]));
    const auto [least, most] = std::ranges::minmax(path.y);
    if (spins) CHECK(least * most > 0);
    if (!spins && path.x.size() == portrait.flow_time.size()) CHECK(least * most < 0);
    ++spinning_or_not.at(spins ? 0 : 1);
  }
  CHECK(std::ranges::min(spinning_or_not) > 100);
}

TEST_CASE("Van der Pol and lynx-hare get their equilibria from the same feature") {
  const Gathered oscillator(example("van_der_pol"));
  const auto& source = oscillator.picture<results::Plane>().panels[0].equilibria;
  REQUIRE(source.size() == 1);
  CHECK(source[0].kind == Equilibrium::Kind::unstable);
  CHECK(source[0].eigenvalues[0].real() == Approx(0.75).epsilon(1e-7));  // mu / 2

  const Gathered animals(example("lynx_hare"));
  const auto& points = animals.picture<results::Plane>().panels[0].equilibria;
  REQUIRE(points.size() == 2);
  CHECK(points[0].kind == Equilibrium::Kind::saddle);
  CHECK(points[1].kind == Equilibrium::Kind::centre);
  CHECK(points[1].x == Approx(0.8 / 0.024).epsilon(1e-9));
  CHECK(points[1].y == Approx(0.55 / 0.028).epsilon(1e-9));
  CHECK(points[1].eigenvalues[0].imag() == Approx(std::sqrt(0.55 * 0.8)).epsilon(1e-7));
}

TEST_CASE("Equilibria are those of all states, and none is claimed where dry friction holds") {
  const Gathered lorenz(spec::load_text(R"~(
    states.x = { start = 1, rate = "10 * (y - x)" }
    states.y = { start = 1, rate = "x * (28 - z) - y" }
    states.z = { start = 20, rate = "x * y - 8 / 3 * z" }
    ensemble.duration = 8
    figures = [{ show = "field", of = [{ is = "x", min = -20, max = 20 }, { is = "z", min = -5, max = 50 }] }])~"));
  const auto& points = lorenz.picture<results::Plane>().panels[0].equilibria;
  REQUIRE(points.size() == 3);
  CHECK(points[2].x == Approx(std::sqrt(72.0)).epsilon(1e-9));
  CHECK(points[2].y == Approx(27).epsilon(1e-9));
  CHECK(points[1].eigenvalues[0].real() == Approx((std::sqrt(1201.0) - 11) / 2).epsilon(1e-6));

  const Gathered block(spec::load_text(R"~(
    states.x = { start = 2, rate = "v" }
    states.v = { rate = "-x - friction(v, 0.2)" }
    ensemble.duration = 10
    figures = [{ show = "field" }])~"));
  CHECK(block.picture<results::Plane>().panels[0].equilibria.empty());
}

TEST_CASE("Fixed steps are the textbook recurrences, of order 1 and 4") {
  const Gathered gathered(example("stepping"));
  const auto& stepping = gathered.picture<results::Stepping>();
  REQUIRE(stepping.tracks.size() == 4);
  for (std::size_t i = 1; i < 4; ++i) {
    const results::Stepping::Track& track = stepping.tracks[i];
    Swing swing;
    double worst = 0;
    for (std::size_t sample = 0; sample < track.time.size(); ++sample) {
      worst = std::max({worst,
                        std::abs(track.path.x[sample] - swing.angle) / std::max(1.0, std::abs(swing.angle)),
                        std::abs(track.path.y[sample] - swing.speed) / 3});
      for (long step = 0; step < std::lround(track.time[1] / track.step); ++step) {
        swing = (track.stepper == "euler" ? euler_step : rk4_step)(swing, track.step, 0.3);
      }
    }
    INFO(track.stepper << " at " << track.step);
    CHECK(worst < 1e-12);
    const bool spirals_out = track.energy.back() > track.energy.front();
    CHECK(spirals_out == (track.stepper == "euler" && track.step == 0.05));
  }
  REQUIRE(stepping.convergence.size() == 2);
  CHECK(stepping.convergence[0].order == Approx(1).margin(0.05));
  CHECK(stepping.convergence[1].order == Approx(4).margin(0.1));

  const std::string page =
      report::render_html(report::page(gathered.validation, gathered.figures, gathered.experiment.model));
  CHECK_THAT(page, Says("1 of 3 fixed steps is too coarse"));
}

}  // namespace uq::test
