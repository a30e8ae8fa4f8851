// Pivots in the order of Markowitz (1957). They are chosen from the diagonal before any value is known, so
// there is no pivoting for stability.

#include "expr/pivots.hpp"

#include <algorithm>
#include <cmath>

namespace uq::expr {

double Pivots::products() const {
  double count = std::pow(static_cast<double>(core.size()), 3) / 3;
  for (const Sparse& pivot : sparse) count += static_cast<double>(pivot.rows.size() * pivot.columns.size());
  return count;
}

double Pivots::entries() const {
  std::size_t count = core.size() * core.size();
  for (const Sparse& pivot : sparse) count += 1 + pivot.rows.size() + pivot.columns.size();
  return static_cast<double>(count);
}

Pivots choose_pivots(Pattern pattern) {
  constexpr std::size_t most_products = 10'000'000;  // Each needs an index, and time to find it.
  constexpr std::size_t least_core = 8;
  constexpr std::size_t dense_speed = 3;  // A product costs that much less in a dense matrix.
  Pattern rows_with(pattern.size());
  std::vector<int> left;
  for (int row = 0; row < std::ssize(pattern); ++row) {
    left.push_back(row);
    for (const int column : pattern[row]) rows_with[column].insert(row);
  }
  const auto cost = [&](int i) { return (pattern[i].size() - 1) * (rows_with[i].size() - 1); };

  Pivots pivots;
  for (std::size_t products = 0; !left.empty();) {
    const auto best = std::ranges::min_element(left, {}, cost);
    const int index = *best;
    products += cost(index);
    const bool is_dense = left.size() >= least_core && dense_speed * cost(index) > left.size() * left.size();
    if (is_dense || products > most_products) break;
    left.erase(best);
    pattern[index].erase(index);
    rows_with[index].erase(index);
    for (const int column : pattern[index]) {
      rows_with[column].erase(index);
      rows_with[column].insert(rows_with[index].begin(), rows_with[index].end());
    }
    for (const int row : rows_with[index]) {
      pattern[row].erase(index);
      pattern[row].insert(pattern[index].begin(), pattern[index].end());
    }
    pivots.sparse.push_back({index,
                             {pattern[index].begin(), pattern[index].end()},
                             {rows_with[index].begin(), rows_with[index].end()}});
  }
  pivots.core = std::move(left);
  return pivots;
}

}  // namespace uq::expr
