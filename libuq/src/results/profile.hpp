#pragma once

#include <string>
#include <vector>

#include "results/validation.hpp"

namespace uq::results {

/// How fast the first setup of an experiment runs, and why.
struct Profile {
  struct Speed {
    int threads = 1;
    double runs_a_second = 0;
  };
  /// Something that sets the length of steps.
  struct Limit {
    std::string what;
    Location where;
    double share = 0;  // Of the steps.
  };
  std::string title;
  std::uint32_t runs = 1;  // Of each machine.
  std::vector<Speed> speeds;

  // Means over the runs.
  double steps = 0;
  double rejections = 0;
  double searches = 0;
  double ticks = 0;
  double events = 0;
  double stiff_share = 0;
  double lanes_busy = undefined;  // The share of lane steps that advanced, or tried to advance, a run.
  std::vector<Limit> limits;      // Most first.
  Numerics numerics;

  std::uint64_t timed_machines = 0;  // The size of the study, on one thread, that `timing` is of.
  Timing timing;
  double measuring_share = 0;  // Of `timing.integrate`: what a model without marks and measures saves.
};

}  // namespace uq::results
