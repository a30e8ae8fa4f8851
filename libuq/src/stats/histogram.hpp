#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace uq::stats {

/// Orders any number of values in bounded memory. A bin is 1/256 as wide as its distance from the centre plus
/// a typical deviation, and knows its least and greatest value, so that a value that recurs comes back
/// exactly.
class Histogram {
 public:
  struct Bin {
    double least = 0;
    double greatest = 0;
    std::uint64_t count = 0;
  };
  /// A bin, and how many values lie in the bins before it.
  struct Place {
    Bin bin;
    std::uint64_t before = 0;
  };

  /// `typical` sets the centre and the scale, and is not counted.
  explicit Histogram(std::span<const double> typical);

  /// Leaves NaN out.
  void add(std::span<const double> values);

  /// The bins that hold anything, ascending.
  [[nodiscard]] std::vector<Place> places() const;

 private:
  double centre_ = 0;
  double per_scale_ = 1;
  std::vector<Bin> bins_;
};

}  // namespace uq::stats
