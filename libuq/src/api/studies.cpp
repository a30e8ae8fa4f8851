// The drivers of the studies whose results are small. That of `run` streams its rows, and is in run.cpp.

#include <algorithm>

#include "api/estimates.hpp"
#include "api/session.hpp"
#include "study/calibrate/calibrate.hpp"
#include "study/diagnose/diagnose.hpp"
#include "study/match/settle_replay.hpp"
#include "study/risk/risk.hpp"
#include "study/sensitivity/sensitivity.hpp"

namespace uq {
namespace {

Table draws_of(const results::Calibration& calibration) {
  std::vector<std::string> names;
  Eigen::Index rows = 0;
  for (const results::Fitted& fitted : calibration.parameters) {
    if (!fitted.draws.empty()) names.push_back(fitted.name);
    rows = std::max(rows, std::ssize(fitted.draws));
  }
  Table draws(std::move(names), rows);
  double* next = draws.matrix().data();
  for (const results::Fitted& fitted : calibration.parameters)
    next = std::ranges::copy(fitted.draws, next).out;
  return draws;
}

/// The experiment's file as seen from the results folder. Empty if no file says all of it.
std::string model_path(const std::filesystem::path& file, const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  if (file.empty()) return {};
  return (fs::canonical(fs::absolute(file).parent_path()) / file.filename())
      .lexically_relative(fs::weakly_canonical(fs::absolute(folder)));
}

std::map<std::string, Estimate> by_name(const std::vector<std::string>& names,
                                        const std::vector<Estimate>& shares) {
  std::map<std::string, Estimate> named;
  for (std::size_t index = 0; index < shares.size(); ++index) named[names[index]] = shares[index];
  return named;
}

}  // namespace

CalibrationResult calibrate(const Experiment& experiment, const Options& options) {
  api::Session session("calibrate", experiment, options);
  results::Calibration found = study::calibrate(study::ready_to_fit(session.experiment, options), options);
  CalibrationResult result{{},
                           found.converged,
                           {},
                           draws_of(found),
                           report::calibrated_text(found, {}),
                           report::draws_text(found)};
  for (const results::Fitted& fitted : found.parameters)
    result.parameters[fitted.name] = api::estimate_of(fitted);
  if (session.folder) {
    session.folder->write(report::calibrated_file,
                          report::calibrated_text(found, model_path(session.provenance.file, options.out)));
    if (!result.draws_csv.empty()) session.folder->write(report::draws_file, result.draws_csv);
  }
  session.finish(found, [&] { return report::page(found, session.experiment.model); }, result);
  return result;
}

DiagnosisResult diagnose(const Experiment& experiment, const Options& options) {
  api::Session session("diagnose", experiment, options);
  results::Diagnosis found =
      study::diagnose(study::with_replays_settled(session.experiment, options), options);
  DiagnosisResult result;
  for (const results::Suspect& suspect : found.suspects) {
    result.suspects.push_back({suspect.name, suspect.explains});
    for (const results::Suspect::Value& one : suspect.values) {
      const double reach = results::z_95 * one.sd;
      result.suspects.back().values[one.name] = {one.value, one.value - reach, one.value + reach};
    }
  }
  session.finish(found, [&] { return report::page(found, session.experiment.model); }, result);
  return result;
}

SensitivityResult sensitivity(const Experiment& experiment, const Options& options) {
  api::Session session("sensitivity", experiment, options, true);
  results::Sensitivity found =
      study::sensitivity(study::with_chosen_replay_settled(session.experiment, options), options);
  SensitivityResult result;
  for (const results::MeasureSensitivity& measure : found.measures) {
    result.measures[measure.name] = {by_name(found.sources, measure.indices.shapley),
                                     by_name(found.groups, measure.indices.first),
                                     by_name(found.groups, measure.indices.total),
                                     measure.kind == results::MeasureSensitivity::Kind::sometimes_absent};
  }
  session.finish(found, [&] { return report::page(found, session.experiment.model); }, result);
  return result;
}

RiskResult risk(const Experiment& experiment, const Options& options) {
  api::Session session("risk", experiment, options, true);
  results::Risk found = study::risk(study::with_replays_settled(session.experiment, options), options);
  RiskResult result{{}, api::requirements_of(found.requirements, found.axes)};
  const auto add_setups = [&](const results::Risk& one) {
    for (const results::SetupRisk& setup : one.setups)
      result.setups.push_back({one.variant, setup.name, api::requirements_of(setup.requirements, one.axes)});
  };
  add_setups(found);
  std::ranges::for_each(found.variants, add_setups);
  session.finish(found, [&] { return report::page(found, session.experiment.model); }, result);
  return result;
}

}  // namespace uq
