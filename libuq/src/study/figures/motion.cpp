// Traces, bands, phase plots and films, from the first machines of the ensemble. Bands are pointwise sample
// quantiles at each time, so they do not hold 95 % of whole runs.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "stats/describe.hpp"
#include "study/figures/kinds.hpp"

namespace uq::study::figures {
namespace {

using results::Motion;
using results::Series;

constexpr std::size_t most_lines = 100;
constexpr std::size_t film_ghosts = 5;
constexpr double region_spare = 0.07;  // Of the runs' span, on each side.
constexpr std::size_t few_rows = 120;  // A log with no more is drawn as dots.
// Numbers take up to four bytes each in the page, so these keep it well under 8 MB.
constexpr std::size_t numbers_a_figure = 420'000;
constexpr std::size_t numbers_a_page = 1'500'000;

Series signed_by(Series values, double sign) {
  for (double& value : values) value *= sign;
  return values;
}

/// Reflects a drawing in its upright axis.
void reflect(std::vector<results::Part>& parts) {
  for (results::Part& posed : parts) {
    const auto turn = [&](std::size_t number, double sum) {
      for (double& value : posed.numbers[number]) value = sum - value;
    };
    turn(0, 0);
    if (posed.kind == PartKind::link || posed.kind == PartKind::arrow) turn(2, 0);
    if (posed.kind == PartKind::box) turn(4, 0);
    if (posed.kind == PartKind::arc) {
      turn(3, std::numbers::pi);
      turn(4, std::numbers::pi);
    }
  }
}

/// Reads the runs of one case for one figure.
class RunReader {
 public:
  RunReader(const CompiledCase& compiled, const spec::Figure& figure, const std::vector<spec::Part>& drawing)
      : compiled_(compiled), figure_(figure), drawing_(parts_shown(figure, drawing)) {
    for (const auto* list : {&figure.traces, &figure.plane}) {
      for (const spec::Plotted& plotted : *list) probes_.push_back(compiled.probe(plotted.is));
    }
  }

  /// 1, or -1 if the run is to be turned over; NaN if the mirror has no value.
  [[nodiscard]] double side(const ensemble::Outputs& outputs, Eigen::Index row) const {
    if (!figure_.mirror) return 1;
    const double value =
        outputs.measures(row, static_cast<Eigen::Index>(compiled_.mirrors.at(figure_.mirror->text)));
    return std::isnan(value) ? value : value < 0 ? -1 : 1;
  }

  [[nodiscard]] std::vector<Series> values(const ensemble::Outputs& outputs, Eigen::Index row,
                                           double side) const {
    std::vector<Series> values;
    values.reserve(probes_.size());
    for (const std::size_t probe : probes_)
      values.push_back(signed_by(series_of(outputs.samples[probe].col(row)), side));
    return values;
  }

  [[nodiscard]] Motion::Run run(const ensemble::Outputs& outputs, Eigen::Index row, double side) const {
    const auto sampled = [&](const spec::Expression& expression) {
      return series_of(outputs.samples[compiled_.probe(expression)].col(row));
    };
    Motion::Run run{.values = values(outputs, row, side)};
    if (figure_.shade) run.shaded = sampled(*figure_.shade);
    if (figure_.slow) run.slow = sampled(*figure_.slow);
    const std::vector<spec::Mark>& marks = compiled_.prepared.model().marks;
    for (const spec::Expression& name : figure_.marks) {
      const Eigen::MatrixXd& at =
          outputs.marks[std::ranges::find(marks, name.text, &spec::Mark::name) - marks.begin()];
      Series& mark = run.marks.emplace_back(1, at(row, 0));
      for (const std::size_t probe : probes_)
        mark.push_back(side * at(row, 1 + static_cast<Eigen::Index>(probe)));
    }
    run.parts = parts_of(drawing_, sampled);
    if (side < 0) reflect(run.parts);
    return run;
  }

 private:
  const CompiledCase& compiled_;
  const spec::Figure& figure_;
  std::vector<spec::Part> drawing_;
  std::vector<std::size_t> probes_;
};

/// Quantiles at each time, of the runs that last so long, while at least half do.
std::array<Series, 5> bands_of(const std::vector<Motion::Run>& runs, std::size_t scale, std::size_t times) {
  constexpr std::array shares{0.025, 0.25, 0.5, 0.75, 0.975};
  std::array<Series, 5> bands;
  bands.fill(Series(times, results::undefined));
  Series values;
  for (std::size_t time = 0; time < times; ++time) {
    values.clear();
    for (const Motion::Run& run : runs) {
      if (std::isfinite(run.values[scale][time])) values.push_back(run.values[scale][time]);
    }
    if (values.empty() || 2 * values.size() < runs.size()) continue;
    std::ranges::sort(values);
    for (std::size_t i = 0; i < shares.size(); ++i) bands[i][time] = stats::quantile(values, shares[i]);
  }
  return bands;
}

class MotionMaker {
 public:
  MotionMaker(FigureCache& cache, const spec::Figure& figure)
      : cache_(cache),
        figure_(figure),
        cases_(cache.cases(figure.setup)),
        base_(cases_.front()),
        sampled_runs_(cache.sampled_runs(figure.setup, base_.duration(figure))) {}

  Motion make() && {
    describe();
    const bool single = figure_.kind == Kind::film || figure_.kind == Kind::machine;
    for (std::size_t i = 0; i < sampled_runs_.machines.size(); ++i) {
      if (!single || i == sampled_runs_.machines.size() / 2) add_panel(sampled_runs_.machines[i]);
    }
    if (figure_.kind == Kind::machine) {
      keep_one_pose();
    } else {
      add_bench();
    }
    if (figure_.shade && !figure_.plane.empty()) add_region();
    return std::move(motion_);
  }

 private:
  void describe() {
    const auto text = [](const std::optional<spec::Expression>& is) { return is ? is->text : ""; };
    motion_ = {.kind = figure_.kind,
               .heading = heading_of(figure_),
               .time = sampled_runs_.time,
               .time_display = base_.time_display(sampled_runs_.time.back()),
               .traces = figure_.traces.size(),
               .mirror = text(figure_.mirror),
               .shade = text(figure_.shade),
               .slow = text(figure_.slow)};
    for (const auto* list : {&figure_.traces, &figure_.plane}) {
      for (const spec::Plotted& plotted : *list) {
        motion_.scales.push_back(base_.scale(plotted));
        if (sampled_runs_.too_fast[base_.probe(plotted.is)] &&
            std::ranges::count(motion_.too_fast, plotted.label) == 0)
          motion_.too_fast.push_back(plotted.label);
      }
    }
    for (const spec::Expression& mark : figure_.marks) motion_.marks.push_back(mark.text);
    motion_.machines.of = base_.prepared.ensemble().machines;
    motion_.bench_runs.of = base_.prepared.bench_runs().size();
  }

  /// How many lines the page has room for, of the bench and of all cases in all panels together.
  [[nodiscard]] std::size_t room() const {
    const auto lined = std::ranges::count_if(cache_.plan.figures, [](const spec::Figure& figure) {
      return figure.kind == Kind::traces || figure.kind == Kind::phase || figure.kind == Kind::bands;
    });
    const std::size_t numbers = std::min(numbers_a_figure, numbers_a_page / std::max<std::size_t>(lined, 1));
    return numbers / (sampled_runs_.time.size() * std::max<std::size_t>(motion_.scales.size(), 1));
  }

  [[nodiscard]] std::size_t runs_wanted(bool is_base) const {
    if (figure_.kind == Kind::bands) return SIZE_MAX;
    if (figure_.kind == Kind::film && is_base) return film_ghosts + (sampled_runs_.bench.empty() ? 1 : 0);
    if (figure_.kind == Kind::film || figure_.kind == Kind::machine) return 1;
    const std::size_t left = room() - std::min(sampled_runs_.bench.size(), room() / 2);
    return std::max<std::size_t>(1,
                                 std::min(most_lines, left / sampled_runs_.machines.size()) / cases_.size());
  }

  Motion::Ensemble ensemble_of(const CompiledCase& compiled, const SampledRuns::Machines& machines) {
    const RunReader reader(compiled, figure_, cache_.plan.drawing);
    const std::vector<Status>& status = machines.outputs.status;
    // A failed run may have run off to any size. It is shown only if there is nothing else to show.
    const bool any_finished = std::ranges::count(status, Status::finished) > 0;
    const bool counts_taken = figure_.kind != Kind::film && figure_.kind != Kind::machine;
    const std::size_t wanted = runs_wanted(&compiled == &base_);
    Motion::Ensemble ensemble{compiled.variant};
    for (std::size_t row = 0; row < status.size() && (counts_taken ? row : ensemble.runs.size()) < wanted;
         ++row) {
      const auto index = static_cast<Eigen::Index>(row);
      const double side = reader.side(machines.outputs, index);
      ++motion_.machines.taken;
      if (status[row] != Status::finished && any_finished) {
        ++motion_.machines.failed;
      } else if (std::isnan(side)) {
        ++motion_.machines.unmirrored;
      } else {
        ensemble.runs.push_back(reader.run(machines.outputs, index, side));
        if (figure_.kind == Kind::bands) continue;
        ensemble.runs.back().realisation =
            cache_.realisation({.variant = compiled.variant, .setup = figure_.setup, .point = machines.point},
                               compiled.prepared.inputs(), machines.rows, index);
      }
    }
    for (std::size_t scale = 0; figure_.kind == Kind::bands && scale < motion_.scales.size(); ++scale) {
      ensemble.bands.push_back(bands_of(ensemble.runs, scale, sampled_runs_.time.size()));
    }
    return ensemble;
  }

  void add_panel(const std::vector<SampledRuns::Machines>& sampled_runs) {
    Motion::Panel& panel = motion_.panels.emplace_back();
    const spec::Experiment& experiment = *base_.experiment;
    for (std::size_t i = 0; i < experiment.parameters.size(); ++i) {
      const spec::Parameter& parameter = experiment.parameters[i];
      const std::optional<Eigen::Index> column = base_.prepared.input(parameter.name);
      if (parameter.sweep.empty() || !column) continue;
      panel.point.push_back({parameter.name, sampled_runs[0].rows.values(0, *column),
                             display(experiment.model.parameters[i].quantity.unit)});
    }
    for (std::size_t i = 0; i < cases_.size(); ++i)
      panel.ensembles.push_back(ensemble_of(cases_[i], sampled_runs[i]));
  }

  void add_bench() {
    const Prepared& prepared = base_.prepared;
    const RunReader reader(base_, figure_, cache_.plan.drawing);
    const std::size_t wanted = figure_.kind == Kind::film ? 1 : std::max<std::size_t>(1, room() / 2);
    for (std::uint32_t i = 0; i < sampled_runs_.bench.size() && motion_.bench.size() < wanted; ++i) {
      ++motion_.bench_runs.taken;
      const double side = reader.side(sampled_runs_.bench[i], 0);
      if (std::isnan(side)) {
        ++motion_.bench_runs.unmirrored;
        continue;
      }
      Motion::Run run = reader.run(sampled_runs_.bench[i], 0, side);
      Extent extent;
      for (const Series& values : run.values) extent.add(values);
      if (extent.low > extent.high) {
        ++motion_.bench_runs.unrecorded;
        continue;
      }
      run.name = prepared.bench_runs()[i].name;
      Series times = prepared.sample_times(i);
      std::erase_if(times, [&](double time) { return time > sampled_runs_.time.back(); });
      if (times.size() <= few_rows) {
        run.logged = reader.values(prepared.measure_bench(i, prepared.nominal(1, i), {.sample_times = times}),
                                   0, side);
        run.logged.insert(run.logged.begin(), times);
      }
      motion_.bench.push_back(std::move(run));
    }
  }

  /// Without a stated time, the first at which the machine has moved a third as far as it ever does.
  [[nodiscard]] std::size_t pose_place(const std::vector<results::Part>& parts) const {
    const Series& time = motion_.time;
    if (figure_.at)
      return std::min<std::size_t>(std::ranges::lower_bound(time, *figure_.at) - time.begin(),
                                   time.size() - 1);
    Series moved(time.size(), 0);
    for (const results::Part& posed : parts) {
      for (const Series& number : posed.numbers) {
        for (std::size_t i = 0; i < number.size(); ++i)
          moved[i] = std::fmax(moved[i], std::abs(number[i] - number[0]));
      }
    }
    const double most = std::ranges::max(moved);
    return std::ranges::find_if(moved, [&](double distance) { return distance >= most / 3; }) - moved.begin();
  }

  /// Moving parts keep two equal values, which tells them from those that stand still.
  void keep_one_pose() {
    std::vector<Motion::Ensemble>& ensembles = motion_.panels[0].ensembles;
    ensembles.resize(1);
    std::vector<results::Part>& parts = ensembles[0].runs[0].parts;
    const std::size_t place = pose_place(parts);
    for (results::Part& posed : parts) {
      for (Series& number : posed.numbers) {
        if (number.size() > 1) number = Series(2, number[place]);
      }
    }
    motion_.time = {motion_.time[place]};
  }

  void add_region() {
    const spec::Model& model = base_.prepared.model();
    const auto across = state_named(model, figure_.plane[0].is);
    const auto up = state_named(model, figure_.plane[1].is);
    if (!across || !up || across == up || !ensemble::capabilities(model).has_rates) return;
    std::vector<results::Path> paths;
    const auto add = [&](const std::vector<Motion::Run>& runs) {
      for (const Motion::Run& run : runs)
        paths.push_back({run.values[motion_.traces], run.values[motion_.traces + 1]});
    };
    add(motion_.bench);
    for (const Motion::Panel& panel : motion_.panels) {
      for (const Motion::Ensemble& ensemble : panel.ensembles) add(ensemble.runs);
    }
    std::vector<results::Scale>& scales = motion_.scales;
    const View view =
        view_of(model, figure_, paths, region_spare, scales[motion_.traces], scales[motion_.traces + 1]);
    motion_.region = cache_.space(base_).region(*figure_.shade, view);
  }

  FigureCache& cache_;
  const spec::Figure& figure_;
  const std::deque<CompiledCase>& cases_;
  const CompiledCase& base_;
  const SampledRuns& sampled_runs_;
  Motion motion_;
};

}  // namespace

results::Motion motion(FigureCache& cache, const spec::Figure& figure) {
  return MotionMaker(cache, figure).make();
}

}  // namespace uq::study::figures
