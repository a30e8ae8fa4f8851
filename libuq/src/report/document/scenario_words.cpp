#include "report/document/scenario_words.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "report/document/numbers.hpp"

namespace uq::report {
namespace {

struct DoubtWords {
  const char* key;
  const char* noun;
  const char* decisive;
};

const DoubtWords& words_for(results::Doubt doubt) {
  static constexpr std::array<DoubtWords, 3> words{{
      {"replay", "each way that a replayed input may have moved between its samples",
       "The verdict is another if a replayed input moved otherwise between its samples, and the bench does "
       "not "
       "show how it did. Say how, as in `replay = { NAME = \"held\" }`."},
      {"step", "the error of the fixed step",
       "The verdict is another with accurate steps. Shorten `step`, or leave the stepper to uq."},
      {"tolerance", "numerical error",
       "Numerical error could change the verdict, as some runs do not reach the tolerance."},
  }};
  return words.at(static_cast<std::size_t>(doubt));
}

constexpr int most_digits = 6;

/// A double holds a share to 15 digits, and its nines use some of them up.
int allowed_digits(double share) {
  return static_cast<int>(std::clamp<double>(15 + std::log10(1 - share), 1, most_digits));
}

double rounded(double value, int digits) {
  const std::string text = fmt::format("{:.{}g}", value, digits);
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

std::string chance_to(double probability, int digits) {
  if (probability == 0) return "0";
  if (probability >= 0.995e-3) return significant(100 * probability, digits) + " %";
  const int power = static_cast<int>(std::floor(std::log10(probability)));
  const std::string mantissa = significant(probability / std::pow(10.0, power), digits);
  return mantissa == "10" ? fmt::format("1e{}", power + 1) : fmt::format("{}e{}", mantissa, power);
}

std::string axis_value(const results::SweepAxis& axis, double value) {
  constexpr int digits = 5;
  return with_unit(significant(axis.display.value(value), digits), axis.display.unit);
}

/// The scenario's point, and those up to `last`, which differ only along the last axis.
std::string stretch_words(const std::vector<results::SweepAxis>& axes, const results::Scenario& first,
                          std::size_t last) {
  std::vector<std::string> parts;
  for (const auto& [axis, value] : results::swept_values(axes, first))
    parts.push_back(code(axis->name) + " = " + axis_value(*axis, value));
  if (last > first.point)
    parts.back() += " to " + axis_value(axes.back(), results::coordinates(axes, last).back());
  return fmt::to_string(fmt::join(parts, " with "));
}

/// Neighbours on the grid are given as a range, unless the values of its last axis are out of order.
std::string points_that_meet(const std::vector<results::Outcome>& points,
                             const std::vector<results::SweepAxis>& axes) {
  constexpr std::size_t most_stretches = 4;
  const std::vector<double>& values = axes.back().values;
  const bool ordered = std::ranges::is_sorted(values) || std::ranges::is_sorted(values, std::greater{});
  const auto met = [&](std::size_t point) { return points[point] == results::Outcome::met; };
  std::vector<std::string> stretches;
  for (std::size_t point = 0; point < points.size(); ++point) {
    if (!met(point)) continue;
    const std::size_t first = point;
    while (ordered && (point + 1) % values.size() != 0 && met(point + 1)) ++point;
    stretches.push_back(stretches.size() < most_stretches ? stretch_words(axes, {.point = first}, point)
                                                          : "");
  }
  return listed(stretches, most_stretches);
}

}  // namespace

std::string place_of(const results::Scenario& scenario, const std::vector<results::SweepAxis>& axes,
                     bool with_setup) {
  std::vector<std::string> parts;
  if (with_setup && !scenario.setup.empty()) parts.push_back("in " + code(scenario.setup));
  if (axes.size() > scenario.fixed_axes.size())
    parts.push_back("at " + stretch_words(axes, scenario, scenario.point));
  if (!scenario.bench_run.empty()) parts.push_back("as on the bench run " + code(scenario.bench_run));
  return fmt::to_string(fmt::join(parts, " "));
}

ScenarioWords scenario_words(const results::Scenarios& scenarios, const std::vector<results::SweepAxis>& axes,
                             bool with_setup, bool failure_seen) {
  if (scenarios.count() < 2) return {};
  const bool all_points = scenarios.points.size() == scenarios.count() && scenarios.worst.fixed_axes.empty();
  const std::string all = counted(scenarios.count(), all_points ? "point" : "scenario");
  const bool all_met = scenarios.met == scenarios.count();
  if (!failure_seen && (all_met || scenarios.undecided == scenarios.count()))
    return {"", fmt::format("That holds for each of {}.", all)};
  std::string place = place_of(scenarios.worst, axes, with_setup);
  if (!place.empty()) place += ", ";
  if (all_met) return {place, fmt::format("That is the worst of {}.", all)};
  std::vector<std::string> parts{"is met in " + (scenarios.met == 0 ? "none" : grouped(scenarios.met))};
  if (scenarios.failed > 0) parts.push_back("fails in " + grouped(scenarios.failed));
  if (scenarios.undecided > 0) parts.push_back("is undecided in " + grouped(scenarios.undecided));
  std::string text = fmt::format("That is the worst of {}: it {}.", all, listed(parts));
  if (std::ranges::count(scenarios.points, results::Outcome::met) > 0)
    text += fmt::format(" The sweep meets it at {}.", points_that_meet(scenarios.points, axes));
  return {place, text};
}

std::string doubt_words(const results::Doubts& doubts, results::Outcome outcome) {
  if (outcome == results::Outcome::undecided && !doubts.decisive.empty())
    return fmt::to_string(
        fmt::join(worded(doubts.decisive, [](auto doubt) { return words_for(doubt).decisive; }), " "));
  if (doubts.covered.empty()) return {};
  return fmt::format("The verdict allows for {}.",
                     listed(worded(doubts.covered, [](auto doubt) { return words_for(doubt).noun; })));
}

std::string chance(double probability, double share) {
  const double allowed = rounded(1 - share, allowed_digits(share));
  const auto misleads = [&](double shown) {
    return (shown > allowed) != (probability > 1 - share) || (shown == 1 && probability < 1);
  };
  int digits = 2;
  while (digits < most_digits && misleads(rounded(probability, digits))) ++digits;
  return chance_to(probability, digits);
}

std::string allowed_chance(double share) { return chance_to(1 - share, allowed_digits(share)); }

std::string bounds_words(double at_least, double at_most, double share) {
  const double allowed = 1 - share;
  if (at_most <= allowed) return "under " + chance(at_most, share);
  if (at_least > allowed) return "over " + chance(at_least, share);
  return chance(at_least, share) + " to " + chance(at_most, share);
}

void add_scenarios(Json& requirement, const results::Scenarios& scenarios,
                   const std::vector<results::SweepAxis>& axes) {
  const results::Scenario& scenario = scenarios.worst;
  Json worst = Json::object();
  if (!scenario.setup.empty()) worst["setup"] = scenario.setup;
  for (const auto& [axis, value] : results::swept_values(axes, scenario)) {
    worst["point"] = scenario.point;
    worst["at"][axis->name] = value;
  }
  if (!scenario.bench_run.empty()) worst["bench_run"] = scenario.bench_run;
  requirement["worst"] = std::move(worst);
  requirement["scenarios"] = {
      {"met", scenarios.met}, {"undecided", scenarios.undecided}, {"failed", scenarios.failed}};
  for (const results::Doubt doubt : scenarios.doubts.covered)
    requirement["covers"].push_back(words_for(doubt).key);
  for (const results::Doubt doubt : scenarios.doubts.decisive)
    requirement["turns_on"].push_back(words_for(doubt).key);
  if (scenarios.points.empty()) return;
  requirement["points"] =
      worded(scenarios.points, [](results::Outcome outcome) { return std::string(results::name(outcome)); });
}

}  // namespace uq::report
