#include "sampling/shape.hpp"

#include <cmath>
#include <numbers>
#include <utility>

#include "sampling/normal.hpp"

// The families whose tails have closed forms.
namespace uq::sampling {
namespace {

/// log(1 - exp(x)) for x <= 0.
double log_of_rest(double x) {
  return x > -std::numbers::ln2 ? std::log(-std::expm1(x)) : std::log1p(-std::exp(x));
}

double sign_of(Tail tail) { return tail == Tail::lower ? 1 : -1; }

/// log(1 - exp(-exp(x))), a tail of both extreme-value families, and its inverse.
double log_extreme(double x) { return x < -40 ? x : log_of_rest(-std::exp(x)); }
double inverse_log_extreme(double y) { return y < -40 ? y : std::log(-log_of_rest(y)); }

class Normal final : public Shape {
 public:
  Normal(double mean, double sd) : mean_(mean), sd_(sd) { moments = {mean, sd}; }

  [[nodiscard]] double log_tail(Tail tail, double value) const override {
    return log_normal_cdf(sign_of(tail) * (value - mean_) / sd_);
  }
  [[nodiscard]] double value_at(Tail tail, double log_tail) const override {
    return mean_ + sign_of(tail) * sd_ * normal_quantile_of_log(log_tail);
  }
  [[nodiscard]] double log_density(double value) const override {
    return log_normal_density((value - mean_) / sd_) - std::log(sd_);
  }

 private:
  double mean_;
  double sd_;
};

class Uniform final : public Shape {
 public:
  Uniform(double min, double max) {
    lowest = min;
    highest = max;
    moments = {min + (max - min) / 2, (max - min) / std::sqrt(12.0)};
  }

  [[nodiscard]] double log_tail(Tail tail, double value) const override {
    return std::log((tail == Tail::lower ? value - lowest : highest - value) / (highest - lowest));
  }
  [[nodiscard]] double value_at(Tail tail, double log_tail) const override {
    return (tail == Tail::lower ? lowest : highest) + sign_of(tail) * std::exp(log_tail) * (highest - lowest);
  }
  [[nodiscard]] double log_density(double /*value*/) const override { return -std::log(highest - lowest); }
};

class Triangular final : public Shape {
 public:
  Triangular(double min, double mode, double max) : mode_(mode) {
    lowest = min;
    highest = max;
    const double rise = mode - min;
    const double fall = max - mode;
    moments = {mode + (fall - rise) / 3, std::sqrt((rise * rise + rise * fall + fall * fall) / 18)};
  }

  [[nodiscard]] double log_tail(Tail tail, double value) const override {
    const Tail side = side_of(value);
    const double beyond = std::log(height(value) * std::abs(value - end(side)) / (highest - lowest));
    return side == tail ? beyond : log_of_rest(beyond);
  }
  [[nodiscard]] double value_at(Tail tail, double log_tail) const override {
    if (std::exp(log_tail) > std::abs(mode_ - end(tail)) / (highest - lowest)) {
      tail = tail == Tail::lower ? Tail::upper : Tail::lower;
      log_tail = log_of_rest(log_tail);
    }
    const double reach = std::sqrt(std::abs(mode_ - end(tail))) * std::sqrt(highest - lowest);
    return end(tail) + sign_of(tail) * reach * std::exp(log_tail / 2);
  }
  [[nodiscard]] double log_density(double value) const override {
    return std::log(2 * height(value) / (highest - lowest));
  }

 private:
  [[nodiscard]] double end(Tail tail) const { return tail == Tail::lower ? lowest : highest; }
  [[nodiscard]] Tail side_of(double value) const {
    return value < mode_ || mode_ == highest ? Tail::lower : Tail::upper;
  }
  /// 0 at the ends and 1 at the mode.
  [[nodiscard]] double height(double value) const {
    const double foot = end(side_of(value));
    return std::abs((value - foot) / (mode_ - foot));
  }

  double mode_;
};

/// Of maxima for a positive scale, and of minima for a negative one.
class Gumbel final : public Shape {
 public:
  Gumbel(double location, double scale) : location_(location), scale_(scale) {}

  [[nodiscard]] double log_tail(Tail tail, double value) const override {
    const double x = (location_ - value) / scale_;
    return is_long(tail) ? log_extreme(x) : -std::exp(x);
  }
  [[nodiscard]] double value_at(Tail tail, double log_tail) const override {
    return location_ - scale_ * (is_long(tail) ? inverse_log_extreme(log_tail) : std::log(-log_tail));
  }
  [[nodiscard]] double log_density(double value) const override {
    const double x = (location_ - value) / scale_;
    return x - std::exp(x) - std::log(std::abs(scale_));
  }

 private:
  [[nodiscard]] bool is_long(Tail tail) const { return (tail == Tail::upper) == (scale_ > 0); }

  double location_;
  double scale_;
};

/// A value whose logarithm has the inner shape.
class Exponentiated final : public Shape {
 public:
  explicit Exponentiated(std::unique_ptr<Shape> inner) : inner_(std::move(inner)) {
    lowest = std::exp(inner_->lowest);
    highest = std::exp(inner_->highest);
  }

  [[nodiscard]] double log_tail(Tail tail, double value) const override {
    return inner_->log_tail(tail, std::fmin(std::fmax(std::log(value), inner_->lowest), inner_->highest));
  }
  [[nodiscard]] double value_at(Tail tail, double log_tail) const override {
    return std::exp(inner_->value_at(tail, log_tail));
  }
  [[nodiscard]] double log_density(double value) const override {
    const double logarithm = std::log(std::fmax(value, std::numeric_limits<double>::min()));
    return inner_->log_density(logarithm) - logarithm;
  }

 private:
  std::unique_ptr<Shape> inner_;
};

std::unique_ptr<Shape> make_weibull(double shape, double scale) {
  return std::make_unique<Exponentiated>(std::make_unique<Gumbel>(std::log(scale), -1 / shape));
}

}  // namespace

Moments log_moments(const Moments& value) {
  const double variance = std::log1p((value.sd / value.mean) * (value.sd / value.mean));
  return {std::log(value.mean) - variance / 2, std::sqrt(variance)};
}

std::unique_ptr<Shape> make_shape(const Distribution& distribution) {
  const std::vector<double>& a = distribution.arguments;
  switch (distribution.family) {
    case Family::normal:
      return std::make_unique<Normal>(a[0], a[1]);
    case Family::lognormal: {
      const Moments logarithm = log_moments({a[0], a[1]});
      auto shape = std::make_unique<Exponentiated>(std::make_unique<Normal>(logarithm.mean, logarithm.sd));
      shape->moments = {a[0], a[1]};
      return shape;
    }
    case Family::uniform:
      return std::make_unique<Uniform>(distribution.min, distribution.max);
    case Family::loguniform: {
      auto shape = std::make_unique<Exponentiated>(
          std::make_unique<Uniform>(std::log(distribution.min), std::log(distribution.max)));
      shape->lowest = distribution.min;
      shape->highest = distribution.max;
      return shape;
    }
    case Family::triangular:
      return std::make_unique<Triangular>(distribution.min, a[0], distribution.max);
    case Family::weibull:
      return make_weibull(a[0], a[1]);
    case Family::exponential:
      return make_weibull(1, a[0]);
    case Family::gumbel:
      return std::make_unique<Gumbel>(a[0], a[1]);
    default:
      return make_special_shape(distribution);
  }
}

}  // namespace uq::sampling
