#include "study/match/matcher.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "model/derived.hpp"

namespace uq::study {
namespace {

using MatchKind = results::Matched::Kind;

std::optional<std::size_t> matched_measure(const spec::Model& model, const std::string& name) {
  if (has_named(model.channels, name)) return std::nullopt;
  return std::ranges::find(model.measures, name, &spec::Measure::name) - model.measures.begin();
}

Extras match_extras(const spec::Experiment& experiment) {
  Extras extras;
  for (const std::string& name : experiment.calibrate->fit) {
    if (!experiment.parameters[*experiment.find_parameter(name)].distribution) extras.inputs.push_back(name);
  }
  for (const std::string& name : experiment.calibrate->match) {
    if (!matched_measure(experiment.model, name))
      extras.probes.push_back({name, experiment.calibrate->where});
  }
  return extras;
}

/// Keeps the channels that have any data, and counts their gaps. False if none has.
bool count_gaps(Matcher::Part& part) {
  Eigen::Index kept = 0;
  for (Eigen::Index c = 0; c < part.bench.cols(); ++c) {
    const Eigen::Index gaps = part.bench.rows() - part.bench.col(c).array().isFinite().count();
    if (gaps == part.bench.rows()) continue;
    part.block.channels[kept] = part.block.channels[c];
    part.bench.col(kept++) = part.bench.col(c);
    part.block.gaps.push_back(gaps);
  }
  part.block.channels.resize(kept);
  part.bench.conservativeResize(Eigen::NoChange, kept);
  part.block.samples = part.bench.rows();
  return kept > 0;
}

/// A run that an event stopped stays where it ended.
void hold_after_stop(ensemble::Outputs& outputs) {
  for (Eigen::MatrixXd& traces : outputs.samples) {
    for (Eigen::Index row = 0; row < traces.cols() && traces.rows() > 0; ++row) {
      Eigen::Index end = traces.rows();
      while (end > 0 && std::isnan(traces(end - 1, row))) --end;
      if (end == 0 || outputs.status[row] != Status::finished) continue;
      traces.col(row).tail(traces.rows() - end).setConstant(traces(end - 1, row));
    }
  }
}

}  // namespace

spec::Experiment pared_for_traces(spec::Experiment experiment, const spec::Setup& setup) {
  spec::Model& model = experiment.model;
  const std::vector<std::string>& match = experiment.calibrate->match;
  if (std::ranges::any_of(match,
                          [&](const std::string& name) { return matched_measure(model, name).has_value(); }))
    return experiment;
  // Samples that are to be put on the ticks need the events, however idle.
  if (setup.sampled == bench::Sampled::unknown || setup.sampled == bench::Sampled::at_stamps)
    model = model::without_idle_events(std::move(model), match, names_of(setup.replay));
  if (std::ranges::none_of(setup.parameters,
                           [](const spec::Setting& setting) { return setting.measured.has_value(); })) {
    model.marks.clear();
    model.measures.clear();
  }
  return experiment;
}

bool is_fitted(const spec::Calibrate& calibrate, const spec::Setup& setup) {
  return !setup.runs.empty() &&
         (calibrate.setups.empty() || std::ranges::count(calibrate.setups, setup.name) > 0);
}

Matcher::Matcher(const spec::Experiment& experiment, const spec::Setup& setup, const Options& options,
                 bool fitted)
    : prepared_(pared_for_traces(experiment, setup), setup, options, match_extras(experiment)),
      threads_(options.threads),
      cancel_{{}, options.progress.cancel},
      // Differences need runs far more accurate than results do.
      tolerance_(fitted ? std::clamp(experiment.ensemble.tolerance / 100, 1e-12, 1e-8)
                        : experiment.ensemble.tolerance) {
  const ensemble::Recorded& recorded = *prepared_.recorded();
  std::vector<std::size_t> channels;
  std::vector<std::size_t> measures;
  std::vector<std::string> channel_names;
  for (const std::string& name : experiment.calibrate->match) {
    const std::optional<std::size_t> measure = matched_measure(experiment.model, name);
    if (measure && recorded.has_measure(*measure) && std::ranges::count(setup.measures, name) > 0) {
      measures.push_back(targets_.size());
    }
    if (!measure && recorded.has_probe(channel_names.size())) channels.push_back(targets_.size());
    targets_.push_back({name, measure.has_value(), measure.value_or(channel_names.size())});
    if (!measure) channel_names.push_back(name);
  }
  bench_inputs_ = inputs_behind(prepared_.model(), prepared_.inputs(), channel_names);
  nominal_ = prepared_.nominal_on_bench().values;

  const bool table = prepared_.model().is_static();
  if (!table) add_traces(channels);
  if (!table && measures.empty()) return;
  const std::vector<ensemble::Outputs> logs = prepared_.measure_bench();
  if (table) add_rows(MatchKind::table, channels, logs);
  add_rows(MatchKind::measure, measures, logs);
  sensor_effects_.setZero(nominal_.rows(), std::ssize(measures));
}

Matcher Matcher::tightened() const {
  Matcher tighter = *this;
  tighter.tolerance_ = std::max(tolerance_ / 100, ensemble::finest_tolerance);
  return tighter;
}

void Matcher::add_traces(const std::vector<std::size_t>& channels) {
  for (std::size_t run = 0; run < prepared_.bench_runs().size() && !channels.empty(); ++run) {
    Part part{{.channels = channels, .trace = true}, MatchKind::trace, run, prepared_.sample_times(run)};
    // A sample on the end of `skip` counts, however it was rounded.
    constexpr double rounding = 1e-12;
    std::erase_if(part.times, [&](double time) { return time < prepared_.setup().skip * (1 - rounding); });
    if (part.times.empty()) continue;
    const ensemble::Outputs log =
        prepared_.measure_bench(run, prepared_.nominal(), {.sample_times = part.times});
    part.bench.resize(std::ssize(part.times), std::ssize(channels));
    for (Eigen::Index c = 0; c < part.bench.cols(); ++c)
      part.bench.col(c) = log.samples[targets_[channels[c]].column];
    if (count_gaps(part)) parts_.push_back(std::move(part));
  }
}

void Matcher::add_rows(MatchKind kind, const std::vector<std::size_t>& channels,
                       const std::vector<ensemble::Outputs>& logs) {
  Part part{{.channels = channels}, kind};
  part.bench.resize(std::ssize(logs), std::ssize(channels));
  for (Eigen::Index run = 0; run < part.bench.rows(); ++run) {
    for (Eigen::Index c = 0; c < part.bench.cols(); ++c) {
      part.bench(run, c) = pick(logs[run], channels[c])(0);
    }
  }
  if (count_gaps(part)) parts_.push_back(std::move(part));
}

bool Matcher::moved(const ensemble::Rows& rows, std::size_t run) const {
  return std::ranges::any_of(bench_inputs_, [&](Eigen::Index input) {
    return (rows.values.col(input).array() != nominal_(static_cast<Eigen::Index>(run), input)).any();
  });
}

results::Display Matcher::display_of(std::size_t match) const {
  const Target& target = targets_[match];
  if (target.measure) return prepared_.measure_display(target.column);
  const std::vector<spec::State>& states = prepared_.model().states;
  const auto state = std::ranges::find(states, target.name, &spec::State::name);
  return display(state != states.end() ? state->unit : units::Unit{},
                 prepared_.simulator().checked().probes[target.column]);
}

double Matcher::matched_from() const {
  return std::ranges::all_of(parts_, [](const Part& part) { return part.block.trace; })
             ? prepared_.setup().skip
             : 0;
}

Eigen::Index Matcher::size(double span) const {
  Eigen::Index total = 0;
  for (const Part& part : parts_) total += part.block.kept(span) * std::ssize(part.block.channels);
  return total;
}

Eigen::VectorXd Matcher::pick(const ensemble::Outputs& outputs, std::size_t match) const {
  const Target& target = targets_[match];
  if (target.measure) return outputs.measures.col(static_cast<Eigen::Index>(target.column));
  return outputs.samples[target.column].row(0);
}

ensemble::Rows Matcher::rows_for(const Trial& trial, std::size_t run) const {
  const Eigen::Index count = trial.values.cols();
  ensemble::Rows rows{nominal_.row(static_cast<Eigen::Index>(run)).replicate(count, 1),
                      std::vector<ensemble::RunId>(count, {trial.draw, static_cast<std::uint32_t>(run)})};
  const spec::Setup& setup = prepared_.setup();
  for (Eigen::Index k = 0; k < trial.values.rows(); ++k) {
    const Unknown& unknown = trial.unknowns[k];
    if (unknown.run && (unknown.run != run || unknown.setup != setup.name)) continue;
    if (const auto input = prepared_.input(unknown.name)) rows.values.col(*input) = trial.values.row(k);
  }
  if (!setup.parameters.empty()) prepared_.apply_settings(rows);
  return rows;
}

ensemble::RunOptions Matcher::run_options(Eigen::Index rows) const {
  // Threads go to the runs if there are several, and are not worth waking for a little work.
  const bool spread = prepared_.model().is_static() ? rows > 100'000 : rows > 128 && nominal_.rows() == 1;
  return {.tolerance = tolerance_,
          .seed = prepared_.ensemble().seed,
          .threads = spread ? threads_ : 1,
          .progress = cancel_};
}

ensemble::Outputs Matcher::simulate(std::size_t run, const ensemble::Rows& rows,
                                    ensemble::RunOptions options) const {
  options.impatient = true;
  ensemble::Outputs outputs = prepared_.replays().simulate(prepared_.simulator(), run, rows, options);
  hold_after_stop(outputs);
  return outputs;
}

std::vector<Eigen::MatrixXd> Matcher::bench_traces(const Part& part, const ensemble::Rows& rows,
                                                   Eigen::Index samples) const {
  std::vector<Eigen::MatrixXd> traces;
  if (!moved(rows, part.run)) {
    for (const auto column : part.bench.colwise()) traces.emplace_back(column.head(samples));
    return traces;
  }
  ensemble::RecordedOptions options = prepared_.recorded_options({.threads = 1});
  options.sample_times.assign(part.times.begin(), part.times.begin() + samples);
  if (samples < part.block.samples) options.duration = part.times[samples];
  std::vector<ensemble::Outputs> logs =
      prepared_.recorded()->measure({&prepared_.bench_runs()[part.run], 1}, rows, options);
  for (const std::size_t match : part.block.channels)
    traces.push_back(std::move(logs[0].samples[targets_[match].column]));
  return traces;
}

/// The bench's value in one row of a table or of the measures, at each of `rows`.
Eigen::VectorXd Matcher::bench_row(const Part& part, std::size_t run, const ensemble::Rows& rows,
                                   Eigen::Index channel) const {
  const Target& target = targets_[part.block.channels[channel]];
  const bool varies =
      target.measure ? prepared_.recorded()->depends_on_inputs(target.column) : moved(rows, run);
  if (!varies)
    return Eigen::VectorXd::Constant(rows.values.rows(), part.bench(static_cast<Eigen::Index>(run), channel));
  const std::vector<ensemble::Outputs> logs = prepared_.recorded()->measure(
      {&prepared_.bench_runs()[run], 1}, rows, prepared_.recorded_options({.threads = 1}));
  return pick(logs[0], part.block.channels[channel]);
}

void Matcher::run_residuals(const Trial& trial, std::size_t run, double span,
                            Eigen::Ref<Eigen::MatrixXd> out) const {
  // Points that differ only in another run's values are one point here.
  const ensemble::Rows all = rows_for(trial, run);
  std::vector<Eigen::Index> distinct;
  std::vector<Eigen::Index> places;
  for (Eigen::Index row = 0; row < all.values.rows(); ++row) {
    const bool fresh = row == 0 || all.values.row(row) != all.values.row(0);
    places.push_back(fresh ? std::ssize(distinct) : 0);
    if (fresh) distinct.push_back(row);
  }
  const ensemble::Rows rows = pick_rows(all, distinct);

  ensemble::RunOptions options = run_options(rows.values.rows());
  options.reconstruct = trial.reconstruct;
  for (const Part& part : parts_) {
    const Eigen::Index kept = part.block.kept(span);
    if (kept == 0 || (part.block.trace && part.run != run)) continue;
    if (part.block.trace) options.sample_times.assign(part.times.begin(), part.times.begin() + kept);
    options.duration =
        part.block.trace ? part.times[kept - 1] : prepared_.duration(static_cast<std::uint32_t>(run));
  }
  if (options.duration == 0 && options.sample_times.empty()) return;
  const ensemble::Outputs model = simulate(run, rows, options);

  Eigen::Index first = 0;
  for (const Part& part : parts_) {
    const Eigen::Index kept = part.block.kept(span);
    const Eigen::Index channels = std::ssize(part.block.channels);
    if (part.block.trace && part.run == run) {
      const std::vector<Eigen::MatrixXd> bench = bench_traces(part, rows, kept);
      for (Eigen::Index c = 0; c < channels; ++c) {
        const Eigen::MatrixXd& traces = model.samples[targets_[part.block.channels[c]].column];
        for (Eigen::Index point = 0; point < out.cols(); ++point) {
          auto target = out.col(point).segment(first + c * kept, kept);
          target = traces.col(places[point]) - bench[c].col(std::min(places[point], bench[c].cols() - 1));
          if (part.block.gaps[c] > 0)
            target = part.bench.col(c).head(kept).array().isFinite().select(target, 0);
        }
      }
    }
    for (Eigen::Index c = 0; c < channels && !part.block.trace && kept > 0; ++c) {
      const auto row = static_cast<Eigen::Index>(run);
      const Eigen::VectorXd misses = pick(model, part.block.channels[c]) - bench_row(part, run, rows, c);
      for (Eigen::Index point = 0; point < out.cols(); ++point) {
        out(first + c * kept + row, point) =
            std::isfinite(part.bench(row, c)) ? misses(places[point]) + sensor_effects_(row, c) : 0;
      }
    }
    first += kept * channels;
  }
}

/// Every row of the table at every point goes to the model at once.
void Matcher::table_residuals(const Trial& trial, Eigen::Ref<Eigen::MatrixXd> out) const {
  const Eigen::Index count = nominal_.rows();
  const Eigen::Index points = trial.values.cols();
  ensemble::Rows rows{nominal_.replicate(points, 1), std::vector<ensemble::RunId>(count * points)};
  for (Eigen::Index k = 0; k < trial.values.rows(); ++k) {
    const std::optional<Eigen::Index> input = prepared_.input(trial.unknowns[k].name);
    if (input) rows.values.col(*input).reshaped(count, points).rowwise() = trial.values.row(k);
  }
  for (Eigen::Index row = 0; row < count * points; ++row)
    rows.ids[row] = {trial.draw, static_cast<std::uint32_t>(row % count)};
  const std::vector<std::string>& inputs = prepared_.inputs();
  if (!prepared_.setup().parameters.empty() || !inputs_behind(prepared_.model(), inputs, inputs).empty())
    prepared_.apply_settings(rows);
  const ensemble::Outputs model = prepared_.simulator().run(rows, run_options(count * points));

  Eigen::Index first = 0;
  for (const Part& part : parts_) {
    for (Eigen::Index c = 0; c < part.bench.cols(); ++c, first += count) {
      auto target = out.middleRows(first, count);
      target = pick(model, part.block.channels[c]).reshaped(count, points);
      const Target& matched = targets_[part.block.channels[c]];
      const bool varies =
          matched.measure ? prepared_.recorded()->depends_on_inputs(matched.column) : !bench_inputs_.empty();
      if (!varies) target.colwise() -= part.bench.col(c);
      for (Eigen::Index row = 0; row < count && (varies || part.block.gaps[c] > 0); ++row) {
        const auto run = static_cast<std::size_t>(row);
        if (varies) target.row(row) -= bench_row(part, run, rows_for(trial, run), c);
        if (!std::isfinite(part.bench(row, c))) target.row(row).setZero();
      }
    }
  }
}

void Matcher::residuals(const Trial& trial, double span, Eigen::Ref<Eigen::MatrixXd> out) const {
  if (out.rows() == 0) return;
  if (prepared_.model().is_static()) return table_residuals(trial, out);
  parallel_for(prepared_.bench_runs().size(), threads_,
               [&](std::size_t run) { run_residuals(trial, run, span, out); });
}

Eigen::VectorXd Matcher::bench_values(const Trial& trial) const {
  Eigen::VectorXd values(size(1));
  Eigen::Index first = 0;
  for (const Part& part : parts_) {
    Eigen::MatrixXd bench = part.bench;
    if (part.block.trace) {
      const std::vector<Eigen::MatrixXd> traces =
          bench_traces(part, rows_for(trial, part.run), part.block.samples);
      for (Eigen::Index c = 0; c < bench.cols(); ++c) bench.col(c) = traces[c].col(0);
    } else if (part.kind == MatchKind::measure || !bench_inputs_.empty()) {
      for (Eigen::Index row = 0; row < bench.rows(); ++row) {
        const auto run = static_cast<std::size_t>(row);
        const ensemble::Rows rows = rows_for(trial, run);
        for (Eigen::Index c = 0; c < bench.cols(); ++c) bench(row, c) = bench_row(part, run, rows, c)(0);
      }
    }
    values.segment(first, bench.size()) =
        part.bench.array().isFinite().select(bench, results::undefined).reshaped();
    first += bench.size();
  }
  return values;
}

}  // namespace uq::study
