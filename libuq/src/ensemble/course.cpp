#include "ensemble/course.hpp"

#include <algorithm>

namespace uq::ensemble {
namespace {

void start_again(Course& course) {
  constexpr double first_depth = 1e-6;
  Course again{.run = course.run, .depth = course.depth, .assumes_sizes = course.assumes_sizes};
  if (course.halt.outcome == sim::wants_own_sizes) {
    again.assumes_sizes = false;
  } else {
    // Each attempt goes three times as many decades down, so all the earlier ones cost half of the last.
    again.depth = std::clamp(course.depth * course.depth * course.depth, sim::deepest, first_depth);
  }
  course = again;
}

void try_stiff(Course& course, const sim::StiffCost& cost) {
  constexpr double usual_steps = 300;     // Of a stiff method, to the end of a run.
  constexpr double compiled_a_step = 10;  // Operations of the Jacobian, for each step that they are to save.
  constexpr double least_stay = 60;
  const Halt& halt = course.halt;
  // Guards can hold the steps far below what their error allows.
  const double step =
      std::min(halt.step, 4 * (halt.time - course.taken_over.time) / (halt.tries - course.taken_over.tries));
  if (!(halt.time_left / step > usual_steps * cost.step + cost.jacobian / compiled_a_step)) {
    course.stay_until = 2 * halt.tries;
    return;
  }
  ++course.method;
  course.least_step = cost.step * step;
  // Stays grow with the run, so that it changes methods no more than forty times a decade of steps.
  course.stay_until = halt.tries + std::max(least_stay, halt.tries / (8 * std::max(cost.step, 1.0)));
  course.taken_over = halt;
}

void leave_stiff(Course& course, const sim::StiffCost& cost) {
  const Halt& halt = course.halt;
  const double tries = halt.tries - course.taken_over.tries;
  // In steps of order 8.
  const double wasted = cost.step * (tries - (halt.time - course.taken_over.time) / course.least_step);
  course.has_been_stiff = course.has_been_stiff || wasted < 0;
  course.wait = wasted < 0 ? 0 : 2 * std::max(course.wait, wasted);
  course.stay_until = halt.tries + course.wait;
  course.taken_over = halt;
  course.is_watched = true;
  --course.method;
}

}  // namespace

void steer(Course& course, std::span<const sim::Method> methods,
           const std::function<sim::StiffCost()>& stiff_cost) {
  if (course.halt.outcome == sim::wants_watching) {
    course.is_watched = true;
  } else if (course.halt.outcome != sim::wants_other_method) {
    start_again(course);
  } else if (is_stiff(methods[course.method])) {
    leave_stiff(course, stiff_cost());
  } else if (is_stiff(methods[course.method + 1])) {
    try_stiff(course, stiff_cost());
  } else {
    ++course.method;
  }
}

}  // namespace uq::ensemble
