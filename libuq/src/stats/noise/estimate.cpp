// The spectrum of a sensor's noise, by wavelet variances (Percival, 1995; docs/method.md). From the fastest
// octave down, one counts as noise if the model's own machines do not leave as much, and it either grows no
// faster than a random walk or is steady along the log. Octaves that do not differ are pooled.

#include "stats/noise/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "stats/describe.hpp"
#include "stats/noise/rounding.hpp"

namespace uq::stats {
namespace {

using Band = Noise::Band;

/// An octave of all the logs.
struct Octave {
  Band band;
  double misfit = 0;
  bool steady = false;
};

double median(const Eigen::ArrayXd& values) { return quantile_of({values.data(), values.data() + values.size()}, 0.5); }

Band pooled(const Band& a, const Band& b) {
  const double freedom = a.freedom + b.freedom;
  return {(a.variance * a.freedom + b.variance * b.freedom) / freedom, freedom, a.octaves + b.octaves};
}

/// By how many standard errors a variance exceeds another (Wilson and Hilferty).
double excess(const Band& band, const Band& other) {
  const double spread = 2.0 / 9 * (1 / band.freedom + 1 / other.freedom);
  return (std::cbrt(band.variance / other.variance) - 1 + 2 / (9 * band.freedom)) / std::sqrt(spread);
}

/// Divides each log by its own size, where that plainly differs from the others'. The variances, relative.
std::vector<double> level_logs(std::vector<NoiseEvidence>& logs) {
  std::vector<double> scales(logs.size(), std::nan(""));
  for (std::size_t i = 0; i < logs.size(); ++i) {
    if (!logs[i].octaves.empty()) scales[i] = trimmed_variance(logs[i].octaves[0].values, logs[i].rounding.step);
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
    }
  }
  return scales;
}

/// One member of a given octave in every log that has it, end to end.
Eigen::ArrayXd gathered(const std::vector<NoiseEvidence>& logs, std::size_t octave, Eigen::ArrayXd Residue::* member,
                        Eigen::Index in_multiples_of = 1) {
  std::vector<double> all;
  for (const NoiseEvidence& log : logs) {
    if (octave >= log.octaves.size()) continue;
    const Eigen::ArrayXd& own = log.octaves[octave].*member;
    all.insert(all.end(), own.begin(), own.end() - own.size() % in_multiples_of);
  }
  return Eigen::Map<const Eigen::ArrayXd>(all.data(), std::ssize(all));
}

/// The profile that makes the fastest octave most even, if any does so clearly. Its mean is 1. Medians keep the
/// few blocks that hold a jump from choosing it.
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
  constexpr double fewest_in_the_slowest = 10;
  std::vector<Octave> octaves;
  for (std::size_t i = 0;; ++i) {
    Octave octave{.band = {.freedom = 0}};
    double steady = 0;
    double step = 0;
    for (const NoiseEvidence& log : logs) {
      if (i >= log.octaves.size()) continue;
      const Residue& own = log.octaves[i];
      octave.band.freedom += own.freedom;
      octave.misfit += own.freedom * own.misfit;
      steady += own.steady ? own.freedom : 0;
      step = std::max(step, log.rounding.step);
    }
    if (octave.band.freedom == 0) break;
    const Eigen::ArrayXd expected = profile.even + profile.size * gathered(logs, i, &Residue::size) +
                                    profile.slope * gathered(logs, i, &Residue::slope);
    octave.band.variance = trimmed_variance(gathered(logs, i, &Residue::values) / expected.sqrt(), step);
    octave.misfit /= octave.band.freedom;
    octave.steady = 2 * steady > octave.band.freedom;
    octaves.push_back(octave);
  }
  while (octaves.size() > 2 && octaves.back().band.freedom < fewest_in_the_slowest) {
    const Octave last = octaves.back();
    octaves.pop_back();
    Octave& before = octaves.back();
    before.misfit = pooled({before.misfit, before.band.freedom}, {last.misfit, last.band.freedom}).variance;
    before.band = pooled(before.band, last.band);
  }
  return octaves;
}

/// Whether an octave, alone or with those below it, differs from the band above.
bool opens_a_band(std::span<const Octave> rest, const Band& above, bool rising, double steepest) {
  constexpr double worth_a_band = 1.25;
  const double ratio = rest[0].band.variance / above.variance;
  if (ratio < 1 / worth_a_band) return excess(rest[0].band, above) < -3.5;
  if (!(ratio > worth_a_band)) return false;
  Band all = rest[0].band;
  for (std::size_t i = 1; i < rest.size() && rest[i].band.variance < steepest * all.variance; ++i)
    all = pooled(all, rest[i].band);
  return std::max(excess(rest[0].band, above), excess(all, above)) > (rising ? 1 : 3);
}

/// The more its last two octaves grew as a random walk does, sixteenfold, the likelier it is to go on.
double chance_of_growth(std::span<const Octave> seen) {
  if (seen.size() < 3) return 0;
  const double growth = seen.back().band.variance / seen[seen.size() - 3].band.variance;
  return std::clamp((growth - 4) / 20, 0.0, 0.6);
}

void find_bands(Noise& noise, const std::vector<Octave>& octaves) {
  constexpr double steepest = 6;  // A random walk grows fourfold an octave.
  constexpr std::size_t unseen_octaves = 4;
  std::vector<Band>& bands = noise.bands = {octaves[0].band};
  int rises = 0;
  bool past_signal = false;
  for (std::size_t i = 1; i < octaves.size(); ++i) {
    const auto& [band, misfit, steady] = octaves[i];
    const Band above = bands.back();
    const double slack = rises > 0 ? std::exp(2 * std::sqrt(2 / band.freedom)) * band.octaves : 1;
    const bool hidden = band.variance < 3 * misfit && misfit > above.variance / 2;
    if (hidden || (band.variance > steepest * slack * above.variance && (past_signal || !steady))) {
      if (rises > 1) {
        noise.chance_of_growth = chance_of_growth(std::span(octaves).first(i));
        for (; i < octaves.size(); ++i) noise.ceilings.push_back(octaves[i].band.variance);
        return;
      }
      bands.back().octaves += band.octaves;
      rises = 0;
      past_signal = true;
    } else if (opens_a_band(std::span(octaves).subspan(i), above, rises > 0, steepest)) {
      rises = band.variance > 2 * above.variance ? rises + 1 : 0;
      bands.push_back(band);
    } else {
      rises = 0;
      bands.back() = pooled(above, band);
    }
  }
  if (past_signal || bands.size() == 1) return;
  noise.chance_of_growth = chance_of_growth(octaves);
  noise.ceilings.assign(unseen_octaves, std::numeric_limits<double>::infinity());
}

/// Leaves what the sensor adds before it rounds. `misfit` is what the model and the rounding alone leave in the
/// fastest octave.
void take_out_rounding(Noise& noise, double misfit) {
  Band& fastest = noise.bands[0];
  const double total = fastest.variance;
  const double step = noise.rounding.step;
  // Noise of a third of a count makes the rounding's error white (Sheppard). Less only makes the last count
  // flicker, in proportion to its sd.
  constexpr double dithered = 0.17;
  double own = total - std::max(misfit, step * step / 12);
  if (total < dithered * step * step) own = std::min(total - misfit, std::numbers::pi * std::pow(total / step, 2));
  if (total < misfit * (1 + 4 / std::sqrt(fastest.freedom))) own = 0;
  for (Band& band : noise.bands) band.variance = std::max(band.variance - (total - own), 0.0);
  if (own > 0 && misfit < total) fastest.freedom = std::max(fastest.freedom * std::pow(1 - misfit / total, 2), 1.0);
}

}  // namespace

NoiseEvidence noise_evidence(std::span<const double> times, std::vector<double> logged,
                             Explanations explanations) {
  NoiseEvidence evidence;
  const Eigen::MatrixXd& machines = explanations.machines;
  if (machines.cols() > 0) evidence.rounding = find_rounding(logged, {machines.data(), logged.size()});
  explanations.twins = explanations.twins.unaryExpr(evidence.rounding);
  evidence.silent_at_rest = blank_rests(logged, evidence.rounding.step);
  evidence.octaves = residues(times, logged, explanations, evidence.rounding.step);
  return evidence;
}

std::vector<Noise> estimate_noise(std::vector<NoiseEvidence> logs) {
  const std::vector<double> scales = level_logs(logs);
  Noise shared{.profile = find_profile(logs)};
  const std::vector<Octave> octaves = pooled_octaves(logs, shared.profile);
  if (!octaves.empty()) find_bands(shared, octaves);
  std::vector<Noise> each(logs.size(), shared);
  for (std::size_t i = 0; i < logs.size(); ++i) {
    Noise& noise = each[i];
    noise.rounding = logs[i].rounding;
    noise.silent_at_rest = logs[i].silent_at_rest;
    if (noise.silent_at_rest && logs[i].octaves.empty()) noise.bands = {{}};
    if (octaves.empty()) continue;
    for (Band& band : noise.bands) {
      band.variance *= scales[i];
      if (scales[i] != 1) band.freedom = std::min(band.freedom, logs[i].octaves[0].freedom);
    }
    for (double& ceiling : noise.ceilings) ceiling *= scales[i];
    take_out_rounding(noise, octaves[0].misfit * scales[i]);
  }
  return each;
}

}  // namespace uq::stats
