#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <functional>

#include "results/risk.hpp"
#include "stats/margin.hpp"
#include "stats/shares.hpp"

// The probability of a failure that may be far too rare to count, in the space of independent standard
// normals.
namespace uq::stats {

/// One row a point: its normals, and then a whole number below 1e9 that addresses its noise.
using RiskPoints = Eigen::MatrixXd;

/// For each point `failing`, or else any number that tends to fall as failure nears. Never NaN.
using MarginFunction = std::function<Eigen::VectorXd(const RiskPoints& points)>;

struct RareEventOptions {
  Eigen::Index dimensions = 0;
  bool noise = false;
  Guidance guidance = Guidance::full;
  double precision = 0.1;            // The coefficient of variation aimed at.
  double allowed = 0;                // The probability that the requirement allows.
  std::uint64_t first_count = 1000;  // Points to count before anything else.
  std::uint64_t budget = 1'000'000;  // Evaluations. The step under way is finished.
  std::uint64_t seed = 1;
  std::uint64_t stream = 0;          // Estimates with one seed and different streams are independent.
  double lower_tail = verdict_tail;  // The chance that `at_least` is wrong.
  bool checked = true;    // Whether plain draws must back a search that finds it to be within `allowed`.
  bool described = true;  // Whether to look for the likeliest failure.
};

struct RareEvent {
  results::Probability probability;
  std::uint64_t evaluations = 0;  // Without the checks.
  results::Checks checks;
  RiskPoints failures;   // A sample of the failing points, each as likely as the others. Some may repeat.
  RiskPoints likeliest;  // No rows if no failure was found.
};

/// The chance that plain draws refute a search that was right.
inline constexpr double refutation_tail = 0.01;

/// Whether so many failures in plain draws show, but for a chance of `tail`, a probability above `bound`.
bool contradicts(std::uint64_t failures, std::uint64_t draws, double bound, double tail);

results::Probability counted_probability(std::uint64_t failures, std::uint64_t draws, double lower_tail);

RareEvent estimate_rare_event(const MarginFunction& margin, const RareEventOptions& options);

}  // namespace uq::stats
