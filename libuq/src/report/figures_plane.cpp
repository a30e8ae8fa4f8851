#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/figures.hpp"
#include "report/numbers.hpp"

namespace uq::report::drawn {
namespace {

using results::Equilibrium;
using results::Plane;
using results::Stepping;

constexpr std::array rest_names{"centre", "stable", "unstable", "saddle", "degenerate"};
constexpr std::array rest_shapes{Shape::diamond, Shape::circle, Shape::ring, Shape::cross, Shape::square};
constexpr double coarse_error = 0.01;  // Of a state's range: about where the eye sees two paths.

/// With `coloured`, by speed across the view, from 0 to 1.
Layer arrows_of(const results::Field& field, const results::Scale& x, const results::Scale& y,
                bool coloured) {
  Layer layer{.mark = Mark::arrows, .ink = Ink::neutral, .weight = coloured ? Weight::normal : Weight::faint};
  layer.x = field.at.x;
  layer.y = field.at.y;
  double fastest = 0;
  for (std::size_t i = 0; i < layer.x.size(); ++i) {
    const double speed = std::hypot(field.rate.x[i] / (*x.max - *x.min), field.rate.y[i] / (*y.max - *y.min));
    layer.x2.push_back(field.rate.x[i] / speed);
    layer.y2.push_back(field.rate.y[i] / speed);
    if (coloured) layer.value.push_back(speed);
    if (std::isfinite(speed)) fastest = std::max(fastest, speed);
  }
  for (double& speed : layer.value) speed /= fastest;
  return layer;
}

/// To a millionth of the view, so that rounding error reads as 0.
std::string coordinate(double value, const results::Scale& scale) {
  return amount(std::abs(value) < 1e-6 * (*scale.max - *scale.min) ? 0 : value, scale.display, 4);
}

std::string eigenvalues_text(const Equilibrium& point) {
  double largest = 0;
  for (const std::complex<double>& value : point.eigenvalues) largest = std::max(largest, std::abs(value));
  std::vector<std::string> texts;
  for (const std::complex<double>& value : point.eigenvalues) {
    const std::string real = amount(std::abs(value.real()) < 1e-6 * largest ? 0 : value.real(), {}, 4);
    if (value.imag() == 0) texts.push_back(real);
    if (value.imag() > 0) texts.push_back(fmt::format("{} ± {} i", real, amount(value.imag(), {}, 4)));
  }
  return listed(texts);
}

void add_equilibria(Chart& chart, const Plane& plane, const Plane::Panel& panel) {
  for (const Equilibrium& point : panel.equilibria) {
    const auto kind = static_cast<std::size_t>(point.kind);
    chart.layers.push_back({.mark = Mark::points,
                            .name = rest_names.at(kind),
                            .ink = Ink::bench,
                            .weight = Weight::strong,
                            .shape = rest_shapes.at(kind),
                            .x = {point.x},
                            .y = {point.y},
                            .hover = {fmt::format("{} at {}, {}\neigenvalues {}", rest_names.at(kind),
                                                  coordinate(point.x, plane.x), coordinate(point.y, plane.y),
                                                  eigenvalues_text(point))}});
  }
}

void add_paths(Chart& chart, Layer layer, const std::vector<results::Path>& paths) {
  for (const results::Path& path : paths) append_path(layer, path.x, path.y);
  if (!layer.x.empty()) chart.layers.push_back(std::move(layer));
}

Chart plane_chart(const Plane& plane, const Plane::Panel& panel) {
  Chart chart{.x = axis_of(plane.x), .y = axis_of(plane.y), .aspect = plane.panels.size() > 1 ? 0.42 : 0.54};
  const Layer separatrix{.name = "separatrix", .ink = Ink::bench};
  if (panel.region) chart.layers.push_back(region_layer(*panel.region, plane.shade));
  if (plane.kind == Plane::Kind::poses) {
    add_paths(chart, {.name = separatrix.name, .ink = Ink::bench, .weight = Weight::faint},
              panel.separatrices);
    chart.layers.push_back(
        {.mark = Mark::drawing, .x = panel.posed.x, .y = panel.posed.y, .parts = parts_of(panel.pieces)});
    return chart;
  }
  if (plane.kind == Plane::Kind::portrait) {
    add_paths(chart, {.mark = Mark::flow, .moving = true}, panel.flows);
  } else {
    chart.colour = {.label = "relative speed", .min = 0, .max = 1};
    chart.layers.push_back(arrows_of(panel.field, plane.x, plane.y, true));
    add_paths(chart, {.name = "from the model's start"}, {panel.path});
  }
  add_paths(chart, separatrix, panel.separatrices);
  add_equilibria(chart, plane, panel);
  return chart;
}

std::string track_name(const Stepping::Track& track, const Stepping& stepping) {
  const bool brief = track.step < 0.2 && stepping.time_display.unit == "s";
  return track.stepper + ", step " +
         amount(track.step, brief ? results::Display{"ms", 1e-3} : stepping.time_display);
}

Layer track_line(const Stepping& stepping, std::size_t i, const Numbers& x, const Numbers& y) {
  if (i == 0) return {.name = "accurate", .ink = Ink::neutral, .weight = Weight::strong, .x = x, .y = y};
  const int series = static_cast<int>(i) - 1;
  return {
      .name = track_name(stepping.tracks[i], stepping), .ink = Ink::series, .series = series, .x = x, .y = y};
}

Figure tracks_figure(const Stepping& stepping) {
  Figure figure{
      .caption =
          "Each fixed step over the vector field, beside the accurate path in grey. A step follows the "
          "field where it begins, so a long one cuts across the curve.",
      .columns = std::min(3, static_cast<int>(stepping.tracks.size()) - 1)};
  std::vector<std::string> coarse;
  for (std::size_t i = 1; i < stepping.tracks.size(); ++i) {
    const Stepping::Track& track = stepping.tracks[i];
    const results::Path& truth = stepping.tracks[0].path;
    figure.charts.push_back({.title = track_name(track, stepping),
                             .x = axis_of(stepping.x),
                             .y = axis_of(stepping.y),
                             .layers = {arrows_of(stepping.field, stepping.x, stepping.y, false),
                                        track_line(stepping, 0, truth.x, truth.y),
                                        track_line(stepping, i, track.path.x, track.path.y)},
                             .aspect = figure.columns > 1 ? 0.95 : 0.54});
    figure.charts.back().layers.back().name.clear();
    if (track.error > coarse_error) coarse.push_back(track_name(track, stepping));
  }
  const std::size_t count = figure.charts.size();
  figure.title = coarse.empty() ? "Every fixed step follows the accurate path"
                 : count == 1   ? "The fixed step is too coarse"
                                : fmt::format("{} of {} fixed steps {} too coarse", coarse.size(), count,
                                            coarse.size() == 1 ? "is" : "are");
  return headed(std::move(figure), stepping.heading);
}

Figure energy_figure(const Stepping& stepping) {
  Chart chart{.x = axis_of("time", stepping.time_display), .y = axis_of(*stepping.energy), .aspect = 0.34};
  for (std::size_t i = 0; i < stepping.tracks.size(); ++i) {
    chart.layers.push_back(track_line(stepping, i, stepping.tracks[i].time, stepping.tracks[i].energy));
  }
  Figure figure{
      .title = fmt::format("What each stepper does to {}", stepping.energy->label),
      .caption = "Whatever lies between a coloured line and the grey one is made, or lost, by the stepper."};
  // One that runs away must not flatten the others.
  const auto [least, most] = std::ranges::minmax(stepping.tracks[0].energy);
  const double ceiling = most + 2 * std::max(most - least, std::abs(most));
  const auto runs_away = [&](const Layer& layer) { return std::ranges::max(layer.y) > ceiling; };
  if (!chart.y.max && ceiling > most && std::ranges::any_of(chart.layers, runs_away)) {
    chart.y.max = ceiling;
    figure.notes = {"A line that leaves the top of the chart is cut off there."};
  }
  figure.charts = {std::move(chart)};
  return figure;
}

Figure order_figure(const Stepping& stepping) {
  Chart chart{.x = axis_of("step", stepping.time_display),
              .y = {.label = "greatest error, as a share of the range"}};
  chart.x.log = chart.y.log = true;
  chart.aspect = 0.34;
  std::vector<std::string> orders;
  for (const Stepping::Convergence& convergence : stepping.convergence) {
    if (!std::isfinite(convergence.order)) continue;
    const auto coarsest = std::ranges::find_if(stepping.tracks, [&](const Stepping::Track& track) {
      return track.stepper == convergence.stepper && track.step == convergence.steps[0];
    });
    Layer layer =
        track_line(stepping, coarsest - stepping.tracks.begin(), convergence.steps, convergence.errors);
    layer.name = fmt::format("{}: order {:.2f}", convergence.stepper, convergence.order);
    chart.layers.push_back(layer);
    layer.mark = Mark::points;
    layer.shape = chart.layers.size() % 4 == 1 ? Shape::circle : Shape::diamond;
    chart.layers.push_back(std::move(layer));
    orders.push_back(fmt::format("{:.1f} for {}", convergence.order, convergence.stepper));
  }
  if (orders.empty()) return {};
  return {
      .title = "The measured order is " + listed(orders),
      .charts = {std::move(chart)},
      .caption =
          "The same run with ever shorter steps. The order is the slope between the two shortest: at order "
          "1, halving the step halves the error, and at order 4 it divides it by 16."};
}

Table steps_table(const Stepping& stepping) {
  Table table{
      .title = "Each fixed step against the accurate path",
      .columns = {"stepper", "greatest error", "judgement"},
      .caption = fmt::format("The error is the greatest in {} or {} over the run, as a share of that state's "
                             "range. Above {} a step is too coarse.",
                             stepping.x.label, stepping.y.label, percent(coarse_error))};
  for (const Stepping::Track& track : stepping.tracks) {
    if (track.step == 0) continue;
    table.rows.push_back(
        {track_name(track, stepping),
         std::isfinite(track.error) ? significant(100 * track.error, 2) + " %" : "the run failed",
         track.error > coarse_error ? Cell{"too coarse", Tone::bad} : Cell{"follows it", Tone::good}});
  }
  return table;
}

}  // namespace

Figure plane_figure(const Plane& plane, const Contenders& all) {
  Figure figure{.columns = 1};
  bool separated = false;
  for (const Plane::Panel& panel : plane.panels) {
    figure.charts.push_back(plane_chart(plane, panel));
    if (plane.panels.size() > 1) figure.charts.back().title = contender(all, panel.variant).name;
    separated = separated || !panel.separatrices.empty();
  }
  switch (plane.kind) {
    case Plane::Kind::field:
      figure.title = "Where each state is heading";
      figure.caption =
          fmt::format("Each arrow points the way that {} and {} change there.", plane.x.label, plane.y.label);
      break;
    case Plane::Kind::portrait:
      figure.title = "The phase portrait";
      figure.caption =
          fmt::format("{} flow at once, brighter where faster. One that leaves the view starts again.",
                      counted(plane.panels[0].flows.size(), "starting state"));
      figure.clock = Clock{.time = plane.flow_time,
                           .unit = axis_of("", plane.time_display).unit,
                           .rate = plane.crossing_time / 7,
                           .poster = plane.flow_time.back() / 20,
                           .loop = true};
      break;
    case Plane::Kind::poses:
      figure.title = "Each point of the plane is a state of the machine";
      figure.caption = "The machine is drawn as it stands at each point of a grid.";
      break;
  }
  if (separated)
    figure.caption += " A separatrix leads into a saddle, and parts the starts that pass it on either side.";
  figure.notes = {"Parameters are at their medians, and a swept one at its first value."};
  if (plane.slice)
    figure.notes[0] += " The other states are at their starts, but equilibria are those of the whole model.";
  if (plane.changing) {
    figure.notes[0] +=
        " Time or events change this model, so arrows and equilibria are those of t = 0, and no "
        "separatrix is traced.";
  }
  return headed(std::move(figure), plane.heading);
}

Table equilibria_table(const Plane& plane, const Contenders& all) {
  Table table{
      .title = "Equilibria",
      .columns = {"model", plane.x.label, plane.y.label, "kind", "eigenvalues"},
      .caption =
          "Classed by the eigenvalues of the Jacobian. A centre is one of the linearised model: terms of "
          "higher order can still make it a slow spiral. Rest that dry friction holds has no Jacobian, "
          "and is not listed."};
  if (!plane.time_display.unit.empty()) table.columns.back() += " (1/s)";
  for (const Plane::Panel& panel : plane.panels) {
    for (const Equilibrium& point : panel.equilibria) {
      table.rows.push_back({contender(all, panel.variant).name, coordinate(point.x, plane.x),
                            coordinate(point.y, plane.y), rest_names.at(static_cast<std::size_t>(point.kind)),
                            eigenvalues_text(point)});
    }
  }
  return table;
}

std::vector<Block> stepping_blocks(const Stepping& stepping) {
  return {tracks_figure(stepping), steps_table(stepping),
          stepping.energy ? energy_figure(stepping) : Figure{}, order_figure(stepping)};
}

}  // namespace uq::report::drawn
