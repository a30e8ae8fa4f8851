#include "stats/verdict/convolution.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "stats/describe.hpp"
#include "stats/shares.hpp"

namespace uq::stats {

Convolution::Convolution(const std::vector<double>& sorted, double noise, double freedom)
    : sorted_(sorted), noise_(noise), freedom_(freedom) {
  if (noise == 0) return;
  for (std::size_t i = 1; i < cells; ++i) {
    const double squeezed = 2 * static_cast<double>(i) / cells - 1;
    table_.at(i) = t_cdf(squeezed / (1 - std::abs(squeezed)), freedom);
  }
  table_.back() = 1;
}

Convolution::Side Convolution::beyond(double value, double sign) const {
  double sum = 0;
  double squares = 0;
  for (const double difference : sorted_) {
    const double chance = noise_below(sign * (value - difference));
    sum += chance;
    squares += chance * chance;
  }
  const auto count = static_cast<double>(sorted_.size());
  return {sum / count, std::max(0.0, squares / count - (sum / count) * (sum / count))};
}

double Convolution::at(double share) const {
  if (noise_ == 0) return quantile(sorted_, share);
  const double shift = noise_ * t_quantile(share, freedom_);
  double low = sorted_.front() + shift;
  double high = sorted_.back() + shift;
  const double close_enough = 1e-5 * (noise_ + quantile(sorted_, 0.75) - quantile(sorted_, 0.25));
  for (int halving = 0; halving < 100 && high - low > close_enough; ++halving) {
    const double middle = std::midpoint(low, high);
    (beyond(middle, 1).share < share ? low : high) = middle;
  }
  return std::midpoint(low, high);
}

/// Interpolates Student's distribution function, which is tabulated at equal steps of t / (1 + abs(t)).
double Convolution::noise_below(double value) const {
  if (noise_ == 0) return value >= 0 ? 1 : 0;
  const double place = (value / (noise_ + std::abs(value)) + 1) * (cells / 2.0);
  const std::size_t cell = std::min(static_cast<std::size_t>(place), cells - 1);
  return table_[cell] + (place - static_cast<double>(cell)) * (table_[cell + 1] - table_[cell]);
}

}  // namespace uq::stats
