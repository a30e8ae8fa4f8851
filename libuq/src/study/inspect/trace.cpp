#include "study/inspect/trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "spec/kinds.hpp"
#include "study/common/bench_runs.hpp"
#include "study/common/drawn_model.hpp"
#include "text/option.hpp"
#include "uq/text.hpp"

namespace uq::study {
namespace {

std::size_t parameter_named(const spec::Experiment& experiment, const std::string& name) {
  if (const auto index = experiment.find_parameter(name)) return *index;
  throw InputError({}, fmt::format("'{}' is no parameter", name),
                   suggest(name, names_of(experiment.parameters)));
}

/// The chosen setup, without its settings for the parameters that the caller gives, and without its bench
/// runs unless they matter.
spec::Setup setup_for(const spec::Experiment& experiment, const Options& options,
                      const std::vector<std::string>& given, const std::string& run) {
  spec::Setup setup = find_setup(experiment, options.setup);
  std::erase_if(setup.parameters,
                [&](const spec::Setting& setting) { return std::ranges::count(given, setting.name) > 0; });
  const bool named_run = run.find_first_not_of("0123456789") != std::string::npos;
  if (!named_run && !needs_bench(setup, experiment.model)) setup.runs.clear();
  return setup;
}

std::pair<std::string, double> read_assignment(const spec::Experiment& experiment, const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) {
    throw InputError({}, text::option("set", text) + " has no value",
                     "write it as in " + text::option("set", "length=1.2 m"));
  }
  const std::string name = text.substr(0, std::min(equals, text.find(' ')));
  const std::size_t index = parameter_named(experiment, name);
  const units::Quantity given = units::parse_quantity(text.substr(equals + 1), {});
  const units::Quantity& own = experiment.model.parameters[index].quantity;
  const auto bare_zero = [](const units::Quantity& quantity) {
    return quantity.value == 0 && quantity.unit.text.empty();
  };
  if (!(given.unit.dimension == own.unit.dimension) && !bare_zero(given) && !bare_zero(own)) {
    throw InputError({}, text::option("set", text) + " has the wrong dimension",
                     own.unit.text.empty() ? "give a bare number"
                                           : fmt::format("give it a unit such as {}", own.unit.text));
  }
  return {name, settled_value(experiment.model, name, given)};
}

std::uint32_t chosen_run(const Prepared& prepared, const std::string& run) {
  const std::vector<std::string> names = names_of(prepared.bench_runs());
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(run.data(), run.data() + run.size(), number);
  if (run.empty() || (error == std::errc() && end == run.data() + run.size())) return number;
  const auto named = std::ranges::find(names, run);
  if (named != names.end()) return static_cast<std::uint32_t>(named - names.begin());
  throw InputError({}, fmt::format("there is no run '{}'", run),
                   names.empty() ? "give its number, counting from 0" : suggest(run, names));
}

ensemble::Rows chosen_row(const Prepared& prepared, const TraceChoice& choice) {
  if (choice.point >= prepared.points()) {
    throw InputError({}, fmt::format("there is no grid point {}", choice.point),
                     fmt::format("the last is {}", prepared.points() - 1));
  }
  const std::uint32_t run = chosen_run(prepared, choice.run);
  ensemble::Rows row = prepared.nominal(1, run);
  if (choice.machine) {
    row.ids[0].machine = *choice.machine;
    row.values.leftCols(prepared.sampler().size()) = prepared.sampler().draw(
        prepared.ensemble().plan(), {.first_machine = *choice.machine, .first_run = run});
  }
  prepared.move_to_point(row, 0, choice.point);
  return row;
}

std::vector<double> row_times(double duration, const std::string& every) {
  constexpr double most_rows = 1e7;
  double interval = duration / 1000;
  if (!every.empty()) {
    const units::Quantity given = units::parse_quantity(every, {});
    interval = given.value;
    const bool is_time = given.unit.text.empty() || given.unit.dimension == units::Dimension::time();
    if (!is_time || !(interval > 0) || duration / interval > most_rows) {
      throw InputError({}, text::option("every", every) + " will not do",
                       "give a time, such as '1 ms', that makes at most 1e7 rows");
    }
  }
  std::vector<double> times;
  if (duration > 0) {
    // Dividing by a whole rate gives times that print short: 0.003, not 0.0030000000000000001.
    const double rate = std::round(1 / interval);
    const bool whole = std::abs(rate * interval - 1) < 1e-12;
    const auto count = static_cast<int>(std::ceil(duration / interval * (1 - 1e-12)));
    for (int i = 0; i < count; ++i) times.push_back(whole ? i / rate : i * interval);
  }
  times.push_back(duration);
  return times;
}

/// The states, held values and signals, each with the unit that it was given.
std::vector<std::pair<spec::Expression, units::Unit>> variables_of(const spec::Model& model) {
  std::vector<std::pair<spec::Expression, units::Unit>> variables;
  variables.reserve(model.states.size() + model.held.size() + model.signals.size());
  for (const spec::State& state : model.states) variables.push_back({{state.name, state.where}, state.unit});
  for (const spec::Constant& held : model.held)
    variables.push_back({{held.name, held.where}, held.quantity.unit});
  for (const spec::Signal& signal : model.signals) variables.push_back({{signal.name, signal.is.where}, {}});
  return variables;
}

void check_rows(const spec::Experiment& experiment, const Table& rows) {
  if (rows.rows() == 0) throw InputError({}, "there are no rows to simulate", "give at least one");
  for (const std::string& name : rows.names()) {
    parameter_named(experiment, name);
    if (std::ranges::count(rows.names(), name) > 1)
      throw InputError({}, fmt::format("the column '{}' stands twice", name), "remove one");
    if (!rows[name].allFinite())
      throw InputError({}, fmt::format("the column '{}' has a value that is not finite", name),
                       "fill every row");
  }
}

void check_times(const std::vector<double>& times, double duration) {
  const auto outside = [&](double time) { return !(time >= 0 && time <= duration * (1 + 1e-12)); };
  if (std::ranges::none_of(times, outside) &&
      std::ranges::adjacent_find(times, std::greater_equal()) == times.end())
    return;
  throw InputError(
      {}, fmt::format("the times to sample do not rise within the run, which lasts {:g} s", duration),
      "sort them, and drop those past its end or give a longer `duration`");
}

}  // namespace

Simulation simulate(const spec::Experiment& experiment, const Table& rows, const Sampling& sampling,
                    const Options& options) {
  check_rows(experiment, rows);
  spec::Setup setup = setup_for(experiment, options, rows.names(), sampling.run);
  if (experiment.model.is_static() && sampling.run.empty()) setup.runs.clear();
  if (!setup.duration && setup.runs.empty() && !sampling.times.empty())
    setup.duration = sampling.times.back();
  Extras extras{.inputs = rows.names()};
  for (const std::string& probe : sampling.probes)
    extras.probes.push_back(settled_probe(experiment.model, {probe, {"the probe '" + probe + "'"}}));
  Prepared prepared(experiment, setup, options, extras);
  const std::uint32_t run = chosen_run(prepared, sampling.run);
  check_times(sampling.times, prepared.duration(run));

  ensemble::Rows given = prepared.nominal(rows.rows(), run);
  for (std::uint32_t row = 0; row < given.ids.size(); ++row) given.ids[row].machine = row;
  for (const std::string& name : rows.names()) given.values.col(*prepared.input(name)) = rows[name];
  prepared.apply_settings(given);
  // The self-check takes rows from all over the table, which may well be sorted.
  std::vector<Eigen::Index> checked(std::min<Eigen::Index>(rows.rows(), ensemble::checked_machines));
  for (Eigen::Index i = 1; i < std::ssize(checked); ++i)
    checked[i] = i * (rows.rows() - 1) / (std::ssize(checked) - 1);
  ensemble::Accuracy accuracy = prepared.check_accuracy(pick_rows(given, checked), sampling.times);
  ensemble::Outputs outputs;
  for (bool again = true; again;) {
    outputs =
        prepared.simulate_as_given(given, {.sample_times = sampling.times, .progress = options.progress});
    ensemble::NotableRows notable = prepared.notable_rows(outputs.status.size());
    notable.add(given, outputs.measures, outputs.status);
    again = prepared.needs_rerun(notable, accuracy);
  }

  Simulation made{.traces = {sampling.probes, rows.rows(),
                             experiment.model.is_static() ? std::vector{0.0} : sampling.times},
                  .status = outputs.status};
  std::vector<std::string> names;
  for (const std::size_t i : prepared.measures()) names.push_back(experiment.model.measures[i].name);
  made.measures = {names, outputs.measures(Eigen::all, prepared.measures())};
  for (std::size_t i = 0; i < sampling.probes.size(); ++i)
    made.traces[sampling.probes[i]] = outputs.samples[i].transpose();
  if (!accuracy.met_by_all()) made.warnings.push_back(missed_tolerance(accuracy));
  if (outputs.failure) made.warnings.push_back("Some runs failed: " + first_failure(*outputs.failure) + ".");
  return made;
}

results::Trace trace(const spec::Experiment& experiment, const TraceChoice& choice, const Options& options) {
  Extras extras = requirement_measures(experiment);
  const auto variables = variables_of(experiment.model);
  for (const auto& [probe, unit] : variables) extras.probes.push_back(probe);
  std::vector<std::pair<std::string, double>> assignments;
  for (const std::string& text : choice.set)
    extras.inputs.push_back(assignments.emplace_back(read_assignment(experiment, text)).first);
  Prepared prepared(experiment, setup_for(experiment, options, extras.inputs, choice.run), options, extras);
  prepared.check_accuracy();
  ensemble::Rows row = chosen_row(prepared, choice);
  for (const auto& [name, value] : assignments) row.values(0, *prepared.input(name)) = value;
  prepared.apply_settings(row);

  const ensemble::Checked& checked = prepared.simulator().checked();
  results::Trace trace{.has_time = !experiment.model.is_static(), .has_units = checked.has_units};
  ensemble::Outputs outputs;
  const RunOptions wanted{.sample_times = row_times(prepared.duration(row.ids[0].run), choice.every)};
  for (ensemble::Moment& moment : prepared.trace(row, wanted, outputs)) {
    trace.rows.push_back({moment.time, std::move(moment.probes), std::move(moment.happened)});
  }
  for (std::size_t i = 0; i < variables.size(); ++i) {
    const units::Dimension dimension = checked.has_units ? checked.probes[i] : units::Dimension{};
    trace.columns.push_back({variables[i].first.text, display(variables[i].second, dimension)});
  }
  for (const std::string& name : prepared.inputs()) {
    const units::Unit& unit = experiment.model.nominal(name).unit;
    trace.parameters.push_back({name, display(unit), row.values(0, *prepared.input(name))});
  }
  for (const std::size_t i : prepared.measures()) {
    trace.measures.push_back({experiment.model.measures[i].name, prepared.measure_display(i),
                              outputs.measures(0, static_cast<Eigen::Index>(i))});
  }
  if (const auto& failure = outputs.failure) {
    trace.failure = {row.ids[0].machine, row.ids[0].run,   choice.point,  failure->status,
                     failure->time,      failure->culprit, failure->where};
  }
  return trace;
}

}  // namespace uq::study
