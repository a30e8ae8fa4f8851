#include "ensemble/course.hpp"

#include <algorithm>

namespace uq::ensemble {
namespace {

constexpr double least_stay = 60;  // Steps with a stiff method.

void start_again(Course& course) {
  constexpr double first_depth = 1e-6;
  constexpr double deepest = 1e-300;
  Course again{.run = course.run,
               .depth = course.depth,
               .may_deepen = course.may_deepen,
               .last_depth = course.last_depth,
               .step_limit = course.step_limit,
               .assumes_sizes = course.assumes_sizes,
               .escort = {.audit = course.escort.audit.again()}};
  if (course.halt.outcome == sim::wants_own_sizes) {
    again.assumes_sizes = false;
  } else if (course.halt.outcome == sim::wants_more_depth) {
    // Each attempt goes three times as many decades down, so all the earlier ones cost half of the last.
    again.depth = std::clamp(course.depth * course.depth * course.depth, deepest, first_depth);
    again.last_depth = course.depth;
    again.may_deepen = again.depth > deepest;
    again.step_limit = 1e5 + 1000 * course.halt.tries * (1 + course.halt.time_left / course.halt.time);
  } else if (course.halt.outcome == sim::wants_shorter_steps) {
    again.step_limit = sim::most_steps;
  } else {
    again.depth = course.last_depth;
    again.may_deepen = false;
    again.step_limit = sim::most_steps;
  }
  course = again;
}

void try_stiff(Course& course, const sim::StiffCost& cost) {
  constexpr double usual_steps = 300;     // Of a stiff method, to the end of a run.
  constexpr double compiled_a_step = 10;  // Operations of the Jacobian, for each step that they are to save.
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

bool was_stiff_at_once(const Course& finished, const sim::StiffCost& cost) {
  const Halt& when = finished.taken_over;
  return cost.step < 2 && when.tries < 4 * least_stay && when.time < 0.02 * when.time_left;
}

Course beginning_stiff(Course course, std::size_t methods) {
  course.method = methods - 1;
  course.stay_until = least_stay;
  return course;
}

/// States that reach 0 in a finite time chatter about it, ever faster the further they are followed.
bool is_unfinished(const Course& course, double outcome) {
  const bool chatters =
      outcome == sim::outcome_of(Status::endless_switching) || outcome == sim::outcome_of(Status::step_limit);
  return outcome >= sim::wants_other_method || (chatters && course.depth < course.last_depth);
}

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
