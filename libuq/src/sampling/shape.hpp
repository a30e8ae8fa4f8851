#pragma once

#include <memory>
#include <optional>

#include "sampling/plan.hpp"

namespace uq::sampling {

struct Moments {
  double mean = 0;
  double sd = 0;
};

enum class Tail { lower, upper };

/// A continuous family before truncation. Tails are logarithms, so that they hold where probabilities
/// underflow.
class Shape {
 public:
  virtual ~Shape() = default;

  /// For values from `lowest` to `highest`, infinite ones included.
  [[nodiscard]] virtual double log_tail(Tail tail, double value) const = 0;
  /// The inverse of `log_tail`. It need be accurate only for the smaller tail.
  [[nodiscard]] virtual double value_at(Tail tail, double log_tail) const = 0;
  [[nodiscard]] virtual double log_density(double value) const = 0;

  double lowest = -unbounded;
  double highest = unbounded;
  double tail_index = unbounded;   // Only moments of a lower order exist.
  std::optional<Moments> moments;  // Where quadrature would be less exact.
};

/// The moments of the logarithm of a lognormal value.
Moments log_moments(const Moments& value);

/// The arguments must already have been checked.
std::unique_ptr<Shape> make_shape(const Distribution& distribution);

/// Those of the families that rest on Boost.Math's special functions: beta, gamma and Student's t.
std::unique_ptr<Shape> make_special_shape(const Distribution& distribution);

}  // namespace uq::sampling
