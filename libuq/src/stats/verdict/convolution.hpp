#pragma once

#include <array>
#include <vector>

namespace uq::stats {

/// The distribution of one of some values plus Student's t. That is integrated rather than drawn, so it adds
/// no Monte Carlo error and one value is enough.
class Convolution {
 public:
  /// The share on one side of a value, and its Monte Carlo variance times the number of values.
  struct Side {
    double share = 0;
    double variance = 0;
  };

  /// `noise` is the scale of t, and may be 0. `sorted` must outlive this.
  Convolution(const std::vector<double>& sorted, double noise, double freedom);

  /// At or below `value` for `sign` 1; at or above it for -1.
  [[nodiscard]] Side beyond(double value, double sign) const;
  /// The quantile.
  [[nodiscard]] double at(double share) const;

 private:
  static constexpr std::size_t cells = 512;

  [[nodiscard]] double noise_below(double value) const;

  const std::vector<double>& sorted_;
  double noise_;
  double freedom_;
  std::array<double, cells + 1> table_{};
};

}  // namespace uq::stats
