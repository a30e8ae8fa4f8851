// Coloured noise is made in the frequency domain, over at least twice the log's length so that its ends are
// not joined. Each band's variance is drawn from its scaled inverse chi-squared posterior.

#include "stats/noise/noise.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <complex>
#include <numbers>
#include <random>
#include <unsupported/Eigen/FFT>

namespace uq::stats {
namespace {

/// The variance of each octave, fastest first.
std::vector<double> drawn_octaves(const Noise& noise, sampling::Stream& stream) {
  constexpr double growth = 4;  // That of a random walk.
  std::vector<double> octaves;
  for (const Noise::Band& band : noise.bands) {
    const double chance =
        std::isinf(band.freedom) ? 1 : band.freedom / std::chi_squared_distribution(band.freedom)(stream);
    octaves.insert(octaves.end(), band.octaves, band.variance * chance);
  }
  for (const double ceiling : noise.ceilings) {
    if (stream.uniform() > noise.chance_of_growth) break;
    octaves.push_back(std::min(growth * octaves.back(), ceiling));
  }
  return octaves;
}

std::vector<double> coloured(const std::vector<double>& octaves, std::size_t samples, const sampling::Key& key,
                             std::uint64_t lane) {
  const std::size_t half = std::bit_ceil(std::max<std::size_t>(samples, 2));
  std::vector<double> values(2 * half + 2);
  key.normals(lane, 0, values);
  std::vector<std::complex<double>> spectrum(half + 1);
  std::size_t octave = 0;
  for (std::size_t end = half; end > 0; end /= 2, ++octave) {
    const double size = std::sqrt(octaves[std::min(octave, octaves.size() - 1)] * static_cast<double>(half));
    for (std::size_t k = end / 2 + 1; k <= end; ++k) spectrum[k] = {size * values[2 * k], size * values[2 * k + 1]};
    if (end == 1) spectrum[0] = std::numbers::sqrt2 * size * values[0];
  }
  spectrum[half] = std::numbers::sqrt2 * spectrum[half].real();
  thread_local Eigen::FFT<double> transform({}, Eigen::FFT<double>::HalfSpectrum);  // It keeps its plans.
  transform.inv(values.data(), spectrum.data(), static_cast<Eigen::Index>(2 * half));
  values.resize(samples);
  return values;
}

std::vector<double> errors_of(const Noise& noise, std::span<const double> times, std::size_t samples,
                              const sampling::Key& key, std::uint64_t lane, sampling::Stream& stream) {
  const std::vector<double> octaves = drawn_octaves(noise, stream);
  if (noise.bands.size() > 1) return coloured(octaves, samples, key, lane);
  std::vector<double> errors(samples);
  key.normals(lane, 0, errors);
  for (std::size_t i = 1; i < times.size() && noise.correlation_time > 0; ++i) {
    const double kept = std::exp((times[i - 1] - times[i]) / noise.correlation_time);
    errors[i] = kept * errors[i - 1] + std::sqrt(1 - kept * kept) * errors[i];
  }
  const double sd = std::sqrt(octaves[0]);
  for (double& error : errors) error *= sd;
  return errors;
}

/// Scales the errors by what the signal does around each.
void shape(std::vector<double>& errors, std::span<const double> signal, const Noise& noise) {
  const auto& [even, size, slope] = noise.profile;
  if (size == 0 && slope == 0 && !noise.silent_at_rest) return;
  for (std::size_t i = 0; i < signal.size() && signal.size() > 1; ++i) {
    // The lesser of the two, so that a jump is no slope.
    const double change = std::fmin(std::abs(signal[i] - signal[i > 0 ? i - 1 : 1]),
                                    std::abs(signal[i] - signal[i + 1 < signal.size() ? i + 1 : i - 1]));
    errors[i] *= noise.silent_at_rest && change == 0
                     ? 0
                     : std::sqrt(even + size * signal[i] * signal[i] + slope * std::fmax(change * change, 0));
  }
}

}  // namespace

double Rounding::operator()(double value) const {
  return step > 0 ? origin + step * std::nearbyint((value - origin) / step) : value;
}

bool Noise::is_coloured() const {
  constexpr double plain = 2;
  return correlation_time > 0 || (is_known() && bands.back().variance > plain * bands.front().variance);
}

double Noise::sd() const {
  double variance = 0;
  double width = 1;
  for (const Band& band : bands) {
    const double left = &band == &bands.back() ? 0 : std::ldexp(width, -band.octaves);
    variance += (width - left) * band.variance;
    width = left;
  }
  return std::sqrt(variance);
}

void Noise::corrupt(std::span<double> signal, std::span<const double> times, const sampling::Key& key,
                    std::uint64_t copy, std::uint32_t run) const {
  const std::uint64_t lane = copy << 32U;
  sampling::Stream stream(key, lane);
  const std::array chances{stream.uniform(), stream.uniform()};
  if (sd() > 0) {
    std::vector<double> errors = errors_of(*this, times, signal.size(), key, lane + 1 + run, stream);
    shape(errors, signal, *this);
    for (std::size_t i = 0; i < signal.size(); ++i) signal[i] += errors[i];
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
