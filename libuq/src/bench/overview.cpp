#include "bench/overview.hpp"

#include <algorithm>
#include <cmath>

namespace uq::bench {

Extent extent_of(std::span<const double> values) {
  std::size_t gaps = 0;

  double least = std::numeric_limits<double>::infinity();
  double most = -least;
  for (const double value : values) {
    gaps += std::isnan(value) ? 1 : 0;
    // Branches, being rarely taken, are quicker than a chain of minima.
    if (value < least) [[unlikely]]
      least = value;
    if (value > most) [[unlikely]]
      most = value;
  }
  if (gaps == values.size()) return {gaps};
  return {gaps, least, most};
}

Sampling sampling_of(std::span<const double> time) {
  if (time.size() < 2) return {};
  // The median of some thousands of steps from all over the log. An odd stride cannot miss every other one.
  const std::size_t stride = (time.size() / 4096) | 1U;
  std::vector<double> steps;
  for (std::size_t row = 1; row < time.size(); row += stride) steps.push_back(time[row] - time[row - 1]);
  const auto middle = steps.begin() + (std::ssize(steps) - 1) / 2;
  std::ranges::nth_element(steps, middle);

  Sampling sampling{.span = time.back() - time.front(), .interval = *middle};
  for (std::size_t row = 1; row < time.size(); ++row) {
    const double step = time[row] - time[row - 1];
    if (step <= 2.5 * sampling.interval) {
      sampling.even = sampling.even && std::abs(step - sampling.interval) <= 0.05 * sampling.interval;
      continue;
    }
    ++sampling.pauses;
    if (step > sampling.longest_pause) {
      sampling.longest_pause = step;
      sampling.longest_pause_at = time[row - 1];
    }
  }
  return sampling;
}

}  // namespace uq::bench
