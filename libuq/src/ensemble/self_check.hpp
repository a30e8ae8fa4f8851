#pragma once

#include "ensemble/notable_rows.hpp"
#include "ensemble/repeater.hpp"

namespace uq::ensemble {

/// A rare machine misses if it is off by more than so many times the tolerance.
inline constexpr double rare_allowance = 30;

/// Before a study: tightens from the tolerance `start` until nine in ten of a fair sample of its rows are
/// within `asked`, or until that gains nothing.
Accuracy check_sample(const Repeater& repeater, const Rows& rows, double asked, double start);

/// After it: repeats its notable rows, and adds what they show to `accuracy`. If some miss, `may_tighten`,
/// and tighter steps mend them, it gives instead the tolerance at which to make the study again.
std::optional<double> check_notable(const Repeater& repeater, const NumberedRows& notable, double asked,
                                    bool may_tighten, Accuracy& accuracy);

}  // namespace uq::ensemble
