// Sparse Gaussian elimination.

#include "expr/linear.hpp"

#include "expr/arithmetic.hpp"

namespace uq::expr {

Pattern pattern_of(const SparseMatrix& matrix) {
  Pattern pattern(matrix.size());
  for (std::size_t row = 0; row < matrix.size(); ++row) {
    for (const auto& [column, entry] : matrix[row]) pattern[row].insert(pattern[row].end(), column);
  }
  return pattern;
}

Elimination::Elimination(SparseMatrix matrix, const Pivots& order) {
  for (const Pivots::Sparse& pivot : order.sparse) eliminate(matrix, pivot.index, pivot.rows);
  for (const int index : order.core) eliminate(matrix, index, order.core);
}

/// Clears a column in those of `rows` that are left and have an entry there.
void Elimination::eliminate(SparseMatrix& matrix, int index, const std::vector<int>& rows) {
  Pivot pivot{.index = index, .inverse = 1 / matrix[index].at(index)};
  pivot.row.swap(matrix[index]);
  pivot.row.erase(index);
  for (const int row : rows) {
    const auto cleared = matrix[row].extract(index);
    if (cleared.empty()) continue;
    const Expr factor = pivot.factors[row] = -(cleared.mapped() * pivot.inverse);
    for (const auto& [column, entry] : pivot.row) {
      Expr& target = matrix[row].try_emplace(column, entry.graph->constant(0)).first->second;
      target = add_product(factor, entry, target);
    }
  }
  pivots_.push_back(std::move(pivot));
}

std::vector<Expr> Elimination::inverse_pivots() const {
  std::vector<Expr> inverses;
  inverses.reserve(pivots_.size());
  for (const Pivot& pivot : pivots_) inverses.push_back(pivot.inverse);
  return inverses;
}

std::vector<Expr> Elimination::solve(std::vector<Expr> right) const {
  for (const Pivot& pivot : pivots_) {
    for (const auto& [row, factor] : pivot.factors)
      right[row] = add_product(factor, right[pivot.index], right[row]);
  }
  for (std::size_t i = pivots_.size(); i-- > 0;) {
    const Pivot& pivot = pivots_[i];
    Expr& unknown = right[pivot.index];
    for (const auto& [column, entry] : pivot.row) unknown = add_product(-entry, right[column], unknown);
    unknown = times(unknown, pivot.inverse);
  }
  return right;
}

}  // namespace uq::expr
