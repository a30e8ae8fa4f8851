#include <fmt/format.h>

#include <utility>

#include "report/document/numbers.hpp"
#include "report/validate/validation.hpp"
#include "report/validate/verdict_words.hpp"

namespace uq::report {
namespace {

/// Drops the last columns of a table, beyond the `fewest`, until it fits. Returns how many.
std::size_t fit_to_width(Table& table, std::size_t fewest, std::size_t width) {
  const std::size_t before = table.columns.size();
  const auto too_wide = [&] {
    const std::string text = Terminal{}.table({.columns = table.columns, .rows = table.rows});
    return text.find('\n') > width;
  };
  while (table.columns.size() > fewest && too_wide()) table.columns.pop_back();
  return before - table.columns.size();
}

/// A sweep is cut short to fit the screen. The verdicts never are.
std::string setup_tables(const results::Setup& setup, const Terminal& terminal) {
  constexpr std::size_t most_points = 40;
  std::string text;
  const auto add = [&](Table table) {
    table.title.clear();
    if (!table.rows.empty()) text += "\n" + terminal.table(table);
  };
  if (setup.sweep.points.size() > 1) {
    const std::size_t points = distinct_points(setup.sweep).size();
    const std::size_t shown = points > most_points ? most_points / 4 : points;
    Table table = sweep_table(setup, shown);
    const std::size_t dropped = fit_to_width(table, setup.sweep.axes.size() + 1, terminal.width);
    add(std::move(table));
    std::vector<std::string> more;
    if (shown < points) more.push_back(counted(points - shown, "more point"));
    if (dropped > 0) more.push_back(counted(dropped, "more column"));
    if (!more.empty()) text += terminal.faint(fmt::format("  summary.json has {}", listed(more))) + "\n";
  } else if (setup.joint || setup.differences.size() < setup.measures.size()) {
    add(measures_table(setup));
  }
  add(differences_table(setup));
  return text;
}

}  // namespace

std::string terminal_text(const results::Validation& validation, const Terminal& terminal) {
  const std::vector<Finding> all = findings(validation);
  const auto findings_in = [&](const Finding::Scope& scope) {
    std::vector<Finding> own;
    for (const Finding& finding : all) {
      if (finding.scope == scope)
        own.push_back({scope.empty() ? finding.text : capitalised(finding.text), finding.tone});
    }
    return terminal.findings(own);
  };
  std::string text = terminal.heading(validation.title, subtitle(validation));
  if (const std::string general = findings_in({}); !general.empty()) text += "\n" + general;
  std::string variant;
  for (const auto& [setup, scope] : scoped_setups(validation)) {
    if (std::exchange(variant, scope.variant) != scope.variant && !scope.setup.empty()) {
      const std::string overall = findings_in({variant});
      if (!overall.empty()) text += fmt::format("\n{}\n{}", terminal.bold("Variant " + variant), overall);
    }
    std::string title = scope.variant.empty() ? "" : "Variant " + scope.variant;
    if (!scope.setup.empty()) title += (title.empty() ? "Setup " : ", setup ") + scope.setup;
    if (!title.empty()) text += "\n" + terminal.bold(title) + "\n" + findings_in(scope);
    text += setup_tables(*setup, terminal);
  }
  return text;
}

}  // namespace uq::report
