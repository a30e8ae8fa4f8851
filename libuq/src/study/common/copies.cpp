// A copy may have been given another time, or have lost rows at its ends. So two logs are laid side by side
// in a few ways: by their times, and with the shorter just inside either end of the longer. They are one run
// if most of the shorter then lies on the longer, with the same numbers at the same intervals.

#include "study/common/copies.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "base/named.hpp"

namespace uq::study {
namespace {

/// Rows `first` to `end` of the shorter log lie on the longer's, `lead` rows further on.
struct Overlap {
  std::ptrdiff_t lead = 0;
  std::ptrdiff_t first = 0;
  std::ptrdiff_t end = 0;
};

/// Two runs of a rig can well give the same log of a switch, or of an alarm that never rang.
bool could_recur(const bench::Recording& shorter, const Overlap& rows) {
  constexpr std::size_t states_of_a_switch = 2;
  return std::ranges::all_of(shorter.channels, [&](const bench::Channel& channel) {
    std::set<double> seen;
    for (std::ptrdiff_t row = rows.first; row < rows.end; ++row) {
      if (!std::isnan(channel.values[row])) seen.insert(channel.values[row]);
      if (seen.size() > states_of_a_switch) return false;
    }
    return true;
  });
}

/// What times may differ by for having been written and read again.
double rounding_in_time(const bench::Recording& log) {
  constexpr double share_of_interval = 1e-3;
  return share_of_interval * (log.time.back() - log.time.front()) / static_cast<double>(log.time.size());
}

/// If the logs are the same there: by how much the shorter's time is ahead. A gap equals a gap.
std::optional<double> same_on(const bench::Recording& longer, const bench::Recording& shorter,
                              const Overlap& rows) {
  const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  // Runs often begin alike and end at rest, so most pairs are told apart soonest from the middle.
  const std::ptrdiff_t middle = std::midpoint(rows.first, rows.end);
  for (const auto& [first, end] : {std::pair{middle, rows.end}, {rows.first, middle}}) {
    for (std::ptrdiff_t row = first; row < end; ++row) {
      for (std::size_t c = 0; c < shorter.channels.size(); ++c) {
        if (!same(shorter.channels[c].values[row], longer.channels[c].values[row + rows.lead]))
          return std::nullopt;
      }
    }
  }
  if (could_recur(shorter, rows)) return std::nullopt;
  if (shorter.time.empty()) return 0;
  const auto ahead = [&](std::ptrdiff_t row) { return shorter.time[row] - longer.time[row + rows.lead]; };
  for (std::ptrdiff_t row = rows.first; row < rows.end; ++row) {
    if (std::abs(ahead(row) - ahead(middle)) > rounding_in_time(shorter)) return std::nullopt;
  }
  return ahead(middle);
}

/// If one log is a copy of the other: by how much the time of `b` is ahead.
std::optional<double> time_ahead(const bench::Recording& a, const bench::Recording& b) {
  constexpr std::ptrdiff_t few_rows = 3;
  const auto long_rows = static_cast<std::ptrdiff_t>(a.rows());
  const auto short_rows = static_cast<std::ptrdiff_t>(b.rows());
  if (long_rows < short_rows) {
    const std::optional<double> behind = time_ahead(b, a);
    return behind ? std::optional(-*behind) : std::nullopt;
  }
  if (a.time.empty() != b.time.empty() ||
      !std::ranges::equal(a.channels, b.channels, {}, &bench::Channel::name, &bench::Channel::name))
    return std::nullopt;
  const std::ptrdiff_t spare = long_rows - short_rows;
  for (std::ptrdiff_t lead = 0; lead <= spare; ++lead) {
    if (lead > few_rows) lead = std::max(lead, spare - few_rows);
    if (const std::optional<double> ahead = same_on(a, b, {lead, 0, short_rows})) return ahead;
  }
  if (b.time.empty() || (spare == 0 && a.time.front() == b.time.front())) return std::nullopt;
  const double middle = b.time[short_rows / 2];
  const auto beside = std::ranges::lower_bound(a.time, middle - rounding_in_time(b));
  if (beside == a.time.end() || *beside > middle + rounding_in_time(b)) return std::nullopt;
  const std::ptrdiff_t lead = beside - a.time.begin() - short_rows / 2;
  return same_on(a, b, {lead, std::max<std::ptrdiff_t>(-lead, 0), std::min(short_rows, long_rows - lead)});
}

}  // namespace

std::vector<bench::Recording> without_copies(std::span<const bench::Recording> runs,
                                             const std::vector<bool>& wanted) {
  std::vector<std::size_t> order(runs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t i) { return std::pair{wanted[i], runs[i].rows()}; });
  std::vector<std::size_t> originals;
  std::vector<std::vector<bench::Copy>> copies(runs.size());
  for (const std::size_t i : order) {
    bool copied = false;
    for (const std::size_t original : originals) {
      const std::optional<double> ahead = time_ahead(runs[original], runs[i]);
      if (ahead) copies[original].push_back({runs[i].name, *ahead});
      copied = copied || ahead.has_value();
    }
    if (wanted[i] && !copied) originals.push_back(i);
  }
  std::ranges::sort(originals);
  std::vector<bench::Recording> kept;
  kept.reserve(originals.size());
  for (const std::size_t i : originals) kept.emplace_back(runs[i]).copies = copies[i];
  return kept;
}

std::optional<std::string> copies_warning(std::span<const bench::Recording> runs) {
  std::set<std::string> copied;
  for (const bench::Recording& log : runs) {
    if (!log.copies.empty()) copied.insert(log.stored_name());
  }
  if (copied.empty()) return std::nullopt;
  const bench::Recording& first =
      *std::ranges::find_if(runs, [](const auto& log) { return !log.copies.empty(); });
  return fmt::format("The log `{}` has the same numbers as `{}`, so they count as one run.{}",
                     first.stored_name(), fmt::join(names_of(first.copies), "` and `"),
                     copied.size() > 1 ? fmt::format(" In all, {} logs have copies.", copied.size()) : "");
}

}  // namespace uq::study
