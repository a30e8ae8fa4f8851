#include <algorithm>
#include <nlohmann/json.hpp>

#include "report/document/numbers.hpp"
#include "report/document/scenario_words.hpp"
#include "report/document/summary.hpp"
#include "report/validate/validation.hpp"

// An ordered object keeps its members in a vector, so a reference to one does not outlast the adding of
// another.
namespace uq::report {
namespace {

Json bench_side_json(const results::BenchSide& side) {
  return {{"values", side.values},
          {"mean", side.mean},
          {"sd", side.sd},
          {"count", side.count},
          {"absent", side.absent.count},
          {"unrecorded", std::ranges::count(side.unrecorded, true)},
          {"absent_share", to_json(side.absent)},
          {"inside", side.inside},
          {"ranks", side.ranks}};
}

Json model_side_json(const results::Measure& measure) {
  Json json = to_json(measure.model);
  json["absent"] = measure.absent;
  json["failed"] = measure.failed;
  json["present"] = to_json(measure.present);
  if (measure.missing.count > 0) json["missing"] = to_json(measure.missing);
  if (measure.yes_or_no && measure.levels.size() == 2) json["share"] = to_json(measure.levels.back().share);
  for (const results::Measure::Level& level : measure.levels) {
    json["shares"][significant(level.value, 16)] = to_json(level.share);
  }
  return json;
}

/// A grid may have very many points, so one `at_a_point` repeats nothing that the pooled measure says.
Json measures_json(const std::vector<results::Measure>& measures, bool at_a_point = false) {
  Json all = Json::object();
  for (const results::Measure& measure : measures) {
    Json& json = all[measure.name];
    if (at_a_point && measure.model.count + measure.absent == 1) {
      json["model"] = {
          {"median", measure.model.median}, {"absent", measure.absent}, {"failed", measure.failed}};
    } else {
      json["model"] = model_side_json(measure);
    }
    if (!at_a_point) {
      json["unit"] = measure.display.si;
      json["numerical_error"] = {{"median", measure.numerical_error},
                                 {"worst", measure.worst_numerical_error}};
      if (measure.within) json["within"] = *measure.within;
    }
    if (!measure.bench) continue;
    json["bench"] = bench_side_json(*measure.bench);
    add_comparison(json, measure.bench->comparison);
    if (measure.bench->adequate) json["adequate"] = *measure.bench->adequate;
    json["area_metric"] = measure.bench->area;
    json["crps"] = measure.bench->crps;
  }
  return all;
}

Json requirements_json(const std::vector<results::Requirement>& requirements, const results::Sweep& sweep) {
  Json all = Json::object();
  for (const results::Requirement& requirement : requirements) {
    Json& json = all[requirement.name];
    json["verdict"] = results::name(requirement.outcome);
    json["holds"] = requirement.holds;
    json["share"] = requirement.share;
    json["failure"] = to_json(requirement.failure);
    json["evaluations"] = requirement.failure.total;
    if (requirement.machines_needed > 0) json["machines_needed"] = requirement.machines_needed;
    json["share_of"] = requirement.of_runs ? "runs" : "machines";
    add_scenarios(json, requirement.scenarios, sweep.axes);
  }
  return all;
}

Json failures_json(const results::Failures& failures) {
  Json json;
  json["runs"] = failures.runs;
  json["causes"] = Json::array();
  for (const auto& [status, runs] : failures.causes) {
    json["causes"].push_back(
        {{"status", static_cast<int>(status)}, {"cause", describe(status)}, {"runs", runs}});
  }
  if (!failures.example) return json;
  const results::Failures::Example& example = *failures.example;
  json["example"] = {{"machine", example.machine}, {"run", example.run},
                     {"point", example.point},     {"cause", describe(example.status)},
                     {"time", example.time},       {"expression", example.culprit},
                     {"file", example.where.file}, {"line", example.where.line}};
  return json;
}

Json numerics_json(const results::Numerics& numerics) {
  Json json{{"tolerance", numerics.asked},
            {"tolerance_used", numerics.used},
            {"met", numerics.met},
            {"stepper", numerics.stepper},
            {"reruns", numerics.reruns}};
  if (!numerics.met) json["cause"] = words_for(numerics.cause).name;
  const results::RareRuns& rare = numerics.rare;
  json["rare"] = {{"repeated", rare.repeated}, {"grazed", rare.grazed}, {"missed", rare.missed}};
  if (rare.missed > 0)
    json["rare"]["worst"] = {{"machine", rare.machine}, {"run", rare.run}, {"point", rare.point}};
  if (numerics.step == 0) return json;
  json["step"] = numerics.step;
  json["step_error"] = numerics.step_error;
  json["too_coarse"] = numerics.too_coarse;
  json["order"] = numerics.order;
  return json;
}

Json joint_json(const results::Setup& setup) {
  const auto names = [&](const std::vector<std::size_t>& measures) {
    return worded(measures, [&](std::size_t i) { return setup.measures[i].name; });
  };
  Json json{{"verdict", name(setup.joint->verdict)},
            {"p_value", setup.joint->p_value},
            {"distance", setup.joint->distance},
            {"measures", names(setup.joint->measures)},
            {"facts", Json::array()}};
  for (const auto& fact : setup.joint->facts) json["facts"].push_back(names(fact));
  return json;
}

Json sweep_json(const results::Sweep& sweep) {
  Json json;
  for (const results::Sweep::Axis& axis : sweep.axes) json["axes"][axis.name] = axis.values;
  Json& points = json["points"] = Json::array();
  for (const results::Sweep::Point& point : sweep.points) {
    Json& entry = points.emplace_back();
    for (std::size_t i = 0; i < point.at.size(); ++i) entry["at"][sweep.axes[i].name] = point.at[i];
    entry["measures"] = measures_json(point.measures, true);
    if (!point.requirements.empty()) entry["requirements"] = requirements_json(point.requirements, sweep);
  }
  return json;
}

void add_setup(Json& json, const results::Setup& setup) {
  json["runs"] = setup.runs;
  json["rows"] = setup.rows;
  json["duration"] = setup.duration;
  if (!setup.bench_runs.empty()) {
    json["bench_runs"] = setup.bench_runs;
    json["fitted"] = setup.fitted;
  }
  add_replay(json, setup.replay);
  for (const results::ChannelNoise& noise : setup.noise) {
    json["noise"][noise.name] = {
        {"sd", noise.sd}, {"stated", noise.stated}, {"coloured", noise.coloured}, {"step", noise.step}};
    if (!std::isnan(noise.possible_sd)) json["noise"][noise.name]["possible_sd"] = noise.possible_sd;
  }
  json["measures"] = measures_json(setup.measures);
  for (const results::Difference& difference : setup.differences) {
    Json& paired = json["measures"][difference.measure]["difference"] = to_json(difference.spread);
    paired["mean_low"] = difference.low;
    paired["mean_high"] = difference.high;
  }
  if (setup.joint) {
    json["joint"] = joint_json(setup);
    json["u_pooling"] = {{"area", setup.pooled_area}, {"count", setup.pooled_ranks.size()}};
  }
  const results::Ranking& drivers = setup.drivers;
  for (Eigen::Index measure = 0; measure < std::ssize(drivers.measures); ++measure) {
    Json& shares = json["measures"][drivers.measures[measure]]["drivers"];
    for (Eigen::Index i = 0; i < drivers.shares.cols(); ++i)
      shares[drivers.parameters[i]] = drivers.shares(measure, i);
  }
  if (setup.misfit) add_misfit(json, *setup.misfit);
  json["requirements"] = requirements_json(setup.requirements, setup.sweep);
  json["failures"] = failures_json(setup.failures);
  json["numerics"] = numerics_json(setup.numerics);
  if (!setup.sweep.axes.empty()) json["sweep"] = sweep_json(setup.sweep);
}

/// The first setup at the top level, but for the `worst` of each requirement, and named ones under "setups".
void add_setups(Json& json, const std::vector<results::Setup>& setups,
                const std::vector<results::Requirement>& worst) {
  add_setup(json, setups.front());
  json["requirements"] = requirements_json(worst, setups.front().sweep);
  for (const results::Setup& setup : setups) {
    if (!setup.name.empty()) add_setup(json["setups"][setup.name], setup);
  }
}

Json parameters_json(const std::vector<results::Parameter>& parameters) {
  Json all = Json::object();
  for (const results::Parameter& parameter : parameters) {
    Json& json = all[parameter.name];
    json["unit"] = parameter.display.si;
    json["value"] = parameter.value;
    if (parameter.tuned) json["tuned"] = *parameter.tuned;
    if (parameter.swept) json["swept"] = true;
    if (parameter.distribution.empty()) continue;
    json["dist"] = parameter.distribution;
    json["per"] = parameter.per_run ? "run" : "machine";
    json["mean"] = parameter.mean;
    json["sd"] = parameter.sd;
    json["low"] = parameter.low;
    json["high"] = parameter.high;
  }
  return all;
}

}  // namespace

std::string summary_json(const results::Validation& validation) {
  Json json = summary_head(validation.provenance, validation.title);
  json["machines"] = validation.machines;
  json["sampling"] = validation.sampling;
  json["findings"] = worded(findings(validation), sentence);
  json["warnings"] = warnings(validation);
  add_setups(json, validation.setups, validation.requirements);
  for (const results::Variant& variant : validation.variants)
    add_setups(json["variants"][variant.name], variant.setups, variant.requirements);
  for (const results::Rank& rank : validation.ranking) {
    json["ranking"].push_back({{"variant", rank.variant.empty() ? Json() : Json(rank.variant)},
                               {"disagreements", rank.disagreements},
                               {"score", rank.score}});
  }
  json["parameters"] = parameters_json(validation.parameters);
  json["correlations"] = Json::array();
  for (const results::Correlation& pair : validation.correlations) {
    json["correlations"].push_back({{"between", Json::array({pair.first, pair.second})},
                                    {pair.spearman ? "spearman" : "pearson", pair.value}});
  }
  return json_text(json);
}

}  // namespace uq::report
