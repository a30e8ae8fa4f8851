#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/document/numbers.hpp"
#include "report/figures/figures.hpp"

namespace uq::report {
namespace {

using results::Equilibrium;
using results::Plane;

struct EquilibriumLook {
  Equilibrium::Kind kind;
  const char* name;
  const char* noun;
  Shape shape;
};

constexpr EquilibriumLook equilibrium_looks[]{
    {Equilibrium::Kind::centre, "centre", "centre", Shape::diamond},
    {Equilibrium::Kind::stable, "stable", "stable point", Shape::circle},
    {Equilibrium::Kind::unstable, "unstable", "unstable point", Shape::ring},
    {Equilibrium::Kind::saddle, "saddle", "saddle", Shape::cross},
    {Equilibrium::Kind::degenerate, "degenerate", "degenerate point", Shape::square}};

const EquilibriumLook& look_of(const Equilibrium& point) {
  return *std::ranges::find(equilibrium_looks, point.kind, &EquilibriumLook::kind);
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
    chart.layers.push_back({.mark = Mark::points,
                            .name = look_of(point).name,
                            .ink = Ink::bench,
                            .weight = Weight::strong,
                            .shape = look_of(point).shape,
                            .x = {point.x},
                            .y = {point.y},
                            .hover = {fmt::format("{} at {}, {}\neigenvalues {}", look_of(point).name,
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
  if (plane.kind == FigureKind::poses) {
    add_paths(chart, {.name = separatrix.name, .ink = Ink::bench, .weight = Weight::faint},
              panel.separatrices);
    for (std::size_t i = panel.poses.size(); i-- > 0;) {
      chart.layers.push_back({.mark = Mark::drawing,
                              .weight = i == 0 ? Weight::normal : Weight::faint,
                              .x = panel.posed.x,
                              .y = panel.posed.y,
                              .parts = panel.poses[i]});
    }
    return chart;
  }
  if (plane.kind == FigureKind::portrait) {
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

/// The greatest height of a separatrix that joins two saddles in view, if there is one.
std::optional<double> highest_link(const Plane& plane, const Plane::Panel& panel) {
  const auto at_saddle = [&](double x, double y) {
    return std::ranges::any_of(panel.equilibria, [&](const Equilibrium& point) {
      return point.kind == Equilibrium::Kind::saddle &&
             std::hypot((x - point.x) / (*plane.x.max - *plane.x.min),
                        (y - point.y) / (*plane.y.max - *plane.y.min)) < 0.002;
    });
  };
  std::optional<double> peak;
  for (const results::Path& path : panel.separatrices) {
    if (path.x.size() < 10 || !at_saddle(path.x.front(), path.y.front()) ||
        !at_saddle(path.x.back(), path.y.back()))
      continue;
    peak = std::max(peak.value_or(-HUGE_VAL), std::ranges::max(path.y));
  }
  return peak;
}

}  // namespace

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

Figure plane_figure(const Plane& plane, const Cases& all) {
  Figure figure{.columns = 1};
  bool separated = false;
  for (const Plane::Panel& panel : plane.panels) {
    figure.charts.push_back(plane_chart(plane, panel));
    if (plane.panels.size() > 1) figure.charts.back().title = case_of(all, panel.variant).name;
    separated = separated || !panel.separatrices.empty();
  }
  if (plane.kind == FigureKind::field) {
    figure.title = "Where each state is heading";
    figure.caption =
        fmt::format("Each arrow points the way that {} and {} change there.", plane.x.label, plane.y.label);
  } else if (plane.kind == FigureKind::portrait) {
    figure.title = "The phase portrait";
    figure.caption =
        fmt::format("{} flow at once, brighter where faster. One that leaves the view starts again.",
                    counted(plane.panels[0].flows.size(), "starting state"));
    figure.clock = Clock{.time = plane.flow_time,
                         .unit = axis_of("", plane.time_display).unit,
                         .rate = plane.crossing_time / 7,
                         .poster = plane.flow_time.back() / 20,
                         .loop = true};
  } else if (plane.kind == FigureKind::poses) {
    figure.title = "Each point of the plane is a state of the machine";
    figure.caption =
        "The machine is drawn at each point of a grid. Its ghosts are where it was moments before, and so "
        "show its speed.";
  }
  if (separated)
    figure.caption += " A separatrix leads into a saddle, and parts the starts that pass it on either side.";
  if (plane.varied) figure.notes = {"Parameters are at their medians, and a swept one at its first value."};
  if (plane.slice)
    figure.notes.emplace_back(
        "The other states are at their starts, but equilibria are those of the whole model.");
  if (plane.changing) {
    figure.notes.emplace_back(
        "Time or events change this model, so arrows and equilibria are those of t = 0, and no "
        "separatrix is traced.");
  }
  return headed(std::move(figure), plane.heading);
}

Table equilibria_table(const Plane& plane, const Cases& all) {
  Table table{
      .title = "Equilibria",
      .columns = {"model", plane.x.label, plane.y.label, "kind", "eigenvalues"},
      .caption =
          "Classed by the eigenvalues of the Jacobian. A centre is one of the linearised model: terms of "
          "higher order can still make it a slow spiral. Lines of equilibria, and rest that dry friction "
          "holds, are not listed."};
  if (!plane.time_display.unit.empty()) table.columns.back() += " (1/s)";
  for (const Plane::Panel& panel : plane.panels) {
    for (const Equilibrium& point : panel.equilibria) {
      table.rows.push_back({case_of(all, panel.variant).name, coordinate(point.x, plane.x),
                            coordinate(point.y, plane.y), look_of(point).name, eigenvalues_text(point)});
    }
  }
  return table;
}

std::vector<Finding> plane_findings(const Plane& plane, const Cases& all) {
  std::vector<Finding> findings;
  for (const Plane::Panel& panel : plane.panels) {
    std::vector<std::string> counts;
    for (const EquilibriumLook& look : equilibrium_looks) {
      const auto count = std::ranges::count(panel.equilibria, look.kind, &Equilibrium::kind);
      if (count > 0) counts.push_back("**" + counted(count, look.noun) + "**");
    }
    if (counts.empty()) continue;
    const std::string who =
        panel.variant.empty() ? "the model" : "`" + case_of(all, panel.variant).name + "`";
    std::string text = fmt::format("In the plane of `{}` and `{}` that is drawn, a search finds {} of {}.",
                                   plane.x.label, plane.y.label, listed(counts), who);
    if (plane.changing) text += " Those are of t = 0, before time or events change the model.";
    if (plane.varied) text += " Parameters are at their medians, and a swept one at its first value.";
    if (const std::optional<double> peak = highest_link(plane, panel)) {
      text +=
          fmt::format(" The separatrix from saddle to saddle peaks at **{}**.", coordinate(*peak, plane.y));
    }
    findings.push_back({text});
  }
  return findings;
}

}  // namespace uq::report
