#pragma once

#include <cstddef>
#include <set>
#include <vector>

namespace uq::expr {

/// For each row of a square matrix, the columns whose entries are not always zero. The diagonal is among
/// them.
using Pattern = std::vector<std::set<int>>;

/// The order in which to eliminate a sparse matrix, and what that fills in.
struct Pivots {
  struct Sparse {
    int index = 0;
    std::vector<int> columns;  // Later ones, in which its row has entries by then.
    std::vector<int> rows;     // Likewise, for its column.
  };
  std::vector<Sparse> sparse;
  std::vector<int> core;  // What is left, which is better taken as dense.

  [[nodiscard]] double products() const;
  /// Of both factors.
  [[nodiscard]] double entries() const;
};

Pivots choose_pivots(Pattern pattern);

}  // namespace uq::expr
