#pragma once

#include "study/validate/setup_run.hpp"

// The model's own figures, under each way of replaying that remains open.
namespace uq::study {

/// A setup's runs. The first is of the way that is simulated, and its ranges, shares and requirements cover
/// those of the others.
using EveryWay = std::vector<SetupRun>;

EveryWay run_every_way(SetupJob& job, const Options& options, results::Timing& timing);

/// `paired_differences` of the simulated ways, with intervals that cover the others.
std::vector<results::Difference> differences_over_ways(const EveryWay& variant, const EveryWay& base,
                                                       const Prepared& prepared);

}  // namespace uq::study
