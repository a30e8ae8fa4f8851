#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/named.hpp"
#include "base/replayed.hpp"
#include "expr/syntax.hpp"
#include "units/units.hpp"
#include "uq/error.hpp"

// The equations of a model as the user wrote them, in file order. Expressions stay text; `model` checks them.
namespace uq::spec {

struct Expression {
  std::string text;
  Location where;
  std::optional<expr::Syntax> derived;  // What uq made of the text, which then serves only in messages.

  /// These throw `InputError`. An assignment is a line of an event, whose value alone can be derived.
  [[nodiscard]] expr::Syntax syntax() const { return derived ? *derived : expr::parse(text, where); }
  [[nodiscard]] expr::Assignment assignment() const {
    expr::Assignment line = expr::parse_assignment(text, where);
    if (derived) line.value = *derived;
    return line;
  }
};

/// A name for something that uq adds to a model. Its spaces keep it apart from any name in a file.
inline std::string hidden_name(const std::string& role, const std::string& of) { return role + " of " + of; }
inline bool is_hidden(const std::string& name) { return name.find(' ') != std::string::npos; }

/// A parameter as the equations see it. How it is drawn, swept or fitted is in `Experiment`.
struct Constant {
  std::string name;
  units::Quantity quantity;  // Its value wherever no row gives one. A bare 0 fits any dimension.
  Location where;
};

/// A variable that moves along a run. Where a function gives it, its rate and start are 0 and mean nothing.
struct State {
  std::string name;
  Expression rate{"0", {}};
  Expression start{"0", {}};
  units::Unit unit;
  Location where;
};

struct Signal {
  std::string name;
  Expression is;
};

struct Event {
  std::string name;                 // May be empty.
  std::optional<Expression> every;  // A quantity such as "1 ms" arrives here as "1[ms]".
  std::optional<Expression> when;   // Exactly one of `every` and `when` is given.
  std::vector<Expression> set;      // Whole lines: "x = ...".
  bool stop = false;
  Location where;
};

struct Mark {
  std::string name;
  Expression is;  // The `when` condition, or the `crossing` expression.
  bool crossing = false;
  units::Quantity deadband;  // A difference: no Celsius offset.
  std::string after;         // Empty: the start.
  std::string before;        // Empty: the end.
  bool pick_last = false;
  Location where;
};

struct Measure {
  std::string name;
  Expression is;
  units::Unit unit;
  std::optional<units::Quantity> within;  // A difference: no Celsius offset.
  Location where;
};

/// An entry of [bench.noise].
struct StatedNoise {
  std::string name;             // Of a channel.
  units::Quantity sd;           // A difference: no Celsius offset.
  double correlation_time = 0;  // 0: the errors are independent.
  Location where;
};

/// Where a log's time counts from: its own 0, or its first sample.
enum class Clock { log, first_sample };

struct External;
struct Kinds;

struct Model {
  std::vector<Constant> parameters;
  std::vector<State> states;
  std::vector<Constant> held;
  std::vector<Signal> signals;
  std::vector<Event> events;
  std::vector<Mark> marks;
  std::vector<Measure> measures;
  std::vector<Signal> channels;  // [bench.channels]
  std::vector<StatedNoise> noise;
  std::shared_ptr<const External>
      external;                        // A function that gives the states or, if there are none, values.
  std::shared_ptr<const Kinds> kinds;  // Which values are points, differences, speeds and frequencies.
  Location where;                      // The file that was named on the command line.

  /// Whether a run is one evaluation, with no time.
  [[nodiscard]] bool is_static() const { return states.empty(); }

  /// Of a parameter that it has.
  [[nodiscard]] const units::Quantity& nominal(std::string_view name) const {
    return find_named(parameters, name)->quantity;
  }

  /// Each state's name, as an expression.
  [[nodiscard]] std::vector<Expression> state_probes() const {
    std::vector<Expression> probes;
    probes.reserve(states.size());
    for (const State& state : states) probes.push_back({state.name, state.where});
    return probes;
  }
};

}  // namespace uq::spec
