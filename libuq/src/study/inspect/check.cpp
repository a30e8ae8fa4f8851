#include "study/inspect/check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "study/common/bench_runs.hpp"
#include "study/common/copies.hpp"
#include "study/common/prepared.hpp"
#include "study/common/warn_once.hpp"
#include "study/figures/figures.hpp"

namespace uq::study {
namespace {

void inspect_bench(results::Check& inspection, const Prepared& prepared) {
  for (const std::string& sentence : prepared.recorded()->notes()) warn_once(inspection.warnings, sentence);
  if (const auto warning = copies_warning(prepared.bench_runs())) warn_once(inspection.warnings, *warning);
  for (const std::size_t measure : prepared.measures()) {
    if (prepared.is_tested(measure)) continue;
    warn_once(inspection.warnings,
              fmt::format("`{}` needs something that the bench did not record, so it will have no verdict",
                          prepared.model().measures[measure].name));
  }
}

void inspect_one(results::Check& inspection, const spec::Experiment& experiment) {
  const sampling::Sampler drawable(experiment.drawn(), experiment.correlations);
  const bool bench_exists =
      experiment.bench && (experiment.bench->file.empty() || std::filesystem::exists(experiment.bench->file));
  if (experiment.bench && !bench_exists) {
    warn_once(
        inspection.warnings,
        fmt::format(
            "The bench file `{}` does not exist yet, so its channels are not checked: `uq import` makes it",
            experiment.bench->file.string()));
  }
  if (bench_exists) inspection.bench_runs = std::max(inspection.bench_runs, experiment.bench_runs().size());
  const Extras requirements = requirement_measures(experiment);
  for (spec::Setup setup : setups_of(experiment)) {
    if (!experiment.model.is_static() && !setup.duration && setup.runs.empty()) {
      warn_once(inspection.warnings, "To run it, give a `duration` in [ensemble]");
      setup.duration = 1;
    }
    inspection.has_units = check_setup(experiment, setup, requirements).has_units || inspection.has_units;
    if (bench_exists && !setup.runs.empty())
      inspect_bench(inspection, Prepared(experiment, setup, {}, requirements));
  }
}

}  // namespace

results::Check check(const spec::Experiment& experiment) {
  const spec::Model& model = experiment.model;
  results::Check inspection{experiment.title,
                            {{"parameter", model.parameters.size(), experiment.drawn().size()},
                             {"state", model.states.size()},
                             {"event", model.events.size()},
                             {"mark", model.marks.size()},
                             {"measure", model.measures.size()},
                             {"setup", experiment.setups.size()},
                             {"variant", experiment.variants.size()},
                             {"suspect", experiment.suspects.size()},
                             {"requirement", experiment.requirements.size()}}};
  inspect_one(inspection, experiment);
  check_figures(experiment);
  for (const spec::Variant& variant : experiment.variants) inspect_one(inspection, variant.experiment);
  for (const spec::Variant& suspect : experiment.suspects) inspect_one(inspection, suspect.experiment);
  return inspection;
}

}  // namespace uq::study
