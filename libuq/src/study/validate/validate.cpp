#include "study/validate/validate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/stopwatch.hpp"
#include "study/common/bench_runs.hpp"
#include "study/common/clock.hpp"
#include "study/common/copies.hpp"
#include "study/common/limit_state.hpp"
#include "study/common/pauses.hpp"
#include "study/common/warn_once.hpp"
#include "study/match/misfit.hpp"
#include "study/validate/convergence.hpp"
#include "study/validate/every_way.hpp"
#include "study/validate/requirements.hpp"
#include "study/validate/variants.hpp"

namespace uq::study {
namespace {

constexpr std::size_t most_kept_values = 1 << 24;  // 128 MB

std::vector<results::Parameter> describe_parameters(const spec::Experiment& experiment,
                                                    const sampling::Sampler& sampler) {
  std::vector<results::Parameter> parameters;
  Eigen::Index drawn = 0;
  for (std::size_t i = 0; i < experiment.parameters.size(); ++i) {
    const spec::Parameter& stated = experiment.parameters[i];
    const units::Quantity& nominal = experiment.model.parameters[i].quantity;
    parameters.push_back({.name = stated.name,
                          .display = display(nominal.unit),
                          .value = nominal.value,
                          .per_run = stated.per_run,
                          .swept = !stated.sweep.empty(),
                          .tuned = stated.tuned});
    if (!stated.distribution) continue;
    const sampling::Margin& margin = sampler.margin(drawn++);
    results::Parameter& parameter = parameters.back();
    parameter.distribution = sampling::name(stated.distribution->family);
    parameter.mean = margin.mean();
    parameter.sd = margin.sd();
    parameter.low = margin.quantile(0.025);
    parameter.high = margin.quantile(0.975);
  }
  return parameters;
}

void add_warnings(results::Validation& validation, const Prepared& prepared, const results::Setup& setup) {
  if (prepared.recorded() != nullptr) {
    for (const std::string& note : prepared.recorded()->notes()) warn_once(validation.warnings, note);
  }
  if (const auto warning = copies_warning(prepared.bench_runs())) warn_once(validation.warnings, *warning);
  if (const auto warning = pause_warning(prepared)) warn_once(validation.warnings, *warning);
  if (const auto warning = lead_in_warning(prepared)) warn_once(validation.warnings, *warning);
  if (setup.runs < setup.bench_runs.size()) {
    warn_once(
        validation.warnings,
        fmt::format(
            "`runs` is {}, fewer than the {} bench runs, so offsets have wider intervals than they need",
            setup.runs, setup.bench_runs.size()));
  }
  if (!setup.sweep.axes.empty() && setup.sweep.points.empty()) {
    warn_once(validation.warnings,
              "The grid has too many points to sum up each one; its rows are all in results.h5");
  }
}

/// One setup of the base or a variant, compiled before any is run so that a mistake in the last costs no
/// waiting.
struct PlannedSetup {
  SetupJob job;
  std::optional<std::size_t> variant;

  [[nodiscard]] double work() const {
    const Prepared& prepared = job.prepared;
    return static_cast<double>(prepared.points() * prepared.ensemble().machines) * prepared.runs();
  }
};

void plan_setups(std::vector<PlannedSetup>& planned, const spec::Experiment& experiment,
                 std::optional<std::size_t> variant, const Options& options) {
  bool first = true;
  for (const spec::Setup& setup : setups_of(experiment)) {
    options.progress.at("compiling", 0);
    planned.push_back({.job = {.experiment = &experiment,
                               .prepared = {experiment, setup, options, requirements_with_gaps(experiment)},
                               .first_setup = std::exchange(first, false),
                               .threads = options.threads},
                       .variant = variant});
    constexpr double most_rows = 1e11;
    if (planned.back().work() > most_rows) {
      throw InputError(
          experiment.ensemble.where,
          fmt::format("grid points, machines and runs come to {:.3g} rows", planned.back().work()),
          "the limit is 1e11: ask for fewer of one of them");
    }
  }
}

bool same_rows(const Prepared& a, const Prepared& b) {
  return a.points() == b.points() && a.ensemble().machines == b.ensemble().machines && a.runs() == b.runs();
}

}  // namespace

results::Validation validate(const spec::Experiment& experiment, const Options& options,
                             const results::Sinks& sinks) {
  results::Validation validation{.title = experiment.title,
                                 .machines = experiment.ensemble.machines,
                                 .sampling = std::array{"random", "latin", "sobol"}.at(
                                     static_cast<std::size_t>(experiment.ensemble.sampling))};
  Stopwatch watch;
  std::vector<PlannedSetup> planned;
  plan_setups(planned, experiment, std::nullopt, options);
  const std::size_t base_setups = planned.size();
  for (const spec::Variant& variant : experiment.variants) {
    plan_setups(planned, variant.experiment, validation.variants.size(), options);
    validation.variants.push_back({variant.name});
  }
  validation.timing.compile = watch.lap();
  validation.random = planned.front().job.prepared.random();
  validation.parameters = describe_parameters(experiment, planned.front().job.prepared.sampler());
  for (const sampling::Correlation& pair : experiment.correlations) {
    validation.correlations.push_back({pair.first, pair.second, pair.value, pair.spearman});
  }

  double total = 0;
  for (const PlannedSetup& next : planned) total += next.work();
  double done = 0;
  std::vector<EveryWay> base;
  for (PlannedSetup& next : planned) {
    SetupJob& job = next.job;
    if (next.variant) job.variant = validation.variants[*next.variant].name;
    job.hand_over_values = !experiment.variants.empty();
    job.most_kept = job.hand_over_values ? most_kept_values / (base_setups + 2) : most_kept_values;
    job.progress = options.progress.part("simulating", done / total, (done + next.work()) / total);
    job.sinks = sinks;
    done += next.work();

    EveryWay ways = run_every_way(job, options, validation.timing);
    SetupRun& run = ways.front();
    watch.lap();
    cover_doubts(run.result, *job.experiment, job.prepared.setup(), options);
    validation.resumed_rows += run.resumed_rows;
    if (run.result.numerics.step > 0 && ensemble::capabilities(job.prepared.model()).has_rates)
      measure_convergence(run.result.numerics, *job.experiment, job.prepared, options);
    validation.timing.check += watch.lap();
    add_warnings(validation, job.prepared, run.result);
    if (!next.variant) {
      base.push_back(std::move(ways));
      continue;
    }
    for (std::size_t i = 0; i < base_setups; ++i) {
      if (base[i].front().result.name != run.result.name || !same_rows(planned[i].job.prepared, job.prepared))
        continue;
      run.result.differences = differences_over_ways(ways, base[i], job.prepared);
    }
    validation.variants[*next.variant].setups.push_back(std::move(run.result));
  }
  for (EveryWay& ways : base) validation.setups.push_back(std::move(ways.front().result));
  watch.lap();
  for (results::SetupMisfit& misfit : misfits(experiment, options)) {
    const auto setup = std::ranges::find(validation.setups, misfit.name, &results::Setup::name);
    setup->misfit = std::move(misfit);
  }
  validation.timing.bench += watch.lap();
  validation.requirements = worst_requirements(validation.setups);
  for (results::Variant& variant : validation.variants)
    variant.requirements = worst_requirements(variant.setups);
  validation.ranking = rank_variants(validation);
  return validation;
}

}  // namespace uq::study
