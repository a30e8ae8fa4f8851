#include "study/common/scenarios.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "study/common/settings.hpp"

namespace uq::study {
namespace {

/// For each bench run, bits that are the same only for runs that are simulated alike. Logs that are
/// replayed are all taken to differ. A setting may depend
/// on a parameter, such as a sensor's gain, so it is worked out for several machines, spread over the sweep.
std::vector<std::vector<std::uint64_t>> run_signatures(const Prepared& prepared) {
  constexpr Eigen::Index machines = 4;
  const auto runs = static_cast<std::uint32_t>(prepared.bench_runs().size());
  const Eigen::MatrixXd draws = prepared.sampler().draw(
      {sampling::Design::random, prepared.ensemble().seed, machines}, {.machines = machines}, 1);
  ensemble::Rows rows = prepared.nominal(machines * runs);
  rows.values.leftCols(draws.cols()) = draws.replicate(runs, 1);
  for (Eigen::Index row = 0; row < rows.values.rows(); ++row) {
    rows.ids[row].run = static_cast<std::uint32_t>(row / machines);
    prepared.move_to_point(rows, row, row % machines * (prepared.points() - 1) / (machines - 1));
  }
  prepared.apply_settings(rows);

  const bool all_differ = !prepared.setup().replay.empty();
  std::vector<std::vector<std::uint64_t>> signatures(runs);
  for (std::uint32_t run = 0; run < runs; ++run) {
    signatures[run] = {all_differ ? run : 0, std::bit_cast<std::uint64_t>(prepared.duration(run))};
    const Eigen::MatrixXd own = rows.values.middleRows(run * machines, machines);
    for (const double value : own.reshaped()) signatures[run].push_back(std::bit_cast<std::uint64_t>(value));
  }
  return signatures;
}

}  // namespace

ScenarioGrid::ScenarioGrid(const spec::Experiment& experiment, const Prepared& prepared)
    : setup_(prepared.setup().name), axes_(sweep_axes(experiment, prepared.setup())) {
  for (std::size_t point = 1; point < prepared.points(); ++point) {
    if (results::first_alike(axes_, point) == point) points_.push_back(point);
  }
  if (!prepared.paired()) return;
  runs_.clear();
  kinds_.clear();
  std::map<std::vector<std::uint64_t>, std::size_t> seen;
  for (std::vector<std::uint64_t>& signature : run_signatures(prepared)) {
    const auto [kind, fresh] = seen.try_emplace(std::move(signature), runs_.size());
    if (fresh) {
      runs_.push_back(static_cast<std::uint32_t>(kinds_.size()));
      names_.push_back(prepared.bench_runs()[kinds_.size()].name);
    }
    kinds_.push_back(kind->second);
  }
}

results::Scenario ScenarioGrid::describe(std::size_t scenario) const {
  results::Scenario described{setup_, point(scenario), run(scenario),
                              runs_.size() > 1 ? names_[scenario % runs_.size()] : ""};
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    if (axes_[axis].fixed) described.fixed_axes.push_back(axis);
  }
  return described;
}

std::vector<results::SweepAxis> sweep_axes(const spec::Experiment& experiment, const spec::Setup& setup) {
  const std::vector<spec::Setting> settings = settings_of(experiment.model, setup);
  std::vector<results::SweepAxis> axes;
  for (std::size_t i = 0; i < experiment.parameters.size(); ++i) {
    const spec::Parameter& parameter = experiment.parameters[i];
    if (parameter.sweep.empty()) continue;
    axes.push_back({parameter.name, display(experiment.model.parameters[i].quantity.unit), parameter.sweep,
                    has_named(settings, parameter.name)});
  }
  return axes;
}

bool runs_differ_by_chance(const Prepared& prepared) {
  return prepared.simulator().checked().has_noise ||
         std::ranges::any_of(prepared.sampler().variables(), &sampling::Variable::per_run);
}

}  // namespace uq::study
