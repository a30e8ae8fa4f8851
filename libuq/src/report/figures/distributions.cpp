#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "report/document/numbers.hpp"
#include "report/figures/figures.hpp"

namespace uq::report {
namespace {

using results::Measure;

constexpr std::size_t most_distributions = 48;
constexpr std::size_t most_dots = 300;

std::string level_name(const Measure& measure, double value) {
  if (measure.yes_or_no) return value == 0 ? "no" : "yes";
  return significant(measure.display.value(value), 6);
}

/// Shares of machines and of bench runs, side by side.
Chart levels_chart(const Measure& measure, const Cases& all) {
  std::map<double, double> places;
  if (measure.yes_or_no) places = {{0, 0}, {1, 0}};
  for (const Case& each : all) {
    const Measure* same = each.measure(measure.name);
    for (const Measure::Level& level : same == nullptr ? measure.levels : same->levels) places[level.value];
  }
  for (const double value : measure.bench ? measure.bench->values : Numbers{}) {
    if (std::isfinite(value)) places[value];
  }
  Chart chart{.x = axis_of("", measure.display), .y = {.hidden = true}};
  chart.x.unit = {.text = chart.x.unit.text};
  for (auto& [value, place] : places) {
    place = static_cast<double>(chart.x.categories.size());
    chart.x.categories.push_back(level_name(measure, value));
  }
  const bool roomy = places.size() * (all.size() + (measure.bench ? 1 : 0)) <= 6;
  const auto add = [&](Layer& layer, double value, double share, const std::string& detail) {
    layer.x.push_back(places[value]);
    layer.y.push_back(share);
    if (roomy) layer.text.push_back(percent(share));
    layer.hover.push_back(fmt::format("{} is {} in {}", measure.name, level_name(measure, value), detail));
  };
  for (const Case& each : all) {
    const Measure* same = each.measure(measure.name);
    if (same == nullptr) continue;
    Layer& layer = chart.layers.emplace_back(each.layer(Mark::bars));
    layer.weight = all.size() > 1 ? Weight::normal : Weight::faint;
    for (const Measure::Level& level : same->levels) {
      add(layer, level.value, level.share.value, percent(level.share) + " of machines");
    }
  }
  if (!measure.bench || measure.bench->count == 0) return chart;
  Layer& bench = chart.layers.emplace_back(Layer{.mark = Mark::bars, .ink = Ink::bench});
  for (const auto& [value, place] : places) {
    const auto count = std::ranges::count(measure.bench->values, value);
    const std::size_t total = measure.bench->absent.total;
    if (count == 0) continue;
    add(bench, value, static_cast<double>(count) / static_cast<double>(std::max(total, measure.bench->count)),
        fmt::format("{} of {}", count, counted(total, "bench run")));
  }
  return chart;
}

/// Bench runs as dots, each lifted above any earlier one that it would hide.
Layer bench_dots(const Measure& measure, const results::Setup& setup, double span) {
  Layer layer{.mark = Mark::points, .name = "bench runs", .ink = Ink::bench};
  const Numbers& values = measure.bench->corrected;
  std::vector<std::size_t> levels;
  if (values.size() > 40) layer.weight = Weight::faint;
  for (std::size_t run = 0; run < values.size(); run += 1 + values.size() / most_dots) {
    if (!std::isfinite(values[run])) continue;
    std::array<int, 14> crowding{};
    for (std::size_t i = 0; i < layer.x.size(); ++i) {
      if (std::abs(layer.x[i] - values[run]) <= span / 28) ++crowding.at(levels[i]);
    }
    levels.push_back(std::ranges::min_element(crowding) - crowding.begin());
    layer.x.push_back(values[run]);
    layer.y.push_back(0.05 + 0.072 * static_cast<double>(levels.back()));
    layer.hover.push_back(
        fmt::format("Bench run {}: {}", setup.bench_runs[run], amount(values[run], measure.display, 4)));
  }
  return layer;
}

/// The quantiles without the farthest tails, in which a few machines would squeeze all the others into one
/// bar.
Numbers without_tails(const results::Spread& spread) {
  Numbers values = spread.quantiles;
  const double reach = 1.5 * (spread.high - spread.low);
  std::erase_if(values,
                [&](double value) { return value < spread.low - reach || value > spread.high + reach; });
  return values;
}

Layer body_of(const results::Spread& spread) {
  Layer layer = histogram(without_tails(spread), 24);
  const double peak = layer.y.empty() ? 1 : std::ranges::max(layer.y);
  for (double& height : layer.y) height /= peak;
  return layer;
}

Chart spread_chart(const Measure& measure, const Cases& all) {
  Chart chart{.x = axis_of("", measure.display), .y = {.hidden = true}};
  double row = 0;
  for (const Case& each : all) {
    const Measure* same = each.measure(measure.name);
    if (same == nullptr || same->model.count == 0) continue;
    const results::Spread& spread = same->model;
    const std::vector<std::string> hover{
        fmt::format("{}: median {}\n95 % from {} to {}", each.name,
                    quantity(spread.median, spread.median_error, measure.display),
                    quantity(spread.low, spread.low_error, measure.display),
                    quantity(spread.high, spread.high_error, measure.display))};
    Layer& body = chart.layers.emplace_back(body_of(spread));
    body.name = each.name;
    body.ink = Ink::series;
    body.series = each.series;
    body.hover = hover;
    row -= 0.1;
    const std::string name = all.size() > 1 ? "" : "its median and 95 % range";
    chart.layers.push_back({.mark = Mark::interval,
                            .name = name,
                            .ink = Ink::series,
                            .series = each.series,
                            .x = {spread.low},
                            .x2 = {spread.high},
                            .y = {row},
                            .hover = hover});
    chart.layers.push_back({.mark = Mark::points,
                            .name = name,
                            .ink = Ink::series,
                            .series = each.series,
                            .x = {spread.median},
                            .y = {row},
                            .hover = hover});
  }
  chart.y.min = row - 0.1;
  chart.y.max = 1.03;
  if (!measure.bench) return chart;
  double low = measure.model.low;
  double high = measure.model.high;
  for (const double value : measure.bench->corrected) {
    low = std::fmin(low, value);
    high = std::fmax(high, value);
  }
  chart.layers.push_back(bench_dots(measure, *all[0].setup, 1.4 * (high - low)));
  return chart;
}

}  // namespace

Figure distributions_figure(const Cases& all) {
  const results::Setup& setup = *all[0].setup;
  const bool benched = !setup.bench_runs.empty();
  Figure figure{
      .title = benched ? "Where the bench falls in each prediction" : "What the model predicts",
      .caption =
          "The distribution of each measure over the simulated runs. Counts and conditions are shares "
          "of machines. "};
  if (benched && all.size() > 1) figure.caption += " The bench is as the base reads it.";
  if (benched)
    figure.caption += " The bench's dots have the sensor's effect taken out, and its counts are as logged.";
  std::vector<std::string> absences;
  std::vector<std::string> tails;
  for (const Measure& measure : setup.measures) {
    const std::size_t missing = measure.bench ? measure.bench->values.size() - measure.bench->count : 0;
    if (measure.absent > 0 || missing > 0) {
      absences.push_back(fmt::format("`{}` {}{}", measure.name, counted(measure.absent, "simulated run"),
                                     missing > 0 ? " and " + counted(missing, "bench run") : ""));
    }
    const bool empty = measure.model.count == 0 && (!measure.bench || measure.bench->count == 0);
    if (empty || figure.charts.size() == most_distributions) continue;
    Chart& chart = figure.charts.emplace_back(measure.levels.empty() ? spread_chart(measure, all)
                                                                     : levels_chart(measure, all));
    const std::size_t grid = measure.model.quantiles.size();
    if (const std::size_t beyond = grid - without_tails(measure.model).size();
        beyond > 0 && measure.levels.empty()) {
      tails.push_back(fmt::format("`{}` {}", measure.name,
                                  percent(static_cast<double>(beyond) / static_cast<double>(grid))));
    }
    chart.title = measure.name;
    if (measure.bench && all.size() == 1)
      chart.title += fmt::format(": {}", verdict_name(measure.bench->comparison));
  }
  for (Chart& chart : figure.charts) chart.aspect = 0.27;
  if (figure.charts.size() > 9) figure.columns = 4;
  if (!tails.empty())
    figure.notes.push_back(fmt::format("Runs too far out to draw: {}.", fmt::join(tails, "; ")));
  if (!absences.empty())
    figure.notes.push_back(fmt::format("Left out for want of a value: {}.", fmt::join(absences, "; ")));
  if (setup.measures.size() > most_distributions) {
    figure.notes.push_back(
        fmt::format("The first {} measures are drawn; the table has them all.", most_distributions));
  }
  return figure;
}

Figure pooled_figure(const results::Setup& setup) {
  const Numbers& ranks = setup.pooled_ranks;
  if (ranks.size() < 5) return {};
  Layer steps{.name = "bench values", .ink = Ink::bench, .weight = Weight::strong, .x = {0}, .y = {0}};
  const auto count = static_cast<double>(ranks.size());
  for (std::size_t i = 0; i < ranks.size(); i += 1 + ranks.size() / 1000) {
    steps.x.insert(steps.x.end(), 2, ranks[i]);
    steps.y.insert(steps.y.end(), {steps.y.back(), static_cast<double>(i + 1) / count});
  }
  steps.x.push_back(1);
  steps.y.push_back(1);
  return {
      .title = "All bench values on one scale",
      .charts =
          {{.x = share_axis("share of simulated runs below a bench value"),
            .y = share_axis("share of bench values"),
            .layers = {{.name = "many rigs, under a correct model", .dashed = true, .x = {0, 1}, .y = {0, 1}},
                       std::move(steps)},
            .aspect = 0.3}},
      .caption = fmt::format(
          "Every bench value by its rank in its own prediction (u-pooling). The area between the two "
          "lines is {}, of at most 0.5. Runs of one rig bunch together even under a correct "
          "model, so this describes the fit and decides no verdict.",
          significant(setup.pooled_area, 2))};
}

}  // namespace uq::report
