#pragma once

#include <map>

#include "expr/arithmetic.hpp"
#include "expr/fold.hpp"

namespace uq::expr {

/// Assignments made one after another, gathered into one new value for each variable in terms of the old
/// ones.
class Updates {
 public:
  /// The variable's value after the assignments so far.
  [[nodiscard]] Expr operator[](Expr variable) const {
    const auto found = values_.find(variable.id);
    return found == values_.end() ? variable : found->second;
  }

  /// Restates expressions of the variables as they stand now. It is good until the next assignment.
  [[nodiscard]] Rewriter view() const {
    return Rewriter([this](Expr node, const Rewriter::Args& args) {
      return node.op() == Op::variable ? (*this)[node] : node.with(args);
    });
  }
  [[nodiscard]] Expr now(Expr x) const { return view()(x); }

  /// A condition is stored as 1 or 0.
  void set(Expr variable, Term value) { values_[variable.id] = as_number(*variable.graph, value); }
  void set_if(Expr condition, Expr variable, Term value) {
    set(variable, select(condition, as_number(*variable.graph, value), (*this)[variable]));
  }
  /// The flag's value after the assignments so far.
  [[nodiscard]] Expr flag(Expr variable) const { return holds((*this)[variable]); }

  /// New values by the id of their variable.
  [[nodiscard]] const std::map<int, Expr>& values() const { return values_; }

 private:
  static Expr as_number(Graph& graph, Term value) {
    if (value.node.empty()) return graph.constant(value.number);
    return value.node.is_condition() ? number(value.node) : value.node;
  }

  std::map<int, Expr> values_;
};

/// Makes the variables that a run keeps, and remembers what each is at its start.
class Memory {
 public:
  explicit Memory(Graph& graph) : graph_(graph) {}

  Expr keep(Pace pace, Term start = 0.0) {
    const Expr variable = graph_.variable(pace);
    start_.set(variable, start);
    return variable;
  }
  void start_with(Expr variable, Term start) { start_.set(variable, start); }

  [[nodiscard]] Graph& graph() const { return graph_; }
  [[nodiscard]] const Updates& start() const { return start_; }

 private:
  Graph& graph_;
  Updates start_;
};

}  // namespace uq::expr
