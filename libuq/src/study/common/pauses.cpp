#include "study/common/pauses.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "stats/describe.hpp"

namespace uq::study {
namespace {

/// The rows that end one. A log of changes, or of samples that thin out, has long intervals by design.
std::vector<std::size_t> pauses_in(const std::vector<double>& times) {
  constexpr double many_rows = 10;
  constexpr double much_of_the_log = 0.05;
  if (times.size() < 3) return {};
  std::vector<double> intervals(times.size());
  std::adjacent_difference(times.begin(), times.end(), intervals.begin());
  intervals[0] = std::nan("");
  const double usual = stats::quantile_of(intervals, 0.5);
  const double longest = std::max(many_rows * usual, much_of_the_log * (times.back() - times.front()));
  std::vector<std::size_t> rows;
  std::size_t even = 0;
  for (std::size_t row = 1; row < times.size(); ++row) {
    if (intervals[row] > longest) rows.push_back(row);
    if (std::abs(intervals[row] - usual) < usual / 2) ++even;
  }
  const bool is_even = 10 * even >= 9 * (times.size() - 1 - rows.size());
  const bool thins_out =
      std::ranges::adjacent_find(rows, [](std::size_t a, std::size_t b) { return b == a + 1; }) != rows.end();
  return is_even && !thins_out ? rows : std::vector<std::size_t>{};
}

}  // namespace

std::optional<bench::Recording> with_pauses_blank(const bench::Recording& log) {
  const std::vector<std::size_t> rows = pauses_in(log.time);
  if (rows.empty()) return std::nullopt;
  bench::Recording blank = log;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto place = static_cast<std::ptrdiff_t>(rows[i] + i);
    blank.time.insert(blank.time.begin() + place, std::midpoint(log.time[rows[i] - 1], log.time[rows[i]]));
    for (bench::Channel& channel : blank.channels)
      channel.values.insert(channel.values.begin() + place, std::nan(""));
  }
  return blank;
}

std::optional<std::string> pause_warning(const Prepared& prepared) {
  for (std::uint32_t run = 0; run < prepared.bench_runs().size(); ++run) {
    const bench::Recording& log = prepared.bench_runs()[run];
    for (const std::size_t row : pauses_in(log.time)) {
      const double origin = ensemble::origin_of(log, prepared.recorded_options());
      const double from = log.time[row - 1] - origin;
      const double to = log.time[row] - origin;
      if (to <= 0 || from >= prepared.duration(run)) continue;
      return fmt::format(
          "The log `{}` has no rows from t = {:.4g} s to {:.4g} s. It gives no measure that spans that.",
          log.name, from, to);
    }
  }
  return std::nullopt;
}

}  // namespace uq::study
