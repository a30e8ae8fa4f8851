#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "expr/graph.hpp"
#include "units/units.hpp"
#include "uq/error.hpp"

// A checked model as expressions of one graph. It says what the equations are, and nothing of how to solve
// them.
namespace uq::model {

using expr::Expr;

/// Where something came from, for messages: "the rate of 'x', gain * x^2".
struct Origin {
  std::string what;
  Location where;
  std::string brief = what;  // Without the expression.
};

/// An expression and its dimension. A literal 0 has none in particular, and fits any.
struct Value {
  Expr node;
  std::optional<units::Dimension> dimension;
};

struct State {
  Expr variable;
  Expr start;
  Expr rate;
  Origin origin;
};

struct Held {
  Expr variable;
  Expr start;
};

/// One assignment of an event. Each sees the ones before.
struct Update {
  Expr target;  // A variable, or with `to_memory` an address.
  Expr value;
  bool to_memory = false;
};

struct Event {
  Expr count;   // The held value that counts its firings; an update does not yet see the present one.
  Expr next;    // The time of a clock's next tick, given `count`. Empty if it has a condition.
  Expr period;  // Of a clock that is regular.
  Expr condition;
  std::vector<Update> updates;
  bool stop = false;
  std::string name;
  Origin origin;
};

inline constexpr int start_mark = 0;
inline constexpr int end_mark = 1;

struct Mark {
  Expr is;  // A condition, or what crosses zero. Empty for the start and the end.
  bool crossing = false;
  double deadband = 0;
  int after = start_mark;
  int before = -1;  // -1: nothing closes its span.
  bool pick_last = false;
  bool recurs = false;  // It can be picked again: it, or a mark that it comes after, picks the last.
  Origin origin;
};

/// A number that a run gathers for its measures, which see it as the variable `result`. NaN is absent.
struct Reading {
  enum class Kind { at, count, integral, maximum };
  Kind kind = Kind::at;
  int from = start_mark;  // The only mark of `at` and `count`.
  int to = end_mark;
  Expr is;
  Expr result;
  Origin origin;
  bool stands_in = false;  // Only for a mean over a span of no length.
};

/// A variable that follows a log, and the condition that the log has a gap from here to its next row.
struct Gap {
  Expr variable;
  Expr open;
};

struct System {
  std::unique_ptr<expr::Graph> graph = std::make_unique<expr::Graph>();
  Expr time = graph->variable(expr::Pace::continuous);
  Expr table = graph->variable(expr::Pace::run);   // The address of the log that the run follows.
  Expr memory = graph->variable(expr::Pace::run);  // The address of `memory_size` numbers for `past`.
  std::size_t memory_size = 0;

  std::vector<Expr> inputs;
  std::vector<std::pair<Expr, std::string>> noise_keys;  // Each `noise` has a key a run, and a lasting name.
  std::vector<State> states;
  std::vector<Held> held;
  std::vector<Event> events;
  std::vector<Mark> marks;      // The start, the end, then the model's.
  std::vector<int> mark_order;  // Each after the marks that bound its span.
  std::vector<Reading> readings;
  std::vector<Value> measures;
  std::vector<Value> probes;

  std::map<std::string, Value, std::less<>> names;  // Parameters, states, held values and signals.
  bool has_units = false;
  bool is_static = false;
  bool is_recorded = false;
  std::vector<Gap> gaps;
};

}  // namespace uq::model
