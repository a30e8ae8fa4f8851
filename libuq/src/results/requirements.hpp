#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "results/estimates.hpp"

// Where a requirement was judged, for `uq run` and `uq risk` alike.
namespace uq::results {

struct SweepAxis {
  std::string name;
  Display display;
  std::vector<double> values;
  bool fixed = false;  // The setup sets the parameter, so its runs are alike all along the axis.
};

/// The swept parameters' values at a point of the grid. The last axis runs fastest.
inline std::vector<double> coordinates(const std::vector<SweepAxis>& axes, std::size_t point) {
  std::vector<double> at(axes.size());
  for (std::size_t axis = axes.size(); axis-- > 0; point /= axes[axis].values.size())
    at[axis] = axes[axis].values[point % axes[axis].values.size()];
  return at;
}

/// The first point of the grid that differs from this one only along fixed axes.
inline std::size_t first_alike(const std::vector<SweepAxis>& axes, std::size_t point) {
  for (std::size_t axis = axes.size(), stride = 1; axis-- > 0; stride *= axes[axis].values.size()) {
    if (axes[axis].fixed) point -= point / stride % axes[axis].values.size() * stride;
  }
  return point;
}

/// One setup, at one point of the sweep, as on one bench run.
struct Scenario {
  std::string setup;  // Empty without [setups].
  std::size_t point = 0;
  std::uint32_t run = 0;                // Its place among the setup's bench runs.
  std::string bench_run;                // Empty unless the setup's bench runs differ.
  std::vector<std::size_t> fixed_axes;  // Those whose parameter the setup sets.
};

/// The values that the sweep gives in a scenario, each with its axis.
inline std::vector<std::pair<const SweepAxis*, double>> swept_values(const std::vector<SweepAxis>& axes,
                                                                     const Scenario& scenario) {
  const std::vector<double> at = coordinates(axes, scenario.point);
  std::vector<std::pair<const SweepAxis*, double>> swept;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (std::ranges::count(scenario.fixed_axes, axis) == 0) swept.emplace_back(&axes[axis], at[axis]);
  }
  return swept;
}

/// A reason why the runs that were simulated may not be the model's true ones.
enum class Doubt : std::uint8_t {
  replay,  // The bench does not show what lies between the samples of a replayed input.
  step,    // The step is fixed.
  solver,  // The tolerance was missed.
};

/// What came of judging a requirement again under each doubt.
struct Doubts {
  std::set<Doubt> covered;       // The bounds allow for these.
  std::set<Doubt> decisive;      // These change the verdict.
  bool move_figure = false;      // Some change how often it fails.
  std::optional<Outcome> alone;  // The verdict without them, if there are any.
};

/// Higher is worse.
constexpr int severity(Outcome outcome) {
  if (outcome == Outcome::met) return 0;
  return outcome == Outcome::undecided ? 1 : 2;
}

constexpr Outcome worse(Outcome a, Outcome b) { return severity(b) > severity(a) ? b : a; }

/// The scenarios behind a verdict.
struct Scenarios {
  Scenario worst;
  std::size_t met = 0;
  std::size_t undecided = 0;
  std::size_t failed = 0;
  std::vector<Outcome> points;  // With a sweep: the worst at each point of its grid.
  Doubts doubts;

  [[nodiscard]] std::size_t count() const { return met + undecided + failed; }
  void add(Outcome outcome) {
    ++(outcome == Outcome::met ? met : outcome == Outcome::failed ? failed : undecided);
  }
  /// Counts in those of another setup, and leaves `worst` as it is.
  void add(const Scenarios& more) {
    met += more.met;
    undecided += more.undecided;
    failed += more.failed;
    doubts.covered.insert(more.doubts.covered.begin(), more.doubts.covered.end());
    doubts.decisive.insert(more.doubts.decisive.begin(), more.doubts.decisive.end());
    for (std::size_t i = 0; i < std::min(points.size(), more.points.size()); ++i)
      points[i] = worse(points[i], more.points[i]);
  }
};

/// Widens the interval to hold that of the same requirement under a doubt, and leaves undecided what came out
/// otherwise there.
template <typename Judged>
void cover(Judged& own, const Judged& other, Doubt doubt) {
  constexpr double same_figure = 0.01;  // Relative, and less than two printed digits show.
  own.failure.low = std::min(own.failure.low, other.failure.low);
  own.failure.high = std::max(own.failure.high, other.failure.high);
  Scenarios& scenarios = own.scenarios;
  for (std::size_t i = 0; i < scenarios.points.size(); ++i) {
    if (scenarios.points[i] != other.scenarios.points[i]) scenarios.points[i] = Outcome::undecided;
  }
  const std::size_t count = scenarios.count();
  scenarios.met = std::min(scenarios.met, other.scenarios.met);
  scenarios.failed = std::min(scenarios.failed, other.scenarios.failed);
  scenarios.undecided = count - scenarios.met - scenarios.failed;

  Doubts& doubts = scenarios.doubts;
  doubts.covered.insert(doubt);
  const auto [least, most] = std::minmax(own.failure.value, other.failure.value);
  doubts.move_figure = doubts.move_figure || most - least > same_figure * std::min(most, 1 - least);
  if (!doubts.alone) doubts.alone = own.outcome;
  if (other.outcome == doubts.alone) return;
  own.outcome = Outcome::undecided;
  doubts.decisive.insert(doubt);
}

/// The places of judged requirements, the worst first and otherwise in order.
template <typename Judged>
std::vector<const Judged*> worst_first(const std::vector<Judged>& requirements) {
  std::vector<const Judged*> ordered;
  ordered.reserve(requirements.size());
  for (const Judged& requirement : requirements) ordered.push_back(&requirement);
  std::ranges::stable_sort(ordered, {}, [](const Judged* one) { return -severity(one->outcome); });
  return ordered;
}

}  // namespace uq::results
