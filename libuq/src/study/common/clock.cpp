#include "study/common/clock.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "ensemble/jitter.hpp"
#include "ensemble/window.hpp"
#include "model/derived.hpp"
#include "study/common/bench_runs.hpp"
#include "study/common/settings.hpp"

namespace uq::study {
namespace {

/// Whether the first stamp could as well be the time since the run began. One beyond the log's own length is
/// a logger's uptime, and one that is slight beside a log of many rows is the delay of its first sample.
bool first_time_is_ambiguous(const bench::Recording& log) {
  constexpr double slight_lead = 0.01;  // Of the log's length.
  constexpr std::size_t most_sparse_rows = 200;
  const double first = log.time.front();
  const double length = log.time.back() - first;
  return first > 0 && first <= length &&
         (first > slight_lead * length || log.time.size() <= most_sparse_rows);
}

ensemble::RecordedOptions clock_of(const spec::Setup& setup) {
  return {.clock = setup.clock.value_or(spec::Clock::first_sample), .from = setup.from};
}

}  // namespace

bool takes_start_from_log(const spec::Model& model, const spec::Setup& setup) {
  std::vector<std::string> names;
  for (const spec::State& state : model.states) collect_names(state.start.syntax(), names);
  const std::set<std::string> behind_starts = model::through_signals(model, names);
  return std::ranges::any_of(setup.parameters, [&](const spec::Setting& setting) {
    if (!setting.measured) return false;
    if (!model.external) return behind_starts.contains(setting.name);
    // A function keeps its starts to itself, so the sign is a setting that reads one of its outputs at the
    // start.
    std::vector<std::string> read;
    collect_names(setting.measured->syntax(), read);
    const std::set<std::string> reached = model::through_signals(model, read);
    return reached.contains("start") && !reached.contains("end") &&
           std::ranges::any_of(model.states,
                               [&](const spec::State& state) { return reached.contains(state.name); });
  });
}

void check_clock(const spec::Setup& setup, const bench::Recording& log) {
  if (!setup.clock && first_time_is_ambiguous(log)) {
    throw InputError(setup.where,
                     fmt::format("the bench run '{}' begins at {:g} s, which may or may not be the time "
                                 "since the start of the run",
                                 log.name, log.time.front()),
                     "in [bench] or the setup, give clock = \"log\" if it is, or clock = \"first_sample\" if "
                     "the run starts at that sample");
  }
  const double origin = ensemble::origin_of(log, clock_of(setup));
  const double begins = log.time.front() - origin;
  const double ends = log.time.back() - origin;
  if (ends <= 0) {
    throw InputError(setup.where,
                     fmt::format("the bench run '{}' ends after {:g} s, before the setup begins", log.name,
                                 ends + setup.from),
                     "give an earlier `from`, or leave the run out");
  }
  if (setup.duration && begins > *setup.duration) {
    throw InputError(
        setup.where,
        fmt::format("the bench run '{}' begins at t = {:g} s, after the setup has ended", log.name, begins),
        "check `clock` and `from`, give a longer `duration`, or leave the run out");
  }
  if (const double last = std::min(ends, setup.duration.value_or(ends)); setup.skip >= last) {
    throw InputError(setup.where,
                     fmt::format("`skip` leaves nothing of the bench run '{}', which counts until t = {:g} s",
                                 log.name, last),
                     "skip less, or leave the run out");
  }
}

double distance_from_ticks(const spec::Experiment& experiment, const spec::Setup& setup) {
  const std::vector<double> periods =
      ensemble::tick_periods(with_fixed_settings(experiment.model, setup.parameters));
  if (periods.empty()) return 0;
  double furthest = 0;
  for (bench::Recording& log : choose_runs(setup, experiment.bench_runs())) {
    log.sampled = bench::Sampled::unknown;
    const std::vector<double> stamps = ensemble::Window(log, clock_of(setup), periods).times;
    log.sampled = bench::Sampled::on_ticks_if_near;
    const std::vector<double> ticks = ensemble::Window(log, clock_of(setup), periods).times;
    for (std::size_t row = 1; row < stamps.size(); ++row)
      furthest = std::max(furthest, std::abs(stamps[row] - ticks[row]) / (ticks[row] - ticks[row - 1]));
  }
  return furthest;
}

LogSpan span_of(const spec::Setup& setup, const bench::Recording& log, double after) {
  const double origin = ensemble::origin_of(log, clock_of(setup));
  return {log.name, std::max(origin + after, log.time.front()),
          setup.duration ? std::min(origin + *setup.duration, log.time.back()) : log.time.back()};
}

LogSpan span_of(const Prepared& prepared, std::size_t run, double after) {
  return span_of(prepared.setup(), prepared.bench_runs()[run], after);
}

bool covers_fitted(const spec::Bench& bench, const Prepared& prepared, double after) {
  for (const bench::Recording& log : prepared.bench_runs()) {
    const auto names_it = [&](const std::string& name) { return log.time_ahead_in(name).has_value(); };
    if (std::ranges::none_of(bench.fitted, names_it)) continue;
    if (prepared.model().is_static() || std::ranges::none_of(bench.fitted_spans, names_it, &LogSpan::run))
      return true;
    const LogSpan own = span_of(prepared.setup(), log, after);
    for (const LogSpan& span : bench.fitted_spans) {
      const std::optional<double> ahead = log.time_ahead_in(span.run);
      if (ahead && span.overlaps({log.name, own.from + *ahead, own.to + *ahead})) return true;
    }
  }
  return false;
}

std::optional<std::string> lead_in_warning(const Prepared& prepared) {
  if (prepared.setup().replay.empty() || prepared.model().is_static()) return std::nullopt;
  for (const bench::Recording& log : prepared.bench_runs()) {
    if (!prepared.recorded()->has_lead_in(log, prepared.recorded_options())) continue;
    return fmt::format(
        "The run begins before the log `{}` does. Until then, what is replayed (`{}`) keeps its value in "
        "[held].",
        log.name, fmt::join(names_of(prepared.setup().replay), "`, `"));
  }
  return std::nullopt;
}

}  // namespace uq::study
