#include <boost/math/distributions/beta.hpp>
#include <boost/math/distributions/gamma.hpp>
#include <boost/math/distributions/students_t.hpp>

#include "sampling/shape.hpp"

namespace uq::sampling {
namespace {

namespace policies = boost::math::policies;

// Draws are made on worker threads, where nothing may throw.
using Quiet = policies::policy<
    policies::promote_double<false>, policies::domain_error<policies::ignore_error>,
    policies::overflow_error<policies::ignore_error>, policies::evaluation_error<policies::ignore_error>,
    policies::pole_error<policies::ignore_error>, policies::rounding_error<policies::ignore_error>>;

/// origin + scale * x, where x has one of Boost's distributions.
template <typename Standard>
class Scaled final : public Shape {
 public:
  Scaled(Standard standard, double origin, double scale)
      : standard_(standard), origin_(origin), scale_(scale) {}

  [[nodiscard]] double log_tail(Tail tail, double value) const override {
    if (value <= lowest || value >= highest)
      return (value <= lowest) == (tail == Tail::lower) ? -unbounded : 0;
    const double x = (value - origin_) / scale_;
    return std::log(tail == Tail::lower ? cdf(standard_, x) : cdf(complement(standard_, x)));
  }
  [[nodiscard]] double value_at(Tail tail, double log_tail) const override {
    const double share = std::exp(log_tail);
    if (share == 0) return tail == Tail::lower ? lowest : highest;
    return origin_ + scale_ * (tail == Tail::lower ? quantile(standard_, share)
                                                   : quantile(complement(standard_, share)));
  }
  [[nodiscard]] double log_density(double value) const override {
    return std::log(pdf(standard_, (value - origin_) / scale_) / scale_);
  }

 private:
  Standard standard_;
  double origin_;
  double scale_;
};

template <typename Standard>
std::unique_ptr<Shape> scaled_shape(Standard standard, double origin, double scale) {
  return std::make_unique<Scaled<Standard>>(standard, origin, scale);
}

}  // namespace

std::unique_ptr<Shape> make_special_shape(const Distribution& distribution) {
  const std::vector<double>& a = distribution.arguments;
  std::unique_ptr<Shape> shape;
  if (distribution.family == Family::beta) {
    const double width = distribution.max - distribution.min;
    const double share = a[0] / (a[0] + a[1]);
    shape = scaled_shape(boost::math::beta_distribution<double, Quiet>{a[0], a[1]}, distribution.min, width);
    shape->lowest = distribution.min;
    shape->highest = distribution.max;
    shape->moments = {distribution.min + width * share,
                      width * std::sqrt(share * (1 - share) / (a[0] + a[1] + 1))};
  } else if (distribution.family == Family::gamma) {
    shape = scaled_shape(boost::math::gamma_distribution<double, Quiet>{a[0]}, 0, a[1]);
    shape->lowest = 0;
    shape->moments = {a[0] * a[1], std::sqrt(a[0]) * a[1]};
  } else {
    const double freedom = a[2];
    shape = scaled_shape(boost::math::students_t_distribution<double, Quiet>{freedom}, a[0], a[1]);
    shape->tail_index = freedom;
    if (freedom > 2) shape->moments = {a[0], a[1] * std::sqrt(freedom / (freedom - 2))};
  }
  return shape;
}

}  // namespace uq::sampling
