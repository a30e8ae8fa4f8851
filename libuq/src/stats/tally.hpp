#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "results/estimates.hpp"
#include "stats/histogram.hpp"

namespace uq::stats {

/// How a column of values came about, which decides its Monte Carlo errors.
struct Layout {
  std::uint32_t runs = 1;  // So many values in a row belong to one machine.
  int replicates = 0;  // Machines are dealt in turn to so many independent designs; 0 if all are independent.
  bool random = true;  // False if nothing is drawn.
};

/// Sums up a stream of values, NaN being absent. The result does not depend on how the stream is cut into
/// blocks. It keeps the first values. While that is all of them, the median and the 95 % range are exact
/// order statistics; beyond, they come from a `Histogram`, with an error far below the Monte Carlo error.
class Tally {
 public:
  /// `expected` values will come, of which about `most_kept` are kept.
  Tally(const Layout& layout, std::uint64_t expected, std::size_t most_kept);

  void add(std::span<const double> values);

  /// Call once, after the last `add`.
  [[nodiscard]] results::Spread finish(bool with_quantiles = true);

  /// The first values, in order, absent ones included.
  [[nodiscard]] std::span<const double> kept() const { return kept_; }

 private:
  void count(std::span<const double> values);
  void count_kept();

  Layout layout_;
  std::size_t most_kept_;
  std::vector<double> kept_;
  std::size_t counted_ = 0;      // Of the kept values.
  std::vector<double> pending_;  // Beyond the kept values, and short of a chunk.
  bool overflowed_ = false;
  std::optional<Histogram> histogram_;
  std::uint64_t count_ = 0;
  double mean_ = 0;
  double squares_ = 0;  // Of deviations from the mean.
};

}  // namespace uq::stats
