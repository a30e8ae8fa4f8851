#pragma once

#include <functional>
#include <span>
#include <vector>

#include "ensemble/stability.hpp"
#include "sim/steppers.hpp"

// How a run gets to its end: by which methods, and following its states how far.
namespace uq::ensemble {

/// Where a run was when it left its lane.
struct Halt {
  double outcome = 0;
  double time = 0;
  double time_left = 0;
  double tries = 0;
  double step = 0;
};

/// What follows a run from step to step.
struct Escort {
  StabilityAudit audit;
  Dither dither;
};

/// One run, as it is to go on.
struct Course {
  std::size_t run = 0;
  std::size_t method = 0;  // Of the engine's.
  double depth = 1;        // See `sim::Frame`, also for what follows.
  double stay_until = 0;
  double least_step = 0;
  bool may_deepen = true;
  double last_depth = 1;  // Of the attempt before.
  double step_limit = sim::most_steps;
  bool assumes_sizes = false;
  bool is_watched = false;  // Some state may have lost digits.
  bool has_been_stiff = false;
  double wait = 0;  // Steps before a stiff method that did not pay is tried again.
  Halt taken_over;  // By its present method.
  Halt halt;
  Escort escort;
  std::vector<double> kept;  // The variables that it goes on from; empty if it starts.
};

/// Whether a run turned stiff so soon, and so cheaply, that others like it had better begin with that method.
bool was_stiff_at_once(const Course& finished, const sim::StiffCost& cost);

/// The course of a run that begins with the stiff one, the last of so many `methods`.
Course beginning_stiff(Course course, std::size_t methods);

/// Whether a run that has ended so is to go on, or be made again.
bool is_unfinished(const Course& course, double outcome);

/// Decides what becomes of a run that has halted. That depends on the run alone.
void steer(Course& course, std::span<const sim::Method> methods,
           const std::function<sim::StiffCost()>& stiff_cost);

}  // namespace uq::ensemble
