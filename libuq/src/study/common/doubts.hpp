#pragma once

#include <optional>
#include <vector>

#include "results/requirements.hpp"
#include "study/common/limit_state.hpp"
#include "study/common/prepared.hpp"

// The further runs under which a requirement's verdict must hold too.
namespace uq::study {

/// A setup as it would be if a doubt were settled otherwise.
struct Alternative {
  spec::Experiment experiment;
  spec::Setup setup;
  results::Doubt doubt = results::Doubt::replay;
};

/// Each open way of replaying the inputs, and adaptive steps in place of a fixed one.
std::vector<Alternative> alternatives(const spec::Experiment& experiment, const spec::Setup& setup);

/// One way to allow for numerical error. The default allows for none.
struct ErrorTrial {
  std::optional<double> tolerance;  // To run at.
  Eigen::VectorXd errors;           // For `LimitState::margins`.
  double own_errors = 0;  // If not 0: each run is repeated, and moved by so many times its own error.
};

/// The margins of runs under a trial with `own_errors`. `runs` are from `Repeater::errors`.
Eigen::VectorXd margins_with_own_errors(const Prepared& prepared, const LimitState& limit,
                                        const ensemble::Differences& runs, const ErrorTrial& trial);

/// None if the self-check was met in all that the requirements read, or if the step is fixed.
std::vector<ErrorTrial> error_trials(const Prepared& prepared, const ensemble::Accuracy& accuracy);

}  // namespace uq::study
