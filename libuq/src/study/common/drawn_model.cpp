#include "study/common/drawn_model.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "study/common/bench_runs.hpp"
#include "study/common/scenarios.hpp"
#include "study/common/settings.hpp"

namespace uq::study {
namespace {

constexpr std::uint64_t usual_evaluations = 20'000;

std::span<const spec::State> probed_states(const spec::Model& model) {
  constexpr std::size_t most_probed = 6;
  return std::span(model.states).first(std::min(model.states.size(), most_probed));
}

/// The bench is read only if the simulation takes something from it.
Prepared prepare_for_draws(const spec::Experiment& experiment, spec::Setup setup, const Options& options,
                           std::vector<spec::Measure> more_measures) {
  if (!needs_bench(setup, experiment.model)) setup.runs.clear();
  Extras extras{.measures = std::move(more_measures)};
  for (const spec::State& state : probed_states(experiment.model))
    extras.probes.push_back({state.name, state.where});
  return {experiment, setup, options, extras};
}

spec::Setup with_stated_inputs(spec::Setup setup, const spec::Model& model) {
  if (model.is_static()) setup.runs.clear();
  return setup;
}

/// How the first place of a setup differs from the others of its file.
std::string first_place(const spec::Experiment& experiment, const Prepared& prepared) {
  const spec::Setup& setup = prepared.setup();
  std::vector<std::string> parts;
  if (setups_of(experiment).size() > 1) parts.push_back(fmt::format("in `{}`", setup.name));
  for (const results::SweepAxis& axis : sweep_axes(experiment, setup)) {
    if (!axis.fixed) parts.push_back(fmt::format("with `{}` at the first value of its sweep", axis.name));
  }
  if (prepared.paired() && prepared.bench_runs().size() > 1)
    parts.push_back(fmt::format("as on the bench run `{}`", prepared.bench_runs().front().name));
  for (const spec::Setting& input : settings_of(experiment.model, find_setup(experiment, setup.name))) {
    if (!has_named(setup.parameters, input.name))
      parts.push_back(fmt::format("with `{}` as the file states it and not as its table does", input.name));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace

std::string missed_tolerance(const ensemble::Accuracy& accuracy) {
  const double reached = accuracy.met ? accuracy.rare.reached : accuracy.reached;
  return fmt::format(
      "{} do not reach `tolerance`{}, as {}.",
      accuracy.met ? "Ordinary machines are accurate, but a few extreme ones" : "Results",
      std::isfinite(reached) ? fmt::format(" (they may be off by {:.1g} of their size)", reached) : "",
      words_for(accuracy.cause).reason);
}

std::string first_failure(const ensemble::Failure& failure) {
  return fmt::format("the first {} at t = {:.4g}{}{}", describe(failure.status), failure.time,
                     failure.culprit.empty() ? "" : ", in ", failure.culprit);
}

DrawnModel::DrawnModel(const spec::Experiment& experiment, const spec::Setup& setup, const Options& options,
                       std::vector<spec::Measure> more_measures)
    : judges_(!more_measures.empty()),
      prepared_(prepare_for_draws(experiment, setup, options, std::move(more_measures))),
      accuracy_(prepared_.check_accuracy()),
      notable_(prepared_.notable_rows(usual_evaluations)) {}

DrawnModel::DrawnModel(const spec::Experiment& experiment, const Options& options)
    : DrawnModel(experiment, with_stated_inputs(find_setup(experiment, options.setup), experiment.model),
                 options, {}) {
  place_ = first_place(experiment, prepared_);
}

std::vector<std::string> DrawnModel::warnings() const {
  std::vector<std::string> all;
  // With requirements to judge, rare machines matter only in what those read.
  const bool rare_miss = judges_ ? prepared_.extras_miss(accuracy_) : accuracy_.rare.missed > 0;
  if (!accuracy_.met || rare_miss) all.push_back(missed_tolerance(accuracy_));
  if (!place_.empty())
    all.push_back(fmt::format("The shares are those {}. They may differ elsewhere.", place_));
  return all;
}

std::vector<results::Named> DrawnModel::parameters() const {
  std::vector<results::Named> named;
  for (const sampling::Variable& variable : sampler().variables()) {
    named.push_back({variable.name, display(prepared_.model().nominal(variable.name).unit)});
  }
  return named;
}

std::vector<results::Named> DrawnModel::measures() const {
  std::vector<results::Named> named;
  for (const std::size_t i : prepared_.measures()) {
    named.push_back({prepared_.model().measures[i].name, prepared_.measure_display(i)});
  }
  return named;
}

std::vector<results::Named> DrawnModel::states() const {
  std::vector<results::Named> named;
  for (const spec::State& state : probed_states(prepared_.model()))
    named.push_back({state.name, display(state.unit)});
  return named;
}

results::Display DrawnModel::time() const {
  return display({},
                 prepared_.simulator().checked().has_units ? units::Dimension::time() : units::Dimension{});
}

std::vector<double> DrawnModel::times(int count, std::uint32_t run) const {
  std::vector<double> times(prepared_.model().is_static() ? 0 : count);
  for (std::size_t i = 0; i < times.size(); ++i)
    times[i] = prepared_.duration(run) * (static_cast<double>(i) / (count - 1));
  return times;
}

ensemble::Rows DrawnModel::rows_at(Eigen::MatrixXd points, std::span<const Place> places) const {
  const Eigen::Index drawn = sampler().size();
  ensemble::Rows rows;
  if (has_noise() || prepared_.paired()) rows.ids.resize(points.rows());
  for (std::size_t row = 0; points.cols() > drawn && row < rows.ids.size(); ++row) {
    rows.ids[row].machine = static_cast<std::uint32_t>(points(static_cast<Eigen::Index>(row), drawn));
  }
  const Eigen::Index others = std::ssize(prepared_.inputs()) - drawn;
  rows.values = std::move(points);
  rows.values.conservativeResize(Eigen::NoChange, drawn + others);
  rows.values.rightCols(others).rowwise() = prepared_.nominal().values.row(0).tail(others);
  for (std::size_t row = 0; row < places.size(); ++row) {
    if (!rows.ids.empty()) rows.ids[row].run = places[row].run;
    if (prepared_.points() > 1)
      prepared_.move_to_point(rows, static_cast<Eigen::Index>(row), places[row].point);
  }
  prepared_.apply_settings(rows);
  return rows;
}

ensemble::Differences DrawnModel::run_and_repeat(Eigen::MatrixXd points, std::span<const Place> places) {
  const ensemble::Rows rows = rows_at(std::move(points), places);
  evaluations_ += rows.values.rows();
  return prepared_.repeater().errors(rows, prepared_.tolerance()).value();
}

bool DrawnModel::needs_rerun() {
  const bool again =
      prepared_.needs_rerun(std::exchange(notable_, prepared_.notable_rows(usual_evaluations)), accuracy_);
  if (!again) return false;
  discarded_ = evaluations_;
  failed_ = 0;
  first_failure_.reset();
  return true;
}

ensemble::Outputs DrawnModel::run(Eigen::MatrixXd points, const RunOptions& wanted,
                                  std::span<const Place> places) {
  const ensemble::Rows rows = rows_at(std::move(points), places);
  ensemble::Outputs outputs = prepared_.simulate_as_given(rows, wanted);
  const bool may_err = !prepared_.model().is_static() || !accuracy_.met;
  if (may_err && !wanted.tolerance) notable_.add(rows, outputs.measures, outputs.status);
  evaluations_ += outputs.status.size();
  if (outputs.failure)
    failed_ += outputs.status.size() - std::ranges::count(outputs.status, Status::finished);
  if (!first_failure_) first_failure_ = outputs.failure;
  return outputs;
}

void DrawnModel::demand_a_finished_run() const {
  if (failed_ > 0 && !any_finished()) throw std::runtime_error("no run finished: " + first_failure());
}

}  // namespace uq::study
