#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "expr/linear.hpp"
#include "kernel/kernel.hpp"
#include "sim/frame.hpp"

// One step of each method, as expressions. Boost.Odeint's steppers run once, on graph nodes in place of
// numbers, and what they compute is then compiled for every lane of every step.
namespace uq::sim {

/// A sine, cosine or exponential in the rates, as it is at the start of the step.
struct Expansion {
  Expr argument;
  Expr value;
  Expr slope;  // By its argument.
};

struct VectorField {
  Expr time;
  Expr h;
  Expr tolerance;
  std::vector<Expr> states;
  std::vector<Expr> rates;        // Of the states and the time.
  std::vector<Expr> start_rates;  // Their known values at the start of the step.
  std::vector<int> velocities;    // For each state, the one that is its rate, or -1.
  /// Functions, by id, whose values at the stages need not be exact to the last bit. Those that have an
  /// expansion are taken from its Taylor series.
  std::map<int, std::optional<Expansion>> approximable;
  bool staged = false;  // Compile the rates once, not once a stage: for a large model.
  bool has_guards = false;
  Expr is_stepping;  // In other lanes, nothing reads the step.
};

/// The sum of squares of errors in the mean rates, one for each state, each relative to what is allowed.
using Norm = std::function<Expr(const std::vector<Expr>& errors)>;

struct Step {
  kernel::Sequence passes;  // To run before the results are read.
  std::vector<Expr> end;
  /// The squared error, given the rates at the end. Empty if the method has no estimate.
  std::function<Expr(const std::vector<Expr>& end_rates, const Norm& norm)> error;
  double exponent = 0;  // The step should change by the squared error to this power.

  double safety = 0.8;
  /// The estimate dips by chance, so a step should grow only as far as two steps in a row suggest.
  bool has_erratic_estimate = false;

  /// Defects: how far the rates of two inner stages are from the slopes of the cubic through the step's ends,
  /// less the end rates times `defect_weights`. Empty if the method is no better than that cubic.
  std::vector<std::vector<Expr>> defects;
  std::vector<double> defect_weights;

  /// For stiffness detection. The last stage is at the end of the step too, so the gap between its rates and
  /// the end's, over that between their states (`last_gap`), estimates the dominant eigenvalue.
  std::vector<Expr> last_rates;
  std::vector<Expr> last_gap;

  /// Of the path at both ends, if the rates there are a poor guide to it, as they are in a stiff run.
  std::vector<Expr> start_slopes;
  std::vector<Expr> end_slopes;

  // Of an implicit method:
  expr::SparseMatrix jacobian;
  std::vector<Expr> noise;  // What rounding can make of each error.
  std::vector<Expr>
      gains;  // From its pivots: 1 for a slow mode, small for a stiff one, negative for a growing one.
};

Step explicit_step(Method method, const VectorField& field);

Step rosenbrock_step(Method method, const VectorField& field);

/// Estimated without forming the Jacobian.
struct StiffCost {
  double step = expr::infinity;  // Over that of order 8; infinite if the factors would be too large.
  double jacobian = 0;           // Operations.
};
StiffCost stiff_cost(const VectorField& field);

}  // namespace uq::sim
