// The symbolic Jacobian, and what a step that factors it costs.

#include "sim/steppers/jacobian.hpp"

#include <algorithm>

#include "expr/calculus.hpp"
#include "expr/reassociate.hpp"
#include "sim/switches.hpp"

namespace uq::sim {
namespace {

/// For a rate that has a root, whose slope at 0 is infinite.
Expr finite_slope(Expr slope) { return slope.is_constant() ? slope : select(is_finite(slope), slope, 0); }

}  // namespace

std::vector<Expr> slopes_by_time(const VectorField& field) {
  std::vector<Expr> slopes = expr::Derivative(field.time)(field.rates);
  expr::Search partial(is_partial);
  for (std::size_t i = 0; i < slopes.size(); ++i) {
    if (partial(field.rates[i])) slopes[i] = finite_slope(slopes[i]);
  }
  return slopes;
}

expr::SparseMatrix jacobian_of(const VectorField& field) {
  // Each entry's gathered factors take a slot, and for a dense matrix these would crowd it out of the cache.
  constexpr std::size_t most_gathered = 16;
  expr::Gradient gradient(field.states);
  expr::Search partial(is_partial);
  expr::Reassociate reassociate;
  expr::SparseMatrix matrix(field.states.size());
  for (int row = 0; row < std::ssize(matrix); ++row) {
    const expr::Gradient::Slopes slopes = gradient(field.rates[row]);
    for (auto [column, slope] : slopes) {
      if (slopes.size() <= most_gathered) slope = reassociate(slope);
      if (partial(field.rates[row])) slope = finite_slope(slope);
      if (!slope.is(0)) matrix[row][column] = slope;
    }
  }
  return matrix;
}

expr::SparseMatrix stage_matrix(expr::SparseMatrix jacobian, Expr diagonal) {
  for (int row = 0; row < std::ssize(jacobian); ++row) {
    for (auto& [column, entry] : jacobian[row]) entry = column == row ? diagonal - entry : -entry;
    jacobian[row].try_emplace(row, diagonal);
  }
  return jacobian;
}

StiffCost stiff_cost(const VectorField& field) {
  constexpr double most_entries = 1e6;  // 64 MB for a block.
  constexpr double per_function = 20;
  const auto operations = [](std::span<const Expr> nodes) {
    double count = 0;
    for (const Expr node : nodes) {
      if (!node.is_leaf() && node.pace() == expr::Pace::continuous)
        count += node.op() == expr::Op::call ? per_function : 1;
    }
    return count;
  };
  std::unordered_map<int, int> column_of;
  for (int i = 0; i < std::ssize(field.states); ++i) column_of[field.states[i].id] = i;
  expr::Pattern pattern(field.states.size());
  double jacobian = 0;
  for (int row = 0; row < std::ssize(pattern); ++row) {
    const std::vector<Expr> nodes = nodes_under(std::span(&field.rates[row], 1));
    jacobian += static_cast<double>(nodes.size());
    pattern[row].insert(row);
    for (const Expr node : nodes) {
      if (const auto column = column_of.find(node.id); column != column_of.end())
        pattern[row].insert(column->second);
    }
  }
  const expr::Pivots order = expr::choose_pivots(std::move(pattern));
  if (order.entries() > most_entries) return {};
  const double rates = operations(nodes_under(field.rates));
  const auto states = static_cast<double>(field.states.size());
  const double stiff = jacobian + order.products() + 9 * (order.entries() + rates) + 100 * states;
  return {.step = stiff / (12 * rates + 100 * states), .jacobian = jacobian};
}

}  // namespace uq::sim
