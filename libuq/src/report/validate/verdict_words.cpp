#include "report/validate/verdict_words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "report/document/numbers.hpp"
#include "report/validate/sensor_words.hpp"

namespace uq::report {
namespace {

using results::Ground;
using results::Measure;
using results::Verdict;
using Measures = std::vector<const Measure*>;

constexpr std::size_t most_of_a_kind = 4;  // Sentences. The tables have the rest.

template <typename Test>
Measures those(const results::Setup& setup, Test test) {
  Measures chosen;
  for (const Measure& measure : setup.measures) {
    if (test(measure)) chosen.push_back(&measure);
  }
  return chosen;
}

bool is(const Measure& measure, Verdict verdict) {
  return measure.bench && measure.bench->comparison.verdict == verdict;
}

std::size_t count_judged(const results::Setup& setup) {
  return std::ranges::count_if(setup.measures,
                               [](const Measure& measure) { return measure.bench.has_value(); });
}

std::string names_of(const Measures& measures) {
  return listed(worded(measures, [](const Measure* measure) { return code(measure->name); }), short_list);
}

/// "67 ms (2.6 %) late"
std::string offset_phrase(const Measure& measure) {
  const results::Comparison& comparison = measure.bench->comparison;
  const bool over = comparison.offset > 0;
  std::string text = spoken(std::abs(comparison.offset), comparison.offset_error, measure.display);
  const double relative = std::abs(comparison.offset / measure.bench->mean);
  if (relative < 0.95 && measure.display.offset == 0 && measure.levels.empty())
    text += " (" + percent(relative) + ")";
  if (measure.instant) return text + (over ? " late" : " early");
  if (measure.display.si == "s") return text + (over ? " too long" : " too short");
  return text + (over ? " too high" : " too low");
}

std::string of_bench_runs(std::size_t some, std::size_t all) {
  if (all == 1) return some == 1 ? "the one bench run" : "no bench run";
  if (some == all) return fmt::format("all {} bench runs", grouped(all));
  return fmt::format("{} of {} bench runs", some == 0 ? "none" : grouped(some), grouped(all));
}

std::string of_machines(const results::Share& share) {
  if (share.total == 1) return share.count == 1 ? "the one machine" : "no machine";
  if (share.count == share.total) return "all " + counted(share.total, "machine");
  return share.count == 0 ? "none of " + counted(share.total, "machine") : percent(share) + " of machines";
}

Finding tally(const results::Setup& setup) {
  const std::size_t judged = count_judged(setup);
  const Measures agreeing = those(setup, [](const Measure& measure) { return is(measure, Verdict::agrees); });
  const Measures against =
      those(setup, [](const Measure& measure) { return is(measure, Verdict::disagrees); });
  const std::size_t open = judged - agreeing.size() - against.size();
  if (open == judged) return {"no measure has a verdict yet.", Tone::doubt};

  std::string text;
  if (against.size() == judged && judged > 2) {
    text = fmt::format("the model **disagrees** with the bench on all {} measures", spelt(judged));
  } else if (agreeing.empty()) {
    text = fmt::format("the model **disagrees** with the bench on {}", names_of(against));
  } else if (agreeing.size() == judged) {
    text = fmt::format("the model **agrees** with the bench on {}",
                       judged <= 2 ? names_of(agreeing) : "all " + spelt(judged) + " measures");
  } else {
    text = fmt::format("the model agrees with the bench on **{} of {}** measures", spelt(agreeing.size()),
                       spelt(judged));
    if (!against.empty()) text += fmt::format(", and disagrees on {}", names_of(against));
  }
  if (open > 0) text += fmt::format("; {} {} undecided", spelt(open), open == 1 ? "is" : "are");
  return {text + ".", !against.empty() ? Tone::bad : open > 0 ? Tone::doubt : Tone::good};
}

void add_biases(std::vector<Finding>& findings, const results::Setup& setup) {
  const Measures biased = those(setup, [](const Measure& measure) {
    return is(measure, Verdict::agrees) && !measure.bench->comparison.centred;
  });
  if (biased.size() > most_of_a_kind) {
    findings.push_back({fmt::format("{} agree, but off centre.", names_of(biased)), Tone::doubt});
    return;
  }
  for (const Measure* measure : biased) {
    const results::BenchSide& side = *measure->bench;
    const std::string where = side.inside == side.count ? fmt::format("{} {} inside its range",
                                                                      of_bench_runs(side.count, side.count),
                                                                      side.count == 1 ? "lies" : "lie")
                                                        : "that is within its margins and the bench's noise";
    findings.push_back({fmt::format("the model's {} is **{}**: {}, but off centre.", code(measure->name),
                                    offset_phrase(*measure), where),
                        Tone::doubt});
  }
}

/// The tally among the measures that are read over the same stretch as a disagreeing one, if they are a group
/// apart.
std::string stretch_tally(const results::Setup& setup, const Measure& measure) {
  const auto within = [&](const std::string& mark) { return std::ranges::count(measure.marks, mark) > 0; };
  const auto alongside = [&](const Measure& other) {
    return other.bench && !other.marks.empty() && std::ranges::all_of(other.marks, within);
  };
  const Measures stretch = those(setup, alongside);
  const std::size_t group = stretch.size();
  const std::size_t agreeing =
      std::ranges::count_if(stretch, [](const Measure* other) { return is(*other, Verdict::agrees); });
  const std::size_t judged = count_judged(setup);
  if (measure.marks.size() != 2 || group < 4 || group == judged || agreeing == 0) return "";
  return fmt::format("between {} and {}, **{} of {}** measures {}.", code(measure.marks[0]),
                     code(measure.marks[1]), spelt(agreeing), spelt(group),
                     agreeing == 1 ? "agrees" : "agree");
}

std::string absence_sentence(const Measures& fact) {
  const Measure& first = *fact.front();
  const results::Share& absent = first.bench->absent;
  return fmt::format("{} {} a value in {}, but in {}.", names_of(fact), fact.size() == 1 ? "has" : "have",
                     of_bench_runs(absent.total - absent.count, absent.total), of_machines(first.present));
}

std::string spread_sentence(const Measure& measure, bool paired) {
  const results::Comparison& comparison = measure.bench->comparison;
  return fmt::format(
      "the {} {} varies by **{}** from run to run, where the model and the sensor's noise allow {}.",
      paired ? "model's miss of" : "bench's", code(measure.name),
      spoken(comparison.bench_scatter, 0, measure.display),
      spoken(comparison.allowed_scatter, 0, measure.display));
}

std::string pattern_sentence(const Measure& measure) {
  const results::Comparison& comparison = measure.bench->comparison;
  return fmt::format(
      "the model's miss of {} varies by {} from run to run, and **follows {}**.", code(measure.name),
      spoken(comparison.bench_scatter, 0, measure.display),
      comparison.pattern_follows.empty() ? "the prediction" : code(comparison.pattern_follows));
}

std::string fact_sentence(const Measures& fact, bool paired) {
  const Measure& first = *fact.front();
  if (first.bench->comparison.ground == Ground::absence) return absence_sentence(fact);
  if (first.bench->comparison.ground == Ground::spread) return spread_sentence(first, paired);
  if (first.bench->comparison.ground == Ground::pattern) return pattern_sentence(first);
  if (fact.size() == 1 && first.yes_or_no) {
    return fmt::format("{} is true in {} of the model's runs, but in {}.", code(first.name),
                       percent(first.model.mean),
                       of_bench_runs(std::ranges::count(first.bench->values, 1.0), first.bench->count));
  }
  if (fact.size() == 1) {
    return fmt::format("the model's {} is **{}**, beyond its margins and the bench's noise.",
                       code(first.name), offset_phrase(first));
  }
  const std::string opening = fmt::format("{} are **one fact** seen {}: ", names_of(fact),
                                          fact.size() == 2 ? "twice" : spelt(fact.size()) + " times");
  // A balance is a measure that the model holds at 0. What the bench has of it is best seen against a whole.
  const auto size = [](const Measure* measure) { return std::abs(measure->bench->mean); };
  for (const Measure* balance : fact) {
    if (std::max(-balance->model.low, balance->model.high) > 0.01 * size(balance)) continue;
    const Measure* whole = std::ranges::max(fact, {}, [&](const Measure* other) {
      return other->display.si == balance->display.si ? size(other) : 0;
    });
    if (whole == balance) continue;
    return opening + fmt::format("the bench has **{}** of {} where the model has none, out of {} of {}.",
                                 spoken(balance->bench->mean, 0, balance->display), code(balance->name),
                                 spoken(whole->bench->mean, 0, whole->display), code(whole->name));
  }
  return opening + fmt::format("the model's {} is **{}**.", code(first.name), offset_phrase(first));
}

void add_disagreements(std::vector<Finding>& findings, const results::Setup& setup) {
  const auto& facts = setup.joint->facts;
  std::set<std::vector<std::string>> stretches;  // By their marks.
  for (std::size_t i = 0; i < std::min(facts.size(), 2 * most_of_a_kind); ++i) {
    Measures fact;
    for (const std::size_t measure : facts[i]) fact.push_back(&setup.measures[measure]);
    const std::string stretch = stretch_tally(setup, *fact.front());
    if (!stretch.empty() && stretches.insert(fact.front()->marks).second) findings.push_back({stretch});
    findings.push_back({fact_sentence(fact, setup.paired), Tone::bad});
  }
  const results::Joint& joint = *setup.joint;
  if (joint.measures.size() < 2) return;
  if (facts.empty() && joint.verdict == Verdict::disagrees) {
    findings.push_back(
        {fmt::format("taken together the measures **disagree**: only {} of simulated campaigns are as "
                     "unusual a combination as the bench.",
                     percent(joint.p_value)),
         Tone::bad});
  } else if (!facts.empty() && joint.verdict == Verdict::agrees) {
    findings.push_back(
        {fmt::format("taken together the measures agree ({} of simulated campaigns are as unusual as the "
                     "bench), and a correct model disagrees on one measure in twenty.",
                     percent(joint.p_value))});
  }
}

void add_undecided(std::vector<Finding>& findings, const results::Setup& setup) {
  for (const Ground ground :
       {Ground::monte_carlo, Ground::few_runs, Ground::failures, Ground::intersample, Ground::noise}) {
    const Measures open = those(setup, [&](const Measure& measure) {
      return is(measure, Verdict::undecided) && measure.bench->comparison.ground == ground;
    });
    if (open.empty()) continue;
    std::uint64_t needed = 0;
    for (const Measure* measure : open) needed = std::max(needed, measure->bench->comparison.machines_needed);
    const std::string more =
        needed > 0 ? fmt::format("about {} machines", significant(static_cast<double>(needed), 1)) : "";
    std::string why =
        "the solver failed on enough machines to matter. Mend the cause, or narrow the margins that lead to "
        "it";
    if (ground == Ground::monte_carlo) {
      why = "other draws could turn the answer over. " +
            (needed > 0 ? "It would take " + more + " to settle"
                        : "Only more bench runs or narrower margins would settle it");
    } else if (ground == Ground::few_runs) {
      why = "too few runs have a value. It would take " + (needed > 0 ? more + ", or " : "") +
            "runs in which the marks occur on both sides";
    } else if (ground == Ground::noise) {
      why = doubt_about_noise(setup);
    } else if (ground == Ground::intersample) {
      why =
          "whether the marks occur depends on what lies between the samples of an input. State that in "
          "`replay`";
    }
    findings.push_back(
        {fmt::format("{} {} undecided: {}.", names_of(open), open.size() == 1 ? "is" : "are", why),
         Tone::doubt});
  }
}

void add_adequacy(std::vector<Finding>& findings, const results::Setup& setup) {
  const Measures good =
      those(setup, [](const Measure& measure) { return measure.bench && measure.bench->adequate == true; });
  const Measures poor =
      those(setup, [](const Measure& measure) { return measure.bench && measure.bench->adequate == false; });
  if (!good.empty()) {
    findings.push_back(
        {fmt::format("the model is adequate for {}: the whole offset lies within what was asked.",
                     names_of(good)),
         Tone::good});
  }
  if (poor.size() == 1 && !std::isnan(poor[0]->bench->comparison.offset)) {
    const Measure& measure = *poor.front();
    const results::Comparison& comparison = measure.bench->comparison;
    const double mean = std::max(-comparison.low, comparison.high);
    const double reach = std::fmax(mean, comparison.worst_run);
    findings.push_back(
        {fmt::format("the model is not shown adequate for {}: {} may be {} off, and {} was asked.",
                     code(measure.name), reach > mean ? "single runs" : "it",
                     spoken(reach, 0, measure.display), spoken(*measure.within, 0, measure.display, 4)),
         Tone::doubt});
  } else if (!poor.empty()) {
    findings.push_back({fmt::format("the model is not shown adequate for {}.", names_of(poor)), Tone::doubt});
  }
}

std::string levels_sentence(const Measure& measure) {
  if (measure.yes_or_no) {
    std::string text =
        fmt::format("{} is true in {}", code(measure.name), of_machines(measure.levels.back().share));
    if (measure.bench) {
      text +=
          ", and in " + of_bench_runs(std::ranges::count(measure.bench->values, 1.0), measure.bench->count);
    }
    return text + ".";
  }
  std::vector<Measure::Level> levels = measure.levels;
  std::ranges::stable_sort(levels, std::greater{},
                           [](const Measure::Level& level) { return level.share.count; });
  std::vector<std::string> parts{
      fmt::format("{} in {} of machines", significant(levels[0].value, 15), percent(levels[0].share.value))};
  for (std::size_t i = 1; i < std::min(levels.size(), most_of_a_kind); ++i) {
    parts.push_back(fmt::format("{} in {}", significant(levels[i].value, 15), percent(levels[i].share)));
  }
  return fmt::format("{} is {}.", code(measure.name), listed(parts));
}

}  // namespace

std::vector<ScopedSetup> scoped_setups(const results::Validation& validation) {
  std::vector<ScopedSetup> all;
  const auto add = [&](const std::vector<results::Setup>& setups, const std::string& variant) {
    for (const results::Setup& setup : setups)
      all.push_back({&setup, {variant, setups.size() > 1 ? setup.name : ""}});
  };
  add(validation.setups, "");
  for (const results::Variant& variant : validation.variants) add(variant.setups, variant.name);
  return all;
}

std::string spelt(std::size_t count) {
  constexpr std::array small{"none", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"};
  return count < small.size() ? small.at(count) : grouped(count);
}

std::vector<Finding> verdicts(const results::Setup& setup) {
  if (!setup.joint) return {};
  std::vector<Finding> findings{tally(setup)};
  if (setup.fitted)
    findings.push_back({"these runs were used for fitting, so this is **not validation**.", Tone::doubt});
  add_biases(findings, setup);
  add_disagreements(findings, setup);
  add_undecided(findings, setup);
  add_adequacy(findings, setup);
  std::ranges::move(sensor_findings(setup), std::back_inserter(findings));
  return findings;
}

std::vector<Finding> shares(const results::Setup& setup) {
  std::vector<Finding> findings;
  if (setup.measures.empty() || setup.measures.front().present.total < 2) return findings;
  for (const Measure& measure : setup.measures) {
    if (measure.levels.size() > 1 && findings.size() < 2 * most_of_a_kind)
      findings.push_back({levels_sentence(measure)});
  }
  std::map<std::uint64_t, Measures> by_presence;
  for (const Measure& measure : setup.measures) {
    if (measure.missing.count > 0) by_presence[measure.present.count].push_back(&measure);
  }
  if (by_presence.size() > most_of_a_kind)
    by_presence.erase(std::next(by_presence.begin(), most_of_a_kind), by_presence.end());
  for (const auto& [count, measures] : by_presence) {
    const results::Share& absent = measures.front()->missing;
    findings.push_back({fmt::format("{} {} absent in {}.", names_of(measures),
                                    measures.size() == 1 ? "is" : "are", of_machines(absent)),
                        Tone::doubt});
  }
  const Measures instants = those(setup, [](const Measure& measure) {
    return measure.instant && measure.marks.size() == 1 && measure.marks[0] != "end" &&
           measure.marks[0] != "start" && measure.present.count == measure.present.total;
  });
  std::vector<std::string> reached;
  for (const Measure* measure : instants) {
    if (std::ranges::count(reached, code(measure->marks[0])) == 0) reached.push_back(code(measure->marks[0]));
  }
  if (!reached.empty())
    findings.push_back(
        {fmt::format("{} reach {}.", of_machines(instants[0]->present), listed(reached, short_list))});
  return findings;
}

Finding prediction(const Measure& measure) {
  const results::Spread& model = measure.model;
  if (model.count == 0) return {fmt::format("no run has a {}.", code(measure.name)), Tone::doubt};
  if (measure.yes_or_no && measure.present.total == 1) {
    return {fmt::format("{} is **{}**.", code(measure.name), model.median != 0)};
  }
  if (measure.yes_or_no) return {levels_sentence(measure)};
  const auto shown = [&](double value, double error) {
    return quantity(value, measure.levels.empty() ? std::fmax(error, measure.numerical_error) : 0,
                    measure.display);
  };
  if (!(model.low < model.high)) {
    return {fmt::format(
        "{} is **{}**.", code(measure.name),
        shown(model.median, measure.numerical_error > 0 ? finest_error * std::abs(model.median) : 0))};
  }
  const double error = std::fmax(model.median_error, std::fmin(model.low_error, model.high_error));
  return {fmt::format("{} is **{}** at the median, and from {} to {} in 95 % of runs.", code(measure.name),
                      shown(model.median, model.median_error), shown(model.low, error),
                      shown(model.high, error))};
}

}  // namespace uq::report
