#include "spec/experiment.hpp"

#include <algorithm>

#include "spec/figures.hpp"
#include "spec/inputs.hpp"
#include "spec/readers.hpp"

namespace uq::spec {
namespace {

/// The keys that a variant may hold, and then `more`.
std::vector<std::string> document_keys(const std::vector<std::string>& more) {
  std::vector<std::string> keys{"parameters", "states",       "held",  "signals", "events",    "marks",
                                "measures",   "ensemble",     "bench", "setups",  "calibrate", "correlations",
                                "risk",       "requirements", "title", "figures", "drawing"};
  keys.insert(keys.end(), more.begin(), more.end());
  return keys;
}

Experiment read_experiment(const NodePointer& document, const std::filesystem::path& file, Inputs& inputs) {
  Experiment experiment;
  experiment.document = Table{document};
  experiment.title = experiment.document.text("title", file.filename().string());
  experiment.model.where = {file.string(), 0};
  read_parameters(experiment, inputs);
  read_equations(experiment);
  read_studies(experiment);
  read_figures(experiment.document);  // For its errors.
  return experiment;
}

std::vector<Variant> read_changes(const NodePointer& document, const std::string& kind,
                                  const std::filesystem::path& file, Inputs& inputs) {
  std::vector<Variant> variants;
  const NodePointer base = without(document, {"variants", "suspects"});
  for (const Value& entry : labelled_entries(Table{document}, kind)) {
    const Table table = entry.table();
    table.allow(kind == "suspects" ? document_keys({"fit"}) : document_keys({}));
    const NodePointer change = without(document->find(kind)->find(entry.key()), {"fit"});
    Experiment changed = read_experiment(merge(base, change), file, inputs);
    std::vector<std::string> fit = known_names(table, "fit", names_of(changed.parameters));
    variants.push_back({entry.key(), std::move(changed), std::move(fit), entry.where()});
  }
  return variants;
}

}  // namespace

std::optional<std::size_t> Experiment::find_parameter(std::string_view name) const {
  const auto found = std::ranges::find(parameters, name, &Parameter::name);
  return found == parameters.end() ? std::nullopt : std::optional<std::size_t>(found - parameters.begin());
}

std::vector<sampling::Variable> Experiment::drawn() const {
  std::vector<sampling::Variable> variables;
  for (const Parameter& parameter : parameters) {
    if (parameter.distribution)
      variables.push_back({parameter.name, *parameter.distribution, parameter.per_run});
  }
  return variables;
}

Experiment load(const std::filesystem::path& file) { return load_text(Inputs::read(file, {}), file); }

Experiment load_text(std::string_view text, const std::filesystem::path& file,
                     const std::vector<std::string>& changes) {
  Inputs inputs;
  NodePointer document = inputs.document(text, file);
  for (std::size_t i = 0; i < changes.size(); ++i) {
    const NodePointer change =
        parse_toml(changes[i], file.string() + " (change " + std::to_string(i + 1) + ")");
    Table{change}.allow(document_keys({"variants", "suspects"}));
    document = merge(document, change);
  }
  Table{document}.allow(document_keys({"variants", "suspects", "model"}));
  Experiment experiment = read_experiment(document, file, inputs);
  experiment.variants = read_changes(document, "variants", file, inputs);
  experiment.suspects = read_changes(document, "suspects", file, inputs);
  experiment.inputs = inputs.files();
  for (std::vector<Variant>* variants : {&experiment.variants, &experiment.suspects}) {
    for (Variant& variant : *variants) variant.experiment.inputs = inputs.files();
  }
  return experiment;
}

}  // namespace uq::spec
