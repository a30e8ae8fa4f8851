// Coloured noise is made in the frequency domain, over at least twice the log's length so that its ends are
// not joined. Its size is drawn from the scaled inverse chi-squared posterior.

#include "stats/noise/noise.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <complex>
#include <numbers>
#include <random>
#include <unsupported/Eigen/FFT>
#include <vector>

#include "stats/describe.hpp"

namespace uq::stats {
namespace {

Eigen::ArrayXd in_this_log(const Noise& noise, const Eigen::ArrayXd& octaves) {
  return (noise.scale * octaves - noise.less).max(noise.least);
}

double variance_of(const Eigen::ArrayXd& octaves) {
  double variance = octaves[octaves.size() - 1];
  for (const double faster : octaves.reverse()) variance = (variance + faster) / 2;
  return variance;
}

/// Keeps the variance of normal errors. Short tails come from moving each towards a uniform distribution, and
/// long ones from a lognormal scale.
void give_tails(std::vector<double>& errors, double sd, double kurtosis, const sampling::Key& key,
                std::uint64_t lane) {
  constexpr double of_uniform = -1.2;
  constexpr double correlation = 0.977;  // Of a normal value with its uniform image.
  if (kurtosis > 0) {
    const double spread = std::sqrt(std::log1p(kurtosis / 3) / 4);
    std::vector<double> scales(errors.size());
    key.normals(lane, 0, scales);
    for (std::size_t i = 0; i < errors.size(); ++i) errors[i] *= std::exp(spread * (scales[i] - spread));
  } else if (kurtosis < 0 && sd > 0) {
    const double way = std::min(kurtosis / of_uniform, 1.0);
    const double size = std::sqrt(1 - 2 * (1 - correlation) * way * (1 - way));
    for (double& error : errors)
      error =
          std::lerp(error, std::numbers::sqrt3 * sd * std::erf(error / sd / std::numbers::sqrt2), way) / size;
  }
}

std::vector<double> white(double sd, std::size_t samples, const sampling::Key& key, std::uint64_t lane) {
  std::vector<double> errors(samples);
  key.normals(lane, 0, errors);
  for (double& error : errors) error *= sd;
  return errors;
}

/// The amplitude at the two ends of an octave. Multiwavelets carry some power from each octave into its
/// faster neighbour. The exponents undo that for a Gauss-Markov process, to a few percent in its steps and
/// its variance.
std::array<double, 2> amplitudes_of(const Eigen::ArrayXd& octaves, Eigen::Index octave) {
  const auto at = [&](Eigen::Index i) { return octaves[std::min(i, octaves.size() - 1)]; };
  const auto growth = [&](Eigen::Index i) {
    return at(i) > 0 ? std::clamp(at(i + 1) / at(i), 0.1, 16.0) : 1;
  };
  const double below = growth(octave);
  const double above = growth(std::max<Eigen::Index>(octave - 1, 0));
  const double variance = at(octave) * std::pow(below, -0.4) * std::pow(above, 0.235);
  const double fast = std::pow(above, -0.25);
  const double slow = std::pow(below, 0.25);
  const double size = std::sqrt(3 * variance / (fast * fast + fast * slow + slow * slow));
  return {size * fast, size * slow};
}

std::vector<double> coloured(const Eigen::ArrayXd& octaves, std::size_t samples, const sampling::Key& key,
                             std::uint64_t lane) {
  const std::size_t half = std::bit_ceil(std::max<std::size_t>(samples, 2));
  std::vector<double> values(2 * half + 2);
  key.normals(lane, 0, values);
  std::vector<std::complex<double>> spectrum(half + 1);
  Eigen::Index octave = 0;
  for (std::size_t end = half; end > 0; end /= 2, ++octave) {
    const auto [fast, slow] = amplitudes_of(octaves, octave);
    const double scale = std::sqrt(static_cast<double>(half));
    for (std::size_t k = end / 2 + 1; k <= end; ++k) {
      const double size =
          scale * std::lerp(slow, fast, (2 * static_cast<double>(k) - 1) / static_cast<double>(end) - 1);
      spectrum[k] = {size * values[2 * k], size * values[2 * k + 1]};
    }
    if (end == 1) spectrum[0] = std::numbers::sqrt2 * scale * slow * values[0];
  }
  spectrum[half] = std::numbers::sqrt2 * spectrum[half].real();
  thread_local Eigen::FFT<double> transform({}, Eigen::FFT<double>::HalfSpectrum);  // It keeps its plans.
  transform.inv(values.data(), spectrum.data(), static_cast<Eigen::Index>(2 * half));
  values.resize(samples);
  return values;
}

std::vector<double> errors_of(const Noise& noise, std::span<const double> times, std::size_t samples,
                              const sampling::Key& key, std::uint64_t lane, sampling::Stream& stream) {
  Eigen::ArrayXd octaves =
      in_this_log(noise, noise.spectra->col(static_cast<Eigen::Index>(stream.below(noise.spectra->cols()))));
  if (std::isfinite(noise.freedom))
    octaves *= noise.freedom / std::chi_squared_distribution(noise.freedom)(stream);
  const double sd = std::sqrt(variance_of(octaves));
  std::vector<double> errors = octaves.maxCoeff() == octaves.minCoeff()
                                   ? white(sd, samples, key, lane)
                                   : coloured(octaves, samples, key, lane);
  for (std::size_t i = 1; i < times.size() && noise.correlation_time > 0; ++i) {
    const double kept = std::exp((times[i - 1] - times[i]) / noise.correlation_time);
    errors[i] = kept * errors[i - 1] + std::sqrt(1 - kept * kept) * errors[i];
  }
  give_tails(errors, sd, noise.tails.kurtosis + noise.tails.error * stream.normal(), key, ~lane);
  return errors;
}

/// Scales the errors by what the signal does around each.
void shape(std::vector<double>& errors, std::span<const double> signal, const Noise& noise, double at_rest) {
  const auto& [even, size, slope] = noise.profile;
  if (size == 0 && slope == 0 && at_rest == 1) return;
  for (std::size_t i = 0; i < signal.size() && signal.size() > 1; ++i) {
    // The lesser of the two, so that a jump is no slope.
    const double change = std::fmin(std::abs(signal[i] - signal[i > 0 ? i - 1 : 1]),
                                    std::abs(signal[i] - signal[i + 1 < signal.size() ? i + 1 : i - 1]));
    if (change == 0) errors[i] *= at_rest;
    errors[i] *= std::sqrt(even + size * signal[i] * signal[i] + slope * std::fmax(change * change, 0));
  }
}

}  // namespace

double Rounding::operator()(double value) const {
  return step > 0 ? origin + step * std::nearbyint((value - origin) / step) : value;
}

Noise Noise::of_variance(double variance) {
  return {.spectra = std::make_shared<const Eigen::ArrayXXd>(Eigen::ArrayXXd::Constant(1, 1, variance))};
}

Eigen::ArrayXd Noise::octaves() const {
  Eigen::ArrayXd medians(spectra->rows());
  for (Eigen::Index i = 0; i < medians.size(); ++i)
    medians[i] = quantile_of(as_span(spectra->row(i).eval()), 0.5);
  return in_this_log(*this, medians);
}

bool Noise::is_coloured() const {
  constexpr double plain = 2;
  return correlation_time > 0 || (is_known() && octaves().maxCoeff() > plain * octaves()[0]);
}

double Noise::sd() const { return is_known() ? std::sqrt(variance_of(octaves())) : std::nan(""); }

void Noise::corrupt(std::span<double> signal, std::span<const double> times, const sampling::Key& key,
                    std::uint64_t copy, std::uint32_t run) const {
  const std::uint64_t lane = copy << 32U;
  sampling::Stream stream(key, lane);
  const std::array chances{stream.uniform(), stream.uniform(), stream.uniform()};
  if (!is_silent()) {
    std::vector<double> errors = errors_of(*this, times, signal.size(), key, lane + 1 + run, stream);
    // A count may flicker even at rest, so copies differ in how much noise they keep there.
    shape(errors, signal, *this, std::clamp(1 + 2 * (chances[2] - silence_at_rest), 0.0, 1.0));
    for (std::size_t i = 0; i < signal.size(); ++i)
      signal[i] = std::clamp(signal[i] + errors[i], std::fmin(rails.low, signal[i]),
                             std::fmax(rails.high, signal[i]));
  }
  if (rounding.step == 0) return;
  // The rig may lie anywhere within a count, even if all machines lie at one place in it. So some copies are
  // rounded to a shifted grid.
  constexpr double shifted = 0.25;
  Rounding grid = rounding;
  if (chances[0] < shifted) grid.origin += grid.step * chances[1];
  for (double& value : signal) value = grid(value);
}

}  // namespace uq::stats
