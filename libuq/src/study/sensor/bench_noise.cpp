// A response's noise is what the model leaves of it. Nothing predicts a replayed input, so its roughness is
// taken for noise unless the rig responded to it: noise there moves the model and not the rig, which bounds
// it.

#include "study/sensor/bench_noise.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/parallel.hpp"
#include "stats/describe.hpp"

namespace uq::study {
namespace {

using Eigen::Index;
using ensemble::ChannelLog;

constexpr Index machines_that_explain = 6;
constexpr Index twins = 2;
constexpr std::size_t most_samples = 1 << 18;  // Of one run.

ChannelLog part_of(const ChannelLog& whole, std::size_t first, std::size_t count) {
  const auto cut = [&](const std::vector<double>& values) {
    const auto part = std::span(values).subspan(first, count);
    return std::vector(part.begin(), part.end());
  };
  ChannelLog part{
      {.time = cut(whole.log.time), .sampled = whole.log.sampled}, cut(whole.instants), whole.blurs};
  for (const bench::Channel& channel : whole.log.channels)
    part.log.channels.push_back({channel.name, cut(channel.values)});
  return part;
}

/// A channel of each log, side by side.
Eigen::MatrixXd columns_of(std::span<const bench::Recording> logs, std::size_t channel) {
  Eigen::MatrixXd columns(std::ssize(logs[0].time), std::ssize(logs));
  for (Index i = 0; i < columns.cols(); ++i)
    std::ranges::copy(logs[i].channels[channel].values, columns.col(i).begin());
  return columns;
}

void append(Eigen::MatrixXd& columns, const std::vector<double>& values) {
  columns.conservativeResize(std::ssize(values), columns.cols() + 1);
  std::ranges::copy(values, columns.col(columns.cols() - 1).begin());
}

bool is_replayed(const VirtualRig& rig, std::size_t channel) {
  return has_named(rig.prepared().setup().replay, rig.prepared().model().channels[channel].name);
}

/// Nothing explains an input, so what is smooth in it, or moves in frequent steps, is signal.
void take_for_input(stats::NoiseEvidence& evidence) {
  constexpr double far_rougher = 10;
  evidence.rails = {};
  for (stats::Residue& octave : evidence.octaves) octave.steady = false;
  if (evidence.octaves.empty()) return;
  Eigen::ArrayXd& fastest = evidence.octaves[0].values;
  const double variance = stats::trimmed_variance(fastest);
  if (variance > far_rougher * evidence.roughness) fastest *= std::sqrt(evidence.roughness / variance);
}

/// For each channel, from `samples` of one run: its middle, or else its start if that is a long way.
std::vector<stats::NoiseEvidence> evidence_of(const VirtualRig& rig, const Machines& machines,
                                              std::uint32_t run, std::size_t samples) {
  constexpr Index most_inputs = 3;
  const std::size_t rows = rig.bench(run).instants.size();
  samples = std::min(samples, rows);
  const std::size_t first = samples < most_samples ? (rows - samples) / 2 : 0;
  const ChannelLog bench = part_of(rig.bench(run), first, samples);
  const bool varied = rig.prepared().random() || rig.prepared().points() > 1;
  const std::vector<bench::Recording> model =
      rig.run(run, machines(run, 0, varied ? machines_that_explain + twins : 1), bench).logs;

  Eigen::MatrixXd inputs;
  for (std::size_t c = 0; c < bench.log.channels.size() && inputs.cols() < most_inputs; ++c) {
    if (is_replayed(rig, c)) append(inputs, bench.log.channels[c].values);
  }
  // What another run repeats is no noise.
  const std::size_t other = (run + 1) % rig.prepared().bench_runs().size();
  const bool repeats = other != run && rig.bench(other).instants.size() == rows;
  const ChannelLog repeat = repeats ? part_of(rig.bench(other), first, samples) : ChannelLog{};

  std::vector<stats::NoiseEvidence> evidence;
  for (std::size_t c = 0; c < bench.log.channels.size(); ++c) {
    stats::Explanations explanations;
    if (!is_replayed(rig, c)) {
      const Eigen::MatrixXd traces = columns_of(model, c);
      // With nothing drawn, the one machine is its own twin, which leaves just the rounding.
      explanations = {traces.leftCols(varied ? machines_that_explain : 1),
                      traces.rightCols(varied ? twins : 1), inputs};
    }
    if (repeats) append(explanations.related, repeat.log.channels[c].values);
    evidence.push_back(
        stats::noise_evidence(bench.instants, bench.log.channels[c].values, std::move(explanations)));
    if (is_replayed(rig, c)) take_for_input(evidence.back());
  }
  return evidence;
}

/// The share of this noise's variance that an input can have, given how much of the model's response the
/// rig's does not show.
double share_unanswered(const VirtualRig& rig, const Machines& machines, std::uint32_t run, std::size_t input,
                        const stats::Noise& noise) {
  constexpr double doubt = 2.5;  // Standard errors, in the noise's favour.
  if (noise.is_silent()) return 0;
  const ChannelLog bench = part_of(rig.bench(run), 0, std::min(rig.bench(run).instants.size(), most_samples));
  bench::Recording shaken = bench.log;
  noise.corrupt(shaken.channels[input].values, shaken.time,
                {rig.prepared().ensemble().seed, "trial of an input"}, 0, run);
  const ensemble::Rows row = machines(run, 0, 1);
  const std::vector<bench::Recording> model = rig.run(run, row, bench).logs;
  const std::vector<bench::Recording> moved = rig.run(run, row, bench, &shaken).logs;
  double share = 1;
  for (std::size_t c = 0; c < bench.log.channels.size(); ++c) {
    if (is_replayed(rig, c)) continue;
    const Eigen::MatrixXd logged = columns_of({&bench.log, 1}, c);
    const Eigen::VectorXd change = columns_of(moved, c) - columns_of(model, c);
    const auto effects = stats::residues(bench.instants, stats::as_span(change), {});
    const auto unseen = stats::residues(bench.instants, model[0].channels[c].values, {.related = logged});
    for (std::size_t i = 0; i < std::min(effects.size(), unseen.size()); ++i) {
      const double slack = std::exp(doubt * std::sqrt(2 / effects[i].freedom + 2 / unseen[i].freedom));
      share = std::fmin(share, slack * stats::trimmed_variance(unseen[i].values) /
                                   stats::trimmed_variance(effects[i].values));
    }
  }
  return share;
}

/// The white part of an input's noise is bounded apart from the whole, as a rough signal can lie under it.
void bound_by_response(std::vector<stats::Noise>& noises, const VirtualRig& rig, const Machines& machines,
                       std::size_t input) {
  constexpr std::size_t most_tried = 3;
  const std::size_t tried = std::min(noises.size(), most_tried);
  double white = 0;
  double whole = 0;
  for (std::size_t i = 0; i < tried; ++i) {
    const auto run = static_cast<std::uint32_t>(i * noises.size() / tried);
    stats::Noise noise = noises[run];
    noise.silence_at_rest = 0;  // Or the trial might shake nothing.
    if (noise.is_coloured()) whole = std::max(whole, share_unanswered(rig, machines, run, input, noise));
    noise.least = noise.octaves().minCoeff();
    noise.scale = 0;
    white = std::max(white, share_unanswered(rig, machines, run, input, noise));
  }
  for (stats::Noise& noise : noises) {
    const double share = noise.is_coloured() ? whole : white;
    noise.least = noise.is_coloured() ? white * noise.octaves().minCoeff() : 0;
    noise.scale *= share;
    noise.less *= share;
  }
}

}  // namespace

BenchNoise bench_noise(const VirtualRig& rig, const Machines& machines, int threads) {
  // The first runs show the noise's colour. The others need only show its size.
  constexpr std::size_t enough_for_colour = 1 << 13;
  constexpr std::size_t enough_for_size = 512;
  const spec::Model& model = rig.prepared().model();
  const std::size_t runs = rig.prepared().bench_runs().size();
  std::vector<std::size_t> samples(runs);
  for (std::size_t run = 0, so_far = 0; run < runs; so_far += rig.bench(run++).instants.size())
    samples[run] = so_far < enough_for_colour ? most_samples : enough_for_size;
  std::vector<std::vector<stats::NoiseEvidence>> evidence(model.channels.size(),
                                                          std::vector<stats::NoiseEvidence>(runs));
  parallel_for(model.is_static() ? 0 : runs, threads, [&](std::size_t run) {
    auto own = evidence_of(rig, machines, static_cast<std::uint32_t>(run), samples[run]);
    for (std::size_t c = 0; c < own.size(); ++c) evidence[c][run] = std::move(own[c]);
  });

  BenchNoise all(model.channels.size());
  parallel_for(all.size(), threads, [&](std::size_t c) {
    const std::string& name = model.channels[c].name;
    const spec::StatedNoise* stated = find_named(model.noise, name);
    all[c] = stats::estimate_noise(std::move(evidence[c]));
    // What is given to the model is taken to be exact, unless it shows otherwise.
    const bool given = is_replayed(rig, c) || has_named(model.parameters, name);
    constexpr double enough_to_show = 20;
    if (const stats::Noise& first = all[c].sure[0];
        first.freedom >= enough_to_show && all[c].possible.empty() && !given)
      all[c].shown_sd = first.sd();
    if (given || stated != nullptr) all[c].possible.clear();
    for (stats::Noise& noise : all[c].sure) {
      if (given && !noise.is_known()) noise = stats::Noise::of_variance(0);
      if (stated == nullptr) continue;
      const stats::Noise seen =
          std::exchange(noise, stats::Noise::of_variance(std::pow(stated->sd.value, 2)));
      noise.correlation_time = stated->correlation_time;
      noise.tails = seen.tails;
      noise.rounding = seen.rounding;
      noise.rails = seen.rails;
      noise.holds = seen.holds;
    }
    if (stated == nullptr && is_replayed(rig, c)) bound_by_response(all[c].sure, rig, machines, c);
  });
  return all;
}

}  // namespace uq::study
