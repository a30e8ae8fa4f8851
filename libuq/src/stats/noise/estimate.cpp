// A sensor's noise from the wavelet variances of what the model leaves of its logs (Percival, 1995).

#include "stats/noise/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "stats/describe.hpp"
#include "stats/noise/spectrum.hpp"

namespace uq::stats {
namespace {

double median(const Eigen::ArrayXd& values) { return quantile_of(as_span(values), 0.5); }

/// Divides each log by its own size, where that plainly differs from the others'. The variances, relative.
std::vector<double> level_logs(std::vector<NoiseEvidence>& logs) {
  std::vector<double> scales(logs.size(), std::nan(""));
  for (std::size_t i = 0; i < logs.size(); ++i) {
    if (!logs[i].octaves.empty())
      scales[i] = trimmed_variance(logs[i].octaves[0].values, logs[i].rounding.step);
  }
  const double usual = quantile_of(scales, 0.5);
  for (std::size_t i = 0; i < logs.size(); ++i) {
    double& scale = scales[i] /= usual;
    const bool differs = std::isfinite(scale) && scale > 0 &&
                         std::abs(std::log(scale)) > 0.1 + 4 * std::sqrt(2 / logs[i].octaves[0].freedom);
    if (!differs) scale = 1;
    for (Residue& octave : logs[i].octaves) {
      octave.values /= std::sqrt(scale);
      octave.misfit /= scale;
      octave.expected /= scale;
    }
    logs[i].roughness /= scale;
    logs[i].variance /= scale;
    for (Moments& stretch : logs[i].stretches)
      stretch = {stretch.second / scale, stretch.fourth / (scale * scale)};
  }
  return scales;
}

/// One member of a given octave in every log that has it, end to end.
Eigen::ArrayXd gathered(const std::vector<NoiseEvidence>& logs, std::size_t octave,
                        Eigen::ArrayXd Residue::* member, Eigen::Index in_multiples_of = 1) {
  std::vector<double> all;
  for (const NoiseEvidence& log : logs) {
    if (octave >= log.octaves.size()) continue;
    const Eigen::ArrayXd& own = log.octaves[octave].*member;
    all.insert(all.end(), own.begin(), own.end() - own.size() % in_multiples_of);
  }
  return Eigen::Map<const Eigen::ArrayXd>(all.data(), std::ssize(all));
}

/// The profile that makes the fastest octave most even, if any does so clearly. Its mean is 1. Medians keep
/// the few blocks that hold a jump from choosing it.
Noise::Profile find_profile(const std::vector<NoiseEvidence>& logs) {
  constexpr Eigen::Index width = 4;
  constexpr Eigen::Index enough_blocks = 512;
  const auto by_block = [&](const Eigen::ArrayXd& all) -> Eigen::ArrayXd {
    const Eigen::ArrayXd means = all.reshaped(width, all.size() / width).colwise().mean();
    return means(Eigen::seq(0, Eigen::last, means.size() / enough_blocks + 1));
  };
  const Eigen::ArrayXd fastest = gathered(logs, 0, &Residue::values, width);
  if (fastest.size() < 4 * width) return {};
  const Eigen::ArrayXd energy = by_block(fastest.square());
  if (!(median(energy) > 0)) return {};
  const auto unevenness = [&](const Eigen::ArrayXd& profile) {
    constexpr double furthest = 1.8;
    const Eigen::ArrayXd logs_of_ratios = (energy / profile).log();
    return (logs_of_ratios - median(logs_of_ratios)).abs().min(furthest).square().mean();
  };
  constexpr double clear_in_one_block = 8;
  double least = unevenness(Eigen::ArrayXd::Ones(energy.size())) -
                 std::max(0.1, clear_in_one_block / static_cast<double>(energy.size()));
  Noise::Profile best;
  for (const auto member : {&Residue::size, &Residue::slope}) {
    const Eigen::ArrayXd feature = by_block(gathered(logs, 0, member, width));
    // The few steep blocks of a signal that jumps are not its usual slope.
    const double usual = trimmed_variance(feature.sqrt());
    for (const double even : {0.6, 0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4}) {
      const double gain = (1 - even) / usual;
      const double now = usual > 0 ? unevenness(even + gain * feature) : least;
      if (!(now < least)) continue;
      least = now;
      best = member == &Residue::size ? Noise::Profile{even, gain, 0} : Noise::Profile{even, 0, gain};
    }
  }
  return best;
}

std::vector<Octave> pooled_octaves(const std::vector<NoiseEvidence>& logs, const Noise::Profile& profile) {
  std::vector<Octave> octaves;
  for (std::size_t i = 0;; ++i) {
    Octave octave;
    double steady = 0;
    double step = 0;
    for (const NoiseEvidence& log : logs) {
      if (i >= log.octaves.size()) continue;
      const Residue& own = log.octaves[i];
      octave.freedom += own.freedom;
      octave.expected += own.freedom * own.expected;
      octave.misfit += own.freedom * own.misfit;
      steady += own.steady ? own.freedom : 0;
      step = std::max(step, log.rounding.step);
    }
    if (octave.freedom == 0) break;
    const Eigen::ArrayXd expected = profile.even + profile.size * gathered(logs, i, &Residue::size) +
                                    profile.slope * gathered(logs, i, &Residue::slope);
    octave.variance = trimmed_variance(gathered(logs, i, &Residue::values) / expected.sqrt(), step);
    octave.misfit /= octave.freedom;
    octave.expected /= octave.freedom;
    // Rounding's own white error is known well, and hides nothing.
    if (i > 0) octave.misfit = std::max(octave.misfit - step * step / 6, 0.0);
    octave.steady = 2 * steady > octave.freedom;
    octaves.push_back(octave);
  }
  return octaves;
}

/// Leaves what the sensor adds before it rounds, and what the model does not have of its own.
void take_out_rounding(Noise& noise, const Octave& fastest, double of_log) {
  const double total = noise.scale * quantile_of(as_span(noise.spectra->row(0).eval()), 0.5);
  const double misfit = noise.scale * fastest.misfit;
  const double step = noise.rounding.step;
  // Noise of a third of a count makes the rounding's error white (Sheppard). Less only makes the last count
  // flicker, in proportion to its sd.
  constexpr double dithered = 0.17;
  double own = total - std::max(misfit, step * step / 12);
  if (total < dithered * step * step)
    own = std::min(total - misfit, std::numbers::pi * std::pow(total / step, 2));
  // What the model and the rounding leave hides a little noise. Under rounding that much can still flip a
  // count.
  const bool is_hidden = total < misfit * (1 + 4 / std::sqrt(fastest.freedom));
  if (is_hidden)
    own = step == 0 ? 0
                    : std::min({total, step * step / 12, std::numbers::pi * std::pow(total / step, 2)}) *
                          std::sqrt(2 / fastest.freedom);
  // A signal that stays within a count or two may lie far from where the count changes, and flicker all the
  // same.
  constexpr double to_flicker = 0.22;
  if (of_log < step * step && total > misfit) own = std::max(own, std::pow(to_flicker * step, 2));
  // If little is left, what is taken off would leave more of the spectra's own scatter than of the noise.
  if (own > total || (2 * own < total && noise.spectra->maxCoeff() < 2 * noise.spectra->minCoeff())) {
    noise.scale *= std::max(own, 0.0) / total;
  } else {
    noise.less = total - own;
  }
  constexpr double fewest = 3;
  noise.freedom = std::max(is_hidden ? 0 : noise.freedom * std::pow(1 - misfit / total, 2),
                           std::min(noise.freedom, fewest));
  if (step * step < total) return;
  // Counts this coarse show the noise only roughly. If it falls towards low frequencies, they are likely
  // differences of counts, whose errors have hard bounds.
  constexpr double rough = 6;
  const Eigen::ArrayXd octaves = noise.spectra->rowwise().mean();
  noise.freedom = std::min(noise.freedom, rough);
  noise.tails = 2 * octaves[octaves.size() - 1] < octaves[0] ? Noise::Tails{-1.2, 0.9} : Noise::Tails{};
}

double median_over(const std::vector<NoiseEvidence>& logs, double NoiseEvidence::* member) {
  std::vector<double> values(logs.size());
  std::ranges::transform(logs, values.begin(), [&](const NoiseEvidence& log) { return log.*member; });
  return quantile_of(values, 0.5);
}

std::vector<Noise> in_each_log(Noise shared, const std::vector<NoiseEvidence>& logs,
                               const std::vector<double>& scales, const Octave& fastest) {
  if (shared.is_known() && shared.profile.even == 1 && !shared.is_coloured()) {
    std::vector<Moments> stretches;
    for (const NoiseEvidence& log : logs)
      stretches.insert(stretches.end(), log.stretches.begin(), log.stretches.end());
    shared.tails = tails_of(stretches, shared.octaves()[0]);
  }
  const auto rounded =
      std::ranges::find_if(logs, [](const NoiseEvidence& log) { return log.rounding.step > 0; });
  std::vector<Noise> each(logs.size(), shared);
  for (std::size_t i = 0; i < logs.size(); ++i) {
    Noise& noise = each[i];
    // A log that never moves lies on the others' grid.
    const bool on_others_grid = logs[i].variance == 0 && rounded != logs.end();
    noise.rounding = on_others_grid ? rounded->rounding : logs[i].rounding;
    noise.rails = logs[i].rails;
    noise.holds = logs[i].holds;
    noise.silence_at_rest = on_others_grid ? 0 : logs[i].silence_at_rest;
    if (logs[i].rests && logs[i].octaves.empty() && !on_others_grid) noise = Noise::of_variance(0);
    if (noise.is_silent()) continue;
    noise.scale = scales[i];
    if (scales[i] != 1) noise.freedom = std::min(noise.freedom, logs[i].octaves[0].freedom);
    take_out_rounding(noise, fastest, logs[i].variance);
  }
  return each;
}

}  // namespace

NoiseEstimate estimate_noise(std::vector<NoiseEvidence> logs) {
  const std::vector<double> scales = level_logs(logs);
  Noise whole{.profile = find_profile(logs)};
  const std::vector<Octave> octaves = pooled_octaves(logs, whole.profile);
  if (octaves.empty()) return {in_each_log(whole, logs, scales, {})};
  const Spectra spectra = likely_spectra(octaves);
  whole.spectra = std::make_shared<const Eigen::ArrayXXd>(spectra.variances);
  whole.freedom = spectra.freedom;

  const std::vector<Noise> with_all = in_each_log(whole, logs, scales, octaves[0]);
  const auto with_white = [&](double variance) {
    Noise white = Noise::of_variance(variance);
    white.freedom = octaves[0].freedom;
    return in_each_log(white, logs, scales, octaves[0]);
  };

  // What a wrong model leaves is smoother than white noise, unless the signal itself is rough. So where much
  // of a log is left, only a part is surely noise.
  constexpr double much = 0.02;
  constexpr double most = 0.5;
  constexpr double far_smoother = 5;
  constexpr double furthest_off = 100;  // By how much a wrong model may understate a variance.
  const double fastest = whole.octaves()[0];
  const double step = std::ranges::max_element(logs, {}, [](const NoiseEvidence& log) {
                        return log.rounding.step;
                      })->rounding.step;
  const double roughness = std::max(median_over(logs, &NoiseEvidence::roughness), step * step / 12);
  const double floor = 2 * roughness < fastest && whole.profile.size == 0 ? roughness : fastest;
  const double all = std::pow(whole.sd(), 2);
  const double variance = median_over(logs, &NoiseEvidence::variance);
  if (!(all > much * variance)) return {with_all};
  const bool smooth_misfit = all - floor > much * variance && all > 2 * floor &&
                             !(spectra.is_plain && far_smoother * floor > fastest);
  // Where the model follows the log, only a long and irregular signal can hide a misfit among white noise.
  const bool followed = 2 * std::ranges::count(logs, true, &NoiseEvidence::followed) >= std::ssize(logs);
  const bool is_long = !logs[0].octaves.empty() && logs[0].octaves[0].values.size() >= enough_for_tones;
  const bool rough_signal =
      followed ? is_long && octaves[0].expected > floor : furthest_off * octaves[0].expected > floor;
  const bool is_signal =
      smooth_misfit && (spectra.has_signal || (all > most * variance && all > far_smoother * floor));
  if (rough_signal) return {with_white(0), is_signal ? with_white(floor) : with_all};
  if (is_signal) return {with_white(floor)};
  return smooth_misfit ? NoiseEstimate{with_white(floor), with_all} : NoiseEstimate{with_all};
}

}  // namespace uq::stats
