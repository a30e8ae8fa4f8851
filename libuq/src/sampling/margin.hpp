#pragma once

#include <memory>
#include <span>

#include "sampling/plan.hpp"

namespace uq::sampling {

class Law;

/// The distribution of one variable, after any truncation. Immutable, cheap to copy and safe to share.
class Margin {
 public:
  /// Throws `InputError` if the arguments make no distribution.
  explicit Margin(const Distribution& distribution);

  [[nodiscard]] double quantile(double share) const;
  [[nodiscard]] double cdf(double value) const;
  /// Minus infinity outside the range. For a discrete margin, the logarithm of the value's probability.
  [[nodiscard]] double log_density(double value) const;
  [[nodiscard]] double median() const;
  /// NaN or infinite where the tails are too heavy for them.
  [[nodiscard]] double mean() const;
  [[nodiscard]] double sd() const;
  /// The ends of its range, which may be infinite.
  [[nodiscard]] double lowest() const;
  [[nodiscard]] double highest() const;
  /// `choice`, `samples`, and a distribution with no spread.
  [[nodiscard]] bool discrete() const { return !atoms().empty(); }
  /// The values of a discrete margin, rising.
  [[nodiscard]] std::span<const double> atoms() const;

  /// quantile(Phi(z)) and its inverse, accurate far into both tails.
  [[nodiscard]] double from_normal(double z) const;
  [[nodiscard]] double to_normal(double value) const;

  /// In place, and much quicker than one at a time. Shares lie strictly between 0 and 1.
  void from_normals(std::span<double> z) const;
  void from_shares(std::span<double> shares) const;

 private:
  std::shared_ptr<const Law> law_;
};

}  // namespace uq::sampling
