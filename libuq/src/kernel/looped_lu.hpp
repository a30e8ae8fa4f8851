#pragma once

#include "expr/linear.hpp"
#include "kernel/kernel.hpp"
#include "kernel/lu_loops.hpp"

namespace uq::kernel {

/// An LU factorisation that is made in loops, in the slots of a block, so that nothing of it is compiled.
class LoopedLu {
 public:
  /// The results are right in the lanes where `wanted` holds.
  LoopedLu(const expr::SparseMatrix& matrix, const expr::Pivots& order, expr::Expr wanted,
           const Target& target);

  /// Works out the matrix, and factors it.
  [[nodiscard]] const Source& factoring() const { return factoring_; }
  /// Solves in place, in an array of variables with consecutive indices.
  [[nodiscard]] Source solving(std::span<const expr::Expr> right) const;
  /// Variables that hold them after `factoring`.
  [[nodiscard]] const std::vector<expr::Expr>& inverse_pivots() const { return inverse_pivots_; }

 private:
  std::shared_ptr<const LuLayout> layout_;
  Target::Level level_;
  Source factoring_;
  std::vector<expr::Expr> inverse_pivots_;
};

}  // namespace uq::kernel
