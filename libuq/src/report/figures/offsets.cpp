#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/document/markup.hpp"
#include "report/document/numbers.hpp"
#include "report/figures/figures.hpp"

namespace uq::report {
namespace {

using results::Measure;
using results::Verdict;

constexpr std::size_t most_offsets = 48;
constexpr std::size_t most_differences = 24;
constexpr double farthest_offset = 6;  // Half-widths of its interval.

struct VerdictLook {
  const char* name;
  Ink ink;
  Shape shape;
};

VerdictLook look_of(const results::Comparison& comparison) {
  if (comparison.verdict == Verdict::disagrees) return {"disagrees", Ink::bad, Shape::square};
  if (comparison.verdict == Verdict::undecided) return {"undecided", Ink::doubt, Shape::diamond};
  if (!comparison.centred) return {"agrees, off centre", Ink::doubt, Shape::ring};
  return {"agrees", Ink::good, Shape::circle};
}

/// To the digits that the interval's width allows: "+67 ms (−10 to +160)".
std::string offset_text(const results::Comparison& comparison, const results::Display& display) {
  const double step = std::max(display.difference(comparison.high - comparison.low) / 12, 0.0);
  const auto number = [&](double value) {
    const std::string digits = earned(std::abs(display.difference(value)), step);
    const bool zero = digits.find_first_of("123456789") == std::string::npos;
    return zero ? "0" : (value < 0 ? "−" : "+") + digits;
  };
  const std::string unit = with_unit("", printed_unit(display.unit));
  if (comparison.low == comparison.high) return number(comparison.offset) + unit;
  return fmt::format("{}{} ({} to {})", number(comparison.offset), unit, number(comparison.low),
                     number(comparison.high));
}

void add_offset(Chart& chart, const Measure& measure) {
  const results::Comparison& comparison = measure.bench->comparison;
  const VerdictLook look = look_of(comparison);
  const auto row = static_cast<double>(chart.y.categories.size());
  const bool known = std::isfinite(comparison.offset);
  const std::string text = known ? offset_text(comparison, measure.display) : "no offset to give";
  chart.y.categories.push_back(measure.name + "\n" + text);

  // An offset far beyond its interval is drawn at the edge, with the interval's shape kept.
  const double half = std::max((comparison.high - comparison.low) / 2, 1e-300);
  const bool nothing = !known || (comparison.verdict == Verdict::agrees && comparison.low == comparison.high);
  const double centre = nothing ? 0 : std::clamp(comparison.offset / half, -farthest_offset, farthest_offset);
  const auto scaled = [&](double value) { return centre + (value - comparison.offset) / half; };
  const std::vector<std::string> hover{fmt::format("{}: {}\n{}", measure.name, look.name, text)};
  const auto add_interval = [&](Weight weight, double low, double high) {
    chart.layers.push_back({.mark = Mark::interval,
                            .ink = look.ink,
                            .weight = weight,
                            .x = {scaled(low)},
                            .x2 = {scaled(high)},
                            .y = {row},
                            .hover = hover});
  };
  add_interval(Weight::normal, comparison.low, comparison.high);
  add_interval(Weight::strong, comparison.inner_low, comparison.inner_high);
  chart.layers.push_back({.mark = Mark::points,
                          .name = look.name,
                          .ink = look.ink,
                          .weight = Weight::strong,
                          .shape = look.shape,
                          .x = {centre},
                          .y = {row},
                          .hover = hover});
}

}  // namespace

std::string verdict_name(const results::Comparison& comparison) { return look_of(comparison).name; }

Figure offsets_figure(const Cases& all) {
  Figure figure{
      .caption =
          "How far the model lies above or below the bench's mean. The thin line is the 95 % interval: "
          "a measure **agrees** if it reaches zero. The thick one is the 68 % interval: if it misses zero, "
          "the model is **off centre**. Each row is scaled to its own interval.",
      .columns = all.size() > 1 ? 2 : 1};
  for (const Case& each : all) {
    Chart chart{.title = all.size() > 1 ? each.name : "",
                .x = {.label = "model minus bench, in half-widths of the interval"},
                .layers = {{.mark = Mark::rule, .ink = Ink::neutral, .x = {0}}}};
    for (const Measure& measure : each.setup->measures) {
      if (measure.bench && chart.y.categories.size() < most_offsets) add_offset(chart, measure);
    }
    if (chart.y.categories.empty()) continue;
    const auto beyond = [&](double side) {
      return std::ranges::any_of(chart.layers, [&](const Layer& layer) {
        return side * (side > 0 && !layer.x2.empty() ? layer.x2 : layer.x)[0] > 1.8;
      });
    };
    if (!beyond(-1)) chart.x.min = -2;
    if (!beyond(1)) chart.x.max = 2;
    const auto at_edge = [](const Layer& layer) { return std::abs(layer.x[0]) == farthest_offset; };
    if (std::ranges::any_of(chart.layers, at_edge))
      figure.notes = {"An offset of over six half-widths is drawn at six."};
    figure.charts.push_back(std::move(chart));
  }
  figure.title = all.size() > 1 ? "Each variant against the bench" : "How far the model is from the bench";
  return figure;
}

Figure differences_figure(const Cases& all) {
  Figure figure{
      .title = "What each variant changes",
      .caption =
          "The variant minus the base, run by run on the same draws. The dot and thick line are the mean "
          "and its 95 % confidence interval; the thin line holds 95 % of the runs."};
  std::vector<std::string> unchanged;
  for (const results::Measure& measure : all[0].setup->measures) {
    const double noise = std::fmax(1e-9 * std::abs(measure.model.median), 30 * measure.numerical_error);
    bool changed = false;
    Chart chart{.title = measure.name,
                .x = axis_of("", relative(measure.display)),
                .layers = {{.mark = Mark::rule, .ink = Ink::neutral, .x = {0}}}};
    for (const Case& each : all) {
      const std::vector<results::Difference>& differences = each.setup->differences;
      const auto found = std::ranges::find(differences, measure.name, &results::Difference::measure);
      if (found == differences.end() || found->spread.count == 0) continue;
      changed = changed || std::max(found->spread.max, -found->spread.min) > noise;
      const auto add = [&](Mark mark, Weight weight, double x, const Numbers& x2) {
        chart.layers.push_back({.mark = mark,
                                .ink = Ink::series,
                                .series = each.series,
                                .weight = weight,
                                .x = {x},
                                .x2 = x2,
                                .y = {static_cast<double>(chart.y.categories.size())}});
      };
      add(Mark::interval, Weight::faint, found->spread.low, {found->spread.high});
      add(Mark::interval, Weight::strong, found->low, {found->high});
      add(Mark::points, Weight::strong, found->spread.mean, {});
      chart.y.categories.push_back(each.name);
    }
    if (!changed && !chart.y.categories.empty()) unchanged.push_back("`" + measure.name + "`");
    if (changed && figure.charts.size() < most_differences) figure.charts.push_back(std::move(chart));
  }
  if (!unchanged.empty())
    figure.notes = {fmt::format("Unchanged, to within numerical error: {}.", listed(unchanged))};
  return figure;
}

}  // namespace uq::report
