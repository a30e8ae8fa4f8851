#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "expr/graph.hpp"

namespace uq::kernel {

/// The operands of a loop, one row for each time round. In the loop's body a column is a variable, whose
/// index is past those of any block.
class Table {
 public:
  /// The cells are ids: all of constants, or all of variables.
  expr::Expr add_column(expr::Graph& graph, std::span<const int> cells) {
    if (graph.node(cells[0]).op == expr::Op::constant) {
      columns_.push_back({true, numbers_.size()});
      for (const int cell : cells) numbers_.push_back(graph.node(cell).value);
    } else {
      columns_.push_back({false, slots_.size()});
      for (const int cell : cells) slots_.push_back(expr::Expr{&graph, cell}.index());
    }
    return graph.variable_at(first_index + static_cast<int>(columns_.size()) - 1, expr::Pace::continuous);
  }

  static bool is_column(int index) { return index >= first_index; }

  /// The column that a variable stands for, if it is one of that kind.
  [[nodiscard]] const double* numbers(int index) const {
    const Column* const found = column(index);
    return found != nullptr && found->has_numbers ? &numbers_[found->start] : nullptr;
  }
  [[nodiscard]] const std::int32_t* slots(int index) const {
    const Column* const found = column(index);
    return found != nullptr && !found->has_numbers ? &slots_[found->start] : nullptr;
  }

 private:
  static constexpr int first_index = 1 << 30;

  struct Column {
    bool has_numbers = false;
    std::size_t start = 0;
  };

  [[nodiscard]] const Column* column(int index) const {
    return is_column(index) ? &columns_[index - first_index] : nullptr;
  }

  std::vector<Column> columns_;
  std::vector<double> numbers_;
  std::vector<std::int32_t> slots_;
};

}  // namespace uq::kernel
