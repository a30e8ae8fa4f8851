#pragma once

#include <memory>
#include <span>
#include <vector>

#include "sampling/shape.hpp"

namespace uq::sampling {

/// What stands behind a `Margin`, which documents these.
class Law {
 public:
  virtual ~Law() = default;

  [[nodiscard]] virtual double quantile(double share) const = 0;
  [[nodiscard]] virtual double cdf(double value) const = 0;
  [[nodiscard]] virtual double log_density(double value) const = 0;
  [[nodiscard]] virtual Moments moments() const = 0;
  [[nodiscard]] virtual double from_normal(double z) const = 0;
  [[nodiscard]] virtual double to_normal(double value) const = 0;
  virtual void from_normals(std::span<double> z) const = 0;
  virtual void from_shares(std::span<double> shares) const = 0;
  [[nodiscard]] virtual std::span<const double> atoms() const { return {}; }

  double lowest = 0;
  double highest = 0;
};

/// Both throw `InputError` if nothing lies between `min` and `max`.
std::shared_ptr<const Law> make_continuous_law(const Distribution& distribution);
std::shared_ptr<const Law> make_discrete_law(const Distribution& distribution,
                                             const std::vector<double>& values);

/// Points for the trapezoid rule against the standard normal density, which is exact to rounding for smooth
/// functions.
struct NormalGrid {
  NormalGrid();
  std::vector<double> z;
  std::vector<double> weights;
};

}  // namespace uq::sampling
