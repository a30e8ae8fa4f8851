#pragma once

#include "study/match/intersample_search.hpp"

// Readings of a log are compared on every channel that shows the model's response. A wrong parameter can pass
// for half a sample's delay, so under each reading the uncertain parameters are first fitted freely.
namespace uq::study {

/// The experiment, set to fit its uncertain parameters to those channels.
spec::Experiment matching_responses(spec::Experiment experiment, const spec::Setup& setup);

/// The nearest minimum of one setup of such an experiment, without priors.
IntersampleCandidate fit_responses(const spec::Experiment& experiment, const spec::Setup& setup,
                                   const Options& options);

}  // namespace uq::study
