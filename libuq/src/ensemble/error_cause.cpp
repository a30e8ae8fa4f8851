// The evidence comes from perturbed runs. A perturbation at the level of rounding shows how much the model
// magnifies any error (its condition number), and how much of an error is rounding. Perturbations about as
// large as the tolerance, one to each side, show a jump: one side moves as far as the error did, and the
// other hardly at all. An error that neither explains is the stepper's own.

#include "ensemble/error_cause.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

namespace uq::ensemble {
namespace {

constexpr double magnified = 1e-11;  // What a change of a few ulp must grow to: ten thousand times itself.

/// Each continuous input moves by `share` of itself: all one way, or by turns up and down.
Rows perturbed(const Repeater& repeater, Rows rows, double share, bool by_turns = false) {
  for (const Eigen::Index input : repeater.continuous) {
    rows.values.col(input) *= 1 + share;
    if (by_turns) share = -share;
  }
  return rows;
}

/// The tolerance moves too: that changes the rounding of each step, even in a model without inputs.
Differences rounding_response(const Repeater& repeater, const Rows& rows, double tolerance,
                              const Eigen::MatrixXd& scales) {
  constexpr double few_ulp = 1e-15;
  constexpr double other_steps = 1 + 1e-12;
  return differences(repeater.run(perturbed(repeater, rows, few_ulp), tolerance * other_steps),
                     repeater.run(rows, tolerance), scales);
}

/// Whether a row misses by a count, a condition or the presence of a measure, and by nothing else as large.
bool misses_by_a_jump(const Differences& errors, Eigen::Index row) {
  Eigen::Index worst = 0;
  errors.relative.row(row).maxCoeff(&worst);
  if (worst == errors.absolute.cols()) return false;
  const double difference = errors.absolute(row, worst);
  return !(difference > std::floor(difference));
}

Eigen::ArrayX<bool> has_one_sided_response(const Repeater& repeater, const Rows& rows, double tolerance,
                                           const Differences& errors) {
  constexpr std::array distances{1e-2, 1e-1, 1.0, 1e1, 1e2};  // In tolerances.
  constexpr double as_far = 1.0 / 3;
  constexpr double hardly = 1.0 / 30;
  const double tight = std::max(tolerance / 100, finest_tolerance);
  const Outputs accurate = repeater.run(rows, tight);
  const Eigen::ArrayXd error = errors.by_row().min(1);
  Eigen::ArrayX<bool> found = Eigen::ArrayX<bool>::Constant(error.size(), false);
  for (const bool by_turns : {false, true}) {
    for (const double distance : distances) {
      const auto response = [&](double side) {
        const Rows moved = perturbed(repeater, rows, side * distance * tolerance, by_turns);
        return differences(repeater.run(moved, tight), accurate, errors.scales).by_row();
      };
      const Eigen::ArrayXd up = response(1);
      const Eigen::ArrayXd down = response(-1);
      found = found || (up.max(down) >= as_far * error && up.min(down) <= hardly * error);
      if (found.all()) return found;
    }
  }
  return found;
}

/// How far the states stray along each run.
struct StateEvidence {
  Eigen::ArrayXd error;
  Eigen::ArrayXd rounding_response;
  Eigen::ArrayXd tolerance_response;  // To the tolerance of a repeat, without its dither or its split steps.
};

StateEvidence follow_states(const Repeater& repeater, const Rows& rows, double tolerance) {
  constexpr std::size_t most_probed = 32;
  constexpr int samples = 32;
  const spec::Model& model = repeater.simulator->model();
  Request request = repeater.simulator->request();
  request.probes.clear();
  const std::size_t probed = std::min(model.states.size(), most_probed);
  for (std::size_t i = 0; i < probed; ++i) {
    const spec::State& state = model.states[i * model.states.size() / probed];
    request.probes.push_back({state.name, state.where});
  }
  const Simulator simulator(model, request);
  const auto with_samples = [&](const Rows& some, const Repeater::Work& work) {
    repeater.split(some, [&](const std::vector<Eigen::Index>& set, RunOptions options) {
      options.sample_times.clear();
      for (int i = 1; i <= samples; ++i) options.sample_times.push_back(options.duration * i / samples);
      work(set, options);
    });
  };
  const Repeater follower{&simulator, with_samples, repeater.continuous};
  const Outputs tighter = follower.run(rows, std::max(tolerance / 100, finest_tolerance));
  return {follower.errors(rows, tolerance).value().relative.rightCols(1),
          rounding_response(follower, rows, tolerance, {}).relative.rightCols(1),
          differences(follower.run(rows, tolerance), tighter, {}).relative.rightCols(1)};
}

}  // namespace

Eigen::ArrayX<bool> find_grazes(const Repeater& repeater, const Rows& rows, double tolerance) {
  constexpr double calm = 10 * magnified;  // In chaos, one side may stay near by chance.
  const Differences errors = repeater.errors(rows, tolerance).value();
  Eigen::ArrayX<bool> grazes = rounding_response(repeater, rows, tolerance, errors.scales).by_row() < calm;
  const std::vector<Eigen::Index> candidates = rows_where(grazes);
  if (repeater.continuous.empty()) {
    for (const Eigen::Index row : candidates)
      grazes[row] = !errors.one_failed[row] && misses_by_a_jump(errors, row);
  } else if (!candidates.empty()) {
    const Differences theirs{.relative = errors.relative(candidates, Eigen::all),
                             .scales = errors.scales(candidates, Eigen::all)};
    grazes(candidates) = has_one_sided_response(repeater, pick_rows(rows, candidates), tolerance, theirs);
  }
  return grazes;
}

Inaccuracy find_cause(const Repeater& repeater, const Rows& rows, double tolerance) {
  const Simulator& simulator = *repeater.simulator;
  if (simulator.model().external)
    return simulator.model().is_static() ? Inaccuracy::unrepeatable : Inaccuracy::coarse_samples;
  if (simulator.request().step > 0) return Inaccuracy::fixed_step;

  constexpr double most_rounding = 1e-9;  // Rounding that grows beyond this has been magnified.
  constexpr double about_as_much = 1.0 / 30;
  constexpr double far_less = 1e-2;
  constexpr double far_beyond = 1e5;  // Times the tolerance: more than the errors of steps add up to.
  const Differences errors = repeater.errors(rows, tolerance).value();
  const Eigen::ArrayXd error = errors.by_row();
  const Eigen::ArrayXd rounding = rounding_response(repeater, rows, tolerance, errors.scales).by_row();
  const StateEvidence states = follow_states(repeater, rows, tolerance);
  const auto cause_in = [&](Eigen::Index row) {
    if (error[row] < most_rounding &&
        (rounding[row] >= about_as_much * error[row] || tolerance <= finest_tolerance))
      return Inaccuracy::rounding;
    // A run at an unstable rest, or one whose steps are set by ticks, may be moved by a repeat alone.
    const bool only_repeats_stray =
        states.error[row] > far_beyond * tolerance &&
        states.tolerance_response[row] < far_less * std::min(states.error[row], 1.0);
    if (only_repeats_stray || states.rounding_response[row] > magnified)
      return simulator.checked().is_linear ? Inaccuracy::unstable : Inaccuracy::sensitive;
    if (errors.one_failed[row]) return Inaccuracy::failures;
    if (misses_by_a_jump(errors, row) || states.error[row] < far_less * error[row]) return Inaccuracy::graze;
    return Inaccuracy::slow_convergence;
  };
  std::map<Inaccuracy, int> votes;
  for (Eigen::Index row = 0; row < error.size(); ++row) ++votes[cause_in(row)];
  return std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
}

}  // namespace uq::ensemble
