#pragma once

#include <functional>
#include <span>
#include <vector>

#include "study/match/matcher.hpp"

// Which intersample behaviours of the replayed inputs the bench allows.
namespace uq::study {

/// How far a model is from one matched channel or measure.
struct ChannelMisfit {
  double count = 0;
  double squares = 0;          // Of the residuals, and never below what numerical error could leave.
  double effective_count = 0;  // The independent observations that they are worth.
  double spline_squares = 0;   // What a spline could leave, by differing from a smooth input.
};

/// One for each match that has data. `residuals` are those of the matchers in turn, after fitting `unknowns`
/// values.
std::vector<ChannelMisfit> channel_misfits(std::span<const Matcher* const> matchers,
                                           const Eigen::VectorXd& residuals, Eigen::Index unknowns);

/// The model at its best, with one way for each replayed value.
struct IntersampleCandidate {
  std::vector<ChannelMisfit> misfits;  // None if the model gave no answer, or nothing was matched.
  Eigen::VectorXd values;              // Of what was fitted.
  Eigen::VectorXd sds;                 // Of those, if they were worked out.
  std::vector<Intersample> ways;       // The search fills these in.
};

/// Whether the bench rules out `other` beside `best`.
bool clearly_preferred(const IntersampleCandidate& best, const IntersampleCandidate& other);

/// Gives each of `open` one way at a time and calls `fit`, then leaves it with the ways that the bench does
/// not rule out, the best first. Ways that were stated are all kept, and one that moves in steps stays held
/// unless that is ruled out. Returns the candidates that remain, the best first.
std::vector<IntersampleCandidate> search_intersample(std::span<Replayed* const> open,
                                                     const std::function<IntersampleCandidate()>& fit);

}  // namespace uq::study
