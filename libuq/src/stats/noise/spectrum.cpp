// From the fastest octave down, one counts as noise if the model's own machines do not leave as much, and it
// either grows no faster than a random walk or is steady along the log. The slow octaves have few values, and
// the slowest none. So they come from the posterior of white noise plus a Gauss-Markov process, fitted to as
// many of the slow octaves as that describes (after Guerrier, Skaloud, Stebler and Victoria-Feser, 2013).

#include "stats/noise/spectrum.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace uq::stats {
namespace {

using Eigen::Index;

constexpr Index spectra = 128;
constexpr Index unseen_octaves = 5;
constexpr double rise = 1.8;  // From one octave to the next.

/// A variance, moved by `errors` standard errors.
double moved(const Octave& octave, double errors) {
  return octave.variance * std::exp(errors * std::sqrt(2 / octave.freedom));
}

/// Whether the model's own machines could have left it.
bool is_hidden(const Octave& octave, double noise) {
  // A rig far from the model leaves much more. That counts where the spectrum rises, and where the regression
  // had too few values to take it out.
  constexpr double few_values = 4;
  const double misfit =
      octave.misfit * (octave.freedom < few_values || octave.variance > rise * noise ? 50 : 10);
  return octave.variance < misfit && noise < misfit;
}

std::vector<bool> noise_octaves(std::span<const Octave> octaves, bool& has_signal) {
  constexpr double steepest = 4.6;  // A random walk grows fourfold an octave, and a little more at first.
  constexpr double doubt = 1.7;     // Standard errors
  std::vector<bool> is_noise{true};
  double above = octaves[0].variance;
  double floor = 0;  // The white part, once the spectrum has been flat.
  double most = moved(octaves[0], doubt);
  std::size_t rising_from = 1;
  std::size_t i = 1;
  for (; i < octaves.size() && !is_hidden(octaves[i], above); ++i) {
    const Octave& octave = octaves[i];
    most = floor + steepest * (most - floor);
    const bool steep = moved(octave, -doubt) > most;
    has_signal = steep && !octave.steady;
    if (has_signal) break;
    is_noise.push_back(true);
    if (!(octave.variance > rise * above)) {
      floor = std::min(moved(octave, -doubt), above);
      rising_from = i + 1;
    }
    most = std::max(steep ? moved(octave, doubt) : std::min(most, moved(octave, doubt)), floor);
    above = octave.variance;
  }
  // What rose out of the floor just before a signal is its skirt.
  if (has_signal && floor > 0) is_noise.resize(rising_from);
  above = octaves[is_noise.size() - 1].variance;
  is_noise.resize(std::min(i + 1, octaves.size()), false);
  // Past a signal, a further rise may be the signal too.
  for (++i; i < octaves.size(); ++i) {
    const bool rises = octaves[i].variance > rise * above;
    is_noise.push_back(!rises && !is_hidden(octaves[i], above));
    has_signal = has_signal || (moved(octaves[i], -doubt) > steepest * most && !is_hidden(octaves[i], above));
  }
  return is_noise;
}

/// White noise, plus a process that is `ratio` times as strong below the octave `knee`.
struct Shape {
  double ratio = 0;
  double knee = 0;
  double prior = 1;
  double scale = 0;
  double deviance = 0;

  /// The process's part is what the multiwavelets make of a Lorentzian, to within 5 %.
  [[nodiscard]] double at(Index octave) const {
    const double x = std::exp2(knee - static_cast<double>(octave));
    const double aliased = octave == 0 ? 0.68 : (octave == 1 ? 0.92 : 1);
    return 1 + ratio / (1 + x * (0.6 + aliased * x));
  }
};

/// White noise first. The process of the others may be too slow to have levelled off by the octave `last`.
std::vector<Shape> candidates(Index first, Index last) {
  constexpr Index beyond = 1;
  constexpr int hidden_white = 8;  // Half-octaves of strength past which the white part does not show.
  constexpr double odds_on_white = 2;
  std::vector<Shape> shapes{{.prior = 0}};
  for (Index half = 2 * (first - 1); half <= 2 * (last + beyond); ++half) {
    const double knee = static_cast<double>(half) / 2;
    const Index strengths = 2 * (half - 2 * (first - 1)) + hidden_white;
    // What takes much of the log to wander is more likely the rig's doing.
    const double prior = std::exp2(-std::max(knee - static_cast<double>(last - 3), 0.0));
    shapes[0].prior += odds_on_white * prior;
    for (Index strength = 0; strength < strengths; ++strength)
      shapes.push_back(
          {std::exp2(static_cast<double>(strength) / 2), knee, prior / static_cast<double>(strengths)});
  }
  return shapes;
}

/// The octaves that are not noise only bound it. No shape is trusted to better than a tenth in any octave.
void fit(Shape& shape, std::span<const Octave> octaves, const std::vector<bool>& is_noise, Index first) {
  constexpr double most_freedom = 200;
  double freedom = 0;
  for (Index i = first; i < std::ssize(octaves); ++i) {
    if (!is_noise[i]) continue;
    shape.scale += octaves[i].freedom * octaves[i].variance / shape.at(i);
    freedom += octaves[i].freedom;
  }
  shape.scale /= freedom;
  for (Index i = first; i < std::ssize(octaves); ++i) {
    const double ratio = std::max(octaves[i].variance / (shape.scale * shape.at(i)), 1e-3);
    if (is_noise[i] || ratio < 1)
      shape.deviance += (ratio - 1 - std::log(ratio)) / (1 / octaves[i].freedom + 1 / most_freedom);
  }
}

}  // namespace

Spectra likely_spectra(std::span<const Octave> octaves) {
  constexpr double many_values = 100;
  Spectra found;
  const std::vector<bool> is_noise = noise_octaves(octaves, found.has_signal);
  const Index last = is_noise.rend() - std::ranges::find(is_noise.rbegin(), is_noise.rend(), true) - 1;
  if (!(octaves[last].variance > 0))
    return {Eigen::ArrayXXd::Constant(1, 1, octaves[0].variance), octaves[0].freedom, found.has_signal};

  Index first = 0;
  std::vector<Shape> shapes;
  double least = 0;
  for (;; ++first) {
    if (!is_noise[first]) continue;
    shapes = candidates(first, last);
    for (Shape& shape : shapes) fit(shape, octaves, is_noise, first);
    least = std::ranges::min(shapes, {}, &Shape::deviance).deviance;
    const auto count = static_cast<double>(last - first + 1);
    if (first == last || least < count + 3 * std::sqrt(2 * count)) break;
  }
  found.is_plain = first == 0 && !found.has_signal && octaves[0].freedom >= many_values;
  for (Index i = first; i <= last; ++i) found.freedom += is_noise[i] ? octaves[i].freedom : 0;

  std::vector<double> weights;  // Cumulative
  weights.reserve(shapes.size());
  for (const Shape& shape : shapes) {
    weights.push_back((weights.empty() ? 0 : weights.back()) +
                      shape.prior * std::exp((least - shape.deviance) / 2));
  }
  Eigen::ArrayXXd& all = found.variances = Eigen::ArrayXXd(last + 1 + unseen_octaves, spectra);
  for (Index k = 0; k < spectra; ++k) {
    const double place = weights.back() * (static_cast<double>(k) + 0.5) / spectra;
    const Shape& shape = shapes[std::ranges::lower_bound(weights, place) - weights.begin()];
    for (Index i = 0; i < all.rows(); ++i) {
      const double seen = i < first && !is_noise[i] ? all(i - 1, k) : octaves[std::min(i, last)].variance;
      all(i, k) = i < first ? seen : shape.scale * shape.at(i);
    }
  }
  return found;
}

}  // namespace uq::stats
