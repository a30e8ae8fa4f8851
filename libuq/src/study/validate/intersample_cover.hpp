#pragma once

#include "study/common/bench_values.hpp"

// Verdicts that hold for every way in which an input may have moved between its samples.
namespace uq::study {

/// Fills in the `intersample` of each of the setup's measures.
void cover_intersample(std::vector<BenchValues>& bench, const spec::Experiment& experiment,
                       const Prepared& prepared, const Options& options);

}  // namespace uq::study
