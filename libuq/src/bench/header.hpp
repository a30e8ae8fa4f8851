#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/body.hpp"
#include "bench/columns.hpp"

namespace uq::bench {

/// The time between samples, as a preamble states it.
struct Interval {
  double step = 0;   // Seconds
  double start = 0;  // The time of sample 0.
  std::string key;   // Such as "Delta_X".
};

/// What the rows above a table say about it.
struct Header {
  std::vector<LogColumn> columns;  // With their names and units only. Empty if no row names them.
  int line = 0;                    // Of the names.
  std::optional<Interval> interval;
  std::optional<SampleRow> too_short;  // A row that would be the header, if it had more names.
};

Header read_header(const Sample& sample, const Body& body);

}  // namespace uq::bench
