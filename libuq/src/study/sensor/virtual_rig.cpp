#include "study/sensor/virtual_rig.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/parallel.hpp"
#include "study/common/settings.hpp"

namespace uq::study {
namespace {

using Eigen::Index;

spec::Model with_settings_measured(const Prepared& prepared) {
  spec::Model model = prepared.model();
  std::ranges::move(setting_measures(model, settings_of(model, prepared.setup())),
                    std::back_inserter(model.measures));
  return model;
}

/// Its last measures are the time at which a run ended, and each channel there.
spec::Model with_ends_measured(spec::Model model) {
  std::vector<std::string> names = names_of(model.channels);
  names.insert(names.begin(), "t");
  for (const std::string& name : names) {
    model.measures.push_back({.name = spec::hidden_name("end", name),
                              .is = {"at(end, " + name + ")", model.where},
                              .where = model.where});
  }
  return model;
}

ensemble::Request probing_channels(const Prepared& prepared) {
  ensemble::Request request = prepared.request();
  request.probes.clear();
  for (const spec::Signal& channel : prepared.model().channels)
    request.probes.push_back({channel.name, channel.is.where});
  return request;
}

ensemble::Recorded reading_channel_logs(spec::Model model, const ensemble::Request& request) {
  bench::Recording names;
  for (spec::Signal& channel : model.channels) {
    channel.is = {channel.name, channel.is.where};
    names.channels.push_back({channel.name});
  }
  return {model, {.inputs = request.inputs, .replay = request.replay}, std::array{names}};
}

/// A log has a sample before the run's start, or after its end, if that falls between two. The model's value
/// there is that of the parabola through its nearest three.
void reach_past_ends(std::vector<double>& values, std::span<const double> instants, double duration) {
  if (values.size() < 4) return;
  for (const auto& rows :
       {std::array<std::size_t, 3>{0, 1, 2}, {values.size() - 1, values.size() - 2, values.size() - 3}}) {
    const double wanted = instants[rows[0]];
    const double end = std::clamp(wanted, 0.0, duration);
    const double near = instants[rows[1]];
    const double far = instants[rows[2]];
    if (wanted == end || !((near - end) / (far - near) > 1e-6)) continue;
    const double slope = (values[rows[1]] - values[rows[0]]) / (near - end);
    const double bend = ((values[rows[2]] - values[rows[1]]) / (far - near) - slope) / (far - end);
    values[rows[0]] += (wanted - end) * (slope + (wanted - near) * bend);
  }
}

}  // namespace

VirtualRig::VirtualRig(const Prepared& prepared, int threads)
    : prepared_(prepared),
      model_(with_settings_measured(prepared)),
      stops_(std::ranges::any_of(model_.events, &spec::Event::stop)),
      simulator_(stops_ ? with_ends_measured(model_) : model_, probing_channels(prepared)),
      recorded_(reading_channel_logs(model_, prepared.request())),
      bench_(prepared.bench_runs().size()) {
  for (const spec::Setting& setting : settings_of(model_, prepared.setup())) {
    if (setting.measured) settings_.push_back(setting.name);
  }
  const ensemble::Rows rows = prepared.nominal_on_bench();
  parallel_for(bench_.size(), threads, [&](std::size_t run) {
    const ensemble::Rows row = pick_rows(rows, {static_cast<Index>(run)});
    bench_[run] =
        prepared.recorded()->channel_log(prepared.bench_runs()[run], row, prepared.recorded_options());
  });
}

bool VirtualRig::is_approximate() const {
  for (std::uint32_t run = 0; run < bench_.size() && !model_.is_static(); ++run) {
    const auto& [log, instants, blurs] = bench_[run];
    const auto derives = [](const std::vector<measure::Blur>& steps) {
      return !std::ranges::all_of(steps, &measure::Blur::is_mean);
    };
    if (log.time.front() < 0 || log.time.back() > prepared_.duration(run) ||
        std::ranges::any_of(blurs, derives))
      return true;
  }
  return false;
}

ensemble::RunOptions VirtualRig::options_for(std::uint32_t run) const {
  return prepared_.run_options({.threads = 1}, run);
}

ensemble::Outputs VirtualRig::simulate(const ensemble::Rows& rows, ensemble::RunOptions options,
                                       const bench::Recording* driven_by) const {
  if (driven_by == nullptr) return simulator_.run(rows, options);
  const ensemble::Replay replay = recorded_.replay(
      *driven_by, rows, {.clock = spec::Clock::log, .duration = options.duration, .threads = 1});
  options.replay = &replay;
  return simulator_.run(rows, options);
}

VirtualRig::Runs VirtualRig::run(std::uint32_t run, ensemble::Rows rows, const ensemble::ChannelLog& like,
                                 const bench::Recording* driven_by) const {
  ensemble::RunOptions options = options_for(run);
  const std::vector<double>& instants = like.instants;
  if (instants.size() < bench_[run].instants.size())
    options.duration = std::min(options.duration, std::max(instants.back(), 0.0));
  std::vector<Index> samples;  // Of each row of the log.
  for (const double instant : model_.is_static() ? std::vector{0.0} : instants) {
    const double time = std::clamp(instant, 0.0, options.duration);
    if (samples.empty() || time > options.sample_times.back()) options.sample_times.push_back(time);
    samples.push_back(std::ssize(options.sample_times) - 1);
  }
  const ensemble::Outputs outputs = simulate(rows, options, driven_by);

  const Index count = rows.values.rows();
  const Index measures = std::ssize(model_.measures);
  Runs runs{run, std::move(rows), outputs.measures.leftCols(measures),
            std::vector<bench::Recording>(count, like.log), std::vector<double>(count, options.duration)};
  for (Index machine = 0; machine < count; ++machine) {
    for (std::size_t c = 0; c < model_.channels.size(); ++c) {
      const auto trace = outputs.samples[c].col(machine);
      const double last =
          stops_ ? outputs.measures(machine, measures + 1 + static_cast<Index>(c)) : std::nan("");
      std::vector<double> values(samples.size());
      std::ranges::transform(samples, values.begin(),
                             [&](Index i) { return std::isnan(trace[i]) ? last : trace[i]; });
      if (!has_named(model_.held, model_.channels[c].name))
        reach_past_ends(values, instants, options.duration);
      for (const measure::Blur& blur : like.blurs[c]) {
        if (!blur.is_mean()) values = blur(values, instants);
      }
      std::vector<double>& logged = runs.logs[machine].channels[c].values;
      for (std::size_t i = 0; i < logged.size(); ++i)
        logged[i] = std::isnan(logged[i]) ? logged[i] : values[i];
    }
    if (!stops_) continue;
    const auto after = std::ranges::lower_bound(like.log.time, outputs.measures(machine, measures));
    if (after != like.log.time.end()) runs.durations[machine] = std::clamp(*after, 0.0, options.duration);
  }
  return runs;
}

ensemble::Outputs VirtualRig::measure(const Runs& runs, Eigen::MatrixXd& numerical) const {
  ensemble::RunOptions options = options_for(runs.run);
  const Index count = std::ssize(runs.logs);
  const Index at_once = stops_ ? 1 : count;
  ensemble::Outputs all{.measures = Eigen::MatrixXd(count, std::ssize(model_.measures))};
  all.unrecorded.resizeLike(all.measures);
  numerical.resizeLike(all.measures);
  for (Index first = 0; first < count; first += at_once) {
    options.duration = runs.durations[first];
    Eigen::MatrixXd scales = Eigen::MatrixXd::Zero(at_once, all.measures.cols());
    const ensemble::Outputs part =
        recorded_.measure_each(std::span(runs.logs).subspan(first, at_once),
                               pick_rows(runs.rows, ensemble::row_range(first, at_once)), options,
                               model_.is_static() ? nullptr : &scales);
    all.measures.middleRows(first, at_once) = part.measures;
    all.unrecorded.middleRows(first, at_once) = part.unrecorded;
    numerical.middleRows(first, at_once) = options.tolerance * scales;
  }
  return all;
}

Eigen::MatrixXd VirtualRig::predict(const Runs& runs, const Eigen::MatrixXd& logged, bool own_inputs) const {
  if (settings_.empty() && !own_inputs) return runs.measures;
  // A model that is wrong need not give its own settings back, so only the sensor's part is carried over.
  ensemble::Rows rows = runs.rows;
  const Eigen::ArrayXXd errors = (logged - runs.measures).rightCols(std::ssize(settings_));
  for (Index i = 0; i < errors.cols(); ++i)
    rows.values.col(prepared_.input(settings_[i]).value()).array() +=
        errors.col(i).isFinite().select(errors.col(i), 0);
  const Index measures = runs.measures.cols();
  if (!own_inputs) return simulate(rows, options_for(runs.run), nullptr).measures.leftCols(measures);
  Eigen::MatrixXd predicted(rows.values.rows(), measures);
  for (Index machine = 0; machine < predicted.rows(); ++machine) {
    predicted.row(machine) = simulate(pick_rows(rows, {machine}), options_for(runs.run), &runs.logs[machine])
                                 .measures.leftCols(measures);
  }
  return predicted;
}

}  // namespace uq::study
