// Step acceptance and step-size control: the elementary controller of Hairer, Norsett and Wanner, Solving
// ODEs I, II.4. Beyond that, a step stands only if the Bezier hull of each guard's cubic Hermite interpolant,
// widened by its interpolation error, stays clear of zero. Ticks and samples are handled here without
// branches, as nearly all of a run's time goes here and in the stages.

#include <algorithm>

#include "sim/error_norm.hpp"
#include "sim/phases.hpp"

namespace uq::sim {
namespace {

bool is_clock(const EventState& event) { return event.condition.empty(); }

class StepAcceptance {
 public:
  StepAcceptance(Plan& plan, const Step& step) : plan_(plan), step_(step) {
    for (std::size_t i = 0; i < ends_.size(); ++i) {
      Tracked& state = plan.tracked[i];
      if (state.is_integral) {
        ends_[i] = select(state.open, ends_[i], state.variable);
      } else {
        state.end = kept(step.end[i]);
      }
      if (plan.settings.fixed_step > 0 && !state.is_integral) {
        ends_[i] = select(equal(frame_.planned_for, t1_), state.planned, ends_[i]);
      }
      at_end_.set(state.variable, ends_[i]);
    }
    at_end_.set(t_, t1_);
    ticked_ = at_end_;
    end_rates_ = end_(plan.field.rates);
  }

  kernel::Source kernel(RoutineStep& routine) {
    const Expr error = squared_error();
    const Expr accurate = error <= 1;
    const Expr clear = !doubtful();
    const Expr landing = holds(frame_.landing);
    const Expr sampling_inside = plan_.probes.empty() ? no_ : frame_.deferred > 0;
    const Expr trying = active_ & !sampling_inside;
    const Expr stands = trying & ((accurate & clear) | landing);
    const Expr waits = read_samples(stands, sampling_inside);
    const Expr taken = stands & !waits;
    const Expr counted = trying & !waits;

    const Expr settles = taken & (landing | (t1_ >= frame_.pause));
    const Expr ticks = taken & arrives_ & !settles;
    if (norm_ && plan_.watches_falls())
      norm_->note_losses(ticked_, taken & accurate, estimate_, end_slopes());
    const Expr disturbed = tick(ticks);
    commit(taken);
    choose_step(error, accurate, counted & !(ticks & cut_short_), ticks, waits | sampling_inside);

    const Expr locates =
        counted & (!stands) & (accurate | !(plan_.is_adaptive() ? h_ > frame_.fine(t_) : no_));
    const Expr reviews = !plan_.is_adaptive() ? no_
                                              : taken & (frame_.tries >= frame_.next_review) & (!arrives_) &
                                                    (fma(h_, worth_reviewing, t_) < frame_.duration);
    const Expr sprouts = may_be_seeded(plan_, ends_);
    out_.set_if(taken & sprouts, frame_.phase, Frame::code(Phase::examining));
    out_.set_if(reviews, frame_.phase, Frame::code(Phase::reviewing));
    out_.set_if(settles | disturbed, frame_.phase, Frame::code(plan_.first_of_instant()));
    if (!disturbed.is_false()) out_.set_if(disturbed, frame_.rounds, 1.0);
    out_.set_if(locates, frame_.phase, Frame::code(Phase::locating));
    notes_.set(frame_.error, error);
    out_.set_if(counted, frame_.tries, frame_.tries + 1);
    out_.set_if(counted & !taken, frame_.untaken, frame_.untaken + 1);
    if (plan_.settings.explains) explain(counted, accurate);

    source_.signal = (taken & sprouts) | reviews | settles | disturbed | locates;
    for (const auto& [id, value] : out_.values()) source_.stores.push_back({{&plan_.graph, id}, value});
    if (std::ranges::any_of(plan_.events, is_clock)) {
      routine.facts = {active_,
                       !landing,
                       !sampling_inside,
                       h_ >= frame_.stop - t_,
                       !(t1_ >= frame_.pause),
                       cut_short_,
                       accurate,
                       clear,
                       !waits,
                       !sprouts,
                       !disturbed};
      routine.step = source_;
    }
    for (const auto& [id, value] : notes_.values()) source_.stores.push_back({{&plan_.graph, id}, value});
    return std::move(source_);
  }

 private:
  static constexpr double worth_reviewing = 500;  // Steps still to go.

  /// A result of the step, as the kernels that follow this one can read it. A staged step has stored its
  /// parts.
  Expr kept(Expr x) {
    if (plan_.field.staged)
      return expr::Substitution(std::span(&frame_.h, 1), std::span(&frame_.tried, 1))(x);
    const Expr variable = plan_.graph.variable(expr::Pace::tick);
    notes_.set(variable, x);
    return variable;
  }

  [[nodiscard]] const std::vector<Expr>& end_slopes() const {
    return step_.end_slopes.empty() ? end_rates_ : step_.end_slopes;
  }

  /// Relative to what is allowed, and NaN if the step left a function's domain.
  Expr squared_error() {
    Expr error = plan_.graph.constant(0);
    if (plan_.system.is_recorded) return error;
    expr::Search partial(is_partial);
    for (std::size_t i = 0; i < plan_.system.states.size(); ++i) {
      if (!plan_.is_adaptive()) error = fma(ends_[i], 0, error);
      if (plan_.is_adaptive() && partial(plan_.tracked[i].rate)) error = fma(end_rates_[i], 0, error);
    }
    if (!plan_.is_adaptive()) return error;

    estimate_ = step_.error(end_rates_, std::ref(norm_.emplace(plan_, step_, ends_)));
    error = error + estimate_;
    ratios_ = norm_->ratios();
    if (!step_.gains.empty()) {
      Expr least = step_.gains.front();
      for (const Expr gain : step_.gains) least = lesser(gain, least);
      notes_.set(frame_.least_gain, least);
    }
    for (std::size_t i = 0; i < step_.last_gap.size() && i < plan_.system.states.size(); ++i) {
      plan_.tracked[i].last_gap = kept(step_.last_gap[i]);
      if (plan_.field.velocities[i] < 0) plan_.tracked[i].last_rate = kept(step_.last_rates[i]);
    }

    const Expr coarse = resolution_ratio(plan_, inside(0.5), end_);
    return coarse.is(0) ? error : greater(pow(lesser(coarse, 1e3), -1 / step_.exponent), error);
  }

  /// The end of a followed value, and the inner points of its hull.
  std::array<Expr, 3> trace(const Interpolated& interpolated) {
    const bool dense = !step_.start_slopes.empty();
    const Expr end = end_(interpolated.value);
    Expr start_slope = interpolated.start_slope;
    Expr end_slope;
    if (dense) {
      const std::vector<Expr> marks = plan_.each(&Tracked::planned);  // Unused by an adaptive step.
      start_slope = plan_.slope(interpolated.smooth, step_.start_slopes);
      end_slope = expr::Substitution(marks, step_.end_slopes)(end_(plan_.slope(interpolated.smooth, marks)));
    } else {
      end_slope = end_(plan_.slope(interpolated.smooth, plan_.field.rates));
    }
    notes_.set(interpolated.end, end);
    notes_.set(interpolated.slope_out, start_slope);
    notes_.set(interpolated.slope_in, end_slope);
    const auto [early, late] = hull(interpolated.start, start_slope, end, end_slope, h_);
    return {end, early, late};
  }

  /// Estimates how far a guard strays from its cubic: by the states' defects, and by its own nonlinearity.
  Expr interpolation_error(const WatchedBand& band) {
    Expr off = plan_.graph.constant(0);
    if (!plan_.is_adaptive()) return off;
    for (std::size_t k = 0; k < step_.defects.size(); ++k) {
      std::vector<Expr> errors = step_.defects[k];
      for (std::size_t i = 0; i < errors.size(); ++i)
        errors[i] = add_product(step_.defect_weights[k], end_rates_[i], errors[i]);
      const Expr own = plan_.change(band.smooth, errors);
      if (!own.is(0)) off = greater(h_ * abs(own), off);
    }
    // Between close ticks, the load on a contact bends too little to be worth two more evaluations of the
    // rates.
    if (plan_.is_linear(band.smooth) || (band.is_load && plan_.settings.method == Method::rk4)) return off;
    for (const double share : {0.3, 0.7}) {
      const Expr cubic = hermite(share, band.start, times(h_, notes_[band.slope_out]), notes_[band.end],
                                 times(h_, notes_[band.slope_in]));
      off = greater(4 * abs(inside(share)(band.value) - cubic), off);
    }
    return off;
  }

  static Expr hermite(double s, Expr start, Expr start_rise, Expr end, Expr end_rise) {
    const Expr chord = fma(end - start, s * s * (3 - 2 * s), start);
    return add_product(start_rise, s * (1 - s) * (1 - s), add_product(end_rise, -s * s * (1 - s), chord));
  }

  /// Restates an expression part of the way through the step, on the cubics through the states' ends.
  expr::Rewriter& inside(double share) {
    const auto [found, is_new] = inside_.try_emplace(share);
    expr::Substitution& there = found->second;
    if (!is_new) return there;
    there.set(t_, fma(h_, share, t_));
    const bool dense = !step_.start_slopes.empty();
    for (std::size_t i = 0; i < ends_.size(); ++i) {
      const Expr x = plan_.tracked[i].variable;
      there.set(x, hermite(share, x, times(h_, (dense ? step_.start_slopes : plan_.field.start_rates)[i]),
                           ends_[i], times(h_, end_slopes()[i])));
    }
    return there;
  }

  /// Whether the step crossed a guard, may hide a crossing or a new peak, or loses digits unwatched.
  Expr doubtful() {
    Expr doubt = no_;
    const auto add = [&](Expr own, int origin) {
      doubts_.emplace_back(own, origin);
      doubt = doubt | own;
    };
    for (const WatchedBand& band : plan_.watched) {
      if (band.is_still) continue;
      const auto [end, early, late] = trace(band);
      Expr least = lesser(lesser(early, late), end);
      Expr most = greater(greater(early, late), end);
      if (const Expr off = interpolation_error(band); !off.is(0)) {
        notes_.set(band.interpolation_error, off);
        least = lesser(fma(early + late, 0.5, -off), least);
        most = greater(fma(early + late, 0.5, off), most);
      }
      add(band.needed & ((least <= band.low) | (most >= band.high)), band.origin);
    }
    for (const WatchedPeak& peak : plan_.peaks) {
      const auto [end, early, late] = trace(peak);
      const Expr top = greater(end, peak.best);
      add(peak.needed & (greater(early, late) > fma(abs(top), frame_.tolerance, top)), peak.origin);
    }
    if (norm_ && plan_.minds_falls && !plan_.watches_falls()) {
      const Expr losing = norm_->loses_digits(estimate_);
      notes_.set(frame_.losing, losing);
      doubt = doubt | losing;
    }
    return doubt;
  }

  /// Samples inside a step are read by shorter steps that are thrown away, so that reading them changes
  /// nothing. Gives the condition that a step which stands must wait for that.
  Expr read_samples(Expr stands, Expr sampling_inside) {
    if (plan_.probes.empty()) return no_;
    const auto time_of = [&](Expr sample) {
      return plan_.graph.make(expr::Op::peek, {fma(sample, sizeof(double), frame_.sample_times)});
    };
    const Expr reads = active_ & (sampling_inside | (time_of(frame_.sample) <= t_ * (1 + rounding)));
    expr::Substitution there;
    there.set(t_, select(sampling_inside, t1_, t_));
    for (std::size_t i = 0; i < ends_.size(); ++i) {
      there.set(plan_.tracked[i].variable, select(sampling_inside, ends_[i], plan_.tracked[i].variable));
    }
    for (std::size_t i = 0; i < plan_.probes.size(); ++i) {
      source_.scatters.push_back(
          {reads, fma(frame_.sample, sizeof(double), plan_.probe_sinks[i]), there(plan_.probes[i])});
    }
    out_.set(frame_.sample, frame_.sample + number(reads));

    const Expr whole = select(sampling_inside, frame_.deferred, h_);
    const Expr next = time_of(out_[frame_.sample]);
    const Expr waits = (stands | (active_ & sampling_inside)) & (next * (1 + rounding) < t_ + whole);
    out_.set(frame_.deferred, select(waits, whole, 0));
    detour_ = select(waits, greater(next - t_, 0), whole);
    return waits;
  }

  /// Runs the clocks that are due, and gives the condition that they made an instant that needs settling.
  Expr tick(Expr ticks) {
    const auto clocks = std::ranges::count_if(plan_.events, is_clock);
    if (clocks == 0) return no_;
    std::vector<Expr> due;
    due.reserve(plan_.events.size());
    for (const EventState& event : plan_.events) {
      due.push_back(!is_clock(event) ? no_
                    : clocks == 1    ? ticks
                                     : ticks & (event.source->next <= t1_ * (1 + rounding)));
    }
    plan_.fire(ticked_, due, source_.scatters);
    Expr disturbed = plan_.dynamics.note_displacements(ticked_, end_);
    if (!ticked_[frame_.stopped].same(frame_.stopped)) disturbed = disturbed | ticked_.flag(frame_.stopped);
    expr::Rewriter after = ticked_.view();
    for (const WatchedBand& band : plan_.watched) {
      const Expr value = after(band.value);
      if (!value.same(end_(band.value)))
        disturbed = disturbed | (band.needed & ((value <= band.low) | (value >= band.high)));
    }
    for (const EventState& event : plan_.events) {
      if (is_clock(event) || event.condition.pace() != expr::Pace::tick) continue;
      disturbed = disturbed | differ(number(after(event.condition)), event.was);
    }
    return ticks & (disturbed | after(plan_.marks.needs_settling()));
  }

  void commit(Expr taken) {
    expr::Rewriter after = ticked_.view();
    for (const auto& [id, value] : ticked_.values()) {
      const Expr variable{&plan_.graph, id};
      // What only a tick sets is already as it was in the other lanes.
      out_.set(variable, variable.pace() == expr::Pace::continuous ? select(taken, value, variable) : value);
    }
    for (const CarriedValue& carried : plan_.fsal.all())
      out_.set_if(taken & carried.needed, carried.variable, after(carried.value));
    for (const WatchedPeak& peak : plan_.peaks) {
      out_.set_if(taken & peak.needed, peak.best, max(after(peak.value), max(end_(peak.value), peak.best)));
    }
    for (std::size_t i = 0; i < ends_.size() && !plan_.system.is_recorded; ++i) {
      const Tracked& state = plan_.tracked[i];
      out_.set_if(taken & state.open, state.size, greater(abs(ends_[i]), ticked_[state.size]));
    }
  }

  /// `informative` holds if this step should update `natural`, which one that a tick cut short should not.
  void choose_step(Expr error, Expr accurate, Expr informative, Expr ticks, Expr detours) {
    if (plan_.is_adaptive()) {
      constexpr double least_growth = 0.2;  // Limits, as the error's power law holds only near this step.
      constexpr double most_growth = 8;
      Expr proposed =
          h_ * clamp(step_.safety * rough_power(error, step_.exponent), least_growth, most_growth);
      // A step that a tick or an event cut short must not shrink the step that accuracy allows.
      const Expr keeps = (accurate & cut_short_) | holds(frame_.landing);
      if (step_.has_erratic_estimate) {
        out_.set_if(informative & accurate & !keeps, frame_.proposed,
                    select(proposed < 4 * h_, proposed, expr::infinity));
        proposed = lesser(frame_.proposed, proposed);
      }
      out_.set_if(informative, frame_.natural,
                  select(keeps, greater(proposed, greater(frame_.natural, h_)), proposed));
    }
    out_.set(frame_.stop, plan_.next_stop(out_));
    Expr next =
        lesser(out_[frame_.natural], select(ticks, frame_.first_share, 1) * (out_[frame_.stop] - out_[t_]));
    if (!plan_.probes.empty()) next = select(detours, detour_, next);
    notes_.set(frame_.tried, h_);
    out_.set_if(active_, frame_.h, next);
  }

  void explain(Expr counted, Expr accurate) {
    Expr blame = plan_.graph.constant(-1);
    Expr worst = plan_.graph.constant(0);
    for (std::size_t i = 0; i < ratios_.size(); ++i) {
      blame = select(ratios_[i] > worst, plan_.tracked[i].origin, blame);
      worst = greater(ratios_[i], worst);
    }
    blame = select(accurate & cut_short_, frame_.culprit, blame);
    for (const EventState& event : plan_.events) {
      if (event.condition.empty())
        blame = select(accurate & (event.source->next <= t1_), event.origin, blame);
    }
    for (const auto& [doubt, origin] : doubts_) blame = select(accurate & doubt, origin, blame);
    out_.set(frame_.blame, select(counted, blame, -1));
  }

  Plan& plan_;
  const Step& step_;
  const Frame& frame_ = plan_.frame;
  const Expr no_ = plan_.graph.truth(false);
  const Expr t_ = plan_.system.time;
  const Expr h_ = frame_.h;
  const Expr arrives_ = frame_.arrives(t_, h_);
  const Expr t1_ = frame_.end_of(t_, h_);
  const Expr cut_short_ = h_ < frame_.natural;
  const Expr active_ = frame_.in(Phase::stepping);
  std::vector<Expr> ends_ = step_.end;
  expr::Updates at_end_;
  expr::Rewriter end_ = at_end_.view();  // Restates an expression at the end of the step, before any tick.
  expr::Updates ticked_;                 // As `at_end_`, and then the ticks.
  expr::Updates out_;
  expr::Updates notes_;  // For event location or reviewing, should one of them follow.
  std::vector<Expr> end_rates_;
  std::optional<ErrorNorm> norm_;
  Expr estimate_;
  std::vector<Expr> ratios_;
  std::vector<std::pair<Expr, int>> doubts_;
  std::map<double, expr::Substitution> inside_;
  Expr detour_;
  // Short loops let a small model's blocks overlap. A large one has enough to do at once within a block.
  kernel::Source source_{.overlaps = !plan_.field.staged};
};

}  // namespace

kernel::Source acceptance_kernel(Plan& plan, const Step& step, RoutineStep& routine) {
  return StepAcceptance(plan, step).kernel(routine);
}

}  // namespace uq::sim
