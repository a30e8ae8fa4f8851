#pragma once

#include <span>

// The standard normal distribution.
namespace uq::sampling {

/// Phi(z), with full relative accuracy in the lower tail.
double normal_cdf(double z);

double log_normal_density(double z);

/// log Phi(z), also where Phi(z) underflows.
double log_normal_cdf(double z);

/// The inverse of Phi, to about 1e-15; infinite at 0 and 1.
double normal_quantile(double share);

/// The same in place, with the same bits.
void normal_quantiles(std::span<double> shares);

/// The z at which log Phi(z) is `log_share`.
double normal_quantile_of_log(double log_share);

}  // namespace uq::sampling
