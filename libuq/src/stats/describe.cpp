// Moments and quantiles; the Wasserstein-1 distance, which is the
// area metric of Ferson, Oberkampf and Ginzburg (2008); and the fair CRPS of Ferro (2014).

#include "stats/describe.hpp"

#include <algorithm>
#include <cmath>

#include "results/estimates.hpp"

namespace uq::stats {
namespace {

std::vector<double> without_gaps(std::span<const double> values) {
  std::vector<double> present(values.begin(), values.end());
  std::erase_if(present, [](double value) { return std::isnan(value); });
  return present;
}

}  // namespace

std::vector<double> sorted_values(std::span<const double> values) {
  std::vector<double> sorted = without_gaps(values);
  std::sort(sorted.begin(), sorted.end());
  return sorted;
}

double quantile_of(std::span<const double> values, double share) {
  std::vector<double> present = without_gaps(values);
  if (present.empty()) return results::undefined;
  // `quantile` reads two neighbours alone, so only they need be in their sorted places.
  const auto below =
      present.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(present.size() - 1));
  std::ranges::nth_element(present, below);
  if (below + 1 != present.end()) std::iter_swap(below + 1, std::min_element(below + 1, present.end()));
  return quantile(present, share);
}

double quantile(std::span<const double> sorted, double share) {
  if (sorted.empty()) return results::undefined;
  const double place = std::clamp(share, 0.0, 1.0) * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  const double beyond = place - static_cast<double>(below);
  if (beyond == 0 || sorted[below] == sorted[below + 1]) return sorted[below];
  return std::lerp(sorted[below], sorted[below + 1], beyond);
}

double mean(std::span<const double> values) {
  double running = 0;  // A running mean gives a constant back exactly.
  double count = 0;
  for (const double value : values) {
    if (!std::isnan(value)) running += (value - running) / ++count;
  }
  return count > 0 ? running : results::undefined;
}

double sd(std::span<const double> values) {
  const double centre = mean(values);
  double squares = 0;
  double count = 0;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    squares += (value - centre) * (value - centre);
    ++count;
  }
  return count > 1 ? std::sqrt(squares / (count - 1)) : results::undefined;
}

double area_between(std::span<const double> sorted, std::span<const double> other_sorted) {
  if (sorted.empty() || other_sorted.empty()) return results::undefined;
  // Integrates the gap between the quantile functions, in steps of 1 / (n m) so that the ends meet exactly.
  const std::size_t n = sorted.size();
  const std::size_t m = other_sorted.size();
  double area = 0;
  for (std::size_t at = 0; at < n * m;) {
    const std::size_t i = at / m;
    const std::size_t j = at / n;
    const std::size_t next = std::min((i + 1) * m, (j + 1) * n);
    area += std::abs(sorted[i] - other_sorted[j]) * static_cast<double>(next - at);
    at = next;
  }
  return area / static_cast<double>(n * m);
}

double area_from_uniform(std::span<const double> sorted) {
  if (sorted.empty()) return results::undefined;
  const auto count = static_cast<double>(sorted.size());
  const auto signed_square = [](double x) { return x * std::abs(x); };
  double area = 0;
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    const auto rank = static_cast<double>(i);
    area += signed_square((rank + 1) / count - sorted[i]) - signed_square(rank / count - sorted[i]);
  }
  return area / 2;
}

double fair_crps(std::span<const double> grid, double members, std::span<const double> observed) {
  if (grid.empty() || observed.empty()) return results::undefined;
  const auto size = static_cast<double>(grid.size());
  double miss = 0;
  double half_spread = 0;  // Half the mean distance between two members, drawn with replacement.
  for (std::size_t i = 0; i < grid.size(); ++i) {
    for (const double value : observed) miss += std::abs(grid[i] - value);
    half_spread += (2 * static_cast<double>(i) + 1 - size) * (grid[i] - grid[0]) / (size * size);
  }
  const double fairness = members > 1 ? members / (members - 1) : 1;
  return miss / (size * static_cast<double>(observed.size())) - fairness * half_spread;
}

}  // namespace uq::stats
