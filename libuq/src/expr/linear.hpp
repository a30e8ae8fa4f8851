#pragma once

#include <map>
#include <vector>

#include "expr/graph.hpp"
#include "expr/pivots.hpp"

namespace uq::expr {

/// The entries of a square matrix that are not always zero: one map from column to entry for each row.
using SparseMatrix = std::vector<std::map<int, Expr>>;

Pattern pattern_of(const SparseMatrix& matrix);

/// An LU factorisation as expressions. The diagonal must be there, and should be dominant.
class Elimination {
 public:
  Elimination(SparseMatrix matrix, const Pivots& order);

  [[nodiscard]] std::vector<Expr> solve(std::vector<Expr> right) const;
  [[nodiscard]] std::vector<Expr> inverse_pivots() const;

  /// Visits every entry of the factors, and may change it.
  void for_each_entry(const auto& visit) {
    for (Pivot& pivot : pivots_) {
      visit(pivot.inverse);
      for (auto& [column, entry] : pivot.row) visit(entry);
      for (auto& [row, factor] : pivot.factors) visit(factor);
    }
  }

 private:
  struct Pivot {
    int index = 0;
    Expr inverse;
    std::map<int, Expr> row;      // Later columns.
    std::map<int, Expr> factors;  // What each later row gains of this one.
  };
  void eliminate(SparseMatrix& matrix, int index, const std::vector<int>& rows);

  std::vector<Pivot> pivots_;
};

}  // namespace uq::expr
