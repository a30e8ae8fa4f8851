#pragma once

#include "sim/fast_paths.hpp"
#include "sim/plan.hpp"

// The kernel of each `Phase`.
namespace uq::sim {

kernel::Source start_kernel(Plan& plan);
kernel::Source stick_detection_kernel(Plan& plan);
kernel::Source release_kernel(Plan& plan);
kernel::Source fire_kernel(Plan& plan);
/// `hoisted` are values that steps use and that stay the same until the next instant.
kernel::Source resume_kernel(Plan& plan, const std::vector<kernel::Store>& hoisted);

/// Judges a step, takes it if it stands, runs any tick at its end, and chooses the next.
/// Signals if a lane has left `Phase::stepping`. Fills in `routine` if the system has ticks.
kernel::Source acceptance_kernel(Plan& plan, const Step& step, RoutineStep& routine);
kernel::Source event_location_kernel(Plan& plan);
kernel::Source method_review_kernel(Plan& plan);
kernel::Source examination_kernel(Plan& plan);

/// Sets each `Tracked::runs_out`.
void find_roots(const Plan& plan, expr::Updates& updates);
/// Whether any loss of digits could matter.
bool can_falls_matter(const Plan& plan);
/// The condition that a step to `ends` may show a state growing from one that has lost its digits.
Expr may_be_seeded(const Plan& plan, const std::vector<Expr>& ends);
/// The condition that a run needs `Phase::examining`.
Expr has_losses(const Plan& plan);

/// The inner Bezier points of a cubic, which stays in their convex hull with its ends. They lie at h / 3; a
/// little less lets a value that leaves its guard as t^3 count as clear of it.
inline std::pair<Expr, Expr> hull(Expr start, Expr start_slope, Expr end, Expr end_slope, Expr h) {
  const Expr reach = 0.33 * h;
  return {add_product(start_slope, reach, start), add_product(end_slope, -reach, end)};
}

/// What rounding alone can move an expression by.
inline Expr rounding_error(Expr x) { return fma(expr::Magnitude()(x), 2 * rounding, 1e-300); }

/// How much too long a step is for the functions in the rates and guards; 1 is the most allowed. `middle` and
/// `end` restate an expression at those points of the step.
Expr resolution_ratio(const Plan& plan, expr::Rewriter& middle, expr::Rewriter& end);

}  // namespace uq::sim
