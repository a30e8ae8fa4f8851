#pragma once

#include <vector>

#include "ensemble/growing_modes.hpp"
#include "sim/blocks.hpp"

// A run that has come to rest shows no error, even if that rest has since turned unstable. These two keep it
// from staying there unnoticed.
namespace uq::ensemble {

/// Finds where a run's stiff steps damp a mode that should grow, by the eigenvalues of its Jacobian.
class StabilityAudit {
 public:
  /// Before each step. It shortens the step where an earlier attempt at the run found such a mode.
  void follow(const sim::Program& program, sim::Lane lane);
  /// When the run leaves its lane. True if it must be made again, with the audit that `again` gives.
  bool fails(const sim::Program& program, sim::Lane lane);
  [[nodiscard]] StabilityAudit again() const;

  [[nodiscard]] bool has_failed() const { return failures_ > 0; }

 private:
  struct Finding {
    double time = 0;
    HiddenGrowth growth;
  };
  struct Stretch {
    double begin = 0;
    double end = 0;
    double longest_step = 0;
  };

  void examine(const sim::Program& program, sim::Lane lane);

  std::vector<Finding> findings_;  // Of this stay with the stiff method.
  double due_ = 0;
  std::vector<Stretch> stretches_;
  int failures_ = 0;
};

/// A state that creeps up to a level ends by rounding to it, and then has nothing left that could grow. This
/// moves it back by a few ulp, to the side that it came from.
class Dither {
 public:
  /// Before each step.
  void follow(const sim::Plan& plan, sim::Lane lane);

 private:
  struct State {
    double value = expr::not_a_number;
    double before = expr::not_a_number;  // The last that was another.
  };

  std::vector<State> states_;
  double time_ = -1;
};

}  // namespace uq::ensemble
