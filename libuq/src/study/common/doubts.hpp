#pragma once

#include <optional>
#include <vector>

#include "results/requirements.hpp"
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
};

/// None if the self-check was met, or if the step is fixed.
std::vector<ErrorTrial> error_trials(const Prepared& prepared, const ensemble::Accuracy& accuracy);

}  // namespace uq::study
