#include "study/validate/every_way.hpp"

#include <algorithm>
#include <cmath>

#include "study/common/limit_state.hpp"
#include "study/common/other_ways.hpp"
#include "study/validate/variants.hpp"

namespace uq::study {
namespace {

void cover_spread(results::Spread& own, const results::Spread& other) {
  if (other.low < own.low) own.low_error = other.low_error;
  if (other.high > own.high) own.high_error = other.high_error;
  if (own.count == 0) return;
  cover_interval(own, other);
  own.min = std::fmin(own.min, other.min);
  own.max = std::fmax(own.max, other.max);
}

void cover_measure(results::Measure& own, const results::Measure& other) {
  cover_spread(own.model, other.model);
  cover_interval(own.present, other.present);
  cover_interval(own.missing, other.missing);
  for (results::Measure::Level& level : own.levels) {
    const auto same = std::ranges::find(other.levels, level.value, &results::Measure::Level::value);
    if (same == other.levels.end()) {
      level.share.low = 0;
    } else {
      cover_interval(level.share, same->share);
    }
  }
}

/// For a setup, or a point of its sweep.
void cover_figures(auto& own, const auto& other) {
  for (std::size_t i = 0; i < own.measures.size(); ++i) cover_measure(own.measures[i], other.measures[i]);
}

}  // namespace

EveryWay run_every_way(SetupJob& job, const Options& options, results::Timing& timing) {
  EveryWay ways;
  ways.push_back(run_setup(job, timing));
  const std::vector<spec::Setup> others = under_other_ways(job.prepared.setup());
  for (const spec::Setup& setup : others) {
    SetupJob again{.experiment = job.experiment,
                   .prepared = {*job.experiment, setup, options, requirements_with_gaps(*job.experiment)},
                   .most_kept = job.most_kept / others.size(),
                   .hand_over_values = job.hand_over_values,
                   .model_alone = true,
                   .threads = job.threads,
                   .progress = job.progress.part("simulating", 1, 1)};
    const results::Setup& other = ways.emplace_back(run_setup(again, timing)).result;
    // A way under which no run finishes is not the rig's.
    if (other.failures.runs == other.rows) continue;
    results::Setup& own = ways.front().result;
    cover_figures(own, other);
    for (std::size_t i = 0; i < own.sweep.points.size(); ++i)
      cover_figures(own.sweep.points[i], other.sweep.points[i]);
  }
  return ways;
}

std::vector<results::Difference> differences_over_ways(const EveryWay& variant, const EveryWay& base,
                                                       const Prepared& prepared) {
  // The rig had one way, so where the same are open on both sides, each is set against itself.
  const bool alike = std::ranges::equal(variant.front().result.replay, base.front().result.replay, {},
                                        &Replayed::ways, &Replayed::ways);
  std::vector<results::Difference> differences = paired_differences(variant.front(), base.front(), prepared);
  for (std::size_t v = 0; v < variant.size(); ++v) {
    for (std::size_t b = 0; b < base.size(); ++b) {
      if (v + b == 0 || (alike && v != b)) continue;
      const std::vector<results::Difference> others = paired_differences(variant[v], base[b], prepared);
      for (std::size_t i = 0; i < differences.size(); ++i) {
        cover_interval(differences[i], others[i]);
        cover_spread(differences[i].spread, others[i].spread);
      }
    }
  }
  return differences;
}

}  // namespace uq::study
