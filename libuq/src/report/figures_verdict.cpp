#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "report/figures.hpp"
#include "report/numbers.hpp"

namespace uq::report::drawn {
namespace {

using results::Measure;
using results::Verdict;

constexpr std::size_t most_distributions = 48;
constexpr std::size_t most_dots = 300;
constexpr double farthest_offset = 6;  // Half-widths of its interval.

struct VerdictLook {
  const char* name;
  Ink ink;
  Shape shape;
};

VerdictLook look_of(const results::Comparison& comparison) {
  if (comparison.verdict == Verdict::disagrees) return {"disagrees", Ink::bad, Shape::square};
  if (comparison.verdict == Verdict::undecided) return {"undecided", Ink::doubt, Shape::diamond};
  if (!comparison.centred) return {"agrees, off centre", Ink::good, Shape::ring};
  return {"agrees", Ink::good, Shape::circle};
}

/// To the digits that the interval's width allows: "+67 ms (−10 to +160)".
std::string offset_text(const results::Comparison& comparison, const results::Display& display) {
  const double step = std::max(display.difference(comparison.high - comparison.low) / 30, 0.0);
  const auto number = [&](double value) {
    const std::string digits = earned(std::abs(display.difference(value)), step);
    const bool zero = digits.find_first_of("123456789") == std::string::npos;
    return zero ? "0" : (value < 0 ? "−" : "+") + digits;
  };
  const std::string unit = amount(0, relative(display), 1).substr(1);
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

std::string level_name(const Measure& measure, double value) {
  if (measure.yes_or_no) return value == 0 ? "no" : "yes";
  return significant(measure.display.value(value), 6);
}

/// Shares of machines and of bench runs, side by side.
Chart levels_chart(const Measure& measure, const Contenders& all) {
  std::map<double, double> places;
  if (measure.yes_or_no) places = {{0, 0}, {1, 0}};
  for (const Contender& each : all) {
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
  for (const Contender& each : all) {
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
  const Numbers& values = measure.bench->values;
  if (values.size() > 40) layer.weight = Weight::faint;
  for (std::size_t run = 0; run < values.size(); run += 1 + values.size() / most_dots) {
    if (!std::isfinite(values[run])) continue;
    const auto near =
        std::ranges::count_if(layer.x, [&](double x) { return std::abs(x - values[run]) <= span / 40; });
    layer.x.push_back(values[run]);
    layer.y.push_back(0.07 + 0.085 * static_cast<double>(near % 11));
    layer.hover.push_back(
        fmt::format("Bench run {}: {}", setup.bench_runs[run], amount(values[run], measure.display, 4)));
  }
  return layer;
}

/// Without its farthest tails, in which a few machines would squeeze all the others into one bar.
Layer body_of(const results::Spread& spread) {
  Numbers values = spread.quantiles;
  const double reach = 1.5 * (spread.high - spread.low);
  std::erase_if(values,
                [&](double value) { return value < spread.low - reach || value > spread.high + reach; });
  Layer layer = histogram(values, 28);
  const double peak = layer.y.empty() ? 1 : std::ranges::max(layer.y);
  for (double& height : layer.y) height /= peak;
  return layer;
}

Chart spread_chart(const Measure& measure, const Contenders& all) {
  Chart chart{.x = axis_of("", measure.display), .y = {.hidden = true}};
  double row = 0;
  for (const Contender& each : all) {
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
  for (const double value : measure.bench->values) {
    low = std::fmin(low, value);
    high = std::fmax(high, value);
  }
  chart.layers.push_back(bench_dots(measure, *all[0].setup, 1.4 * (high - low)));
  return chart;
}

/// Adds the bars of a waterfall, each beginning where the one before ends, and last the total from zero.
void add_waterfall(Chart& chart, Layer bars, const Numbers& terms, double total,
                   const results::Display& display) {
  Layer joins{.mark = Mark::interval, .ink = Ink::neutral, .weight = Weight::faint, .slot = bars.slot};
  double largest = 0;
  for (const double term : terms) largest = std::max(largest, std::abs(display.difference(term)));
  const double step =
      std::pow(10.0, std::floor(std::log10(largest > 0 ? largest : 1)) - (largest >= 300 ? 2 : 3));
  const auto add = [&](double from, double change, bool signed_text) {
    const double shown = display.difference(change);
    const char* sign = std::abs(shown) < step / 2 ? "" : shown < 0 ? "−" : signed_text ? "+" : "";
    bars.x2.push_back(from);
    bars.x.push_back(from + change);
    bars.y.push_back(static_cast<double>(bars.y.size()));
    bars.text.push_back(sign + earned(std::abs(shown), 5 * step));
    bars.hover.push_back(bars.name + ": " + amount(change, display, 4));
  };
  double sum = 0;
  for (const double term : terms) {
    add(sum, term, true);
    sum += term;
    joins.x.push_back(sum);
    joins.y.push_back(bars.y.back());
    joins.y2.push_back(bars.y.back() + 1);
  }
  add(0, total, false);
  chart.layers.insert(chart.layers.begin(), std::move(joins));
  chart.layers.push_back(std::move(bars));
}

}  // namespace

Figure offsets_figure(const Contenders& all) {
  Figure figure{
      .caption =
          "The model's prediction of the bench's mean, minus that mean. The thin line is the 95 % interval: "
          "a measure **agrees** if it reaches zero. The thick one is the 68 % interval: if it misses zero, "
          "the model is **off centre**. Each row is scaled to its own interval.",
      .columns = all.size() > 1 ? 2 : 1};
  for (const Contender& each : all) {
    Chart chart{.title = all.size() > 1 ? each.name : "",
                .x = {.label = "model minus bench, in half-widths of the interval"},
                .layers = {{.mark = Mark::rule, .ink = Ink::neutral, .x = {0}}}};
    for (const Measure& measure : each.setup->measures) {
      if (measure.bench && chart.y.categories.size() < most_distributions) add_offset(chart, measure);
    }
    if (chart.y.categories.empty()) continue;
    double reach = 2;
    for (const Layer& layer : chart.layers) {
      for (const double end : {layer.x[0], layer.x2.empty() ? 0 : layer.x2[0]})
        reach = std::fmax(reach, std::abs(end));
    }
    chart.x.min = -reach - 0.2;
    chart.x.max = reach + 0.2;
    if (reach >= farthest_offset) figure.notes = {"An offset of over six half-widths is drawn at six."};
    figure.charts.push_back(std::move(chart));
  }
  std::size_t judged = 0;
  std::size_t agreeing = 0;
  for (const Measure& measure : all[0].setup->measures) {
    judged += measure.bench ? 1 : 0;
    agreeing += measure.bench && measure.bench->comparison.verdict == Verdict::agrees ? 1 : 0;
  }
  figure.title = all.size() > 1 ? "Each variant against the bench"
                                : fmt::format("The model agrees with the bench on {} of {}", agreeing,
                                              counted(judged, "measure"));
  return figure;
}

Figure distributions_figure(const Contenders& all) {
  const results::Setup& setup = *all[0].setup;
  const bool benched = !setup.bench_runs.empty();
  Figure figure{
      .title = benched ? "Where the bench falls in each prediction" : "What the model predicts",
      .caption =
          "The distribution of each measure over the simulated runs. Counts and conditions are shares "
          "of machines. The farthest tails lie outside the charts."};
  std::vector<std::string> absences;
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
    chart.title = measure.name;
    if (measure.bench && all.size() == 1)
      chart.title += fmt::format(": {}", look_of(measure.bench->comparison).name);
  }
  for (Chart& chart : figure.charts) chart.aspect = figure.charts.size() == 1 ? 0.24 : 0.34;
  if (!absences.empty())
    figure.notes.push_back(fmt::format("Left out for want of a value: {}.", fmt::join(absences, "; ")));
  if (setup.measures.size() > most_distributions) {
    figure.notes.push_back(
        fmt::format("The first {} measures are drawn; the table has them all.", most_distributions));
  }
  return figure;
}

Figure budget_figure(const results::Budget& budget, const results::Setup& setup) {
  const Contender base{.setup = &setup};
  const Measure* total = base.measure(budget.total);
  if (total == nullptr) return {};
  const results::Display display = relative(total->display);
  const auto bench_mean = [](const Measure& measure) {
    return measure.bench ? measure.bench->mean : results::undefined;
  };
  Chart chart{.x = axis_of("running sum", display)};
  Numbers model;
  Numbers bench;
  for (const results::Budget::Term& term : budget.terms) {
    const Measure* measure = base.measure(term.measure);
    if (measure == nullptr || !std::isfinite(measure->model.mean)) return {};
    chart.y.categories.push_back((term.subtracted ? "− " : "+ ") + term.measure);
    model.push_back((term.subtracted ? -1 : 1) * measure->model.mean);
    bench.push_back((term.subtracted ? -1 : 1) * bench_mean(*measure));
  }
  chart.y.categories.push_back("= " + budget.total);
  const bool benched = std::ranges::all_of(bench, [](double mean) { return std::isfinite(mean); });
  add_waterfall(chart, {.mark = Mark::bars, .name = "model", .slot = 0}, model, total->model.mean, display);
  Figure figure{
      .title = "The budget of " + budget.total,
      .caption =
          "Each bar is a term's mean over the runs that have it, and begins where the one above ends."};
  if (benched) {
    add_waterfall(chart, {.mark = Mark::bars, .name = "bench", .ink = Ink::bench, .slot = 1}, bench,
                  bench_mean(*total), display);
    const std::string unit = amount(0, display, 1).substr(1);
    figure.title = fmt::format("The budget leaves {}{} on the bench, and {}{} in the model",
                               chart.layers.back().text.back(), unit, chart.layers[2].text.back(), unit);
  }
  chart.layers.insert(chart.layers.begin(), {.mark = Mark::rule, .ink = Ink::neutral, .x = {0}});
  figure.charts = {std::move(chart)};
  return headed(std::move(figure), budget.heading);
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

}  // namespace uq::report::drawn
