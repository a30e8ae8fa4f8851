#include <fmt/format.h>

#include <cctype>

#include "report/numbers.hpp"
#include "report/validation_words.hpp"
#include "report/verdict_words.hpp"

namespace uq::report {
namespace {

/// A long sweep is cut short. Measures never are.
std::string setup_tables(const results::Setup& setup, const Terminal& terminal) {
  constexpr std::size_t most_points = 40;
  std::string text;
  const auto add = [&](Table table) {
    table.title.clear();
    if (!table.rows.empty()) text += "\n" + terminal.table(table);
  };
  if (const std::size_t points = setup.sweep.points.size(); points > 1) {
    const std::size_t shown = points > most_points ? most_points / 4 : points;
    add(sweep_table(setup, shown));
    if (shown < points)
      text += terminal.faint(fmt::format("  and {} more in summary.json", grouped(points - shown))) + "\n";
  } else if (setup.joint || setup.differences.size() < setup.measures.size()) {
    add(measures_table(setup));
  }
  add(differences_table(setup));
  return text;
}

/// Takes the findings that start with `opening` out of `all`, and gives them without it.
std::vector<Finding> take_findings(std::vector<Finding>& all, std::string opening) {
  const auto capitalise = [](std::string& text) {
    text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  };
  std::vector<Finding> taken;
  if (opening.empty()) return taken;
  capitalise(opening);
  for (const Finding& finding : all) {
    if (finding.text.starts_with(opening))
      capitalise(taken.emplace_back(Finding{finding.text.substr(opening.size()), finding.tone}).text);
  }
  std::erase_if(all, [&](const Finding& finding) { return finding.text.starts_with(opening); });
  return taken;
}

}  // namespace

std::string terminal_text(const results::Validation& validation, const Terminal& terminal) {
  std::vector<Finding> general = findings(validation);
  std::string sections;
  const auto add_sections = [&](const std::vector<results::Setup>& setups, const std::string& variant) {
    for (const results::Setup& setup : setups) {
      const std::string opening = words::opening(variant, setups.size() > 1 ? setup.name : "");
      std::string title = variant.empty() ? "" : "Variant " + variant;
      if (setups.size() > 1) title += (title.empty() ? "Setup " : ", setup ") + setup.name;
      if (!title.empty()) sections += "\n" + terminal.bold(title) + "\n";
      sections += terminal.findings(take_findings(general, opening)) + setup_tables(setup, terminal);
    }
  };
  add_sections(validation.setups, "");
  for (const results::Variant& variant : validation.variants) add_sections(variant.setups, variant.name);
  const std::string head = terminal.bold(validation.title) + "\n" + terminal.faint(scope(validation)) + "\n";
  return head + (general.empty() ? "" : "\n" + terminal.findings(general)) + sections;
}

}  // namespace uq::report
