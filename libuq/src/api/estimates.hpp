#pragma once

#include "results/estimates.hpp"
#include "results/requirements.hpp"
#include "uq/studies.hpp"

// From the library's own results to the public ones.
namespace uq::api {

template <class Bounded>
Estimate estimate_of(const Bounded& bounded) {
  return {bounded.value, bounded.low, bounded.high};
}

template <class Judged>
std::map<std::string, RequirementResult> requirements_of(const std::vector<Judged>& all,
                                                         const std::vector<results::SweepAxis>& axes) {
  std::map<std::string, RequirementResult> named;
  for (const Judged& judged : all) {
    const results::Scenario& worst = judged.scenarios.worst;
    RequirementResult& result = named[judged.name];
    result = {.outcome = judged.outcome,
              .failure = estimate_of(judged.failure),
              .of_runs = judged.of_runs,
              .setup = worst.setup,
              .bench_run = worst.bench_run,
              .points = judged.scenarios.points};
    for (const auto& [axis, value] : results::swept_values(axes, worst)) result.at[axis->name] = value;
  }
  return named;
}

}  // namespace uq::api
