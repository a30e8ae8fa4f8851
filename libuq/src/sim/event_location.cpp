// Event location, for a step that met a guard or may have: the root of the guard's cubic Hermite interpolant
// is the next step to try (Shampine and Thompson, 2000). There is no dense output, so the step is retaken
// until it ends just past the root.

#include "sim/phases.hpp"

namespace uq::sim {
namespace {

/// A cubic on [0, 1] by its values and slopes at both ends.
struct Cubic {
  Expr start;
  Expr start_rise;
  Expr end;
  Expr end_rise;

  [[nodiscard]] Expr change() const { return end - start; }
  [[nodiscard]] Expr square() const { return 3 * change() - 2 * start_rise - end_rise; }
  [[nodiscard]] Expr cube() const { return start_rise + end_rise - 2 * change(); }

  /// Where it falls from above 0 to 0: a parabola's root, which is right for a start at rest, then Newton's
  /// method.
  [[nodiscard]] Expr root() const {
    const Expr bend = change() - start_rise;
    const Expr reach = sqrt(greater(start_rise * start_rise - 4 * bend * start, 0));
    Expr at = select(start_rise < 0, 2 * start / (reach - start_rise), (start_rise + reach) / (-2 * bend));
    for (int i = 0; i < 2; ++i) {
      const Expr value = fma(fma(fma(cube(), at, square()), at, start_rise), at, start);
      const Expr slope = fma(fma(3 * cube(), at, 2 * square()), at, start_rise);
      const Expr better = at - value / slope;
      at = select((slope < 0) & (better >= 0) & (better < 1.001), better, at);
    }
    return select(at >= 0, lesser(at, 1), 0.5);
  }

  [[nodiscard]] Expr maximum() const {
    const Expr reach = sqrt(greater(square() * square() - 3 * cube() * start_rise, 0));
    const Expr at = start_rise / (reach - square());
    return select((at > 0) & (at < 1), at, 0.5);
  }
};

Cubic path_of(const Interpolated& interpolated, Expr h) {
  return {interpolated.start, h * interpolated.slope_out, interpolated.end, h * interpolated.slope_in};
}

std::pair<Expr, Expr> hull_of(const Interpolated& interpolated, Expr h) {
  return hull(interpolated.start, interpolated.slope_out, interpolated.end, interpolated.slope_in, h);
}

/// What the guards and peaks make of a step. Shares are of its length.
struct Crossings {
  Expr crossed;
  Expr root;
  Expr recedes;
  Expr on_root;     // The end is within rounding of the guard.
  Expr unresolved;  // Something may hide inside.
  Expr shorter;     // The share to try then.
  Expr culprit;
};

void examine_bands(const Plan& plan, Crossings& found) {
  expr::Graph& graph = plan.graph;
  const Expr zero = graph.constant(0);
  Cubic first{zero, zero, zero, zero};  // How far inside its band is the value that seems to leave it first.
  Expr earliest = graph.constant(2);
  Expr first_rounding = zero;
  for (const WatchedBand& band : plan.watched) {
    if (band.is_still) continue;
    const Cubic path = path_of(band, plan.frame.tried);
    const Expr up = band.end >= band.high;
    const Expr crossed = band.needed & (up | (band.end <= band.low));
    const Expr level = select(up, band.high, band.low);
    const Expr share = clamp((band.start - level) / (band.start - band.end), 0, 1);
    const Expr sooner = crossed & (share < earliest);
    const auto keep = [&](Expr x, Expr kept) { return select(sooner, select(up, -x, x), kept); };
    first = {keep(band.start - level, first.start), keep(path.start_rise, first.start_rise),
             keep(band.end - level, first.end), keep(path.end_rise, first.end_rise)};
    earliest = select(sooner, share, earliest);
    first_rounding =
        select(sooner, greater(rounding_error(band.value), abs(level) * rounding), first_rounding);
    found.crossed = found.crossed | crossed;

    // If the starting slope points past a bound, retry as far as a parabola that just touched it would turn.
    const auto [early, late] = hull_of(band, plan.frame.tried);
    const Expr heads_out = band.needed & ((early <= band.low) | (early >= band.high));
    const Expr middle = 0.5 * (early + late);
    const Expr strays = (lesser(middle - band.interpolation_error, late) <= band.low) |
                        (greater(middle + band.interpolation_error, late) >= band.high);
    const Expr doubt = heads_out | (band.needed & (band.low < expr::infinity) & strays);
    const Expr room = select(path.start_rise > 0, band.high, band.low) - band.start;
    constexpr double longest_retry = 0.6;  // Of a step that may hide a crossing, so that retries converge.
    found.shorter = select(
        doubt, lesser(select(heads_out, 2 * room / path.start_rise, 1), lesser(found.shorter, longest_retry)),
        found.shorter);
    found.unresolved = found.unresolved | doubt;
    found.culprit = select(sooner | doubt, band.origin, found.culprit);
  }
  found.root = first.root();
  found.recedes = first.start_rise > 0;
  found.on_root = -first.end <= first_rounding;
}

/// Finds steps that may hide a new maximum: a parabola from either end, with its rise doubled for safety,
/// passes the best so far by more than the tolerance.
void examine_peaks(const Plan& plan, Crossings& found) {
  for (const WatchedPeak& peak : plan.peaks) {
    const Cubic path = path_of(peak, plan.frame.tried);
    const auto [early, late] = hull_of(peak, plan.frame.tried);
    const Expr best = greater(path.end, peak.best);
    const Expr top =
        best + fma(greater(abs(path.start), abs(path.end)), plan.frame.tolerance, rounding_error(peak.value));
    const auto beats = [&](Expr from, Expr rise, Expr change) {
      return (rise > 0) & (from + rise * rise / greater(2 * (rise - change), rise) > top);
    };
    const Expr hidden = ((early > top) & beats(path.start, path.start_rise, path.change())) |
                        ((late > top) & beats(path.end, -path.end_rise, -path.change()));
    found.shorter = select(hidden, lesser(clamp(path.maximum(), 1e-6, 0.9999), found.shorter), found.shorter);
    found.unresolved = found.unresolved | hidden;
    found.culprit = select(hidden, peak.origin, found.culprit);
  }
}

/// Ends a run whose step is inaccurate and can get no shorter. It is excused while a state leaves 0 as a high
/// power of time, whose relative error no step reduces, or if only an integral is inaccurate.
Expr excuse_or_end(const Plan& plan, expr::Updates& updates, Expr inaccurate) {
  const Frame& frame = plan.frame;
  const Expr t = plan.system.time;
  Expr leaving_zero = plan.graph.truth(false);
  Expr finite = plan.graph.truth(true);
  Expr still = plan.graph.truth(true);
  Expr culprit = frame.culprit;
  Expr fastest = plan.graph.constant(0);
  for (const Tracked& state : plan.tracked) {
    if (state.is_integral) continue;
    const Expr extent =
        plan.follows_falls() ? select(plan.frame.depth < 1, abs(state.variable), state.size) : state.size;
    leaving_zero = leaving_zero | ((extent <= 1e10 * no_size) & differ(state.end, state.variable));
    const Expr move = abs(state.end - state.variable) * rough_power(state.size, -1);
    // NaN spreads to every state within a step; it began in one whose rate can give it.
    const double undefined = expr::Search(is_partial)(state.rate) ? expr::infinity : 1e300;
    const Expr blamed = select(is_nan(move), undefined, move);
    culprit = select(blamed > fastest, state.origin, culprit);
    fastest = greater(blamed, fastest);
    finite = finite & is_finite(state.end);
    still = still & (move <= frame.tolerance);
  }
  Expr excused = plan.graph.truth(false);
  Expr hopeless = inaccurate;
  Expr blew_up = finite & (frame.error > 1);
  if (plan.is_adaptive()) {
    updates.set_if(inaccurate & leaving_zero, frame.grace, fma(frame.fine(t), 1e5, t));
    excused = inaccurate & finite & (leaving_zero | still | (t < frame.grace));
    const Expr shortest = fma(t, rounding, 1e-30 * frame.duration);
    hopeless = inaccurate & (!excused) & (frame.tried <= shortest);
    // Near a singularity, accepted steps can shrink far below `shortest` before a state overflows.
    blew_up = blew_up | (frame.natural < 1e-3 * shortest);
  }
  plan.end(updates, hopeless, select(blew_up, outcome_of(Status::blew_up), outcome_of(Status::non_finite)),
           culprit);
  return excused;
}

}  // namespace

kernel::Source event_location_kernel(Plan& plan) {
  constexpr double most_misses = 8;  // Then it bisects.
  const Frame& frame = plan.frame;
  const Expr t = plan.system.time;
  const Expr h = frame.tried;
  const Expr no = plan.graph.truth(false);
  Crossings found{
      .crossed = no, .unresolved = no, .shorter = plan.graph.constant(1), .culprit = frame.culprit};
  examine_bands(plan, found);
  examine_peaks(plan, found);

  expr::Updates updates;
  updates.set(frame.phase, Frame::code(Phase::stepping));
  const Expr accurate = frame.error <= 1;
  updates.set_if(accurate, frame.culprit, found.culprit);
  const Expr excused = plan.system.is_recorded ? no : excuse_or_end(plan, updates, !accurate);

  // How far past a root a step may end. It goes with the time since the last event, so that events which come
  // ever closer together stay apart.
  const Expr since = lesser(fma(found.root, h, t - frame.settled_at), frame.natural);
  constexpr double overshoot = 0.003;  // Of the tolerance, so that many events add little to the error.
  const Expr slack = greater(overshoot * frame.tolerance * since, fma(t, rounding, 1e-18 * frame.duration));
  const Expr arrived = (!found.crossed) | found.on_root | ((1 - found.root) * h <= slack);
  const Expr tiny = (h <= slack) | (h <= frame.fine(t));
  const Expr lands = excused | (accurate & (tiny | (arrived & !found.unresolved)));

  constexpr double least_advance = 0.1;  // Of the step.
  // If the guard first moves away from zero, the quadratic estimate lands too early. After one such miss,
  // advance by at least `least_advance`, so that the search cannot creep.
  const Expr root =
      select(found.recedes & (frame.misses > 0), greater(found.root, least_advance), found.root);
  const Expr to_root = select(frame.misses > most_misses, 0.5 * h, fma(root, h, 0.5 * slack));
  constexpr double near_the_end = 0.9;  // Trying a later root would not shorten an unresolved step enough.
  const Expr trusted = found.crossed & ((found.root < near_the_end) | !found.unresolved);
  const Expr retry = greater(select(trusted, to_root, found.shorter * h), 0.5 * slack);
  const Expr searching = accurate & !lands;
  updates.set(frame.landing, lands);
  updates.set(frame.h, select(lands, h, select(accurate, retry, frame.h)));
  updates.set(frame.searches, frame.searches + number(accurate | lands));
  updates.set(frame.misses, frame.misses + number(searching & found.crossed));

  // Whatever is tried next, the run need not look beyond a time at which it is known to have crossed.
  const Expr reached = frame.end_of(t, h);
  updates.set_if(searching & found.crossed, frame.pause, reached);
  updates.set_if(searching & found.crossed, frame.stop, reached);
  if (plan.is_adaptive()) {
    updates.set_if(searching & !trusted, frame.natural,
                   lesser(frame.natural, h * select(found.shorter > 0.3, 2, 0.25)));
  }
  if (plan.settings.fixed_step > 0) {
    const Expr splits = searching & (reached >= frame.stop) & (frame.planned_for < reached);
    updates.set_if(splits, frame.planned_for, reached);
    for (const Tracked& state : plan.tracked) {
      if (!state.is_integral) updates.set_if(splits, state.planned, state.end);
    }
  }
  if (plan.minds_falls && !plan.watches_falls())
    plan.end(updates, accurate & holds(frame.losing), wants_watching, frame.culprit);
  kernel::Source source = plan.masked(Phase::locating, updates);
  source.is_seldom_used = plan.watched.empty() && plan.peaks.empty();
  return source;
}

}  // namespace uq::sim
