#include "kernel/looped_lu.hpp"

#include <algorithm>
#include <optional>

#include "expr/arithmetic.hpp"

namespace uq::kernel {
namespace {

/// Lays a matrix out, and finds the slot of any entry of its factors.
class Slots {
 public:
  Slots(LuLayout& layout, expr::Graph& graph)
      : layout_(layout), turns_(layout.order.sparse.size() + layout.order.core.size()) {
    int count = 0;
    for (const expr::Pivots::Sparse& pivot : layout.order.sparse) {
      turns_[pivot.index] = static_cast<int>(starts_.size());
      starts_.push_back(count);
      count += static_cast<int>(1 + pivot.columns.size() + pivot.rows.size());
    }
    const int core = static_cast<int>(layout.order.core.size());
    for (int i = 0; i < core; ++i) turns_[layout.order.core[i]] = sparse() + i;
    layout.core_size = (core + LuLayout::tile - 1) / LuLayout::tile * LuLayout::tile;
    layout.first = graph.set_aside(count);
    layout.core = graph.set_aside(layout.core_size * layout.row_length());
    layout.core_right = graph.set_aside(layout.core_size);
  }

  [[nodiscard]] int in_core(int row, int column) const {
    return layout_.core + row * layout_.row_length() + column;
  }

  [[nodiscard]] int of(int row, int column) const {
    const int turn = std::min(turns_[row], turns_[column]);
    if (turn >= sparse()) return in_core(turns_[row] - sparse(), turns_[column] - sparse());
    const expr::Pivots::Sparse& pivot = layout_.order.sparse[turn];
    const int start = layout_.first + starts_[turn];
    if (row == column) return start;
    const auto place = [](const std::vector<int>& all, int one) {
      return static_cast<int>(std::ranges::lower_bound(all, one) - all.begin());
    };
    if (row == pivot.index) return start + 1 + place(pivot.columns, column);
    return start + 1 + static_cast<int>(pivot.columns.size()) + place(pivot.rows, row);
  }

 private:
  [[nodiscard]] int sparse() const { return static_cast<int>(starts_.size()); }

  const LuLayout& layout_;
  std::vector<int> turns_;   // When each row and column is eliminated.
  std::vector<int> starts_;  // Of each sparse pivot's slots, from the first's.
};

}  // namespace

LoopedLu::LoopedLu(const expr::SparseMatrix& matrix, const expr::Pivots& order, expr::Expr wanted,
                   const Target& target)
    : level_(target.level) {
  expr::Graph& graph = *matrix.front().at(0).graph;
  const auto layout = std::make_shared<LuLayout>(LuLayout{.order = order});
  const Slots slots(*layout, graph);
  layout->wanted = graph.set_aside(1);
  layout->lone = graph.set_aside(layout->core_size * (layout->core_size + 1) / target.lanes + 1);
  for (const expr::Pivots::Sparse& pivot : order.sparse) {
    for (const int row : pivot.rows) {
      for (const int column : pivot.columns) layout->targets.push_back(slots.of(row, column));
    }
  }

  std::vector<std::optional<double>> constants(layout->core_right - layout->first, 0.0);
  for (int i = 0; i < layout->core_size; ++i) constants[slots.in_core(i, i) - layout->first] = 1;
  const auto variable = [&](int slot) { return graph.variable_at(slot, expr::Pace::continuous); };
  factoring_.stores.push_back({variable(layout->wanted), number(wanted)});
  for (int row = 0; row < std::ssize(matrix); ++row) {
    for (const auto& [column, entry] : matrix[row]) {
      const int slot = slots.of(row, column);
      constants[slot - layout->first] = entry.is_constant() ? std::optional(entry.value()) : std::nullopt;
      if (!entry.is_constant()) factoring_.stores.push_back({variable(slot), entry});
    }
    inverse_pivots_.push_back(variable(slots.of(row, row)));
  }
  for (int i = 0; i < std::ssize(constants); ++i) {
    if (const std::optional<double> value = constants[i])
      layout->constants.push_back({layout->first + i, *value});
  }
  layout_ = layout;
  factoring_.routine = std::make_shared<const Routine>(
      [layout = layout_, level = level_](double* block) { factor_lu(*layout, level, block); });
}

Source LoopedLu::solving(std::span<const expr::Expr> right) const {
  return {.routine = std::make_shared<const Routine>(
              [layout = layout_, level = level_, first = right.front().index()](double* block) {
                solve_lu(*layout, level, block, first);
              })};
}

}  // namespace uq::kernel
