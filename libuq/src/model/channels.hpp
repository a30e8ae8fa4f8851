#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/lower.hpp"
#include "spec/kinds.hpp"

// A model as a log sees it: its variables follow the channels, and its marks and measures stay as they are.
namespace uq::model {

using spec::Logged;

/// A value for each row of a log. A column is made from those before it.
struct Column {
  enum class Kind { time, logged, past_mean, unwrap, derivative, smooth, spline_square, spline_cube };
  Kind kind = Kind::time;
  Expr variable;
  std::string name;  // Of a logged channel.
  Expr argument;
  int from = 0;  // Rows back, for `past_mean`.
  int to = 0;
  Expr width;  // Seconds, for `smooth`.
};

struct Channel {
  std::string name;       // In the model.
  Expr is;                // Of columns and inputs.
  bool is_plain = false;  // It has no dimension, and so may be an angle.
  /// If it is replayed as a spline: the columns of the terms in the square and the cube of the time since a
  /// row.
  std::vector<Expr> bends;
};

struct RecordedSystem {
  System system;  // Its table has the time, and then the columns in `tabled`.
  std::vector<Column> columns;
  std::vector<int> tabled;
  std::vector<Channel> channels;
  std::vector<bool> has_measure;
  std::vector<bool> has_probe;
  std::vector<bool> measure_varies;  // With the inputs.
  /// False for a measure of parameters and time alone.
  std::vector<bool> measure_observed;
  bool columns_vary = false;              // With the inputs, so that each row needs a table of its own.
  std::vector<std::string> taken_for_si;  // Channels with no unit that serve as quantities.
};

RecordedSystem lower_recorded(const spec::Model& model, LowerOptions options,
                              const std::vector<Logged>& logged);

}  // namespace uq::model
