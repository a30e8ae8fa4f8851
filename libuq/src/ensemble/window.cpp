#include "ensemble/window.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ensemble/jitter.hpp"

namespace uq::ensemble {

double origin_of(const bench::Recording& log, const RecordedOptions& options) {
  return (options.clock == spec::Clock::log ? 0 : log.time.front()) + options.from;
}

Window::Window(const bench::Recording& log, const RecordedOptions& options, std::span<const double> periods)
    : times(log.time) {
  // A first stamp that is late by this share of the interval still records the start.
  constexpr double negligible_lead = 1e-3;
  if (times.empty()) return;
  const auto last_until = [&](double time) {
    return std::max<std::ptrdiff_t>(std::ranges::upper_bound(times, time + slack_) - times.begin() - 1, 0);
  };
  double origin = origin_of(log, options);
  slack_ = 8 * std::numeric_limits<double>::epsilon() *
           std::max({std::abs(times.front()), std::abs(times.back()), std::abs(origin)});
  if (const double stamp = times[last_until(origin)]; std::abs(origin - stamp) <= slack_) origin = stamp;
  for (double& time : times) time -= origin;
  remove_jitter(times, periods, log.sampled);
  if (times.size() > 1 && times[0] > 0 && times[0] <= negligible_lead * (times[1] - times[0])) times[0] = 0;
  duration = options.duration.value_or(std::max(times.back(), 0.0));
  first = last_until(0);
  end = std::min<std::size_t>(std::ranges::lower_bound(times, duration - slack_) - times.begin() + 1,
                              times.size());
}

double Window::t(std::size_t row) const {
  return std::abs(times[row] - duration) <= slack_ ? duration : times[row];
}

}  // namespace uq::ensemble
