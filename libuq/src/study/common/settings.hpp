#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ensemble/recorded.hpp"
#include "spec/experiment.hpp"

namespace uq::study {

/// The setup's settings, and for a static model with bench runs, each parameter that a channel stands in for.
std::vector<spec::Setting> settings_of(const spec::Model& model, const spec::Setup& setup);

/// The model with the settings that are quantities in place of its parameters' values.
spec::Model with_fixed_settings(spec::Model model, const std::vector<spec::Setting>& settings);

/// The settings that are expressions, as measures.
std::vector<spec::Measure> setting_measures(const spec::Model& model,
                                            const std::vector<spec::Setting>& settings);

/// The model with no measures but the settings that are expressions, last and in order, and those they name.
spec::Model measuring_settings(const spec::Model& model, const std::vector<spec::Setting>& settings);

/// Writes a setup's settings into rows of parameters.
class Settings {
 public:
  /// The inputs of `request` name the columns of rows, among them every measured setting. `nominal` is one
  /// row. Throws `InputError` if a setting cannot be measured on one of `runs`.
  Settings(const spec::Model& model, const std::vector<spec::Setting>& settings,
           const ensemble::Request& request, const ensemble::Rows& nominal,
           std::span<const bench::Recording> runs, std::span<const bench::Recording> with_every_channel,
           const ensemble::RecordedOptions& options);

  [[nodiscard]] bool any_measured() const { return !measured_.empty(); }

  /// `runs` are those given to the constructor. Run r of a machine takes bench run r, counting round.
  void apply(ensemble::Rows& rows, std::span<const bench::Recording> runs,
             const ensemble::RecordedOptions& options) const;

 private:
  /// Copies of the one row, each with the measured settings that one of `logs` gives.
  [[nodiscard]] Eigen::MatrixXd measured_on(const ensemble::Rows& row, std::span<const bench::Recording> logs,
                                            const ensemble::RecordedOptions& options) const;

  std::vector<std::pair<Eigen::Index, double>> fixed_;  // By column.
  std::vector<Eigen::Index> measured_;                  // Columns
  std::optional<ensemble::Recorded> recorded_;
  bool depend_on_rows_ = false;
  Eigen::MatrixXd nominal_;  // One row of inputs for each bench run.
};

/// The rows of each bench run, out of `bench_runs`.
std::vector<std::vector<Eigen::Index>> rows_by_run(const ensemble::Rows& rows, std::size_t bench_runs);

}  // namespace uq::study
