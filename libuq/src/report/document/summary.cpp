#include "report/document/summary.hpp"

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

namespace uq::report {

Json summary_head(const results::Provenance& provenance, const std::string& title) {
  Json head{{"format", "uq-summary"},    {"format_version", 1},           {"uq_version", UQ_VERSION},
            {"study", provenance.study}, {"command", provenance.command}, {"title", title},
            {"seed", provenance.seed}};
  Json& inputs = head["inputs"] = Json::array();
  for (const results::Provenance::Input& input : provenance.inputs) {
    inputs.push_back({{"file", input.file}, {"sha256", input.sha256}});
  }
  return head;
}

Json to_json(const results::Share& share) {
  return {{"value", share.value},
          {"low", share.low},
          {"high", share.high},
          {"count", share.count},
          {"of", share.total}};
}

Json to_json(const results::Spread& spread) {
  return {{"median", spread.median},
          {"mean", spread.mean},
          {"sd", spread.sd},
          {"low", spread.low},
          {"high", spread.high},
          {"min", spread.min},
          {"max", spread.max},
          {"count", spread.count},
          {"median_error", spread.median_error},
          {"mean_error", spread.mean_error},
          {"sd_error", spread.sd_error},
          {"low_error", spread.low_error},
          {"high_error", spread.high_error}};
}

void add_comparison(Json& measure, const results::Comparison& comparison) {
  using results::Ground;
  static const std::map<Ground, const char*> grounds{
      {Ground::interval, "interval"}, {Ground::absence, "absence"},   {Ground::monte_carlo, "monte_carlo"},
      {Ground::few_runs, "few_runs"}, {Ground::failures, "failures"}, {Ground::intersample, "intersample"},
      {Ground::spread, "spread"},     {Ground::pattern, "pattern"},   {Ground::noise, "noise"}};
  measure["verdict"] = name(comparison.verdict);
  measure["ground"] = grounds.at(comparison.ground);
  measure["centred"] = comparison.centred;
  measure["offset"] = comparison.offset;
  measure["offset_low"] = comparison.low;
  measure["offset_high"] = comparison.high;
  measure["offset_low_68"] = comparison.inner_low;
  measure["offset_high_68"] = comparison.inner_high;
  measure["offset_error"] = comparison.offset_error;
  measure["p_value"] = comparison.p_value;
  measure["absence_p_value"] = comparison.absence_p_value;
  measure["spread_p_value"] = comparison.spread_p_value;
  measure["pattern_p_value"] = comparison.pattern_p_value;
  if (!comparison.pattern_follows.empty()) measure["pattern_follows"] = comparison.pattern_follows;
  if (!std::isnan(comparison.worst_run)) measure["worst_run"] = comparison.worst_run;
  measure["sensor_effect"] = comparison.sensor_effect;
  if (comparison.machines_needed > 0) measure["machines_needed"] = comparison.machines_needed;
  measure["noise"] = {{"sd", comparison.noise}, {"from", comparison.noise_from_log ? "channels" : "scatter"}};
  measure["scatter"] = {{"model", comparison.model_scatter},
                        {"bench", comparison.bench_scatter},
                        {"allowed", comparison.allowed_scatter}};
}

void add_misfit(Json& setup, const results::SetupMisfit& misfit) {
  setup["traces"] = Json::object();
  for (const results::Matched& matched : misfit.matched) {
    Json json{{"rms", matched.rms}, {"samples", matched.samples}, {"unit", matched.display.si}};
    if (!matched.series.empty()) json["rms_before"] = matched.rms_before;
    if (std::isfinite(matched.rms_in_pieces)) json["rms_in_pieces"] = matched.rms_in_pieces;
    for (const results::Matched::Series& series : matched.series) {
      if (!series.run.empty()) json["runs"][series.run] = series.rms;
    }
    setup[matched.kind == results::Matched::Kind::measure ? "matched_measures" : "traces"][matched.name] =
        std::move(json);
  }
}

void add_replay(Json& setup, const std::vector<Replayed>& replay) {
  for (const Replayed& replayed : replay) setup["replay"][replayed.name] = replayed.word();
}

std::string json_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace uq::report
