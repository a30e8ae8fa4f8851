#pragma once

#include <vector>

#include "expr/pivots.hpp"
#include "kernel/target.hpp"

// The arithmetic of `LoopedLu`, on every lane of a block at once.
namespace uq::kernel {

/// Where a matrix lies in a block. From slot `first`, each sparse pivot has its own slot, then its row and
/// then its column. The dense core follows, row by row, with ones on the diagonal to make up whole tiles.
struct LuLayout {
  static constexpr int tile = 4;

  expr::Pivots order;
  int first = 0;
  int core = 0;              // Its first slot.
  int core_size = 0;         // A multiple of `tile`.
  int core_right = 0;        // The slots of the core's part of a right-hand side.
  int wanted = 0;            // The slot that is not 0 in the lanes that need a result.
  int lone = 0;              // Room for one lane's core and its right-hand side, if no other needs a result.
  std::vector<int> targets;  // The slot that each product of the sparse pivots is taken from, in turn.

  struct Constant {
    int slot = 0;
    double value = 0;
  };
  std::vector<Constant> constants;  // The entries that no kernel stores, zeros too.

  /// Odd, so that the rows of a tile do not compete for cache sets.
  [[nodiscard]] int row_length() const { return core_size + 1; }
};

/// In place. Each pivot is left inverted.
void factor_lu(const LuLayout& layout, Target::Level level, double* block);
/// In place, in the slots from `right` on.
void solve_lu(const LuLayout& layout, Target::Level level, double* block, int right);

}  // namespace uq::kernel
