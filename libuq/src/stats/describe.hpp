#pragma once

#include <span>
#include <vector>

// Plain descriptions of a few values. Where there are too few values for one, it is NaN.
namespace uq::stats {

/// The values of a vector, or of one of Eigen's arrays.
template <typename Values>
std::span<const double> as_span(const Values& values) {
  return {values.data(), static_cast<std::size_t>(values.size())};
}

/// Those of `values` that are not NaN, ascending.
std::vector<double> sorted_values(std::span<const double> values);

/// uq's one convention for a sample's quantile: it interpolates between order statistics, as R and NumPy do
/// by default (type 7 of Hyndman and Fan, 1996).
double quantile(std::span<const double> sorted, double share);

/// The same of values in any order, in linear time. It leaves NaN out.
double quantile_of(std::span<const double> values, double share);

/// These two leave NaN out.
double mean(std::span<const double> values);
double sd(std::span<const double> values);

/// The area between the distribution functions of two sets of values.
double area_between(std::span<const double> sorted, std::span<const double> other_sorted);

/// The area between the distribution function of some shares and the uniform one.
double area_from_uniform(std::span<const double> sorted);

/// The mean continuous ranked probability score of `observed`. It is fair: an ensemble gains nothing by its
/// size. `grid` stands for the ensemble, which has `members` members.
double fair_crps(std::span<const double> grid, double members, std::span<const double> observed);

}  // namespace uq::stats
