#pragma once

#include "expr/updates.hpp"
#include "uq/status.hpp"

namespace uq::sim {

using expr::Expr;

enum class Method { euler, rk4, verner8, dop853, rosenbrock4, rodas5p };

constexpr bool has_order_8(Method method) { return method == Method::verner8 || method == Method::dop853; }
constexpr bool is_stiff(Method method) { return method == Method::rosenbrock4 || method == Method::rodas5p; }

/// What a lane needs next. Each phase between `stepping` and `ended` has a kernel, which leaves other lanes
/// alone.
enum class Phase {
  stepping,
  starting,
  locating,         // Event location: a step met a guard, or may have. Shorten it, or let it stand.
  reviewing,        // The run is taking many steps: is another method better?
  detecting_stick,  // An instant: contacts at zero become stuck,
  releasing,        // those over their limit let go, one at a time,
  firing,           // events fire, and when none is due, marks occur.
  examining,        // States have lost digits: does that matter?
  resuming,         // Work out what the next steps need.
  ended,
  idle,
};

constexpr double outcome_of(Status status) { return static_cast<double>(status); }

/// Ways for a run to leave its lane, besides a `Status`. With the first two it goes on elsewhere, and with
/// the others it is made again.
inline constexpr double wants_other_method = 100;
inline constexpr double wants_watching = 101;       // A state is about to lose digits.
inline constexpr double wants_own_sizes = 102;      // One stayed smaller than it was assumed to get.
inline constexpr double wants_more_depth = 103;     // One lost digits that matter.
inline constexpr double wants_shorter_steps = 104;  // Its steps damped a mode that should grow.

/// A state has lost digits once a step's error is this many times what its own size would allow.
inline constexpr double most_loss = 20;

/// Times this close, relative to their size, are one instant.
inline constexpr double rounding = 4 * expr::epsilon;

/// The size of a state that has only ever been 0.
inline constexpr double no_size = 1e-150;

inline constexpr double most_steps = 1e9;  // In one run; also the most ticks.
inline constexpr double most_switches = 2e7;

/// The solver's own variables, one of each for every lane.
struct Frame {
  explicit Frame(expr::Memory& memory) : memory_(memory) {}

 private:
  expr::Memory& memory_;
  Expr given() { return memory_.graph().variable(expr::Pace::run); }
  Expr kept(double start = 0) { return memory_.keep(expr::Pace::tick, start); }

 public:
  // Given with the run
  Expr duration = given();
  Expr tolerance = given();  // Of one step.
  Expr step_limit = given();
  Expr depth = given();        // States are weighed by their own sizes down to this share of their largest.
  Expr may_deepen = given();   // 1 or 0.
  Expr first_share = given();  // Of the time to the next stop, the most that the step from the last may take.
  // 1 without assumed sizes. A state that leaves 0 then takes many short steps that are no fault of the
  // method.
  Expr unsized = given();
  Expr stay_until = given();    // Tries before which it asks for no other method.
  Expr tries_before = given();  // By other methods.
  Expr least_step = given();    // At which a stiff method is worth its cost.
  Expr sample_times = given();  // The address of the times at which probes are read, then of infinities.

  Expr phase = kept();
  Expr outcome = kept();
  Expr culprit = kept(-1);  // An index into `Plan::origins`.
  Expr blame = kept(-1);    // Likewise, of what limited the last step.

  Expr h = kept();                       // The step being tried.
  Expr tried = kept();                   // The one before.
  Expr natural = kept();                 // The step that accuracy alone would allow.
  Expr proposed = kept(expr::infinity);  // What the last full step proposed for that.
  Expr stop = kept();                    // The next tick, or `pause`.
  Expr pause = kept();                   // The next time that is known to need settling.
  Expr error = kept();                   // Of the step last tried, squared; 1 is the most allowed.
  Expr landing = kept();  // 1 if the step stands whatever it meets, and ends in an instant to settle.
  Expr misses = kept();   // Tries at the present switch.
  Expr grace = kept(-1);  // Until when a state that is leaving 0 excuses errors.

  Expr fresh = kept(1);  // 1 in the first instant.
  Expr stopped = kept();
  Expr rounds = kept();  // Of events in this instant.
  Expr settled_at = kept();
  Expr zeno_count = kept();  // Instants in a row with next to no time between them.

  Expr sample = kept();    // The next to be read.
  Expr deferred = kept();  // A step that stands, but waits while shorter ones read the samples inside it.

  Expr planned_for = kept(-1);  // The end of a fixed step that marks have split.

  Expr tries = kept();
  Expr untaken = kept();  // Of the tries.
  Expr searches = kept();
  Expr switches = kept();
  Expr next_review = kept(16);
  Expr doubts = kept();       // Reviews in a row that found the method unsuited.
  Expr least_gain = kept();   // Of the step last tried; see `Step::gains`.
  Expr losing = kept();       // 1 if the step last tried would lose digits that no one watches.
  Expr too_shallow = kept();  // 1 once a state has lost digits that matter.

  [[nodiscard]] Expr in(Phase which) const { return equal(phase, code(which)); }
  static constexpr double code(Phase which) { return static_cast<double>(which); }

  [[nodiscard]] Expr steps() const { return tries - untaken; }

  /// Whether a step from `time` ends on `stop`, and where it ends.
  [[nodiscard]] Expr arrives(Expr time, Expr step) const {
    return (step >= stop - time) | (time + step >= stop);
  }
  [[nodiscard]] Expr end_of(Expr time, Expr step) const {
    return select(arrives(time, step), stop, time + step);
  }

  /// A step so short that nothing is gained by looking inside it.
  [[nodiscard]] Expr fine(Expr time) const { return fma(time, 16 * rounding, 1e-18 * duration); }
};

}  // namespace uq::sim
