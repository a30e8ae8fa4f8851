#pragma once

#include <cstdint>

#include "results/estimates.hpp"

namespace uq::stats {

/// With the Clopper-Pearson interval that leaves `tail` on each side. If no draws are involved, use
/// `exact_share`.
results::Share share(std::uint64_t count, std::uint64_t total, double tail = 0.025);

/// A share that has no sampling error.
results::Share exact_share(std::uint64_t count, std::uint64_t total);

/// Whether the share of failures, with one-sided 95 % bounds, shows that `required` of machines hold.
results::Outcome judge_requirement(const results::Share& failure, double required);

/// About how many machines would decide an undecided requirement, if failures stay as common; 0 if none
/// would.
std::uint64_t machines_to_decide(const results::Share& failure, double required);

/// Student's t: the distribution function and its inverse. Infinite `freedom` gives the normal distribution.
double t_cdf(double t, double freedom);
double t_quantile(double share, double freedom);
double chi_squared_quantile(double share, double freedom);

}  // namespace uq::stats
