#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/document/numbers.hpp"
#include "report/figures/figures.hpp"

namespace uq::report {
namespace {

using results::Motion;
using Run = Motion::Run;

constexpr std::array mark_shapes{Shape::circle, Shape::diamond, Shape::square, Shape::triangle};

/// What a chart has on an axis: one of the motion's scales, or nothing for time.
using Side = std::optional<std::size_t>;

class MotionCharts {
 public:
  MotionCharts(const Motion& motion, const Cases& all) : motion_(motion), all_(all) {}

  /// Each trace in each panel, then the plane in each.
  [[nodiscard]] std::vector<Chart> charts() const {
    std::vector<Chart> charts;
    for (std::size_t scale = 0; scale < motion_.traces; ++scale) {
      for (const Motion::Panel& panel : motion_.panels) charts.push_back(chart(panel, {}, scale));
    }
    for (const Motion::Panel& panel : motion_.panels) {
      if (motion_.scales.size() > motion_.traces)
        charts.push_back(chart(panel, motion_.traces, motion_.traces + 1));
    }
    return charts;
  }

  /// The drawing of every run, the leading one on top.
  [[nodiscard]] Chart drawing() const {
    Chart chart{.x = {.hidden = true}, .y = {.hidden = true}};
    each_run(motion_.panels[0], [&](const Run& run, Layer layer) {
      layer.mark = Mark::drawing;
      layer.parts = run.parts;
      if (!film()) layer.name.clear();
      chart.layers.push_back(std::move(layer));
    });
    return chart;
  }

  /// The run that a film follows: the bench's, or else the base's first.
  [[nodiscard]] const Run* lead() const {
    if (!motion_.bench.empty()) return motion_.bench.data();
    const std::vector<Run>& runs = motion_.panels[0].ensembles[0].runs;
    return runs.empty() ? nullptr : runs.data();
  }

 private:
  [[nodiscard]] bool film() const { return motion_.kind == FigureKind::film; }

  /// Visits runs in the order in which they are drawn, each with a line in its look.
  template <typename Visit>
  void each_run(const Motion::Panel& panel, const Visit& visit) const {
    const auto simulated = [&](const Motion::Ensemble& ensemble, const Run& run, Weight weight) {
      Layer layer = case_of(all_, ensemble.variant).layer(Mark::line);
      if (all_.size() == 1 && weight == Weight::faint) layer.name = "simulated machines";
      if (all_.size() == 1 && weight == Weight::strong && ensemble.runs.size() > 1)
        layer.name = "first machine";
      layer.weight = weight;
      layer.moving = film();
      layer.subject = {run.realisation};
      visit(run, std::move(layer));
    };
    for (const Motion::Ensemble& ensemble : panel.ensembles) {
      for (const Run& run : ensemble.runs) {
        if (film() && &run == lead()) continue;
        simulated(ensemble, run, ensemble.runs.size() > 1 ? Weight::faint : Weight::normal);
      }
    }
    if (film() && motion_.bench.empty() && lead() != nullptr)
      simulated(panel.ensembles[0], *lead(), Weight::strong);
    for (const Run& run : motion_.bench) visit(run, bench_line(run));
  }

  [[nodiscard]] Layer bench_line(const Run& run) const {
    return {.name = motion_.bench.size() > 1 ? "bench runs" : "bench: " + run.name,
            .ink = Ink::bench,
            .weight = film() ? Weight::strong : Weight::normal,
            .hover = {"Bench run " + run.name},
            .moving = film()};
  }

  [[nodiscard]] const Numbers& along(const Run& run, Side side) const {
    return side ? run.values[*side] : motion_.time;
  }

  [[nodiscard]] Chart chart(const Motion::Panel& panel, Side x, std::size_t y) const {
    Chart chart{.x = x ? axis_of(motion_.scales[*x]) : axis_of("time", motion_.time_display),
                .y = axis_of(motion_.scales[y])};
    for (const results::Realisation::Draw& swept : panel.point) {
      chart.title +=
          (chart.title.empty() ? "" : ", ") + swept.name + " = " + amount(swept.value, swept.display);
    }
    if (!motion_.shade.empty()) add_shade(chart, panel, x, y);
    if (motion_.kind == FigureKind::bands) {
      for (const Motion::Ensemble& ensemble : panel.ensembles) add_bands(chart, ensemble, y);
      for (const Run& run : motion_.bench) add_run(chart, run, bench_line(run), x, y);
    } else {
      each_run(panel, [&](const Run& run, Layer layer) { add_run(chart, run, std::move(layer), x, y); });
    }
    for (std::size_t mark = 0; mark < motion_.marks.size(); ++mark) {
      for (const Motion::Ensemble& ensemble : panel.ensembles) {
        add_marks(chart, ensemble.runs, case_of(all_, ensemble.variant).layer(Mark::points), mark, x, y);
      }
      add_marks(chart, motion_.bench, {.mark = Mark::points, .name = "bench", .ink = Ink::bench}, mark, x, y);
    }
    return chart;
  }

  void add_run(Chart& chart, const Run& run, Layer layer, Side x, std::size_t y) const {
    layer.x = along(run, x);
    layer.y = run.values[y];
    const auto is_gap = [](double value) { return std::isnan(value); };
    if (std::ranges::all_of(layer.x, is_gap) || std::ranges::all_of(layer.y, is_gap)) return;
    if (run.logged.empty() || film()) {
      chart.layers.push_back(std::move(layer));
      return;
    }
    layer.x = run.logged[x ? *x + 1 : 0];
    layer.y = run.logged[y + 1];
    chart.layers.push_back(layer);
    layer.mark = Mark::points;
    chart.layers.push_back(std::move(layer));
  }

  void add_bands(Chart& chart, const Motion::Ensemble& ensemble, std::size_t scale) const {
    const std::array<Numbers, 5>& quantiles = ensemble.bands[scale];
    const auto add = [&](const char* name, Weight weight, std::size_t low, std::size_t high) {
      Layer layer = case_of(all_, ensemble.variant).layer(low == high ? Mark::line : Mark::band);
      layer.name = all_.size() > 1 ? layer.name : name;
      layer.weight = weight;
      layer.x = motion_.time;
      layer.y = quantiles[low];
      if (low != high) layer.y2 = quantiles[high];
      chart.layers.push_back(std::move(layer));
    };
    add("95 % of machines", Weight::faint, 0, 4);
    add("50 %", Weight::normal, 1, 3);
    add("median", Weight::normal, 2, 2);
  }

  void add_marks(Chart& chart, const std::vector<Run>& runs, Layer layer, std::size_t mark, Side x,
                 std::size_t y) const {
    layer.name = motion_.marks[mark] + ", " + layer.name;
    layer.shape = mark_shapes.at(mark % mark_shapes.size());
    for (const Run& run : runs) {
      const Numbers& at = run.marks[mark];
      if (!(at[0] <= motion_.time.back())) continue;
      layer.x.push_back(at[x ? *x + 1 : 0]);
      layer.y.push_back(at[y + 1]);
      layer.subject.push_back(run.realisation);
      if (!run.name.empty())
        layer.hover.push_back(fmt::format("{} of bench run {}", motion_.marks[mark], run.name));
    }
    if (!layer.x.empty()) chart.layers.push_back(std::move(layer));
  }

  /// In a plane of states, the region; in another, the stretches of the runs; against time, when most are in
  /// it.
  void add_shade(Chart& chart, const Motion::Panel& panel, Side x, std::size_t y) const {
    if (x && motion_.region) {
      chart.layers.push_back(region_layer(*motion_.region, motion_.shade));
      return;
    }
    Layer layer{.mark = x ? Mark::points : Mark::span, .name = motion_.shade, .ink = Ink::good};
    layer.weight = x ? Weight::faint : Weight::normal;
    const std::vector<Run>& runs = panel.ensembles[0].runs;
    const bool follows_lead = (film() || x) && lead() != nullptr;
    bool held = false;
    for (std::size_t i = 0; i < motion_.time.size(); ++i) {
      const auto in = [&](const Run& run) { return run.shaded[i] > 0.5; };
      const bool holds = follows_lead ? in(*lead()) : 2 * std::ranges::count_if(runs, in) > std::ssize(runs);
      if (holds && x && follows_lead) {
        layer.x.push_back(lead()->values[*x][i]);
        layer.y.push_back(lead()->values[y][i]);
      } else if (holds) {
        if (!held) layer.x.push_back(motion_.time[i]);
        layer.x2.resize(layer.x.size());
        layer.x2.back() = motion_.time[std::min(i + 1, motion_.time.size() - 1)];
      }
      held = holds;
    }
    if (!layer.x.empty()) chart.layers.push_back(std::move(layer));
  }

  const Motion& motion_;
  const Cases& all_;
};

/// What a figure leaves out, and why.
void note_left_out(std::vector<std::string>& notes, const Motion::RunCounts& counts, const std::string& noun,
                   const Motion& motion) {
  std::vector<std::string> causes;
  if (counts.unmirrored > 0)
    causes.push_back(fmt::format("{} with no value of `{}`", counts.unmirrored, motion.mirror));
  if (counts.failed > 0) causes.push_back(fmt::format("{} that the solver failed", counts.failed));
  if (counts.unrecorded > 0)
    causes.push_back(fmt::format("{} whose log lacks these channels", counts.unrecorded));
  if (!causes.empty())
    notes.push_back(fmt::format("Left out, of {}: {}.", counted(counts.taken, noun), listed(causes)));
}

std::vector<std::string> motion_notes(const Motion& motion) {
  std::vector<std::string> notes;
  const Motion::RunCounts& machines = motion.machines;
  const std::size_t each = machines.taken / (motion.panels.size() * motion.panels[0].ensembles.size());
  if (motion.kind != FigureKind::film && each < machines.of && each > 1) {
    notes.push_back(fmt::format("Made from the first {} simulated runs. The statistics use all {}.",
                                grouped(each), counted(machines.of, "machine")));
  }
  if (motion.kind != FigureKind::film && motion.bench_runs.taken < motion.bench_runs.of) {
    notes.push_back(fmt::format("The first {} of {} are drawn.", motion.bench_runs.taken,
                                counted(motion.bench_runs.of, "bench run")));
  }
  if (!motion.too_fast.empty()) {
    notes.push_back(fmt::format(
        "The {} that are drawn are **too few to follow** {}. Give the figure a shorter `duration`.",
        counted(motion.time.size(), "instant"), listed(motion.too_fast)));
  }
  note_left_out(notes, machines, "simulated run", motion);
  note_left_out(notes, motion.bench_runs, "bench run", motion);
  return notes;
}

std::string runs_caption(const Motion& motion) {
  const std::size_t machines = motion.panels[0].ensembles[0].runs.size();
  const bool crowded = machines > 1;
  if (motion.kind == FigureKind::bands) {
    return std::string(
               "At each instant, the bands hold the middle 50 % and 95 % of the simulated machines.") +
           (motion.bench.empty() ? "" : " A bench run that the model predicts stays mostly within them.");
  }
  if (motion.kind == FigureKind::film) {
    const std::size_t ghosts = motion.bench.empty() ? std::max<std::size_t>(machines, 1) - 1 : machines;
    const std::string solid = motion.bench.empty() ? "One machine" : "One bench run";
    return (ghosts > 0 ? fmt::format("{} is solid, among the ghosts of {}. ", solid,
                                     counted(ghosts, "simulated machine"))
                       : "") +
           "The charts follow one clock.";
  }
  return fmt::format(
      "Each {}line is one simulated machine{}. Point at one to see {}the command that replays it.",
      crowded ? "faint " : "", motion.bench.empty() ? "" : ", and the bench is drawn over them",
      crowded ? "its draws and " : "");
}

std::string motion_caption(const Motion& motion) {
  std::string caption = runs_caption(motion);
  if (!motion.mirror.empty())
    caption += fmt::format(" Runs are mirrored where `{}` is negative.", motion.mirror);
  if (!motion.shade.empty()) {
    const bool most = motion.kind != FigureKind::film && motion.traces > 0;
    caption += fmt::format(" Green is where `{}` holds{}.", motion.shade, most ? " for most machines" : "");
  }
  if (!motion.slow.empty()) {
    caption +=
        fmt::format(" While `{}` holds, playback slows to an eighth; the data are unaltered.", motion.slow);
  }
  return caption;
}

/// In real time if that takes from 2 to 30 s, and otherwise in 12 s.
Clock clock_of(const Motion& motion, const Run* lead) {
  const double end = motion.time.back();
  Clock clock{.time = motion.time,
              .unit = axis_of("", motion.time_display).unit,
              .rate = end >= 2 && end <= 30 ? 1 : end / 12,
              .slow = lead == nullptr ? Numbers{} : lead->slow,
              .poster = 0.6 * end};
  const auto slowed = std::ranges::find_if(clock.slow, [](double holds) { return holds > 0.5; });
  if (slowed != clock.slow.end() && slowed != clock.slow.begin()) {
    clock.poster = motion.time[slowed - clock.slow.begin() - 1] * 0.93;
  }
  return clock;
}

}  // namespace

Figure motion_figure(const Motion& motion, const Cases& all) {
  const MotionCharts maker(motion, all);
  Figure figure{.charts = maker.charts(), .caption = motion_caption(motion), .notes = motion_notes(motion)};
  const bool stacked = motion.panels.size() == 1 && figure.charts.size() <= 3;
  figure.columns = stacked ? 1 : 2;
  if (motion.kind == FigureKind::traces || motion.kind == FigureKind::bands) {
    figure.title = (motion.kind == FigureKind::bands ? "The predicted range of " : "The course of ") +
                   listed(worded(std::span{motion.scales}.first(motion.traces), &results::Scale::label));
    for (Chart& chart : figure.charts)
      chart.aspect = !stacked ? 0.45 : figure.charts.size() > 1 ? 0.24 : 0.38;
  } else if (motion.kind == FigureKind::phase) {
    figure.title =
        fmt::format("The phase plane: {} against {}", motion.scales[1].label, motion.scales[0].label);
    for (Chart& chart : figure.charts) chart.aspect = stacked ? 0.56 : 0.7;
  } else if (motion.kind == FigureKind::film) {
    figure.title = "The motion, played back";
    figure.clock = clock_of(motion, maker.lead());
    figure.columns = 2;
    if (maker.lead() != nullptr && !maker.lead()->parts.empty()) {
      for (Chart& chart : figure.charts) chart.aspect = 0.3;
      figure.charts.insert(figure.charts.begin(), maker.drawing());
    }
    if (figure.clock->rate != 1 && !motion.time_display.unit.empty()) {
      figure.caption +=
          fmt::format(" A second of film shows {}.", amount(figure.clock->rate, motion.time_display));
    }
  } else if (motion.kind == FigureKind::machine) {
    figure = {.title = "The machine",
              .charts = {maker.drawing()},
              .caption = fmt::format("The first simulated machine at t = {}, and the rates that move it.",
                                     amount(motion.time[0], motion.time_display))};
  }
  figure.columns = std::min<int>(figure.columns, static_cast<int>(figure.charts.size()));
  return headed(std::move(figure), motion.heading);
}

}  // namespace uq::report
