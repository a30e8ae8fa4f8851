// Compiles each case once, and samples its runs on one even grid for all the figures that show them. The grid
// is the coarsest of four on which linear interpolation follows a pilot run, sampled at the finest.
#include "study/figures/cache.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "model/derived.hpp"
#include "study/common/bench_runs.hpp"

namespace uq::study::figures {
namespace {

constexpr std::size_t finest_intervals = 4000;
constexpr std::size_t coarsest_stride = 8;
constexpr std::size_t most_draws_named = 16;
constexpr std::size_t most_panels = 6;
constexpr std::size_t most_bench_runs = 30;

constexpr std::size_t most_samples = 8'000'000;  // In one set of sampled runs.

/// Whether straight lines between every `stride`th sample stay within about a pixel of nearly all the others.
bool follows(const results::Series& trace, std::size_t stride) {
  constexpr double pixel = 0.002;             // Of the trace's range.
  constexpr std::size_t samples_a_miss = 25;  // Jumps miss at any stride.
  Extent extent;
  extent.add(trace);
  std::size_t misses = 0;
  for (std::size_t i = 0; i + stride < trace.size(); i += stride) {
    const double gap = trace[i + stride / 2] - (trace[i] + trace[i + stride]) / 2;
    if (std::abs(gap) > pixel * (extent.high - extent.low)) misses += stride;
  }
  return misses * samples_a_miss < trace.size();
}

void add_distinct(std::vector<spec::Expression>& probes, const std::vector<spec::Expression>& more) {
  for (const spec::Expression& probe : more) {
    if (std::ranges::count(probes, probe.text, &spec::Expression::text) == 0) probes.push_back(probe);
  }
}

/// Without the marks and measures if no figure needs them, as they take much of the time to compile.
spec::Experiment without_unused(spec::Experiment experiment, const spec::Setup& setup,
                                const std::vector<spec::Figure>& figures) {
  std::vector<spec::Expression> measured;
  bool marked = false;
  for (const spec::Figure& figure : figures) {
    if (figure.mirror) measured.push_back(*figure.mirror);
    marked = marked || !figure.marks.empty();
  }
  for (const spec::Setting& setting : setup.parameters) {
    if (setting.measured) measured.push_back(*setting.measured);
  }
  experiment.model = model::without_idle_measures(std::move(experiment.model), measured);
  if (!marked && measured.empty()) experiment.model.marks.clear();
  return experiment;
}

/// The unit in which the model states a variable, if the expression names one.
units::Unit stated_unit(const spec::Model& model, const spec::Expression& expression) {
  if (const auto state = state_named(model, expression)) return model.states[*state].unit;
  const auto held = std::ranges::find(model.held, expression.text, &spec::Constant::name);
  return held == model.held.end() ? units::Unit{} : held->quantity.unit;
}

}  // namespace

std::size_t CompiledCase::probe(const spec::Expression& expression) const {
  return std::ranges::find(probes, expression.text, &spec::Expression::text) - probes.begin();
}

results::Scale CompiledCase::scale(const spec::Plotted& plotted) const {
  units::Unit unit = stated_unit(prepared.model(), plotted.is);
  for (const auto& limit : {plotted.min, plotted.max}) {
    if (limit && !limit->unit.text.empty()) unit = limit->unit;
  }
  const ensemble::Checked& checked = prepared.simulator().checked();
  const units::Dimension dimension =
      checked.has_units ? checked.probes[probe(plotted.is)] : units::Dimension{};
  results::Scale scale{plotted.label, display(plotted.unit.value_or(unit), dimension)};
  if (plotted.min) scale.min = plotted.min->value;
  if (plotted.max) scale.max = plotted.max->value;
  return scale;
}

results::Display CompiledCase::time_display(double span) const {
  if (!prepared.simulator().checked().has_units) return {};
  const char* unit = span < 2e-4 ? "µs" : span < 0.2 ? "ms" : span < 1200 ? "s" : span < 14'400 ? "min" : "h";
  return display(units::parse_unit(unit, {}));
}

double CompiledCase::duration(const spec::Figure& figure) const {
  double whole = 0;
  for (std::uint32_t run = 0; run < (prepared.paired() ? prepared.runs() : 1); ++run) {
    whole = std::max(whole, prepared.duration(run));
  }
  return std::min(whole, figure.duration.value_or(whole));
}

ensemble::Outputs CompiledCase::simulate(const ensemble::Rows& rows, const results::Series& times) const {
  return prepared.simulate(rows, {.sample_times = times, .mark_probes = true, .tolerance = tolerance});
}

results::Series CompiledCase::times(double duration) const {
  const ensemble::Outputs pilot = simulate(prepared.draw({}), evenly(0, duration, finest_intervals + 1));
  std::size_t stride = coarsest_stride;
  for (const Eigen::MatrixXd& samples : pilot.samples) {
    const results::Series trace = series_of(samples.col(0));
    while (stride > 1 && !follows(trace, stride)) stride /= 2;
  }
  return evenly(0, duration, finest_intervals / stride + 1);
}

std::vector<bool> CompiledCase::too_fast_for(const results::Series& times) const {
  constexpr double between =
      std::numbers::phi - 1;     // Irrational, so that no whole number of cycles fits it too.
  constexpr double swing = 0.1;  // Of the trace's range.
  constexpr std::size_t samples_a_miss = 10;
  results::Series finer{times.front()};
  for (std::size_t i = 1; i < times.size(); ++i)
    finer.insert(finer.end(), {std::lerp(times[i - 1], times[i], between), times[i]});
  std::vector<bool> too_fast;
  for (const Eigen::MatrixXd& samples : simulate(prepared.draw({}), finer).samples) {
    const results::Series trace = series_of(samples.col(0));
    Extent extent;
    extent.add(trace);
    const double range = std::max(extent.high - extent.low, tolerance * std::abs(extent.high) / swing);
    std::size_t misses = 0;
    for (std::size_t i = 1; i < trace.size(); i += 2)
      misses += std::abs(trace[i] - std::lerp(trace[i - 1], trace[i + 1], between)) > swing * range ? 1 : 0;
    too_fast.push_back(misses * samples_a_miss > times.size());
  }
  return too_fast;
}

ensemble::Rows CompiledCase::first_runs(std::size_t point, std::size_t count) const {
  // Paired runs differ by their bench run, so each machine repeats several.
  const auto runs =
      static_cast<std::uint32_t>(prepared.paired() ? std::min<std::size_t>(prepared.runs(), count) : 1);
  const std::uint64_t machines = prepared.ensemble().machines;
  ensemble::Rows rows = prepared.draw({.first_machine = point * machines,
                                       .machines = prepared.random() ? std::min(machines, count / runs) : 1,
                                       .runs = runs});
  prepared.apply_settings(rows);
  return rows;
}

FigureCache::FigureCache(const spec::Experiment& experiment, const Options& options,
                         const results::Validation& validation)
    : experiment(experiment), options(options), plan(figures::plan(experiment)), validation_(validation) {}

const spec::Experiment& FigureCache::experiment_of(const std::string& variant) const {
  if (variant.empty()) return experiment;
  return find_named(experiment.variants, variant)->experiment;
}

CompiledCase FigureCache::compile(const std::string& variant, const std::string& setup) const {
  const spec::Experiment& source = experiment_of(variant);
  const spec::Setup settings = find_setup(source, setup);
  const spec::Experiment lean = without_unused(source, settings, plan.figures);
  Extras extras;
  std::map<std::string, std::size_t> mirrors;
  for (const spec::Figure& figure : plan.figures) {
    if (figure.setup != setup) continue;
    add_distinct(extras.probes, probes_of(figure, plan.drawing));
    const std::size_t column = lean.model.measures.size() + extras.measures.size();
    if (figure.mirror && mirrors.emplace(figure.mirror->text, column).second) {
      extras.measures.push_back(
          {.name = spec::hidden_name("mirror", figure.mirror->text), .is = *figure.mirror});
    }
  }
  const auto judged = std::ranges::find(validation_.variants, variant, &results::Variant::name);
  const std::vector<results::Setup>& setups =
      judged == validation_.variants.end() ? validation_.setups : judged->setups;
  const auto result = std::ranges::find(setups, setup, &results::Setup::name);
  return {variant,
          &source,
          extras.probes,
          mirrors,
          Prepared(lean, settings, options, extras),
          result == setups.end() ? source.ensemble.tolerance : result->numerics.used};
}

const std::deque<CompiledCase>& FigureCache::cases(const std::string& setup) {
  std::deque<CompiledCase>& cases = cases_[setup];
  if (!cases.empty()) return cases;
  cases.push_back(compile({}, setup));
  for (const spec::Variant& variant : experiment.variants) {
    if (std::ranges::count(setups_of(variant.experiment), setup, &spec::Setup::name) > 0) {
      cases.push_back(compile(variant.name, setup));
    }
  }
  return cases;
}

const SampledRuns& FigureCache::sampled_runs(const std::string& setup, double duration) {
  const auto [place, fresh] = sampled_runs_.try_emplace({setup, duration});
  SampledRuns& sampled_runs = place->second;
  if (!fresh) return sampled_runs;

  const std::deque<CompiledCase>& all = cases(setup);
  const Prepared& base = all.front().prepared;
  sampled_runs.time = all.front().times(duration);
  sampled_runs.too_fast = all.front().too_fast_for(sampled_runs.time);
  const std::size_t panels = std::min(base.points(), most_panels);
  std::size_t wanted = 1;
  for (const spec::Figure& figure : plan.figures) {
    if (figure.setup == setup && all.front().duration(figure) == duration)
      wanted = std::max(wanted, spec::traits_of(figure.kind).runs);
  }
  const std::size_t each_run =
      panels * all.size() * sampled_runs.time.size() * (all.front().probes.size() + 1);
  const std::size_t count = std::clamp<std::size_t>(most_samples / each_run, 1, wanted);
  for (const double point : evenly(0, static_cast<double>(base.points() - 1), panels)) {
    std::vector<SampledRuns::Machines>& panel = sampled_runs.machines.emplace_back();
    for (const CompiledCase& compiled : all) {
      const std::size_t own = std::min<std::size_t>(std::lround(point), compiled.prepared.points() - 1);
      const ensemble::Rows rows = compiled.first_runs(own, count);
      panel.push_back({own, rows, compiled.simulate(rows, sampled_runs.time)});
    }
  }
  for (std::uint32_t run = 0; wanted > 1 && run < std::min(base.bench_runs().size(), most_bench_runs);
       ++run) {
    sampled_runs.bench.push_back(base.measure_bench(
        run, base.nominal(1, run), {.sample_times = sampled_runs.time, .mark_probes = true}));
  }
  return sampled_runs;
}

const StateSpace& FigureCache::space(const CompiledCase& compiled) {
  std::vector<spec::Expression> probes;
  for (const spec::Figure& figure : plan.figures) {
    if (figure.setup != compiled.prepared.setup().name) continue;
    if (figure.kind == Kind::poses) add_distinct(probes, probes_of(figure, plan.drawing));
    if (figure.shade) add_distinct(probes, {*figure.shade});
  }
  return spaces_.try_emplace(&compiled, compiled.prepared.model(), probes, options).first->second;
}

int FigureCache::realisation(results::Realisation realisation, const std::vector<std::string>& inputs,
                             const ensemble::Rows& rows, Eigen::Index row) {
  const ensemble::RunId id = rows.ids[row];
  const auto [place, fresh] = places_.try_emplace(
      {realisation.variant, realisation.setup, realisation.point, id.machine, id.run}, realisations.size());
  if (!fresh) return place->second;

  const spec::Experiment& source = experiment_of(realisation.variant);
  realisation.machine = id.machine;
  realisation.run = id.run;
  for (std::size_t i = 0; i < std::min(inputs.size(), most_draws_named); ++i) {
    const units::Unit& unit = source.model.nominal(inputs[i]).unit;
    realisation.draws.push_back({inputs[i], rows.values(row, static_cast<Eigen::Index>(i)), display(unit)});
  }
  realisations.push_back(std::move(realisation));
  return place->second;
}

results::Series evenly(double first, double last, std::size_t count) {
  results::Series values(count);
  for (std::size_t i = 0; i < count; ++i) {
    values[i] =
        std::lerp(first, last, count > 1 ? static_cast<double>(i) / static_cast<double>(count - 1) : 0.5);
  }
  return values;
}

results::Series series_of(const Eigen::Ref<const Eigen::VectorXd>& values) {
  return {values.data(), values.data() + values.size()};
}

std::vector<results::Part> parts_of(const std::vector<spec::Part>& drawing,
                                    const std::function<results::Series(const spec::Expression&)>& values) {
  std::vector<results::Part> parts;
  for (const spec::Part& part : drawing) {
    results::Part posed{part.kind, part.label};
    for (const spec::Expression& number : part.numbers) {
      const std::optional<double> plain = plain_number(number);
      results::Series series = plain ? results::Series{*plain} : values(number);
      if (std::ranges::count(series, series[0]) == std::ssize(series)) series.resize(1);
      posed.numbers.push_back(std::move(series));
    }
    parts.push_back(std::move(posed));
  }
  return parts;
}

void Extent::add(const results::Series& values) {
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    low = std::min(low, value);
    high = std::max(high, value);
  }
}

Interval Extent::view(const results::Scale& scale, double spare) const {
  const double from = scale.min.value_or(std::min(low <= high ? low : 0, scale.max.value_or(HUGE_VAL)));
  const double to = scale.max.value_or(std::max(low <= high ? high : 0, from));
  const double margin = to > from ? spare * (to - from) : from != 0 ? std::abs(from) : 1;
  return {scale.min.value_or(from - margin), scale.max.value_or(to + margin)};
}

}  // namespace uq::study::figures
