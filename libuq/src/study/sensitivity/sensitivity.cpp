// Sobol indices and Shapley effects of each measure from one pick-freeze design (stats/variance), sharpened
// by Gauss quadrature where the measure is smooth.

#include "study/sensitivity/sensitivity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "stats/variance/gauss_grid.hpp"
#include "stats/variance/ranking.hpp"
#include "study/common/bench_runs.hpp"
#include "study/common/cancellation.hpp"
#include "study/common/drawn_model.hpp"
#include "study/common/other_ways.hpp"
#include "study/common/warn_once.hpp"

namespace uq::study {
namespace {

constexpr std::uint64_t most_pictured_machines = 1024;  // For the traces, and the sample that is kept.

/// A quarter of the base sample is enough for the halvings, whose runs are paired.
std::uint64_t halved_machines(std::uint64_t base) {
  return std::min(base, std::clamp(base / 4, most_pictured_machines, 8 * most_pictured_machines));
}

std::vector<std::string> joined_names(const std::vector<stats::PickFreeze::Columns>& sets,
                                      std::vector<std::string> names) {
  names.emplace_back(std::ranges::count(names, "noise") == 0 ? "noise" : "noise()");
  std::vector<std::string> joined;
  for (const stats::PickFreeze::Columns& set : sets) {
    std::string& name = joined.emplace_back();
    for (const Eigen::Index column : set) name += (name.empty() ? "" : "+") + names[column];
  }
  return joined;
}

results::MeasureSensitivity::Kind kind_of_variance(const stats::Decomposition& parts,
                                                   double numerical_error) {
  using Kind = results::MeasureSensitivity::Kind;
  if (parts.absent > 0) return parts.absent < 1 ? Kind::sometimes_absent : Kind::always_absent;
  if (parts.indices.shapley.empty() || stats::is_numerical_noise(parts.sd, parts.mean, 0))
    return Kind::constant;
  return stats::is_numerical_noise(parts.sd, parts.mean, numerical_error) ? Kind::solver_error : Kind::varies;
}

std::vector<results::MeasureSensitivity> measure_sensitivities(const DrawnModel& model,
                                                               const std::vector<stats::Decomposition>& parts,
                                                               const stats::Narrowing& narrowing) {
  using Kind = results::MeasureSensitivity::Kind;
  std::vector<results::MeasureSensitivity> measures;
  for (auto& [name, display] : model.measures()) {
    const std::size_t i = model.prepared().measures()[measures.size()];
    const double floor = cancellation_error(model.prepared().model(), i, model.prepared().tolerance(),
                                            [&](std::size_t other) { return parts[other].mean; });
    const Kind kind =
        kind_of_variance(parts[i], std::fmax(floor, model.accuracy().median[static_cast<Eigen::Index>(i)]));
    const bool yes_or_no = model.prepared().simulator().checked().yes_or_no[i];
    results::MeasureSensitivity& measure = measures.emplace_back(results::MeasureSensitivity{
        name, display, yes_or_no, kind, parts[i].mean, parts[i].sd, parts[i].absent});
    if (kind == Kind::varies || kind == Kind::sometimes_absent) measure.indices = parts[i].indices;
    if (kind != Kind::varies || yes_or_no) continue;
    measure.narrowing = narrowing.falls[i];
    for (Eigen::Index parameter = 0; parameter < model.sampler().size(); ++parameter) {
      if (model.sampler().margin(parameter).discrete()) measure.narrowing[parameter] = {};
    }
  }
  return measures;
}

void add_trace_shares(DrawnModel& model, const stats::PickFreeze& design, const Progress& progress,
                      results::Sensitivity& result) {
  result.times = model.times(161);
  const Eigen::Index times = std::ssize(result.times);
  const auto along_the_run = [&](Eigen::MatrixXd points, const Progress& part) {
    const ensemble::Outputs outputs =
        model.run(std::move(points), {.sample_times = result.times, .progress = part});
    Eigen::MatrixXd values(std::ssize(outputs.status), times * std::ssize(outputs.samples));
    for (Eigen::Index probe = 0; probe < std::ssize(outputs.samples); ++probe) {
      values.middleCols(probe * times, times) = outputs.samples[probe].transpose();
    }
    return values;
  };
  const auto parts =
      stats::decompose(design, std::min(result.machines, most_pictured_machines), along_the_run, progress);
  auto part = parts.begin();
  for (auto& [name, display] : model.states()) {
    results::TraceShares trace{
        name, display, Eigen::MatrixXd::Constant(times, std::ssize(result.sources), results::undefined),
        Eigen::VectorXd(times)};
    for (Eigen::Index time = 0; time < times; ++time, ++part) {
      trace.sd[time] = part->sd;
      if (kind_of_variance(*part, 0) != results::MeasureSensitivity::Kind::varies) continue;
      for (Eigen::Index source = 0; source < trace.shares.cols(); ++source) {
        trace.shares(time, source) = part->indices.shapley[source].value;
      }
    }
    result.traces.push_back(std::move(trace));
  }
}

/// With the first way of each replayed value. If it is `optional` and no run finishes, there are no measures.
results::Sensitivity sensitivity_in_one_way(spec::Experiment experiment, spec::Setup setup,
                                            const Options& options, bool optional) {
  for (Replayed& replayed : setup.replay) replayed.ways = {replayed.way()};
  if (!setup.replay.empty()) *find_named(experiment.setups, setup.name) = setup;
  DrawnModel model{experiment, options};
  if (!model.prepared().random() || model.prepared().measures().empty()) {
    throw InputError(
        experiment.model.where,
        model.prepared().random() ? "there is no measure to explain" : "nothing is drawn, so nothing varies",
        "sensitivity needs [measures], and a parameter with a 'dist' or some noise");
  }
  const stats::PickFreeze design{model.sampler(), model.has_noise(), experiment.ensemble.seed};
  results::Sensitivity result{.title = experiment.title,
                              .setup = model.prepared().setup().name,
                              .place = model.place(),
                              .machines = std::max(experiment.ensemble.machines, stats::fewest_base_machines),
                              .parameters = model.parameters(),
                              .sources = joined_names(design.sources(), model.sampler().names()),
                              .groups = joined_names(design.groups(), model.sampler().names()),
                              .time = model.time()};

  const bool traces = options.report && !experiment.model.is_static();
  const std::uint64_t side = halved_machines(result.machines);
  const auto pictured = static_cast<Eigen::Index>(std::min(result.machines, most_pictured_machines));
  // The work of the later stages, over that of the first.
  const double halving_part = static_cast<double>(side) / 2 / static_cast<double>(result.machines);
  const double whole =
      1 + halving_part +
      (traces ? 2.0 * static_cast<double>(pictured) / static_cast<double>(result.machines) : 0);
  const auto measures = [&](Eigen::MatrixXd points, const Progress& progress) {
    return model.run(std::move(points), {.progress = progress}).measures;
  };
  // A few extreme rows can hold most of a variance, so they must be right.
  std::vector<stats::Decomposition> parts;
  for (bool again = true; again; again = model.needs_rerun())
    parts = stats::decompose(design, result.machines, measures,
                             options.progress.part("simulating", 0, 1 / whole));
  result.tolerance = model.prepared().tolerance();
  result.warnings = model.warnings();
  if (optional && !model.any_finished()) return result;
  model.demand_a_finished_run();
  if (model.failed_runs() > 0) {
    result.warnings.push_back(
        fmt::format("The solver failed on {} of {} runs, whose measures count as absent: {}.",
                    model.failed_runs(), model.kept_runs(), model.first_failure()));
  }
  if (!model.has_noise()) stats::sharpen_on_grid(model.sampler(), model.kept_runs(), measures, parts);
  const double halved = (1 + halving_part) / whole;
  const stats::Narrowing narrowing = stats::narrowing(design, model.sampler().size(), side, measures,
                                                      options.progress.part("simulating", 1 / whole, halved));
  result.measures = measure_sensitivities(model, parts, narrowing);
  result.sample_parameters = narrowing.points.topLeftCorner(pictured, model.sampler().size());
  result.sample_measures = narrowing.outputs.topRows(pictured)(Eigen::all, model.prepared().measures());
  if (traces) add_trace_shares(model, design, options.progress.part("simulating", halved, 1), result);
  result.evaluations = model.evaluations();
  return result;
}

void cover_indices(results::MeasureSensitivity& own, const results::MeasureSensitivity& other) {
  const auto cover = [](std::vector<Estimate>& shares, const std::vector<Estimate>& others) {
    for (std::size_t i = 0; i < std::min(shares.size(), others.size()); ++i)
      cover_interval(shares[i], others[i]);
  };
  cover(own.indices.shapley, other.indices.shapley);
  cover(own.indices.first, other.indices.first);
  cover(own.indices.total, other.indices.total);
  cover(own.narrowing, other.narrowing);
}

}  // namespace

results::Sensitivity sensitivity(const spec::Experiment& experiment, const Options& options) {
  const spec::Setup setup = find_setup(experiment, options.setup);
  results::Sensitivity result = sensitivity_in_one_way(experiment, setup, options, false);
  for (const Replayed& replayed : setup.replay) {
    if (replayed.ways.size() < 2) continue;
    result.warnings.push_back(fmt::format(
        "It is not known what lies between the samples of `{}`. The values are for \"{}\", and their "
        "intervals cover the other ways.",
        replayed.name, word_for(replayed.way())));
  }
  Options without_traces = options;
  without_traces.report = false;
  without_traces.progress = options.progress.part("simulating", 1, 1);
  for (const spec::Setup& way : under_other_ways(setup)) {
    const results::Sensitivity other = sensitivity_in_one_way(experiment, way, without_traces, true);
    result.evaluations += other.evaluations;
    for (std::size_t i = 0; i < other.measures.size(); ++i) {
      if (other.measures[i].kind == result.measures[i].kind) {
        cover_indices(result.measures[i], other.measures[i]);
      } else {
        warn_once(result.warnings,
                  fmt::format("Whether `{}` varies, or always has a value, depends on those ways, so its "
                              "figures do not hold for all of them. State the way in `replay`.",
                              result.measures[i].name));
      }
    }
  }
  return result;
}

}  // namespace uq::study
