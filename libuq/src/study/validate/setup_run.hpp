#pragma once

#include <string>
#include <vector>

#include "results/validation.hpp"
#include "study/common/prepared.hpp"
#include "study/validate/validate.hpp"

namespace uq::study {

struct SetupJob {
  const spec::Experiment* experiment = nullptr;
  Prepared prepared;    // With `requirements_with_gaps`.
  std::string variant;  // Empty for the base.
  bool first_setup = true;
  std::size_t most_kept = 0;  // Values that may be held in memory, over all measures.
  bool hand_over_values = false;
  bool model_alone = false;  // Nothing is compared with the bench.
  int threads = 0;
  Progress progress;
  results::Sinks sinks;
};

struct SetupRun {
  results::Setup result;
  std::vector<std::vector<double>> values;  // If handed over: each measure's first values, row by row.
  std::uint64_t resumed_rows = 0;
};

/// Checks the tolerance, runs every machine of one setup, and sums them up. If the self-check then asks for
/// tighter steps, it does so again.
SetupRun run_setup(SetupJob& job, results::Timing& timing);

}  // namespace uq::study
