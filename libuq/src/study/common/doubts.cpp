// Numerical error is allowed for in two ways. Where equations err differently on each machine, as in chaos, a
// single run may be wholly wrong and the share that fails still right, so the share is found again at a
// tighter tolerance. An error that machines have in common does not average out, and a function cannot be
// asked to do better. Such an error is added to every comparison, once in its favour and once against it.
// Where only rare machines miss, they may be all that fail, so each run is moved in that way by its own
// error.

#include "study/common/doubts.hpp"

#include <algorithm>
#include <cmath>

#include "study/common/other_ways.hpp"

namespace uq::study {
namespace {

constexpr double tighter_by = 100;  // As in the self-check.
constexpr double error_factor = 3;  // The self-check only estimates an error, and on few machines.
constexpr double in_common =
    0.99;  // The median error over the worst, from which machines are taken to share it.
constexpr double parted =
    0.01;  // The relative difference from which a run and its repeat have lost each other.

bool has_fixed_step(const spec::Model& model, const spec::Ensemble& ensemble) {
  return ensemble.step > 0 && ensemble::capabilities(model).has_rates;
}

}  // namespace

std::vector<Alternative> alternatives(const spec::Experiment& experiment, const spec::Setup& setup) {
  std::vector<Alternative> all;
  for (const spec::Setup& other : under_other_ways(setup))
    all.push_back({experiment, other, results::Doubt::replay});
  // Even a step that passes the self-check may be too long for the rare machines that fail.
  if (has_fixed_step(experiment.model, experiment.ensemble)) {
    all.push_back({experiment, setup, results::Doubt::step});
    all.back().experiment.ensemble.stepper = "auto";
    all.back().experiment.ensemble.step = 0;
  }
  return all;
}

Eigen::VectorXd margins_with_own_errors(const Prepared& prepared, const LimitState& limit,
                                        const ensemble::Differences& runs, const ErrorTrial& trial) {
  return limit.margins(runs, ensemble::rare_allowance * prepared.ensemble().tolerance, trial.own_errors);
}

std::vector<ErrorTrial> error_trials(const Prepared& prepared, const ensemble::Accuracy& accuracy) {
  if (has_fixed_step(prepared.model(), prepared.ensemble())) return {};
  if (accuracy.met && !prepared.extras_miss(accuracy)) return {};
  const bool equations = !prepared.model().external;
  if (accuracy.met && equations) return {{.own_errors = -error_factor}, {.own_errors = error_factor}};
  std::vector<ErrorTrial> trials;
  Eigen::VectorXd errors = error_factor * accuracy.worst;
  // Two runs that have parted may still end near each other by chance, so the error is taken as the whole
  // size.
  if (equations && accuracy.reached > parted) errors /= std::min(accuracy.reached, 1.0);
  if (equations && prepared.random()) {
    trials.push_back(
        {.tolerance = std::max(prepared.tolerance() / tighter_by, ensemble::finest_tolerance / 10)});
    errors = (accuracy.median.array() >= in_common * accuracy.worst.array()).select(errors, 0);
  } else if (!std::isfinite(std::max(accuracy.reached, accuracy.rare.reached))) {
    errors.setConstant(HUGE_VAL);
  }
  if (errors.sum() > 0) trials.insert(trials.end(), {{.errors = -errors}, {.errors = errors}});
  return trials;
}

}  // namespace uq::study
