#pragma once

#include <optional>
#include <vector>

#include "bench/sample.hpp"

namespace uq::bench {

/// Where the table of numbers lies in a sample.
struct Body {
  std::size_t first = 0;             // Of the sample's rows.
  std::vector<std::size_t> numeric;  // Columns that surely hold values. Never empty.
  std::size_t width = 0;             // Cells in its widest usual row.

  /// Whether the row has values, and no text in the first of the numeric columns.
  [[nodiscard]] bool holds(const SampleRow& row) const;

  /// Whether the row could name the columns.
  [[nodiscard]] bool is_named_by(const SampleRow& row) const;
};

/// Nothing if the sample has no numbers.
std::optional<Body> find_body(const Sample& sample);

}  // namespace uq::bench
