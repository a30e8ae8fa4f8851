#pragma once

#include <vector>

namespace uq::sim {

/// A stiffly accurate Rosenbrock method, in the form that needs no product with the Jacobian (Hairer and
/// Wanner, Solving ODEs II, IV.7). Each stage is a change in the states, and the last is the error estimate.
struct RosenbrockTableau {
  using Weights = std::vector<double>;  // Of the first so many stages.
  struct Stage {
    double share = 0;        // Of the step, at which the rates are taken.
    double time_weight = 0;  // Of the step times their derivative by time.
    Weights move;            // To the states at which they are taken.
    Weights push;            // Over the step, added to them.
  };

  double gamma = 0;
  std::vector<Stage> stages;
  Weights change;
  // The dense output is x0 + s (change + (1 - s) (square + s (cube + s quartic))).
  Weights square;
  Weights cube;
  Weights quartic;
};

RosenbrockTableau rodas4();
RosenbrockTableau rodas5p();

}  // namespace uq::sim
