// A parametric bootstrap of the whole measurement: a machine stands in for the rig, its logs are made as the
// bench's were, and they give the measures, the settings and the replayed inputs as the bench's do.

#include "study/sensor/sensor.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "base/parallel.hpp"
#include "stats/describe.hpp"
#include "study/common/settings.hpp"

namespace uq::study {
namespace {

using Eigen::Index;

/// A log costs at least as much as so many samples.
constexpr std::size_t least_samples = 64;

double sd_of(const Eigen::ArrayXXd& values) { return std::fmax(stats::sd(stats::as_span(values)), 0); }

/// Turns a signal into a channel like one of `bench`'s. With `holds`, it takes readings only where that does.
void read_as(std::vector<double>& signal, const ensemble::ChannelLog& bench, std::size_t channel, bool holds,
             const std::function<void(std::span<double>, std::span<const double>)>& corrupt) {
  const std::vector<double>& logged = bench.log.channels[channel].values;
  const std::vector<double>& times = bench.log.time;
  const std::array ends{signal.front(), signal.back()};
  if (holds) {
    const auto is_fresh = [&](std::size_t row) { return row == 0 || logged[row] != logged[row - 1]; };
    std::vector<double> readings;
    std::vector<double> instants;
    for (std::size_t row = 0; row < signal.size(); ++row) {
      if (!is_fresh(row)) continue;
      readings.push_back(signal[row]);
      instants.push_back(times[row]);
    }
    corrupt(readings, instants);
    for (std::size_t row = 0, taken = 0; row < signal.size(); ++row)
      signal[row] = readings[is_fresh(row) ? taken++ : taken - 1];
  } else {
    corrupt(signal, times);
  }
  for (const measure::Blur& blur : bench.blurs[channel]) {
    if (blur.is_mean()) continue;
    // At the ends a derivative spans one interval, not two.
    signal.front() += signal.front() - ends[0];
    signal.back() += signal.back() - ends[1];
  }
  for (const measure::Blur& blur : bench.blurs[channel]) {
    if (blur.is_mean()) signal = blur(signal, times);
  }
}

}  // namespace

Sensor::Sensor(const Prepared& prepared, const Machines& machines, int threads)
    : prepared_(prepared), threads_(threads) {
  const spec::Model& model = prepared.model();
  if (model.is_static() && model.noise.empty()) return;
  noise_ = bench_noise(rig_.emplace(prepared, threads), machines, threads);
  // With several runs, their scatter stands for the noise that is in doubt.
  noise_known_ = {known_measures(machines, prepared.bench_runs().size() == 1),
                  known_measures(machines, true)};
  for (std::size_t c = 0; c < noise_.size(); ++c) {
    noisy_inputs_ = noisy_inputs_ || (has_named(prepared.setup().replay, model.channels[c].name) &&
                                      !std::ranges::all_of(noise_[c].sure, &stats::Noise::is_silent));
  }
}

/// The measures that a log still gives without the channels whose noise is not known.
std::vector<bool> Sensor::known_measures(const Machines& machines, bool in_doubt_too) const {
  const VirtualRig& rig = rig_.value();
  std::vector<bool> known(prepared_.model().measures.size() + rig.settings().size(), true);
  const auto is_known = [&](const stats::NoiseEstimate& noise) {
    return (in_doubt_too || noise.possible.empty()) &&
           std::ranges::all_of(noise.sure, &stats::Noise::is_known);
  };
  if (std::ranges::all_of(noise_, is_known)) return known;
  VirtualRig::Runs runs = rig.run(0, machines(0, 0, 1), rig.bench(0));
  for (std::size_t c = 0; c < noise_.size(); ++c) {
    if (!is_known(noise_[c])) std::ranges::fill(runs.logs[0].channels[c].values, std::nan(""));
  }
  Eigen::MatrixXd numerical;
  const ensemble::Outputs without = rig.measure(runs, numerical);
  for (Index i = 0; i < std::ssize(known); ++i) known[i] = !std::isnan(without.measures(0, i));
  return known;
}

bool Sensor::has_doubtful_noise() const {
  return std::ranges::any_of(noise_,
                             [](const stats::NoiseEstimate& noise) { return !noise.possible.empty(); });
}

double Sensor::samples() const {
  constexpr double own_replay = 5;  // Such a machine runs alone.
  std::size_t samples = 0;
  for (std::size_t run = 0; rig_ && run < prepared_.bench_runs().size(); ++run)
    samples += std::max(rig_->bench(run).instants.size(), least_samples);
  return static_cast<double>(samples) * (noisy_inputs_ ? own_replay : 1);
}

void Sensor::fill(Copies& copies, VirtualRig::Runs runs, Index first, Eigen::ArrayXd& numerical) const {
  const VirtualRig& rig = rig_.value();
  const Index count = std::ssize(runs.logs);
  for (std::size_t c = 0; c < noise_.size(); ++c) {
    const sampling::Key key{prepared_.ensemble().seed, "sensor of " + prepared_.model().channels[c].name};
    const auto& [sure, possible, shown_sd] = noise_[c];
    const stats::Noise& noise = (copies.with_doubtful_noise && !possible.empty() ? possible : sure)[runs.run];
    for (Index i = 0; i < count; ++i) {
      read_as(runs.logs[i].channels[c].values, rig.bench(runs.run), c, noise.holds,
              [&](std::span<double> signal, std::span<const double> times) {
                noise.corrupt(signal, times, key, static_cast<std::uint64_t>(first + i), runs.run);
              });
    }
  }
  Eigen::MatrixXd errors;
  const ensemble::Outputs logged = rig.measure(runs, errors);
  const Eigen::MatrixXd predicted = rig.predict(runs, logged.measures, noisy_inputs_);
  numerical = errors.array().isFinite().select(errors, 0).colwise().mean();
  for (Index i = 0; i < std::ssize(copies.measures); ++i) {
    stats::SensorErrors& measure = copies.measures[i];
    const auto own = [&](auto& all) { return all.row(runs.run).segment(first, count).transpose(); };
    own(measure.truth) = runs.measures.col(i);
    own(measure.logged) = logged.measures.col(i);
    own(measure.predicted) = predicted.col(i);
    own(measure.absent) = logged.unrecorded.col(i).select(runs.measures.col(i).array().isNaN(),
                                                          logged.measures.col(i).array().isNaN());
  }
}

void Sensor::add_copies(Copies& copies, const Machines& machines, Index count) const {
  constexpr std::size_t most_held = 1 << 19;  // Samples, by one thread.
  constexpr std::size_t most_at_once = 32;
  if (!rig_) {
    copies.measures.assign(prepared_.model().measures.size(), {.noise_known = false});
    return;
  }
  const Index runs = std::ssize(prepared_.bench_runs());
  const Index before = copies.count();
  copies.measures.resize(noise_known_[0].size());
  for (stats::SensorErrors& measure : copies.measures) {
    for (Eigen::ArrayXXd* values : {&measure.truth, &measure.logged, &measure.predicted})
      values->conservativeResize(runs, count);
    measure.absent.conservativeResize(runs, count);
  }
  struct Piece {
    std::uint32_t run = 0;
    Index first = 0;
    Index count = 0;
    Eigen::ArrayXd numerical;
  };
  std::vector<Piece> pieces;
  for (std::uint32_t run = 0; run < runs; ++run) {
    const auto at_once = static_cast<Index>(
        std::clamp<std::size_t>(most_held / (rig_->bench(run).instants.size() + 1), 1, most_at_once));
    for (Index first = before; first < count; first += at_once)
      pieces.push_back({run, first, std::min(at_once, count - first)});
  }
  parallel_for(pieces.size(), threads_, [&](std::size_t i) {
    Piece& piece = pieces[i];
    fill(copies, rig_->run(piece.run, machines(piece.run, piece.first, piece.count), rig_->bench(piece.run)),
         piece.first, piece.numerical);
  });
  if (before > 0) return;

  constexpr double error_of_a_guess = 0.1;
  for (Index i = 0; i < std::ssize(copies.measures); ++i) {
    stats::SensorErrors& measure = copies.measures[i];
    measure.noise_known = noise_known_.at(copies.with_doubtful_noise ? 1 : 0)[i];
    for (const Piece& piece : pieces) measure.numerical = std::max(measure.numerical, piece.numerical[i]);
    const Eigen::ArrayXXd effects = measure.logged - measure.truth;
    if (rig_->is_approximate())
      measure.numerical += std::fmax(error_of_a_guess * std::abs(stats::mean(stats::as_span(effects))), 0);
  }
}

std::vector<stats::Covariate> Sensor::settings(const Copies& copies) const {
  const Index runs = std::ssize(prepared_.bench_runs());
  const ensemble::Rows rows = prepared_.nominal_on_bench();
  Eigen::ArrayXd durations(runs);
  for (std::uint32_t run = 0; run < runs; ++run) durations[run] = prepared_.duration(run);
  std::vector<stats::Covariate> settings;
  for (const spec::Setting& setting : settings_of(prepared_.model(), prepared_.setup())) {
    if (!setting.measured) continue;
    const std::size_t place = prepared_.model().measures.size() + settings.size();
    const double noise = rig_ ? sd_of(copies.measures[place].logged - copies.measures[place].truth) : 0;
    settings.push_back({setting.name, rows.values.col(prepared_.input(setting.name).value()), noise});
  }
  settings.push_back({"duration", durations});
  return settings;
}

std::vector<results::ChannelNoise> Sensor::described() const {
  const spec::Model& model = prepared_.model();
  std::vector<results::ChannelNoise> all;
  for (std::size_t c = 0; c < noise_.size(); ++c) {
    const std::string& name = model.channels[c].name;
    std::vector<stats::Noise> runs = noise_[c].sure;
    const auto middle = runs.begin() + std::ssize(runs) / 2;
    std::ranges::nth_element(runs, middle, {}, &stats::Noise::scale);
    const spec::State* state = find_named(model.states, name);
    all.push_back(
        {.name = name,
         .display = display(state != nullptr ? state->unit : units::Unit{}, rig_->dimension(c)),
         .stated = has_named(model.noise, name),
         .sd = middle->sd(),
         .possible_sd = noise_[c].possible.empty() ? results::undefined : noise_[c].possible[0].sd(),
         .shown_sd = noise_[c].shown_sd,
         .coloured = middle->is_coloured(),
         .step = middle->rounding.step});
  }
  return all;
}

}  // namespace uq::study
