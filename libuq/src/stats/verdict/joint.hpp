#pragma once

#include <span>

#include "stats/verdict/campaigns.hpp"

namespace uq::stats {

/// A measure's part in the joint verdict.
struct Judged {
  const Campaigns* campaigns = nullptr;  // Null leaves the measure out.
  results::Comparison comparison;
  double numerical = 0;  // These two as in its `Allowances`.
  bool random = true;
  Eigen::ArrayXd noisy;  // What the sensor added to the bench's mean in each copy, if there were any.
};

/// The rank of the bench's Mahalanobis distance among the simulated campaigns, and which disagreements are
/// one fact. All campaigns are of the same machines. Indices in the result are into `measures`.
results::Joint judge_jointly(std::span<const Judged> measures, std::uint64_t seed);

}  // namespace uq::stats
