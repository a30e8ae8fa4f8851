#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "report/document/numbers.hpp"
#include "report/document/scenario_words.hpp"
#include "report/document/trace_command.hpp"
#include "report/risk/risk.hpp"

namespace uq::report {
namespace {

using Method = results::Probability::Method;
using results::RequirementRisk;

/// "1 in 270,000", "1 in 9.8 million"
std::string one_in(double probability) {
  const double count = 1 / probability;
  if (count >= 0.995e15) return "1 in " + significant(count, 2);
  for (const auto& [size, word] : {std::pair{1e12, "trillion"}, {1e9, "billion"}, {1e6, "million"}}) {
    if (count >= 0.995 * size) return fmt::format("1 in {} {}", significant(count / size, 2), word);
  }
  return "1 in " + grouped(std::stoull(significant(count, 2)));
}

std::string bounds_of(const RequirementRisk& requirement) {
  return bounds_words(requirement.failure.at_least, requirement.failure.at_most, requirement.share);
}

/// The central interval. Where that holds the limit though the verdict is sure, the bound that made it so.
std::string interval_of(const RequirementRisk& requirement) {
  const results::Probability& failure = requirement.failure;
  const double allowed = 1 - requirement.share;
  if (requirement.outcome != results::Outcome::undecided && failure.low <= allowed && allowed < failure.high)
    return "at 95 % confidence, " + bounds_of(requirement);
  return chance(failure.low, requirement.share) + " to " + chance(failure.high, requirement.share);
}

std::string how_often(const RequirementRisk& requirement) {
  const results::Probability& failure = requirement.failure;
  const results::Doubts& doubts = requirement.scenarios.doubts;
  const char* noun = requirement.of_runs ? "run" : "machine";
  const char* as_simulated = doubts.move_figure ? " as simulated" : "";
  if (failure.method == Method::exact)
    return fmt::format("the one machine {} it{}", failure.value > 0 ? "fails" : "holds", as_simulated);
  if (doubts.move_figure && (failure.value == 0 || failure.value == 1))
    return "the chance that it fails is " + bounds_of(requirement);
  if (failure.value == 1) return fmt::format("every {} that was tried failed it", noun);
  if (failure.value == 0) {
    const bool by_search = failure.at_most < requirement.checks.at_most ||
                           (failure.method == Method::search && std::isnan(requirement.checks.at_most));
    return fmt::format("no {}{} was seen to fail it, and {} {}", noun,
                       requirement.likeliest ? " drawn at random" : "",
                       by_search ? "a search puts the chance under" : "the chance is at most",
                       chance(failure.at_most, requirement.share));
  }
  const bool rare = failure.value < 0.1;
  return fmt::format("{}{}{} fail{} it{} ({})", failure.method == Method::count ? "" : "a search finds that ",
                     rare ? one_in(failure.value) : chance(failure.value, requirement.share),
                     !requirement.of_runs ? ""
                     : rare               ? " runs"
                                          : " of runs",
                     rare && !requirement.of_runs ? "s" : "", as_simulated, interval_of(requirement));
}

std::string verdict_word(const RequirementRisk& requirement) {
  return requirement.met_by_search() ? "met by search" : std::string(results::name(requirement.outcome));
}

/// What plain draws prove of a requirement that is met. Empty if the estimate says as much itself.
std::string proof(const RequirementRisk& requirement) {
  const results::Checks& checks = requirement.checks;
  if (requirement.outcome != results::Outcome::met || requirement.failure.method == Method::exact) return {};
  if (!requirement.met_by_search()) {
    if (checks.draws == 0) return {};
    return fmt::format("{} show on their own that it is under {}.", counted(checks.draws, "plain draw"),
                       chance(checks.at_most, requirement.share));
  }
  if (checks.at_most >= 1)
    return "The budget left no plain draws to check the search; `[risk] evaluations` raises it.";
  return fmt::format(
      "The rest of the budget went on {}, which on their own show only that it is under {}: a narrow region "
      "that is rarer than that could have escaped the search.",
      counted(checks.draws, "plain draw"), chance(checks.at_most, requirement.share));
}

Finding verdict(const results::Risk& risk, const RequirementRisk& requirement) {
  const bool failed = requirement.outcome == results::Outcome::failed;
  const auto [place, others] =
      scenario_words(requirement.scenarios, risk.axes, risk.setups.size() > 1,
                     requirement.failure.value > 0 || requirement.scenarios.doubts.move_figure);
  Finding finding{fmt::format("`{}` is **{}**: {}{}. It allows {}.", requirement.name,
                              failed ? "not met" : verdict_word(requirement), place, how_often(requirement),
                              allowed_chance(requirement.share)),
                  tone_of(requirement.outcome),
                  FindingCode::result,
                  {risk.variant}};
  const auto add = [&](const std::string& more) { finding.text += more.empty() ? "" : " " + more; };
  if (requirement.of_runs) add("The share is of runs, since those of one machine differ by chance.");
  const results::Doubts& doubts = requirement.scenarios.doubts;
  add(doubt_words(doubts, requirement.outcome));
  add(others);
  add(proof(requirement));
  const bool undecided = requirement.outcome == results::Outcome::undecided;
  if (undecided) finding.code = FindingCode::undecided;
  if (requirement.met_by_search()) finding.code = FindingCode::warning;
  const bool none_counted = requirement.failure.method == Method::count && requirement.failure.value == 0;
  if (undecided ? !only_in_doubt(doubts) : none_counted && !doubts.move_figure)
    add(method(risk, requirement));
  return finding;
}

std::string trait_words(const results::Risk& risk, const RequirementRisk& requirement,
                        const results::Trait& trait) {
  const auto& [name, display] = risk.parameters[trait.parameter];
  const double usual = requirement.typical.parameters[static_cast<Eigen::Index>(trait.parameter)];
  constexpr double notable = 0.1;  // Of ordinary machines, 0.023 lie that far out on a side.
  if (std::min(trait.far_below, trait.far_above) >= notable)
    return fmt::format("a very high or very low `{}`", name);
  if (const double far = std::max(trait.far_below, trait.far_above); trait.spread > 1.5 && far >= notable) {
    return fmt::format("a very {} `{}` (in {} of them)", trait.far_above > trait.far_below ? "high" : "low",
                       name, percent(far));
  }
  if (trait.shift * trait.shift / 2 >= trait.strength / 3) {
    return fmt::format("a {} `{}` (typically {}, against {})", trait.shift > 0 ? "high" : "low", name,
                       amount(trait.median, display), amount(usual, display));
  }
  return fmt::format("`{}` mostly from {} to {}", name, amount(trait.low, display),
                     amount(trait.high, display));
}

/// What would decide an undecided requirement.
std::string remedy(const results::Risk& risk, const RequirementRisk& requirement) {
  const bool near_limit = requirement.failure.high > 1 - requirement.share;
  if (near_limit && requirement.failure.variation <= risk.precision)
    return "A finer `[risk] precision` may decide it.";
  return fmt::format("The budget of {} ran out; `[risk] evaluations` raises it.",
                     counted(risk.budget, "run"));
}

}  // namespace

std::string subtitle(const results::Risk& risk) {
  std::uint64_t evaluations = 0;
  for (const RiskRow& row : risk_rows(risk))
    evaluations += row.requirement->evaluations + row.requirement->checks.draws;
  const std::string& first = risk.setups.front().name;
  std::string where = risk.setups.size() > 1 ? ", in " + counted(risk.setups.size(), "setup")
                      : first.empty()        ? ""
                                             : ", in the setup " + first;
  if (!risk.variants.empty()) where += ", with " + counted(risk.variants.size(), "variant");
  return fmt::format("{}, {}, {} in all{}", counted(risk.requirements.size(), "requirement"),
                     counted(risk.parameters.size(), "drawn parameter"), counted(evaluations, "run"), where);
}

std::string method(const results::Risk& risk, const RequirementRisk& requirement) {
  const results::Probability& failure = requirement.failure;
  std::string text = requirement.yes_or_no ? "The condition is only yes or no, so failures were counted"
                                           : "Failures were counted";
  text += fmt::format(": {} of {}.", grouped(failure.failures),
                      counted(failure.counted, requirement.of_runs ? "run" : "machine"));
  const bool wants_runs =
      requirement.outcome == results::Outcome::undecided && !only_in_doubt(requirement.scenarios.doubts);
  if (failure.method == Method::exact) return "Nothing is drawn, so one run decides.";
  if (failure.method == Method::search) {
    text = "A search towards failure found none, and nor did draws three times too wide.";
    return wants_runs ? text + " " + remedy(risk, requirement) : text;
  }
  if (failure.method != Method::count) {
    text = fmt::format("The estimate is by {}, with a standard error of {} of itself.", name(failure.method),
                       percent(failure.variation));
  }
  return wants_runs || !(failure.variation <= risk.precision) ? text + " " + remedy(risk, requirement) : text;
}

std::string common_traits(const results::Risk& risk, const RequirementRisk& requirement) {
  constexpr std::size_t most_traits = 3;
  if (requirement.traits.empty() || requirement.failure.value == 1) return {};
  // Chance alone gives a strength of about 1 / n.
  const double least = std::max({0.05, requirement.traits.front().strength / 25,
                                 8.0 / static_cast<double>(requirement.failures.rows())});
  std::vector<std::string> words;
  for (const results::Trait& trait : requirement.traits) {
    if (trait.strength >= least) words.push_back(trait_words(risk, requirement, trait));
  }
  std::string text = words.empty() ? fmt::format("No one parameter marks out the machines that fail `{}`{}.",
                                                 requirement.name, risk.noise ? ", so noise may decide" : "")
                                   : fmt::format("Machines that fail `{}` have {}.", requirement.name,
                                                 listed(words, most_traits + 1));
  if (requirement.absent > 0)
    text += fmt::format(" In {} of them, a measure that it needs is absent.", percent(requirement.absent));
  return text;
}

std::vector<Finding> findings(const results::Risk& risk) {
  std::vector<Finding> found;
  if (risk.requirements.size() > 1) {
    const auto met = std::ranges::count(risk.requirements, results::Outcome::met, &RequirementRisk::outcome);
    const bool failed =
        std::ranges::count(risk.requirements, results::Outcome::failed, &RequirementRisk::outcome) > 0;
    const auto by_search = std::ranges::count_if(risk.requirements, &RequirementRisk::met_by_search);
    found.push_back(
        {fmt::format("**{} of {}** requirements {} met{}.", met, risk.requirements.size(),
                     met == 1 ? "is" : "are", by_search > 0 ? fmt::format(", {} by search", by_search) : ""),
         failed                                 ? Tone::bad
         : met == std::ssize(risk.requirements) ? Tone::good
                                                : Tone::doubt});
  }
  for (const RequirementRisk* requirement : results::worst_first(risk.requirements)) {
    found.push_back(verdict(risk, *requirement));
    if (std::string common = common_traits(risk, *requirement); !common.empty())
      found.push_back({std::move(common)});
  }
  for (const results::Risk& variant : risk.variants) {
    for (const RequirementRisk* requirement : results::worst_first(variant.requirements))
      found.push_back(verdict(variant, *requirement));
  }
  for (const std::string& warning : risk.warnings) found.push_back(caveat(FindingCode::warning, warning));
  for (const results::Risk& variant : risk.variants) {
    for (std::string warning : variant.warnings) {
      warning[0] = static_cast<char>(std::tolower(static_cast<unsigned char>(warning[0])));
      found.push_back({std::move(warning), Tone::doubt, FindingCode::warning, {variant.variant}});
    }
  }
  return found;
}

std::vector<RiskRow> risk_rows(const results::Risk& risk) {
  std::vector<RiskRow> rows;
  for (const RequirementRisk* worst : results::worst_first(risk.requirements)) {
    const auto first = std::ssize(rows);
    for (const results::SetupRisk& setup : risk.setups) {
      std::string label = worst->name;
      if (risk.setups.size() > 1) label += " in " + setup.name;
      if (!risk.variant.empty()) label += " with " + risk.variant;
      rows.insert(setup.name == worst->scenarios.worst.setup ? rows.begin() + first : rows.end(),
                  {label, &risk, &setup.requirements[worst - risk.requirements.data()]});
    }
  }
  for (const results::Risk& variant : risk.variants)
    std::ranges::move(risk_rows(variant), std::back_inserter(rows));
  return rows;
}

Table verdicts_table(const results::Risk& risk) {
  Table table{.title = "Every requirement",
              .columns = {"requirement", "may fail", "fails", "95 % bound", "by draws alone", "verdict",
                          "method", "runs", "checks"}};
  for (const RiskRow& row : risk_rows(risk)) {
    const RequirementRisk& requirement = *row.requirement;
    const results::Probability& failure = requirement.failure;
    table.rows.push_back(
        {row.label, allowed_chance(requirement.share), chance(failure.value, requirement.share),
         failure.at_least < failure.at_most ? bounds_of(requirement) : "",
         requirement.met_by_search() ? "under " + chance(requirement.checks.at_most, requirement.share) : "",
         Cell{verdict_word(requirement), tone_of(requirement.outcome)}, std::string(name(failure.method)),
         grouped(requirement.evaluations),
         requirement.checks.draws > 0 ? grouped(requirement.checks.draws) : ""});
    if (requirement.scenarios.count() > 1) table.caption = "Each row is the worst of its setup's scenarios.";
  }
  return table;
}

std::string terminal_text(const results::Risk& risk, const Terminal& terminal) {
  std::string text = terminal.heading(risk.title, subtitle(risk)) + "\n" +
                     terminal.table(verdicts_table(risk)) + "\n" + terminal.findings(findings(risk));
  for (const results::RequirementRisk& requirement : risk.requirements) {
    if (!requirement.likeliest) continue;
    text += "\n" + terminal.paragraph(fmt::format("The likeliest machine to fail `{}`:", requirement.name)) +
            "  " + terminal.faint(trace_command(risk.provenance, risk, requirement)) + "\n";
  }
  return text;
}

std::string trace_command(const results::Provenance& study, const results::Risk& risk,
                          const results::RequirementRisk& requirement) {
  const results::Scenario& worst = requirement.scenarios.worst;
  RunAddress address{.variant = risk.variant,
                     .setup = worst.setup,
                     .run = worst.run,
                     .point = worst.point,
                     .assignments = requirement.assignments};
  if (risk.noise) address.machine = requirement.likeliest->machine;
  return trace_command(study, address);
}

}  // namespace uq::report
