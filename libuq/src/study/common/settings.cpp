#include "study/common/settings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/derived.hpp"

namespace uq::study {

std::vector<spec::Setting> settings_of(const spec::Model& model, const spec::Setup& setup) {
  std::vector<spec::Setting> settings = setup.parameters;
  if (!model.is_static() || setup.runs.empty()) return settings;
  for (const spec::Signal& channel : model.channels) {
    const bool input = has_named(model.parameters, channel.name);
    if (!input || has_named(settings, channel.name)) continue;
    const Location& where = channel.is.where;
    settings.push_back(
        {.name = channel.name, .measured = spec::Expression{channel.name, where}, .where = where});
  }
  return settings;
}

spec::Model with_fixed_settings(spec::Model model, const std::vector<spec::Setting>& settings) {
  for (spec::Constant& parameter : model.parameters) {
    const auto setting = std::ranges::find(settings, parameter.name, &spec::Setting::name);
    if (setting == settings.end() || !setting->quantity) continue;
    // A bare 0 keeps the parameter's dimension.
    if (!setting->quantity->unit.text.empty()) parameter.quantity.unit = setting->quantity->unit;
    parameter.quantity.value = setting->quantity->value;
  }
  return model;
}

std::vector<spec::Measure> setting_measures(const spec::Model& model,
                                            const std::vector<spec::Setting>& settings) {
  std::vector<spec::Measure> measures;
  for (const spec::Setting& setting : settings) {
    if (!setting.measured) continue;
    measures.push_back({.name = spec::hidden_name("setting", setting.name),
                        .is = *setting.measured,
                        .unit = model.nominal(setting.name).unit,
                        .where = setting.where});
  }
  return measures;
}

spec::Model measuring_settings(const spec::Model& model, const std::vector<spec::Setting>& settings) {
  const std::vector<spec::Measure> added = setting_measures(model, settings);
  std::vector<spec::Expression> measured(added.size());
  std::ranges::transform(added, measured.begin(), &spec::Measure::is);
  spec::Model measuring = model::without_idle_measures(model, measured);
  measuring.measures.insert(measuring.measures.end(), added.begin(), added.end());
  return measuring;
}

Settings::Settings(const spec::Model& model, const std::vector<spec::Setting>& settings,
                   const ensemble::Request& request, const ensemble::Rows& nominal,
                   std::span<const bench::Recording> runs,
                   std::span<const bench::Recording> with_every_channel,
                   const ensemble::RecordedOptions& options) {
  const std::vector<std::string>& inputs = request.inputs;
  std::vector<const spec::Setting*> measured;
  for (const spec::Setting& setting : settings) {
    const Eigen::Index column = std::ranges::find(inputs, setting.name) - inputs.begin();
    if (setting.measured) {
      measured.push_back(&setting);
      measured_.push_back(column);
    } else if (column < std::ssize(inputs)) {
      fixed_.emplace_back(column, setting.quantity->value);
    }
  }
  if (measured.empty()) return;
  if (runs.empty()) {
    throw InputError(
        measured.front()->where,
        fmt::format("'{}' is to be measured on bench runs, and the setup has none", measured.front()->name),
        "give it a quantity, or name the setup's `runs`");
  }

  const spec::Model measuring = measuring_settings(model, settings);
  recorded_.emplace(measuring, ensemble::Request{.inputs = inputs, .replay = request.replay},
                    with_every_channel);
  nominal_ = measured_on(nominal, runs, options);
  for (std::size_t i = 0; i < measured.size(); ++i) {
    depend_on_rows_ =
        depend_on_rows_ || recorded_->depends_on_inputs(measuring.measures.size() - measured.size() + i);
    for (std::size_t run = 0; run < runs.size(); ++run) {
      if (std::isfinite(nominal_(static_cast<Eigen::Index>(run), measured_[i]))) continue;
      if (!model.is_static() && recorded_->has_lead_in(runs[run], options)) {
        throw InputError(
            measured[i]->where,
            fmt::format("'{}' has no value on the bench run '{}', whose log begins after the run does",
                        measured[i]->name, runs[run].name),
            "measure it where there are samples, give it a quantity, or change `clock` or `from`");
      }
      throw InputError(
          measured[i]->where,
          fmt::format("'{}' has no value on the bench run '{}'", measured[i]->name, runs[run].name),
          fmt::format("check that the log and [bench.channels] give what `{}` needs, or leave the run out",
                      measured[i]->measured->text));
    }
  }
}

void Settings::apply(ensemble::Rows& rows, std::span<const bench::Recording> runs,
                     const ensemble::RecordedOptions& options) const {
  for (const auto& [column, value] : fixed_) rows.values.col(column).setConstant(value);
  if (measured_.empty()) return;
  const auto groups = rows_by_run(rows, runs.size());
  for (std::size_t run = 0; run < runs.size(); ++run) {
    const std::vector<Eigen::Index>& group = groups[run];
    if (group.empty()) continue;
    for (const Eigen::Index column : measured_) {
      for (const Eigen::Index row : group)
        rows.values(row, column) = nominal_(static_cast<Eigen::Index>(run), column);
    }
    if (!depend_on_rows_) continue;
    const auto outputs = recorded_->measure(runs.subspan(run, 1), pick_rows(rows, group), options);
    rows.values(group, measured_) = outputs.front().measures.rightCols(std::ssize(measured_));
  }
}

Eigen::MatrixXd Settings::measured_on(const ensemble::Rows& row, std::span<const bench::Recording> logs,
                                      const ensemble::RecordedOptions& options) const {
  Eigen::MatrixXd values = row.values.replicate(std::ssize(logs), 1);
  const auto outputs = recorded_->measure(logs, row, options);
  for (Eigen::Index log = 0; log < values.rows(); ++log) {
    const Eigen::MatrixXd& measures = outputs[log].measures;
    const Eigen::Index first = measures.cols() - std::ssize(measured_);
    for (Eigen::Index i = 0; i < std::ssize(measured_); ++i)
      values(log, measured_[i]) = measures(0, first + i);
  }
  return values;
}

std::vector<std::vector<Eigen::Index>> rows_by_run(const ensemble::Rows& rows, std::size_t bench_runs) {
  std::vector<std::vector<Eigen::Index>> groups(bench_runs);
  for (Eigen::Index row = 0; row < rows.values.rows(); ++row) {
    groups[rows.ids.empty() ? 0 : rows.ids[row].run % bench_runs].push_back(row);
  }
  return groups;
}

}  // namespace uq::study
