#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "bench/columns.hpp"

namespace uq::bench {

/// A stamp as large as this counts from some epoch, so the run's time counts from its first row.
inline constexpr double smallest_epoch_stamp = 1e9;

/// Reserves room, in huge pages if there is much: faults on small ones take a fifth of an import.
void reserve_column(std::vector<double>& values, std::size_t rows);

/// How often something happened, and where first.
struct Tally {
  void add(std::int64_t where) {
    if (count++ == 0) first = where;
  }
  /// The share of a log that may be lost without a refusal.
  [[nodiscard]] bool over_one_percent_of(std::size_t rows) const { return 100 * count > rows; }
  /// "1 row", "3 rows"
  [[nodiscard]] std::string of(const std::string& noun) const;

  std::size_t count = 0;
  std::int64_t first = 0;
};

/// The unit of a time column whose first value is `first`. Throws `InputError` if that is in doubt.
units::Unit time_unit(const LogColumns& columns, const ChosenColumn& time, double first);

/// Gathers a run's times, and decides which rows are kept.
class Timeline {
 public:
  /// Places in the log are counted in "line"s or "row"s.
  explicit Timeline(std::string place) : place_(std::move(place)) {}

  /// Times are given in this unit from now on. They start in seconds.
  void set_unit(double seconds, double start = 0);
  void reserve(std::size_t rows) { reserve_column(times_, rows); }

  /// False if the row is to be dropped, for being no later than the last one kept.
  bool add(double time, std::int64_t where) {
    const double seconds = start_ + time * multiplier_ / divisor_;
    if (!(seconds > last_ && seconds < std::numeric_limits<double>::infinity())) {
      not_later_.add(where);
      return false;
    }
    times_.push_back(last_ = seconds);
    return true;
  }

  void add_timeless(std::int64_t where) { timeless_.add(where); }

  [[nodiscard]] std::size_t rows() const { return times_.size(); }

  /// Hands over the times, with notes on the rows that were dropped. Throws `InputError` if too many were.
  void finish(const LogColumns& columns, const std::optional<ChosenColumn>& time, ImportedRun& imported);

 private:
  std::string place_;
  std::vector<double> times_;
  double start_ = 0;
  double multiplier_ = 1;
  double divisor_ = 1;
  double last_ = -std::numeric_limits<double>::infinity();
  Tally not_later_;
  Tally timeless_;
};

}  // namespace uq::bench
