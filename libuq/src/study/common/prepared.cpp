#include "study/common/prepared.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <set>

#include "study/common/bench_runs.hpp"
#include "study/common/clock.hpp"
#include "study/common/settings.hpp"
#include "text/option.hpp"
#include "uq/text.hpp"

namespace uq::study {
namespace {

void check_stepper(const spec::Ensemble& ensemble) {
  const std::vector<std::string> names = ensemble::stepper_names();
  if (std::ranges::count(names, ensemble.stepper) > 0) return;
  throw InputError(ensemble.stepper_where, fmt::format("there is no stepper '{}'", ensemble.stepper),
                   suggest(ensemble.stepper, names));
}

spec::Model model_of_setup(const spec::Experiment& experiment, const spec::Setup& setup,
                           const Extras& extras) {
  if (!experiment.model.is_static() && !setup.duration && setup.runs.empty()) {
    throw InputError(setup.where.file.empty() ? experiment.model.where : setup.where,
                     setup.name.empty() ? "no duration is given"
                                        : fmt::format("the setup '{}' has no duration", setup.name),
                     "say how long to simulate, as in [ensemble] duration = \"5 s\"");
  }
  spec::Model model = with_fixed_settings(experiment.model, setup.parameters);
  model.measures.insert(model.measures.end(), extras.measures.begin(), extras.measures.end());
  return model;
}

ensemble::Request request_of_setup(const spec::Experiment& experiment, const spec::Setup& setup,
                                   const Extras& extras) {
  check_stepper(experiment.ensemble);
  if (!setup.replay.empty() && setup.runs.empty()) {
    throw InputError(setup.where, fmt::format("the setup '{}' has no bench runs to replay", setup.name),
                     "name its `runs`, or remove `replay`");
  }
  ensemble::Request request{.probes = extras.probes,
                            .replay = setup.replay,
                            .stepper = experiment.ensemble.stepper,
                            .step = experiment.ensemble.step};
  const auto add = [&](const std::string& name) {
    if (std::ranges::count(request.inputs, name) == 0) request.inputs.push_back(name);
  };
  for (const spec::Parameter& parameter : experiment.parameters) {
    if (parameter.distribution) add(parameter.name);
  }
  for (const spec::Parameter& parameter : experiment.parameters) {
    if (!parameter.sweep.empty()) add(parameter.name);
  }
  for (const std::string& name : extras.inputs) add(name);
  for (const spec::Setting& setting : settings_of(experiment.model, setup)) {
    if (setting.measured) add(setting.name);
  }
  return request;
}

std::vector<bench::Recording> runs_of_setup(const spec::Model& model, const spec::Setup& setup,
                                            std::span<const bench::Recording> bench) {
  std::vector<bench::Recording> runs = choose_runs(setup, bench);
  if (model.is_static()) return observations(runs);
  for (const bench::Recording& run : runs) {
    if (run.time.empty()) {
      throw InputError(setup.where, fmt::format("the bench run '{}' has no time", run.name),
                       "import it with " + text::option("time") + " or " + text::option("rate") +
                           ", or leave it out of the setup's `runs`");
    }
    check_clock(setup, run);
  }
  return runs;
}

/// A setup's runs may lack a channel that others have. Its name is then no mistake, so the whole bench is
/// shown.
std::span<const bench::Recording> with_every_channel(std::span<const bench::Recording> runs,
                                                     std::span<const bench::Recording> bench) {
  const auto channels = [](std::span<const bench::Recording> logs) {
    std::set<std::string_view> names;
    for (const bench::Recording& log : logs) {
      for (const bench::Channel& channel : log.channels) names.insert(channel.name);
    }
    return names.size();
  };
  return channels(runs) == channels(bench) ? runs : bench;
}

}  // namespace

struct Prepared::Parts {
  Parts(const spec::Experiment& experiment, const spec::Setup& setup, std::span<const bench::Recording> bench,
        const Options& options, const Extras& extras)
      : setup(setup),
        ensemble(experiment.ensemble),
        threads(options.threads),
        cancel(options.progress.cancel),
        own_measures(std::ssize(experiment.model.measures)),
        model(model_of_setup(experiment, setup, extras)),
        request(request_of_setup(experiment, setup, extras)),
        sampler(experiment.drawn(), experiment.correlations),
        simulator(model, request),
        runs(runs_of_setup(model, setup, bench)),
        nominal(nominal_row(model, request)),
        settings(model, settings_of(model, setup), request, nominal, runs, with_every_channel(runs, bench),
                 recorded_options({})) {
    if (!runs.empty()) recorded.emplace(model, request, with_every_channel(runs, bench));
    for (std::size_t i = 0; i < experiment.model.measures.size(); ++i) {
      if (std::ranges::count(setup.measures, model.measures[i].name) > 0) measures.push_back(i);
    }
    for (const spec::Parameter& parameter : experiment.parameters) {
      if (parameter.sweep.empty()) continue;
      axes.push_back(parameter.sweep);
      points *= parameter.sweep.size();
    }
    find_durations();
  }

  void find_durations() {
    if (setup.duration || model.is_static()) {
      durations = {model.is_static() ? 0 : *setup.duration};
      return;
    }
    for (const bench::Recording& run : runs)
      durations.push_back(recorded->duration(run, recorded_options({})));
    const auto [shortest, longest] = std::ranges::minmax(durations);
    if (longest - shortest <= 1e-9 * longest) durations = {shortest};
  }

  [[nodiscard]] Progress progress(const RunOptions& wanted) const {
    return {wanted.progress.report, cancel != nullptr ? cancel : wanted.progress.cancel};
  }

  [[nodiscard]] ensemble::RecordedOptions recorded_options(const RunOptions& wanted) const {
    return {.clock = setup.clock.value_or(spec::Clock::first_sample),
            .from = setup.from,
            .duration = wanted.duration ? wanted.duration : setup.duration,
            .sample_times = wanted.sample_times,
            .mark_probes = wanted.mark_probes,
            .threads = wanted.threads.value_or(threads),
            .progress = progress(wanted)};
  }

  spec::Setup setup;
  spec::Ensemble ensemble;
  int threads;
  const std::atomic<bool>* cancel;
  Eigen::Index own_measures;
  spec::Model model;
  ensemble::Request request;
  sampling::Sampler sampler;
  ensemble::Simulator simulator;
  std::vector<bench::Recording> runs;
  ensemble::Rows nominal;
  Settings settings;
  std::optional<ensemble::Recorded> recorded;
  std::vector<std::size_t> measures;
  std::vector<std::vector<double>> axes;
  std::size_t points = 1;
  std::vector<double> durations;  // One, unless they differ by bench run.
  Replays replays;
};

Prepared::Prepared(const spec::Experiment& experiment, const spec::Setup& setup, const Options& options,
                   const Extras& extras)
    : tolerance_(experiment.ensemble.tolerance) {
  const auto parts = std::make_shared<Parts>(
      experiment, setup, setup.runs.empty() ? std::span<const bench::Recording>() : experiment.bench_runs(),
      options, extras);
  parts_ = parts;
  if (setup.replay.empty()) return;
  parts->replays = Replays(parts->recorded.value(), parts->runs, nominal_on_bench(),
                           inputs_behind(model(), inputs(), names_of(setup.replay)), recorded_options());
}

const spec::Model& Prepared::model() const { return parts_->model; }
const spec::Setup& Prepared::setup() const { return parts_->setup; }
const spec::Ensemble& Prepared::ensemble() const { return parts_->ensemble; }
const ensemble::Request& Prepared::request() const { return parts_->request; }
const sampling::Sampler& Prepared::sampler() const { return parts_->sampler; }
const ensemble::Simulator& Prepared::simulator() const { return parts_->simulator; }
const ensemble::Recorded* Prepared::recorded() const {
  return parts_->recorded ? &*parts_->recorded : nullptr;
}
const std::vector<bench::Recording>& Prepared::bench_runs() const { return parts_->runs; }
const Replays& Prepared::replays() const { return parts_->replays; }
const std::vector<std::string>& Prepared::inputs() const { return parts_->request.inputs; }
const std::vector<std::size_t>& Prepared::measures() const { return parts_->measures; }
std::size_t Prepared::points() const { return parts_->points; }
double Prepared::tolerance() const { return tolerance_; }

std::optional<Eigen::Index> Prepared::input(std::string_view name) const {
  const auto found = std::ranges::find(inputs(), name);
  if (found == inputs().end()) return std::nullopt;
  return found - inputs().begin();
}

bool Prepared::is_tested(std::size_t measure) const {
  // One that reads no channel can still show how long a log is. Where an event ends the run, a stated
  // duration would pass for that.
  const bool stops = std::ranges::any_of(model().events, &spec::Event::stop);
  const bool shows_length = !model().is_static() && !(stops && setup().duration);
  return shows_length ? recorded()->has_measure(measure) : recorded()->observes(measure);
}

results::Display Prepared::measure_display(std::size_t measure) const {
  const ensemble::Checked& checked = simulator().checked();
  return display(model().measures[measure].unit,
                 checked.has_units ? checked.measures[measure] : units::Dimension{});
}

std::uint32_t Prepared::runs() const {
  const auto on_bench = static_cast<std::uint32_t>(std::max<std::size_t>(bench_runs().size(), 1));
  const std::uint32_t stated = ensemble().runs.value_or(on_bench);
  return paired() ? std::max(stated, on_bench) : stated;
}

std::vector<double> Prepared::point(std::size_t index) const {
  std::vector<double> values(parts_->axes.size());
  for (std::size_t axis = values.size(); axis-- > 0; index /= parts_->axes[axis].size()) {
    values[axis] = parts_->axes[axis][index % parts_->axes[axis].size()];
  }
  return values;
}

bool Prepared::paired() const {
  return parts_->settings.any_measured() || !setup().replay.empty() || parts_->durations.size() > 1;
}

bool Prepared::runs_differ() const { return paired() || runs_random(); }

bool Prepared::runs_random() const {
  return simulator().checked().has_noise ||
         std::ranges::any_of(sampler().variables(), &sampling::Variable::per_run);
}

bool Prepared::random() const { return sampler().size() > 0 || simulator().checked().has_noise; }

double Prepared::duration(std::uint32_t run) const {
  return parts_->durations[run % parts_->durations.size()];
}

std::vector<double> Prepared::sample_times(std::size_t run) const {
  return recorded()->sample_times(bench_runs()[run], recorded_options());
}

ensemble::Accuracy Prepared::check_accuracy() {
  // Machines that are all alike are checked once. The checked ones are spread over a sweep's grid.
  const std::size_t count =
      std::min<std::size_t>(random() ? ensemble::checked_machines : points(), ensemble::checked_machines);
  ensemble::Rows rows = nominal(static_cast<Eigen::Index>(count));
  rows.values.leftCols(sampler().size()) = sampler().draw(ensemble().plan(), {.machines = count}, 1);
  for (std::uint32_t machine = 0; machine < count; ++machine) {
    rows.ids[machine].machine = machine;
    move_to_point(rows, machine, machine * (points() - 1) / std::max<std::size_t>(count - 1, 1));
  }
  apply_settings(rows);
  return check_accuracy(rows);
}

ensemble::Accuracy Prepared::check_accuracy(const ensemble::Rows& rows,
                                            const std::vector<double>& sample_times) {
  sample_ = rows;
  sample_times_ = sample_times;
  const bool anything = !model().measures.empty() || !sample_times.empty();
  ensemble::Accuracy accuracy = check_sample(repeater(sample_times), anything ? rows : ensemble::Rows{},
                                             ensemble().tolerance, ensemble().tolerance);
  tolerance_ = accuracy.tolerance;
  return accuracy;
}

bool Prepared::needs_rerun(const ensemble::NotableRows& notable, ensemble::Accuracy& accuracy) {
  constexpr int most_reruns = 2;
  // A function of values that repeats itself has no error to find.
  if ((model().is_static() && accuracy.met) || (model().measures.empty() && sample_times_.empty()))
    return false;
  const ensemble::Repeater again = repeater(sample_times_);
  const int reruns = accuracy.reruns;
  const std::optional<double> tighter = check_notable(again, not_yet_checked(notable.chosen()),
                                                      ensemble().tolerance, reruns < most_reruns, accuracy);
  if (!tighter) return false;
  accuracy = check_sample(again, sample_, ensemble().tolerance, *tighter);
  accuracy.reruns = reruns + 1;
  tolerance_ = accuracy.tolerance;
  return true;
}

/// Without those that are the same run as an earlier one, or as a sample of one row. A larger sample lets one
/// in ten miss, so its rows stay.
ensemble::NumberedRows Prepared::not_yet_checked(const ensemble::NumberedRows& notable) const {
  const auto signature = [&](const ensemble::Rows& rows, Eigen::Index row) {
    std::vector<std::uint64_t> bits;
    for (const double value : rows.values.row(row)) bits.push_back(std::bit_cast<std::uint64_t>(value));
    const bool noise = simulator().checked().has_noise;
    if (noise) bits.push_back(rows.ids[row].machine);
    if (noise || paired()) bits.push_back(rows.ids[row].run);
    return bits;
  };
  std::set<std::vector<std::uint64_t>> seen;
  if (sample_.values.rows() == 1) seen.insert(signature(sample_, 0));
  std::vector<Eigen::Index> fresh;
  std::vector<std::uint64_t> numbers;
  for (Eigen::Index row = 0; row < std::ssize(notable.numbers); ++row) {
    if (!seen.insert(signature(notable.rows, row)).second) continue;
    fresh.push_back(row);
    numbers.push_back(notable.numbers[row]);
  }
  return {pick_rows(notable.rows, fresh), numbers};
}

ensemble::NotableRows Prepared::notable_rows(std::uint64_t expected) const {
  return {expected, parts_->own_measures};
}

bool Prepared::extras_miss(const ensemble::Accuracy& accuracy) const {
  return accuracy.rare.miss_from(parts_->own_measures);
}

ensemble::Repeater Prepared::repeater(const std::vector<double>& sample_times) const {
  const auto split = [this, sample_times](const ensemble::Rows& rows, const ensemble::Repeater::Work& work) {
    const bool run_by_run = replays().differ_by_run() || parts_->durations.size() > 1;
    const auto groups =
        run_by_run ? rows_by_run(rows, bench_runs().size())
                   : std::vector<std::vector<Eigen::Index>>{ensemble::row_range(0, rows.values.rows())};
    for (std::uint32_t run = 0; run < groups.size(); ++run) {
      if (groups[run].empty()) continue;
      ensemble::RunOptions options = run_options({.sample_times = sample_times}, run);
      replays().for_each(run, pick_rows(rows, groups[run]),
                         [&](std::vector<Eigen::Index> set, const ensemble::Replay* replay) {
                           for (Eigen::Index& row : set) row = groups[run][row];
                           options.replay = replay;
                           work(set, options);
                         });
    }
  };
  ensemble::Repeater made{&simulator(), split};
  for (Eigen::Index i = 0; i < sampler().size(); ++i) {
    if (!sampler().margin(i).discrete()) made.continuous.push_back(i);
  }
  return made;
}

ensemble::Rows Prepared::draw(const sampling::Block& block) const {
  const std::uint64_t a_point = points() > 1 ? ensemble().machines : block.first_machine + block.machines;
  const auto rows_of = [&](std::uint64_t machines) {
    return static_cast<Eigen::Index>(machines * block.runs);
  };
  const Eigen::Index drawn = sampler().size();
  ensemble::Rows rows;
  rows.ids.reserve(rows_of(block.machines));
  Eigen::MatrixXd draws;
  for (std::uint64_t done = 0; done < block.machines;) {
    sampling::Block part = block;
    part.first_machine = (block.first_machine + done) % a_point;
    part.machines = std::min(block.machines - done, a_point - part.first_machine);
    // Every whole point of a grid has the same draws.
    const bool as_before = part.machines == a_point && draws.rows() == rows_of(a_point);
    if (!as_before) draws = sampler().draw(ensemble().plan(), part, parts_->threads);
    for (std::uint64_t machine = part.first_machine; machine < part.first_machine + part.machines;
         ++machine) {
      for (std::uint32_t run = 0; run < block.runs; ++run) {
        rows.ids.push_back({static_cast<std::uint32_t>(machine), block.first_run + run});
      }
    }
    if (drawn == std::ssize(inputs()) && part.machines == block.machines) {
      rows.values.swap(draws);
      break;
    }
    if (done == 0) rows.values = parts_->nominal.values.replicate(rows_of(block.machines), 1);
    auto values = rows.values.middleRows(rows_of(done), rows_of(part.machines));
    values.leftCols(drawn) = draws;
    Eigen::Index column = drawn;
    for (const double value : point((block.first_machine + done) / a_point))
      values.col(column++).setConstant(value);
    done += part.machines;
  }
  return rows;
}

ensemble::Rows Prepared::nominal(Eigen::Index count, std::uint32_t run) const {
  return {parts_->nominal.values.replicate(count, 1), std::vector<ensemble::RunId>(count, {0, run})};
}

ensemble::Rows Prepared::nominal_on_bench() const {
  ensemble::Rows rows = nominal(std::ssize(bench_runs()));
  for (std::uint32_t run = 0; run < rows.ids.size(); ++run) rows.ids[run].run = run;
  apply_settings(rows);
  return rows;
}

void Prepared::move_to_point(ensemble::Rows& rows, Eigen::Index row, std::size_t index) const {
  Eigen::Index column = sampler().size();
  for (const double value : point(index)) rows.values(row, column++) = value;
}

void Prepared::apply_settings(ensemble::Rows& rows) const {
  parts_->settings.apply(rows, bench_runs(), recorded_options());
}

ensemble::RunOptions Prepared::run_options(const RunOptions& wanted, std::uint32_t run) const {
  return {.duration = wanted.duration.value_or(duration(run)),
          .tolerance = wanted.tolerance.value_or(tolerance_),
          .seed = ensemble().seed,
          .threads = wanted.threads.value_or(parts_->threads),
          .sample_times = wanted.sample_times,
          .mark_probes = wanted.mark_probes,
          .profile = wanted.profile,
          .replay = replays().nominal(run),
          .progress = parts_->progress(wanted)};
}

ensemble::RecordedOptions Prepared::recorded_options(const RunOptions& wanted) const {
  return parts_->recorded_options(wanted);
}

ensemble::Outputs Prepared::simulate(ensemble::Rows rows, const RunOptions& wanted) const {
  apply_settings(rows);
  return simulate_as_given(rows, wanted);
}

ensemble::Outputs Prepared::simulate_as_given(const ensemble::Rows& rows, const RunOptions& wanted) const {
  const bool run_by_run = replays().differ_by_run() || (parts_->durations.size() > 1 && !wanted.duration);
  if (!run_by_run || rows.values.rows() == 0)
    return replays().simulate(simulator(), 0, rows, run_options(wanted, 0));

  ensemble::Outputs outputs;
  const auto groups = rows_by_run(rows, bench_runs().size());
  const auto count = static_cast<double>(groups.size());
  for (std::uint32_t run = 0; run < groups.size(); ++run) {
    if (groups[run].empty()) continue;
    ensemble::RunOptions options = run_options(wanted, run);
    options.progress = options.progress.part("simulating", run / count, (run + 1) / count);
    place_outputs(outputs, rows.values.rows(),
                  replays().simulate(simulator(), run, pick_rows(rows, groups[run]), options), groups[run]);
  }
  return outputs;
}

std::vector<ensemble::Moment> Prepared::trace(const ensemble::Rows& rows, const RunOptions& wanted,
                                              ensemble::Outputs& outputs) const {
  const std::uint32_t run = rows.ids.empty() ? 0 : rows.ids.front().run;
  ensemble::RunOptions options = run_options(wanted, run);
  std::vector<ensemble::Moment> moments;
  replays().for_each(run, pick_rows(rows, {0}), [&](const auto& /*rows*/, const ensemble::Replay* replay) {
    options.replay = replay;
    moments = simulator().trace(rows, options, outputs);
  });
  return moments;
}

ensemble::Outputs Prepared::measure_bench(std::size_t run, ensemble::Rows rows,
                                          const RunOptions& wanted) const {
  const std::span<const bench::Recording> log = std::span(bench_runs()).subspan(run, 1);
  rows.ids.assign(rows.values.rows(), {0, static_cast<std::uint32_t>(run)});
  apply_settings(rows);
  return std::move(recorded()->measure(log, rows, recorded_options(wanted)).front());
}

std::vector<ensemble::Outputs> Prepared::measure_bench(const RunOptions& wanted) const {
  if (recorded() == nullptr) return {};
  if (!parts_->settings.any_measured())
    return recorded()->measure(bench_runs(), nominal(), recorded_options(wanted));
  std::vector<ensemble::Outputs> outputs;
  outputs.reserve(bench_runs().size());
  for (std::size_t run = 0; run < bench_runs().size(); ++run)
    outputs.push_back(measure_bench(run, nominal(), wanted));
  return outputs;
}

Extras requirement_measures(const spec::Experiment& experiment) {
  Extras extras;
  for (const spec::Requirement& requirement : experiment.requirements) {
    extras.measures.push_back({.name = spec::hidden_name("condition", requirement.name),
                               .is = requirement.holds,
                               .where = requirement.where});
  }
  return extras;
}

ensemble::Checked check_setup(const spec::Experiment& experiment, const spec::Setup& setup,
                              const Extras& extras) {
  const spec::Model model = model_of_setup(experiment, setup, extras);
  const ensemble::Request request = request_of_setup(experiment, setup, extras);
  ensemble::Checked checked = ensemble::check(model, request);
  if (!setup.parameters.empty())
    ensemble::check(measuring_settings(model, setup.parameters), {.inputs = request.inputs});
  return checked;
}

}  // namespace uq::study
