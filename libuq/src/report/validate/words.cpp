#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "report/document/numbers.hpp"
#include "report/document/replay_words.hpp"
#include "report/document/scenario_words.hpp"
#include "report/document/trace_command.hpp"
#include "report/validate/validation.hpp"
#include "report/validate/verdict_words.hpp"

namespace uq::report {
namespace {

/// "fails in 3 of 1,000 machines"
std::string count_words(const results::Requirement& requirement) {
  const results::Share& failure = requirement.failure;
  const std::string noun = requirement.of_runs ? "run" : "machine";
  if (failure.total == 1) return fmt::format("{} in the one {}", failure.count > 0 ? "fails" : "holds", noun);
  return fmt::format("fails in {} of {}{}", failure.count == 0 ? "none" : grouped(failure.count),
                     counted(failure.total, noun),
                     requirement.of_runs ? " by " + counted(requirement.machines, "machine") : "");
}

Finding requirement_sentence(const results::Requirement& requirement, const results::Sweep& sweep,
                             bool with_setup) {
  const results::Share& failure = requirement.failure;
  const results::Doubts& doubts = requirement.scenarios.doubts;
  const auto [place, others] =
      scenario_words(requirement.scenarios, sweep.axes, with_setup, failure.count > 0 || doubts.move_figure);
  std::string text = fmt::format(
      "requirement {} is **{}**: {}{} {}{}.", code(requirement.name),
      requirement.outcome == results::Outcome::failed ? "not met" : results::name(requirement.outcome), place,
      code(requirement.holds), count_words(requirement), doubts.move_figure ? " as simulated" : "");
  const auto add = [&](const std::string& more) { text += more.empty() ? "" : " " + more; };
  if (const double width = failure.high - failure.low; width > 0 && width < 1) {
    add(fmt::format("At 95 % confidence the rate is {}; {} is allowed.",
                    bounds_words(failure.low, failure.high, requirement.share),
                    allowed_chance(requirement.share)));
  }
  add(doubt_words(doubts, requirement.outcome));
  if (requirement.of_runs) add("The share is of runs, since those of one machine differ by chance.");
  add(others);
  if (requirement.outcome == results::Outcome::undecided && requirement.machines_needed > 0) {
    add(fmt::format("It would take {} or more, or `uq risk`, to settle.",
                    counted(requirement.machines_needed, "machine")));
  }
  return {text, tone_of(requirement.outcome)};
}

/// A variant's requirements are judged over all of its setups, and are told before the first.
void add_variant_requirements(std::vector<Finding>& found, const results::Validation& validation,
                              const results::Setup& next) {
  for (const results::Variant& variant : validation.variants) {
    if (&next != variant.setups.data()) continue;
    for (const results::Requirement* requirement : results::worst_first(variant.requirements)) {
      found.push_back(requirement_sentence(*requirement, next.sweep, variant.setups.size() > 1));
      found.back().scope = {variant.name};
    }
  }
}

/// After a rerun, `uq trace` must be told the tolerance, which the first machines alone would not lead it to.
std::string trace_of(const results::Validation& validation, const ScopedSetup& scoped, std::uint64_t machine,
                     std::uint32_t run, std::size_t point) {
  results::Provenance study = validation.provenance;
  if (const results::Numerics& numerics = scoped.setup->numerics; numerics.reruns > 0) {
    const auto stated = std::ranges::find(study.overrides, "--tolerance");
    if (stated != study.overrides.end()) study.overrides.erase(stated, stated + 2);
    study.overrides.insert(study.overrides.end(), {"--tolerance", fmt::format("{}", numerics.used)});
  }
  return code(trace_command(study, {scoped.scope.variant, scoped.setup->name, machine, run, point}));
}

Finding failure_sentence(const results::Validation& validation, const ScopedSetup& scoped) {
  const results::Failures& failures = scoped.setup->failures;
  const std::vector<std::string> causes = worded(failures.causes, [](const auto& cause) {
    return fmt::format("{} {}", grouped(cause.second), describe(cause.first));
  });
  std::string text =
      fmt::format("the {} failed on **{} of {}**: {}.",
                  scoped.setup->numerics.is_function ? "model's function" : "solver", grouped(failures.runs),
                  counted(scoped.setup->rows, "run"), listed(causes, short_list));
  if (const auto& example = failures.example) {
    text += fmt::format(" Machine {} {} at t = {}", example->machine, describe(example->status),
                        significant(example->time, 6));
    if (!example->culprit.empty()) text += ", in " + code(example->culprit);
    if (example->where.line > 0) text += fmt::format(" ({}:{})", example->where.file, example->where.line);
    text += ". To see it: " + trace_of(validation, scoped, example->machine, example->run, example->point);
  }
  return scoped.say({text, Tone::bad, FindingCode::failed_runs});
}

std::string step_sentence(const results::Validation& validation, const results::Numerics& numerics) {
  // Time is in seconds wherever a model states units.
  const bool has_units = std::ranges::any_of(
      validation.parameters, [](const auto& parameter) { return !parameter.display.si.empty(); });
  std::string text = fmt::format("{} at a fixed step of {} ", code(numerics.stepper),
                                 spoken(numerics.step, 0, {.unit = has_units ? "s" : ""}, 6));
  if (numerics.too_coarse) text += "is **too coarse**: it ";
  text += std::isfinite(numerics.step_error)
              ? fmt::format("strays from the accurate path by {} % of a state's size",
                            significant(100 * numerics.step_error, 2))
              : "fails where an accurate run does not";
  if (!numerics.met && !numerics.too_coarse)
    text += ", and misses the tolerance of " + significant(numerics.asked);
  if (!std::isnan(numerics.order)) text += fmt::format("; its measured order is {:.1f}", numerics.order);
  return text + ".";
}

std::string accuracy_sentence(const results::Validation& validation, const ScopedSetup& scoped) {
  const results::Setup& setup = *scoped.setup;
  const results::Numerics& numerics = setup.numerics;
  const results::RareRuns& rare = numerics.rare;
  std::string text = fmt::format("{} do not reach the tolerance of {}",
                                 rare.missed > 0 ? "a few machines" : "results", significant(numerics.asked));
  if (numerics.cause != Inaccuracy::none) text += fmt::format(", as {}", words_for(numerics.cause).reason);
  const auto relative = [](const results::Measure& measure) {
    const double ratio =
        measure.worst_numerical_error / std::max(std::abs(measure.model.low), std::abs(measure.model.high));
    return std::isnan(ratio) ? 0 : ratio;
  };
  const auto worst = std::ranges::max_element(setup.measures, {}, relative);
  if (worst != setup.measures.end() && relative(*worst) > 0) {
    text += fmt::format(": {} {} by up to {}", numerics.is_function ? "that moves" : "a tighter repeat moves",
                        code(worst->name), spoken(worst->worst_numerical_error, 0, worst->display));
  }
  if (rare.missed == 0) return text + ".";
  return text +
         fmt::format(
             ". Ordinary machines are accurate; these are {} of the {} repeated from the tails. To see "
             "the worst: {}",
             grouped(rare.missed), counted(rare.repeated, "run"),
             trace_of(validation, scoped, rare.machine, rare.run, rare.point));
}

Finding sweep_sentence(const results::Setup& setup, std::size_t index) {
  const results::Sweep& sweep = setup.sweep;
  const results::Measure& pooled = setup.measures[index];
  const auto typical = [&](const results::Sweep::Point* point) {
    const results::Measure& measure = point->measures[index];
    return measure.yes_or_no && !measure.levels.empty() ? measure.levels.back().share.value
                                                        : measure.model.median;
  };
  std::vector<const results::Sweep::Point*> points;
  std::size_t agreeing = 0;
  const std::vector<const results::Sweep::Point*> distinct = distinct_points(sweep);
  for (const results::Sweep::Point* point : distinct) {
    if (!std::isnan(typical(point))) points.push_back(point);
    const auto& bench = point->measures[index].bench;
    if (bench && bench->comparison.verdict == results::Verdict::agrees) ++agreeing;
  }
  if (points.empty()) return prediction(pooled);
  const auto value = [&](const results::Sweep::Point* point) {
    const double error =
        std::fmax(point->measures[index].model.median_error, 3e-4 * std::abs(typical(point)));
    return pooled.yes_or_no ? percent(typical(point))
                            : quantity(typical(point), pooled.levels.empty() ? error : 0, pooled.display);
  };
  const auto place = [&](const results::Sweep::Point* point) {
    std::vector<std::string> parts;
    for (std::size_t i = 0; i < sweep.axes.size(); ++i) {
      if (sweep.axes[i].fixed) continue;
      const results::Display& display = sweep.axes[i].display;
      parts.push_back(code(sweep.axes[i].name) + " = " +
                      with_unit(significant(display.value(point->at[i]), 4), display.unit));
    }
    return listed(parts, short_list);
  };
  const auto [least, most] = std::ranges::minmax(points, {}, typical);
  const char* constant = distinct.size() > 1 ? "over the sweep" : "since the setup sets what is swept";
  std::string text = value(least) == value(most)
                         ? fmt::format("{} stays at **{}** {}", code(pooled.name), value(least), constant)
                         : fmt::format("{} goes from **{}** at {} to **{}** at {}", code(pooled.name),
                                       value(least), place(least), value(most), place(most));
  if (least->measures[index].bench) {
    text += fmt::format("; it agrees with the bench at {} of {}", spelt(agreeing),
                        counted(distinct.size(), "point"));
  }
  return {text + "."};
}

/// The change that is largest against the measure's own size.
Finding difference_sentence(const results::Setup& setup) {
  const results::Difference* largest = nullptr;
  double largest_share = 0;
  for (const results::Difference& difference : setup.differences) {
    const auto measure = std::ranges::find(setup.measures, difference.measure, &results::Measure::name);
    const double change = std::abs(difference.spread.mean);
    const bool clear = (difference.low > 0 || difference.high < 0) &&
                       (setup.numerics.step > 0 || !(change <= measure->numerical_error));
    const double share =
        change / (std::abs(measure->model.mean) + std::abs(measure->model.mean - difference.spread.mean));
    if (!clear || !(share > largest_share)) continue;
    largest = &difference;
    largest_share = share;
  }
  if (largest == nullptr) return {"no measure differs clearly from the base."};
  const results::Spread& spread = largest->spread;
  return {fmt::format("{} is **{} {}** than in the base{}.", code(largest->measure),
                      spoken(std::abs(spread.mean), spread.mean_error, largest->display, 3),
                      spread.mean > 0 ? "higher" : "lower", spread.count > 1 ? ", on average" : "")};
}

std::vector<Finding> setup_findings(const ScopedSetup& scoped) {
  constexpr std::size_t most_swept = 3;
  const results::Setup& setup = *scoped.setup;
  std::vector<Finding> found = verdicts(setup);
  if (!scoped.scope.variant.empty()) {
    found.resize(std::min<std::size_t>(found.size(), 1));
    if (!setup.differences.empty()) found.push_back(difference_sentence(setup));
    return found;
  }
  if (setup.sweep.points.size() > 1) {
    for (std::size_t i = 0; i < std::min(setup.measures.size(), most_swept); ++i)
      found.push_back(sweep_sentence(setup, i));
    return found;
  }
  if (found.empty() && !setup.measures.empty() && setup.failures.runs < setup.rows) {
    if (!setup.bench_runs.empty() && setup.sweep.axes.empty()) {
      found.push_back(
          {"the bench recorded none of the measures, so there is no verdict: see [bench.channels].",
           Tone::doubt});
    }
    const results::Measure& first = setup.measures.front();
    const bool among_shares =
        first.yes_or_no && first.levels.size() > 1 && first.present.total > 1 && first.model.count > 0;
    if (!among_shares) found.push_back(prediction(first));
  }
  std::ranges::move(shares(setup), std::back_inserter(found));
  return found;
}

Finding ranking_sentence(const std::vector<results::Rank>& ranking) {
  const auto label = [](const results::Rank& rank) {
    return rank.variant.empty() ? "the base" : code(rank.variant);
  };
  const std::vector<std::string> others = worded(std::span{ranking}.subspan(1), label);
  return {fmt::format("Against the bench, **{} does best**, then {}.", label(ranking.front()),
                      listed(others, short_list))};
}

void add_caveats(std::vector<Finding>& found, const results::Validation& validation) {
  for (const ScopedSetup& scoped : scoped_setups(validation)) {
    const results::Setup& setup = *scoped.setup;
    if (setup.failures.runs > 0) found.push_back(failure_sentence(validation, scoped));
    const bool most_miss = !setup.numerics.met && setup.numerics.rare.missed == 0;
    if (setup.numerics.too_coarse || (most_miss && !std::isnan(setup.numerics.step_error))) {
      found.push_back(scoped.say(caveat(FindingCode::inaccurate, step_sentence(validation, setup.numerics))));
    } else if (!setup.numerics.met && setup.failures.runs < setup.rows) {
      found.push_back(scoped.say(caveat(FindingCode::inaccurate, accuracy_sentence(validation, scoped))));
    }
  }
  for (const std::string& warning : validation.warnings)
    found.push_back(caveat(FindingCode::warning, warning));
}

/// A variant does not repeat what was said of the base.
void add_replays(std::vector<Finding>& found, const results::Validation& validation) {
  std::set<std::pair<std::string, std::string>> said;
  for (const ScopedSetup& scoped : scoped_setups(validation)) {
    for (Finding& finding : replay_findings(scoped.setup->replay, scoped.scope)) {
      if (said.emplace(scoped.setup->name, finding.text).second) found.push_back(std::move(finding));
    }
  }
}

void add_tuned(std::vector<Finding>& found, const results::Validation& validation) {
  std::vector<std::string> tuned;
  for (const results::Parameter& parameter : validation.parameters) {
    if (parameter.tuned)
      tuned.push_back(code(parameter.name) + " = " + quantity(parameter.value, 0, parameter.display));
  }
  if (tuned.empty()) return;
  found.push_back({fmt::format("All of this rests on **{} tuned value{}**, not measured: {}.",
                               spelt(tuned.size()), tuned.size() == 1 ? "" : "s", listed(tuned, short_list)),
                   Tone::doubt});
}

}  // namespace

std::string subtitle(const results::Validation& validation) {
  const results::Setup& first = validation.setups.front();
  std::string text = counted(validation.machines, "machine");
  if (!first.sweep.axes.empty())
    text += " at " + counted(first.rows / first.runs / validation.machines, "grid point");
  if (validation.setups.size() > 1) {
    text += " in " + counted(validation.setups.size(), "setup");
  } else if (first.runs > 1) {
    text += ", " + counted(first.runs, "run") + " each";
  }
  std::set<std::string> bench_runs;
  for (const results::Setup& setup : validation.setups)
    bench_runs.insert(setup.bench_runs.begin(), setup.bench_runs.end());
  if (!bench_runs.empty()) text += ", against " + counted(bench_runs.size(), "bench run");
  if (!validation.variants.empty()) text += ", with " + counted(validation.variants.size(), "variant");
  return text;
}

std::vector<Finding> findings(const results::Validation& validation) {
  std::vector<Finding> found;
  const results::Setup& first = validation.setups.front();
  // A requirement that is met comes after the verdicts against a bench. Any other leads.
  const auto add_requirements = [&](bool leading) {
    for (const results::Requirement* requirement : results::worst_first(validation.requirements)) {
      if (leading != (!first.joint || requirement->outcome != results::Outcome::met)) continue;
      found.push_back(requirement_sentence(*requirement, first.sweep, validation.setups.size() > 1));
      found.back().text = capitalised(found.back().text);
    }
  };
  add_requirements(true);
  if (!validation.ranking.empty()) found.push_back(ranking_sentence(validation.ranking));
  for (const ScopedSetup& scoped : scoped_setups(validation)) {
    add_variant_requirements(found, validation, *scoped.setup);
    for (Finding& finding : setup_findings(scoped)) found.push_back(scoped.say(std::move(finding)));
    const results::Numerics& numerics = scoped.setup->numerics;
    if (numerics.met && !numerics.too_coarse && !std::isnan(numerics.step_error))
      found.push_back(scoped.say({step_sentence(validation, numerics)}));
  }
  add_requirements(false);
  add_replays(found, validation);
  add_tuned(found, validation);
  add_caveats(found, validation);
  return found;
}

}  // namespace uq::report
