#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bench/layout.hpp"
#include "bench/rows.hpp"
#include "bench/stamps.hpp"
#include "bench/timeline.hpp"

namespace uq::bench {

/// Gathers one run from the rows of a text log.
class RunReader {
 public:
  /// `layout` and `options` must outlive it.
  RunReader(const Layout& layout, RunPlan plan, const ImportOptions& options, std::size_t expected_rows);

  void take(const Row& row, std::int64_t line);

  /// Throws `InputError` if too much could not be read.
  ImportedRun finish();

  [[nodiscard]] std::size_t rows() const { return timeline_.rows(); }

  [[nodiscard]] std::size_t channels() const { return channels_.size(); }

 private:
  enum class TimeFrom : std::uint8_t { numbers, dates, row_count, interval_only };

  struct ColumnReader {
    std::size_t column = 0;
    NumberReader numbers;
    std::vector<double> values;
    Tally unreadable;
    std::size_t garbled = 0;  // Of those, the ones with a digit: numbers of some kind that are being lost.
    std::string example;
  };

  // These three give NaN for none.
  double read_number(ColumnReader& reader, const Row& row, std::int64_t line) const {
    return row.decimal == reader.numbers.decimal() ? row.numbers[reader.column]
                                                   : read_cell(reader, row.cell(reader.column), line);
  }
  double read_cell(ColumnReader& reader, std::string_view cell, std::int64_t line) const;
  double read_time(const Row& row, std::int64_t line);
  std::optional<double> read_date(const Row& row, std::int64_t line);
  /// Throws `InputError` if a row with no time is a header, and not the same as the first.
  void check_same_header(const Row& row, std::int64_t line) const;
  void check_same_interval(const Row& row, std::int64_t line) const;
  void start_clock(double first, std::string_view cell);
  [[nodiscard]] bool is_sample(const Row& row) const;
  void check_unreadable(const ColumnReader& reader, const std::string& remedy) const;

  const Layout& layout_;
  const ImportOptions& options_;
  RunPlan plan_;
  TimeFrom time_from_ = TimeFrom::row_count;
  ColumnReader clock_;
  DateReader dates_;
  std::string date_and_time_;
  std::optional<Stamp> origin_;  // Of stamps that count from the first row.
  std::string time_origin_;
  Timeline timeline_{"line"};
  std::vector<ColumnReader> channels_;
};

}  // namespace uq::bench
