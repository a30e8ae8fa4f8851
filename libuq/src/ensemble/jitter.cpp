// A stamp that is a nanosecond late would hand a tick the previous sample. The stamps are taken as phases on
// the grid of the ticks, or of an even part of a tick if the log is quicker. A logger's clock may drift, so
// the mean phase is found for each stretch of the log, and unwrapped from one to the next. The stamps are
// near the grid if they cluster about those means (a long mean resultant, as in Rayleigh's test), and if
// their own scatter explains the mean at the start of the run. A few stamps may cluster by chance or by
// design, as samples just before each dose do, so those must all be very close.

#include "ensemble/jitter.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "bench/overview.hpp"
#include "model/derived.hpp"
#include "model/lower.hpp"
#include "sim/frame.hpp"

namespace uq::ensemble {
namespace {

constexpr double very_close = 1e-3;      // Of a step.
constexpr std::size_t many_stamps = 50;  // Random ones then reach the least resultant once in 1e10 logs.

struct Phases {
  std::vector<double> late;  // For each stamp, the mean of its stretch, in steps of the grid.
  bool near = false;
};

Phases phases_on_grid(std::span<const double> times, double step) {
  constexpr double least_resultant = 0.7;  // That of normal jitter with an sd of 0.13 steps.
  constexpr double most_sds = 4;
  constexpr double turn = 2 * std::numbers::pi;
  const std::size_t stretches = std::max<std::size_t>(times.size() / many_stamps, 1);
  Phases phases;
  double resultant = 0;
  for (std::size_t k = 1; k <= stretches; ++k) {
    const std::size_t end = k * times.size() / stretches;
    const double before = phases.late.empty() ? 0 : phases.late.back();
    std::complex<double> sum;
    for (std::size_t i = phases.late.size(); i < end; ++i)
      sum += std::polar(1.0, turn * std::remainder(times[i] / step - before, 1));
    resultant += std::abs(sum) / static_cast<double>(times.size());
    phases.late.resize(end, before + std::arg(sum) / turn);
  }
  const auto start = std::min(std::ranges::lower_bound(times, 0.0) - times.begin(), std::ssize(times) - 1);
  const double whole_steps = std::round(phases.late[start]);
  for (double& late : phases.late) late -= whole_steps;
  const double sd = std::sqrt(std::max(-2 * std::log(resultant), 0.0)) / turn;
  // Where time counts from the first stamp, that stamp's own jitter is in all the others.
  const bool explained = times.front() == 0 || std::abs(phases.late[start]) <= most_sds * sd + very_close;
  phases.near = times.size() >= many_stamps && resultant >= least_resultant && explained;
  return phases;
}

/// Gives each stamp a place of its own among `parts` to a tick, or moves none if there are too few places.
void put_on_grid(std::span<double> times, double period, double parts, std::span<const double> late) {
  std::vector<double> moved(times.begin(), times.end());
  double next_place = expr::infinity;
  for (std::size_t i = times.size(); i-- > 0;) {
    const double steps = times[i] / period * parts - (late.empty() ? 0 : late[i]);
    // A stamp that is so late as to seem the next one's belongs to the place before.
    const double place = std::min(std::round(steps), next_place - 1);
    if (steps - place >= 1) return;
    next_place = place;
    const double time = place / parts * period + 0.0;  // Adding 0 turns -0 into 0.
    // The solver already takes times that only rounding parts for one instant.
    if (std::abs(times[i] - time) > sim::rounding / 2 * std::abs(time)) moved[i] = time;
  }
  std::ranges::copy(moved, times.begin());
}

/// Whether a channel is a held value, or a signal that is made from one.
bool logs_a_held_value(const spec::Model& model) {
  return std::ranges::any_of(model::through_signals(model, names_of(model.channels)),
                             [&](const std::string& name) { return has_named(model.held, name); });
}

}  // namespace

std::vector<double> tick_periods(const spec::Model& model) {
  std::vector<double> periods;
  if (std::ranges::none_of(model.events, [](const spec::Event& event) { return event.every.has_value(); }) ||
      !logs_a_held_value(model))
    return periods;
  const model::System system = model::lower(model, {});
  for (const model::Event& event : system.events) {
    if (!event.period.empty() && event.period.is_constant()) periods.push_back(event.period.value());
  }
  std::ranges::sort(periods);
  periods.erase(std::ranges::unique(periods).begin(), periods.end());
  return periods;
}

void remove_jitter(std::span<double> times, std::span<const double> periods, bench::Sampled sampled) {
  using enum bench::Sampled;
  if (times.size() < 2 || periods.empty() || sampled == at_stamps) return;
  const double interval = bench::sampling_of(times).interval;
  const double likeliest =
      std::ranges::min(periods, {}, [&](double period) { return std::abs(std::log(period / interval)); });
  bool scattered = sampled != unknown;
  for (const double period : periods) {
    const double parts = std::max(std::round(period / interval), 1.0);
    const double step = period / parts;
    const auto is_close = [&](double time) {
      return std::abs(time / step - std::round(time / step)) <= very_close;
    };
    if (std::ranges::all_of(times, is_close)) {
      put_on_grid(times, period, parts, {});
    } else if (scattered) {
      const Phases phases = phases_on_grid(times, step);
      if (!phases.near && !(sampled == on_ticks && period == likeliest)) continue;
      put_on_grid(times, period, parts, phases.late);
      scattered = false;
    }
  }
}

}  // namespace uq::ensemble
