#pragma once

#include "study/common/prepared.hpp"

// What a file does not say of its logs: what lies between the samples of replayed values, and whether stamps
// that scatter about the model's ticks are true. These read the bench only if there can be such a question,
// and throw `InputError`.
namespace uq::study {

/// Holds the values that the model's events set. Those whose log moves in steps get that as their basis, and
/// are left for `search_intersample`.
void presume_ways(const spec::Experiment& experiment, spec::Setup& setup, const Options& options);

/// Does that, and gives the rest the ways that the setup's other channels allow.
void settle_replay(const spec::Experiment& experiment, spec::Setup& setup, const Options& options);

/// Settles the setup that `options` choose.
spec::Experiment with_chosen_replay_settled(spec::Experiment experiment, const Options& options);

/// Settles every setup. An input is a fact of the rig, so a variant or suspect that replays the same one
/// takes the base's ways.
spec::Experiment with_replays_settled(spec::Experiment experiment, const Options& options);

/// Refuses a log that would be fitted twice, and settles only the stamps, as a fit finds the ways itself.
spec::Experiment ready_to_fit(spec::Experiment experiment, const Options& options);

}  // namespace uq::study
