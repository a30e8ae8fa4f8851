#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bench/cells.hpp"

namespace uq::bench {

/// A row from the start of a log, kept so that its layout can be worked out.
struct SampleRow {
  std::string_view text;  // Without a comment's marker.
  std::vector<std::string> cells;
  std::vector<CellKind> kinds;
  std::size_t offset = 0;  // In the text.
  int line = 0;
  bool comment = false;

  [[nodiscard]] std::string_view cell(std::size_t column) const {
    return column < cells.size() ? std::string_view(cells[column]) : std::string_view();
  }
  [[nodiscard]] CellKind kind(std::size_t column) const {
    return column < kinds.size() ? kinds[column] : CellKind::empty;
  }
};

struct Sample {
  char delimiter = ',';
  std::vector<SampleRow> rows;  // None is blank.
  std::size_t bytes = 0;        // Of the text that they cover.
};

/// Finds the delimiter, and splits the text up to a few hundred rows into its table. `head` is whole lines.
Sample take_sample(std::string_view head, std::optional<char> stated_decimal);

/// Splits one line as a header, whose names and units may hold spaces, into `width` cells if it can.
SampleRow as_header(const SampleRow& row, char delimiter, std::size_t width);

}  // namespace uq::bench
