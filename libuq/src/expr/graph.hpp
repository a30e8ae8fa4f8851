#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <vector>

namespace uq::expr {

enum class Op : std::uint8_t {
  // Leaves
  constant,
  variable,  // `value` is its index.
  truth,     // A constant condition.
  // Conditions
  less,
  less_equal,
  equal,
  not_equal,  // True of NaN, unlike the other three.
  both,
  either,
  has_sign,  // Its sign bit is set; for inlined maths.
  negate,
  // Numbers
  select,
  add,
  sub,
  mul,
  div,
  neg,
  fma,
  abs,
  sqrt,
  floor,
  sign,
  min,  // NaN if either is.
  max,
  turns,     // The whole turns that `wrap` takes off.
  call,      // `value` is a `Function`.
  friction,  // (speed, sliding, breakaway), which `sim` replaces before anything is compiled.
  // For the solver's own arithmetic
  copy,    // Hides a value from folding, and how it was worked out from `Magnitude`.
  lesser,  // a < b ? a : b, in one instruction.
  greater,
  rough_power,      // a^value to within 13 %, for finite a >= 0; `value` is -1, -1/2, -1/4, ...
  fast_sin_or_cos,  // `Function` `value`, sin or cos, to 7e-16 for an angle within 1 ulp of a. It may pass 1.
  random,           // Uniform on (0, 1), from a key and a whole number.
  peek,             // The number stored at an address.
  // For inlined maths
  nearest,  // Whole number.
  bit_and,
  bit_xor,
  bit_add,
  bit_sub,
  shift,    // Left by `value`, or right if that is negative.
  outside,  // (condition, inlined result, argument): `Function` `value` of the argument where the condition
            // holds.
};

/// In its first two arguments.
bool commutes(Op op);

/// How often a value can change (Modelica's variability). The solver works it out no more often than that.
enum class Pace : std::uint8_t {
  constant,
  run,      // Parameters
  settled,  // At located events
  tick,
  continuous,
};

struct Node {
  Op op = Op::constant;
  Pace pace = Pace::constant;
  std::array<int, 3> args{-1, -1, -1};
  double value = 0;
};

class Graph;

/// A node of a graph, which must outlive it. Arithmetic on it adds nodes.
struct Expr {
  Graph* graph = nullptr;
  int id = -1;

  [[nodiscard]] bool empty() const { return id < 0; }
  [[nodiscard]] bool same(Expr other) const { return id == other.id; }
  [[nodiscard]] Node node() const;
  [[nodiscard]] Op op() const { return node().op; }
  [[nodiscard]] Pace pace() const { return node().pace; }
  [[nodiscard]] double value() const { return node().value; }
  [[nodiscard]] Expr arg(int i) const { return {graph, node().args[i]}; }
  [[nodiscard]] int index() const { return static_cast<int>(value()); }  // Of a variable.
  [[nodiscard]] bool is_constant() const { return op() == Op::constant; }
  [[nodiscard]] bool is(double number) const { return is_constant() && value() == number; }
  [[nodiscard]] bool is_true() const { return op() == Op::truth && value() != 0; }
  [[nodiscard]] bool is_false() const { return op() == Op::truth && value() == 0; }
  [[nodiscard]] bool is_leaf() const { return op() <= Op::truth; }
  [[nodiscard]] bool is_condition() const { return op() >= Op::truth && op() <= Op::negate; }
  /// The same operation on other arguments.
  [[nodiscard]] Expr with(const std::array<Expr, 3>& args) const;
};

/// Expressions that share their common parts. A node's arguments always have lower ids than it has.
class Graph {
 public:
  Graph() = default;
  /// Every node keeps its id.
  explicit Graph(const Graph&) = default;
  Graph& operator=(const Graph&) = delete;

  Expr constant(double value) { return intern({.op = Op::constant, .value = value}); }
  Expr truth(bool value) { return intern({.op = Op::truth, .value = value ? 1.0 : 0.0}); }
  /// A new variable. Those made one after another have consecutive indices.
  Expr variable(Pace pace) { return variable_at(set_aside(1), pace); }
  std::vector<Expr> variables(std::size_t count, Pace pace);
  /// Gives the first of so many new indices, of which only some may need a node.
  int set_aside(int count) { return (variables_ += count) - count; }
  Expr variable_at(int index, Pace pace) {
    return intern({.op = Op::variable, .pace = pace, .value = static_cast<double>(index)});
  }

  /// Folds constants and identities that hold for every number, NaN included. So 0 * x stays; see `times`.
  Expr make(Op op, const std::array<Expr, 3>& args, double value = 0);

  [[nodiscard]] const Node& node(int id) const { return nodes_[id]; }
  [[nodiscard]] int size() const { return static_cast<int>(nodes_.size()); }
  [[nodiscard]] int variable_count() const { return variables_; }

 private:
  struct ByContent {
    std::size_t operator()(const Node& node) const;
    bool operator()(const Node& a, const Node& b) const;
  };

  Expr intern(const Node& node);
  Expr simplify(Op op, Expr a, Expr b, Expr c);

  std::vector<Node> nodes_;
  boost::unordered_flat_map<Node, int, ByContent, ByContent> ids_;
  int variables_ = 0;
};

inline Node Expr::node() const { return graph->node(id); }
inline Expr Expr::with(const std::array<Expr, 3>& args) const {
  return is_leaf() ? *this : graph->make(op(), args, value());
}

/// What one node gives, by plain C++ arithmetic. Conditions are 1 and 0.
double compute(const Node& node, const std::array<double, 3>& args);

}  // namespace uq::expr
