#include "study/calibrate_names.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ensemble/simulator.hpp"
#include "expr/syntax.hpp"

namespace uq::study {
namespace {

/// In the order of the text.
void collect_name_nodes(const expr::Syntax& syntax, std::vector<const expr::Syntax*>& nodes) {
  if (syntax.kind == expr::Syntax::Kind::name) nodes.push_back(&syntax);
  for (const expr::Syntax& part : syntax.parts) collect_name_nodes(part, nodes);
}

}  // namespace

std::set<std::string> names_in(const spec::Expression& expression) {
  const expr::Syntax syntax = expr::parse(expression.text, expression.where);
  std::vector<const expr::Syntax*> nodes;
  collect_name_nodes(syntax, nodes);
  std::set<std::string> names;
  for (const expr::Syntax* node : nodes) names.insert(node->name);
  return names;
}

std::set<std::string> names_behind(const spec::Model& model, const spec::Expression& expression) {
  std::set<std::string> names = names_in(expression);
  std::vector<std::string> waiting(names.begin(), names.end());
  while (!waiting.empty()) {
    const auto signal = std::ranges::find(model.signals, waiting.back(), &spec::Signal::name);
    waiting.pop_back();
    if (signal == model.signals.end()) continue;
    for (const std::string& name : names_in(signal->is)) {
      if (names.insert(name).second) waiting.push_back(name);
    }
  }
  return names;
}

spec::Expression with_replaced(const spec::Expression& expression, const std::string& name,
                               const std::string& replacement, bool assignment) {
  const std::size_t offset = assignment ? expression.text.find('=') + 1 : 0;
  const expr::Syntax syntax = expr::parse(std::string_view{expression.text}.substr(offset), expression.where);
  std::vector<const expr::Syntax*> nodes;
  collect_name_nodes(syntax, nodes);
  spec::Expression changed = expression;
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    if ((*node)->name != name) continue;
    changed.text.replace(offset + (*node)->begin, (*node)->end - (*node)->begin, "(" + replacement + ")");
  }
  return changed;
}

void require_unit(const spec::Experiment& experiment, std::size_t parameter) {
  const spec::Constant& constant = experiment.model.parameters[parameter];
  if (constant.quantity.value != 0 || constant.quantity.unit.stated()) return;
  ensemble::check(experiment.model);
  spec::Model changed = experiment.model;
  changed.parameters[parameter].quantity.value = 1;
  try {
    ensemble::check(changed);
  } catch (const InputError&) {
    throw InputError(constant.where,
                     fmt::format("'{}' is to be fitted, but its 0 has no unit", constant.name),
                     "give the unit that its fitted value will have, as in \"0 N*m\"");
  }
}

void refuse_sweeps(const spec::Experiment& experiment, const std::string& study) {
  for (const spec::Parameter& parameter : experiment.parameters) {
    if (parameter.sweep.empty()) continue;
    throw InputError(
        parameter.where,
        fmt::format("'{}' is swept, and uq {} needs the value that the rig had", parameter.name, study),
        "give it a value or a distribution");
  }
}

}  // namespace uq::study
