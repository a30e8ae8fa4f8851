#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "bench/cells.hpp"
#include "bench/columns.hpp"
#include "bench/header.hpp"

namespace uq::bench {

/// How to read a text log, as far as its first rows show.
struct Layout {
  char delimiter = ',';
  std::size_t offset = 0;  // Of the first row of data, in the text.
  int line = 1;            // Likewise.
  double bytes_per_row = 1;
  LogColumns columns;
  std::vector<NumberReader> readers;  // One a column.
  std::vector<std::size_t> numeric;   // Columns that surely hold values.
  std::optional<Interval> interval;
  std::vector<std::string> notes;
};

/// `head` is whole lines from the start of the log. Throws `InputError` if it holds no table.
Layout find_layout(std::string_view head, const std::string& file, const ImportOptions& options);

/// Which columns hold the time, and which go with each. Where runs stand side by side, their columns lose the
/// part of their names that tells the runs apart. Throws `InputError` if no column can be the time.
std::vector<ColumnGroup> find_groups(Layout& layout, const ImportOptions& options);

}  // namespace uq::bench
