#pragma once

#include <optional>
#include <string>
#include <vector>

#include "results/validation.hpp"

namespace uq::results {

/// One run, in SI.
struct Trace {
  struct Value {
    std::string name;
    Display display;
    double value = undefined;  // Not for a column.
  };
  struct Row {
    double time = 0;
    std::vector<double> values;
    std::vector<std::string> happened;
  };
  bool has_time = false;  // A static model has one row, and no time.
  bool has_units = false;
  std::vector<Value> columns;
  std::vector<Row> rows;          // An instant at which something jumps appears twice: before, then after.
  std::vector<Value> parameters;  // Those that are drawn, swept, measured or set.
  std::vector<Value> measures;
  std::optional<Failures::Example> failure;
};

}  // namespace uq::results
