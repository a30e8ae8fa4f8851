#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "spec/table.hpp"

// [[figures]] and [drawing]. Names and expressions are checked against the model by `study::check_figures`.
namespace uq::spec {

/// What an axis shows: an expression, or for some figures a name.
struct Plotted {
  Expression is;
  std::string label;  // Default: the expression.
  std::optional<units::Unit> unit;
  std::optional<units::Quantity> min;
  std::optional<units::Quantity> max;
};

struct Figure {
  enum class Kind : std::uint8_t {
    traces,
    bands,
    phase,
    film,
    machine,
    field,
    portrait,
    poses,
    stepping,
    ranges,
    pair,
    budget,
  };
  Kind kind = Kind::traces;
  std::string title;
  std::string caption;
  std::string setup;                 // Empty: the first.
  std::vector<Plotted> traces;       // Each against time.
  std::vector<Plotted> plane;        // None, or across and up.
  std::vector<Expression> names;     // Parameters, or for a budget a measure.
  std::optional<Expression> mirror;  // A measure expression. Runs where it is negative are turned over.
  std::optional<Expression> shade;   // A condition.
  std::optional<Expression> slow;    // A condition.
  std::vector<Expression> marks;
  std::optional<double> duration;  // How much of each run is shown.
  std::optional<double> at;        // When the machine is drawn.
  Location where;
};

/// A piece of the drawing. `numbers` are as each kind's comment lists them.
struct Part {
  enum class Kind : std::uint8_t {
    link,   // x1, y1, x2, y2
    arrow,  // x1, y1, x2, y2
    disc,   // x, y, radius
    box,    // x, y, width, height, angle
    arc,    // x, y, radius, first angle, last angle
  };
  Kind kind = Kind::link;
  std::string label;
  std::vector<Expression> numbers;
};

struct Figures {
  std::vector<Figure> figures;
  std::vector<Part> drawing;  // Later parts lie on top.
};

/// From `Experiment::document`. Throws `InputError`.
Figures read_figures(const Table& document);

}  // namespace uq::spec
