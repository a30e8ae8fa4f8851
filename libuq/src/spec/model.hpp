#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "units/units.hpp"
#include "uq/error.hpp"

// The equations of a model as the user wrote them, in file order. Expressions stay text; `model` checks them.
namespace uq::spec {

struct Expression {
  std::string text;
  Location where;
};

/// A parameter as the equations see it. How it is drawn, swept or fitted is in `Experiment`.
struct Constant {
  std::string name;
  units::Quantity quantity;  // Its value wherever no row gives one. A bare 0 fits any dimension.
  Location where;
};

struct State {
  std::string name;
  Expression rate;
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

struct External;

struct Model {
  std::vector<Constant> parameters;
  std::vector<State> states;  // None: a static model.
  std::vector<Constant> held;
  std::vector<Signal> signals;
  std::vector<Event> events;
  std::vector<Mark> marks;
  std::vector<Measure> measures;
  std::vector<Signal> channels;              // [bench.channels]
  std::shared_ptr<const External> external;  // Of a static model only.
  Location where;                            // The file that was named on the command line.
};

}  // namespace uq::spec
