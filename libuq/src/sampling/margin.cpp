#include "sampling/margin.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "sampling/law.hpp"

namespace uq::sampling {
namespace {

/// Boost's quantiles lose their accuracy or speed outside this range of shapes.
constexpr double least_shape = 1e-2;
constexpr double greatest_shape = 1e7;

void demand(bool holds, const Distribution& distribution, std::string_view need) {
  if (holds) return;
  throw InputError(distribution.where,
                   fmt::format("a '{}' distribution needs {}", name(distribution.family), need),
                   "check its values and their units");
}

void check_shape(const Distribution& d, double shape, std::string_view key) {
  demand(shape >= least_shape && shape <= greatest_shape, d,
         fmt::format("'{}' from {} to {:g}", key, least_shape, greatest_shape));
}

void check_arguments(const Distribution& d) {
  const std::vector<double>& a = d.arguments;
  const auto takes = [&](std::size_t count) {
    demand(a.size() == count && std::ranges::all_of(a, [](double x) { return std::isfinite(x); }), d,
           fmt::format("{} finite arguments", count));
  };
  const auto has_ends = [&] {
    demand(std::isfinite(d.max - d.min), d, "'min' and 'max' a finite distance apart");
  };
  demand(d.min <= d.max, d, "'min' no greater than 'max'");
  switch (d.family) {
    case Family::lognormal:
      takes(2);
      demand(a[0] > 0, d, "a positive 'mean'");
      [[fallthrough]];
    case Family::normal:
      takes(2);
      return demand(a[1] >= 0, d, "an 'sd' that is not negative");
    case Family::loguniform:
      demand(d.min > 0, d, "a positive 'min'");
      [[fallthrough]];
    case Family::uniform:
      return has_ends();
    case Family::triangular:
      takes(1);
      has_ends();
      return demand(d.min <= a[0] && a[0] <= d.max, d, "its 'mode' between 'min' and 'max'");
    case Family::beta:
      takes(2);
      has_ends();
      check_shape(d, a[0], "alpha");
      return check_shape(d, a[1], "beta");
    case Family::gamma:
    case Family::weibull:
      takes(2);
      check_shape(d, a[0], "shape");
      [[fallthrough]];
    case Family::gumbel:
      takes(2);
      return demand(a[1] > 0, d, "a positive 'scale'");
    case Family::exponential:
      takes(1);
      return demand(a[0] > 0, d, "a positive 'mean'");
    case Family::student_t:
      takes(3);
      check_shape(d, a[2], "dof");
      return demand(a[1] > 0, d, "a positive 'scale'");
    case Family::choice:
    case Family::samples:
      demand(d.values && !d.values->empty(), d, "at least one value");
      demand(d.weights.empty() || d.weights.size() == d.values->size(), d, "one weight for each value");
      return demand(std::ranges::all_of(d.weights, [](double w) { return w >= 0 && w < 1e300; }), d,
                    "weights that are not negative");
  }
}

std::shared_ptr<const Law> make_law(const Distribution& d) {
  check_arguments(d);
  if (d.family == Family::choice || d.family == Family::samples) return make_discrete_law(d, *d.values);
  if (d.min == d.max) return make_discrete_law(d, {d.min});
  const bool has_sd = d.family == Family::normal || d.family == Family::lognormal;
  if (has_sd && d.arguments[1] == 0) return make_discrete_law(d, {d.arguments[0]});
  std::shared_ptr<const Law> law = make_continuous_law(d);
  demand(std::isfinite(law->quantile(0.5)), d, "a finite median");
  return law;
}

}  // namespace

std::string_view name(Family family) {
  constexpr std::array names{"normal",    "lognormal", "uniform", "loguniform", "triangular",
                             "beta",      "gamma",     "weibull", "gumbel",     "exponential",
                             "student_t", "choice",    "samples"};
  return names.at(static_cast<std::size_t>(family));
}

Margin::Margin(const Distribution& distribution) : law_(make_law(distribution)) {}

double Margin::quantile(double share) const { return law_->quantile(share); }
double Margin::cdf(double value) const { return law_->cdf(value); }
double Margin::log_density(double value) const { return law_->log_density(value); }
double Margin::median() const { return law_->quantile(0.5); }
double Margin::mean() const { return law_->moments().mean; }
double Margin::sd() const { return law_->moments().sd; }
double Margin::lowest() const { return law_->lowest; }
double Margin::highest() const { return law_->highest; }
std::span<const double> Margin::atoms() const { return law_->atoms(); }
double Margin::from_normal(double z) const { return law_->from_normal(z); }
double Margin::to_normal(double value) const { return law_->to_normal(value); }
void Margin::from_normals(std::span<double> z) const { law_->from_normals(z); }
void Margin::from_shares(std::span<double> shares) const { law_->from_shares(shares); }

}  // namespace uq::sampling
