#pragma once

#include <optional>

#include "measure/readings.hpp"
#include "sim/dynamics.hpp"
#include "sim/fsal.hpp"
#include "sim/steppers.hpp"

namespace uq::sim {

/// What a program does about states that fall far below their largest size. Each costs more than the last.
enum class Falls {
  noticed,   // A run leaves before a step that would lose digits.
  watched,   // It notes what is lost, and whether that matters.
  followed,  // It can also keep them, down to `Frame::depth`.
};

struct Settings {
  Method method = Method::verner8;
  double fixed_step = 0;  // 0 lets the error choose.
  int threads = 1;        // For compiling.
  Falls falls = Falls::noticed;
  bool explains = false;  // Keep `Frame::blame`, at some cost.
};

/// A state or an integral, with what the solver keeps of it.
struct Tracked {
  Expr variable;
  Expr rate;
  Expr start_rate;    // At the start of the step.
  Expr size;          // The largest that it has been.
  Expr assumed_size;  // Given with the run: stands for `size` if it starts from 0 with no rate.
  Expr noise;         // Rounding in its rate, which no step can beat.
  Expr loss;          // The most that a step's error has been over what its own size would allow.
  Expr last_size;     // A step ago.
  Expr examined;      // How large it had been when last examined, assumptions aside.
  Expr blur;          // Its relative rounding error, over that of a state which is exact.
  Expr runs_out;   // 1 if a root in its rate can take it to 0 in a finite time, so it has no digits to keep
                   // there.
  Expr end;        // Of the step last tried.
  Expr planned;    // At the end of a fixed step that marks have split.
  Expr last_rate;  // See `Step`. Empty if it has a velocity, whose `last_gap` says the same.
  Expr last_gap;
  Expr open;  // An integral grows only while this holds; always true of a state.
  int origin = 0;
  bool is_integral = false;
  bool is_steady = false;    // Its rate is linear in the states, with factors that never change.
  bool shares_loss = false;  // With its velocity, which falls as it does.
};

/// A value that the solver follows through each step, as the cubic through its ends.
struct Interpolated {
  Expr value;
  Expr smooth;  // Whose slope it has.
  Expr needed;
  Expr start;
  Expr start_slope;
  // Of the step last tried:
  Expr end;
  Expr slope_out;  // `start_slope`, unless the method knows better.
  Expr slope_in;   // At its end.
  int origin = 0;
};

struct WatchedBand : Interpolated {
  Expr lower;  // As the modes have it.
  Expr upper;
  Expr offset;
  bool jumps = false;
  bool is_load = false;
  bool is_still = false;     // See `Band`. Steps then leave it alone, and only ticks look at it.
  Expr interpolation_error;  // Of the step last tried: how far the middle of its hull may be off.
  Expr low;                  // Kept: as those, but always clear of the value where the run last settled.
  Expr high;
};

struct WatchedPeak : Interpolated {
  Expr best;
};

/// An event as the kernels run it.
struct EventState {
  const model::Event* source = nullptr;
  Expr condition;
  Expr was;  // The condition when last seen.
  Expr fired_at;
  Expr quick;  // Firings in a row with next to no time between them.
  std::vector<model::Update> updates;
  int origin = 0;
};

/// Everything that the kernels of one system and one method are written in terms of.
class Plan {
 public:
  Plan(model::System&& source, const Settings& settings);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  model::System system;
  const Settings settings;
  expr::Graph& graph = *system.graph;
  expr::Memory memory{graph};
  Frame frame{memory};
  Dynamics dynamics{system, memory};
  measure::Marks marks{system, dynamics, memory};
  measure::Readings readings{system, marks, dynamics, memory};

  std::vector<model::Origin> origins;
  std::vector<EventState> events;
  std::vector<Tracked> tracked;  // The states, then the integrals.
  std::vector<WatchedBand> watched;
  std::vector<WatchedPeak> peaks;
  std::optional<Band> timer;  // Guards on the time alone, which need no search.
  FsalCache fsal;
  std::vector<Expr> probes;
  std::vector<Expr> probe_sinks;  // Given with the run: the address of each probe's samples.
  VectorField field;
  bool may_regrow = true;   // A state that has died away may come back by itself.
  bool minds_falls = true;  // Some loss of digits could matter.

  [[nodiscard]] bool is_adaptive() const { return settings.fixed_step == 0 && !system.is_recorded; }
  [[nodiscard]] bool watches_falls() const {
    return is_adaptive() && (follows_falls() || (minds_falls && settings.falls == Falls::watched));
  }
  [[nodiscard]] bool follows_falls() const { return settings.falls == Falls::followed; }
  [[nodiscard]] Expr is_over() const { return (system.time >= frame.duration) | holds(frame.stopped); }
  [[nodiscard]] Phase first_of_instant() const {
    return dynamics.contacts().all().empty() ? Phase::firing : Phase::detecting_stick;
  }
  [[nodiscard]] std::vector<Expr> each(Expr Tracked::* member) const;

  /// The rate of change of a smooth expression, given the rates of the states.
  [[nodiscard]] Expr slope(Expr smooth, const std::vector<Expr>& rates) const;

  /// How much it changes for these small changes in the states.
  [[nodiscard]] Expr change(Expr smooth, const std::vector<Expr>& changes) const;
  [[nodiscard]] bool is_linear(Expr smooth) const {
    return slope(smooth, steady_).pace() < expr::Pace::continuous;
  }

  /// Runs the lines of each event whose `due` holds, in file order.
  void fire(expr::Updates& updates, const std::vector<Expr>& due,
            std::vector<kernel::Scatter>& scatters) const;

  /// The next tick, or the pause if that comes first or at the same instant.
  [[nodiscard]] Expr next_stop(const expr::Updates& updates) const;

  /// Ends the run where `when` holds.
  void end(expr::Updates& updates, Expr when, expr::Term outcome, expr::Term culprit = -1.0) const;

  /// The kernel that makes these assignments in the lanes that are in a phase.
  [[nodiscard]] kernel::Source masked(Phase phase, const expr::Updates& updates) const;

 private:
  int note(const model::Origin& origin);
  void add_events();
  void add_states();
  void find_approximable();
  void find_steady_states();
  void assign(expr::Updates& lines, const model::Update& update) const;
  Interpolated interpolate(Expr value, Expr smooth, Expr needed, const model::Origin& origin);

  std::vector<Expr> slope_marks_;  // Stand for the rates in `slope_`.
  std::vector<Expr> steady_;       // Any rates that do not change within a step.
  mutable expr::Derivative slope_;
  // A long stiff step magnifies any rounding that breaks a conservation law. In a very large model the
  // cost of compiling counts for more.
  mutable expr::Reassociate reassociate_{!is_stiff(settings.method) || graph.size() > 10000};
};

}  // namespace uq::sim
