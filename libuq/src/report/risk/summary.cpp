#include <algorithm>
#include <nlohmann/json.hpp>

#include "report/document/scenario_words.hpp"
#include "report/document/summary.hpp"
#include "report/risk/risk.hpp"

namespace uq::report {
namespace {

Json values_json(const std::vector<results::Named>& names, const Eigen::RowVectorXd& values) {
  Json json = Json::object();
  for (std::size_t i = 0; i < names.size(); ++i) json[names[i].name] = values[static_cast<Eigen::Index>(i)];
  return json;
}

Json probability_json(const results::Probability& probability) {
  return {{"value", probability.value},     {"low", probability.low},
          {"high", probability.high},       {"at_least", probability.at_least},
          {"at_most", probability.at_most}, {"variation", probability.variation},
          {"count", probability.failures},  {"of", probability.counted}};
}

Json requirement_json(const results::Provenance& study, const results::Risk& risk,
                      const results::RequirementRisk& requirement) {
  Json json{{"holds", requirement.holds},
            {"share", requirement.share},
            {"verdict", results::name(requirement.outcome)},
            {"failure", probability_json(requirement.failure)},
            {"evaluations", requirement.evaluations},
            {"method", name(requirement.failure.method)},
            {"absent", requirement.absent},
            {"checks", requirement.checks.draws},
            {"checked_at_most", requirement.checks.at_most},
            {"met_by_search", requirement.met_by_search()},
            {"share_of", requirement.of_runs ? "runs" : "machines"}};
  add_scenarios(json, requirement.scenarios, risk.axes);
  Json& failing = json["failing"] = Json::object();
  for (const results::Trait& trait : requirement.traits) {
    failing[risk.parameters[trait.parameter].name] = {{"median", trait.median},
                                                      {"low", trait.low},
                                                      {"high", trait.high},
                                                      {"shift", trait.shift},
                                                      {"spread", trait.spread}};
  }
  Json& likeliest = json["likeliest"];
  if (!requirement.likeliest) return json;
  likeliest["parameters"] = values_json(risk.parameters, requirement.likeliest->parameters);
  likeliest["scores"] = values_json(risk.parameters, requirement.likeliest->scores);
  likeliest["measures"] = values_json(requirement.measures, requirement.likeliest->measures);
  likeliest["command"] = trace_command(study, risk, requirement);
  return json;
}

/// The worst of each requirement at the top level, and those of named setups under "setups".
void add_requirements(Json& json, const results::Provenance& study, const results::Risk& risk) {
  for (const results::RequirementRisk& requirement : risk.requirements)
    json["requirements"][requirement.name] = requirement_json(study, risk, requirement);
  for (const results::SetupRisk& setup : risk.setups) {
    if (setup.name.empty()) continue;
    for (const results::RequirementRisk& requirement : setup.requirements)
      json["setups"][setup.name]["requirements"][requirement.name] =
          requirement_json(study, risk, requirement);
  }
}

}  // namespace

std::string summary_json(const results::Risk& risk) {
  Json json = summary_head(risk.provenance, risk.title);
  const std::string& setup = risk.requirements.front().scenarios.worst.setup;
  const auto is_there = [&](const results::RequirementRisk& one) {
    return one.scenarios.worst.setup == setup;
  };
  if (!setup.empty() && std::ranges::all_of(risk.requirements, is_there)) json["setup"] = setup;
  json["precision"] = risk.precision;
  json["budget"] = risk.budget;
  json["tolerance"] = risk.tolerance;
  add_requirements(json, risk.provenance, risk);
  for (const results::Risk& variant : risk.variants) {
    Json& own = json["variants"][variant.variant];
    add_requirements(own, risk.provenance, variant);
    own["warnings"] = variant.warnings;
  }
  json["warnings"] = risk.warnings;
  return json_text(json);
}

}  // namespace uq::report
