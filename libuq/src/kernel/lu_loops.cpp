// Gaussian elimination through tables of indices for the sparse pivots, then Doolittle's method on square
// tiles that stay in registers. It is compiled once for each level of processor. Products fuse with sums
// where the level allows, as they do in kernels.

#include "kernel/lu_loops.hpp"

#include <array>
#include <bit>
#include <ranges>

namespace uq::kernel {
namespace {

constexpr int tile = LuLayout::tile;

/// Calls `visit` with 0 to `tile` - 1 as constants, so that what they index can stay in registers.
void along_tile(const auto& visit) {
  [&]<int... I>(std::integer_sequence<int, I...>) {
    (visit(std::integral_constant<int, I>()), ...);
  }(std::make_integer_sequence<int, tile>());
}

void over_tile(const auto& visit) {
  along_tile([&](auto row) { along_tile([&](auto column) { visit(row, column); }); });
}

/// The core of one lane, by columns, with vectors along them. Each entry goes through the same operations in
/// the same order as in `LuLoops`, and so gets the same bits.
class LoneCore {
 public:
  LoneCore(double* entries, int size) : entries_(entries), size_(size) {}

  /// The one after the last is the right-hand side.
  [[nodiscard]] double* column(int j) const { return entries_ + static_cast<std::ptrdiff_t>(j) * size_; }

  void factor() const {
    for (int corner = 0; corner < size_; corner += tile) {
      for (int k = corner; k < corner + tile; ++k) {
        const double inverse = column(k)[k] = 1 / column(k)[k];
        for (int i = k + 1; i < size_; ++i) column(k)[i] *= inverse;
        for (int j = k + 1; j < corner + tile; ++j) {
          const double above = column(j)[k];
          for (int i = k + 1; i < size_; ++i) column(j)[i] -= column(k)[i] * above;
        }
      }
      for (int j = corner + tile; j < size_; ++j) forward(corner, column(j));
    }
  }

  void solve() const {
    for (int corner = 0; corner < size_; corner += tile) forward(corner, column(size_));
    for (int corner = size_ - tile; corner >= 0; corner -= tile) backward(corner, column(size_));
  }

 private:
  using Vector [[gnu::vector_size(tile * sizeof(double)), gnu::aligned(sizeof(double)), gnu::may_alias]] =
      double;

  void forward(int corner, double* x) const {
    std::array<double, tile> known{};
    along_tile([&](auto i) {
      known[i] = x[corner + i];
      for (int k = 0; k < i; ++k) known[i] -= column(corner + k)[corner + i] * known[k];
      x[corner + i] = known[i];
    });
    for (int top = corner + tile; top < size_; top += tile) {
      Vector own = *reinterpret_cast<Vector*>(x + top);
      along_tile([&](auto k) { own -= *reinterpret_cast<Vector*>(column(corner + k) + top) * known[k]; });
      *reinterpret_cast<Vector*>(x + top) = own;
    }
  }

  void backward(int corner, double* x) const {
    std::array<double, tile> known{};
    along_tile([&](auto up) {
      constexpr int i = tile - 1 - up;
      known[i] = x[corner + i];
      for (int k = tile - 1; k > i; --k) known[i] -= column(corner + k)[corner + i] * known[k];
      x[corner + i] = known[i] *= column(corner + i)[corner + i];
    });
    for (int top = corner - tile; top >= 0; top -= tile) {
      Vector own = *reinterpret_cast<Vector*>(x + top);
      along_tile([&](auto back) {
        constexpr int k = tile - 1 - back;
        own -= *reinterpret_cast<Vector*>(column(corner + k) + top) * known[k];
      });
      *reinterpret_cast<Vector*>(x + top) = own;
    }
  }

  double* const entries_;
  const int size_;
};

template <int Lanes>
class LuLoops {
 public:
  LuLoops(const LuLayout& layout, double* block) : layout_(layout), slots_(reinterpret_cast<Slot*>(block)) {}

  void factor() const {
    for (const auto& [slot, value] : layout_.constants) slots_[slot].x = value - Vector{};
    factor_sparse();
    if (const int lane = lone_lane(); lane >= 0) return factor_alone(lane);
    for (int row = 0; row < layout_.core_size; row += tile) {
      for (int column = 0; column < layout_.core_size; column += tile) factor_tile(row, column);
    }
  }

  void solve(int first) const {
    Slot* const right = slots_ + first;
    const Slot* entry = slots_ + layout_.first;
    for (const expr::Pivots::Sparse& pivot : layout_.order.sparse) {
      entry += 1 + pivot.columns.size();
      for (const int row : pivot.rows) right[row].x -= entry++->x * right[pivot.index].x;
    }
    if (const int lane = lone_lane(); lane >= 0) {
      solve_alone(lane, right);
    } else {
      solve_core(right);
    }
    for (const expr::Pivots::Sparse& pivot : std::views::reverse(layout_.order.sparse)) {
      entry -= 1 + pivot.columns.size() + pivot.rows.size();
      Vector sum = right[pivot.index].x;
      const Slot* next = entry + 1;
      for (const int column : pivot.columns) sum -= next++->x * right[column].x;
      right[pivot.index].x = sum * entry->x;
    }
  }

 private:
  using Vector [[gnu::vector_size(Lanes * sizeof(double))]] = double;
  struct Slot {
    Vector x;
  };
  using Row = std::array<Slot, tile>;

  [[nodiscard]] Slot& entry_at(int row, int column) const {
    return slots_[layout_.core + static_cast<std::ptrdiff_t>(row) * layout_.row_length() + column];
  }
  [[nodiscard]] Vector& at(int row, int column) const { return entry_at(row, column).x; }

  /// The only one that needs a result, or -1.
  [[nodiscard]] int lone_lane() const {
    constexpr int least_size = 8 * tile;  // A smaller core gains nothing.
    if (layout_.core_size < least_size) return -1;
    unsigned wanted = 0;
    for (int lane = 0; lane < Lanes; ++lane) wanted |= slots_[layout_.wanted].x[lane] != 0 ? 1U << lane : 0;
    return std::has_single_bit(wanted) ? std::countr_zero(wanted) : -1;
  }

  [[nodiscard]] LoneCore lone_core() const {
    return {reinterpret_cast<double*>(slots_ + layout_.lone), layout_.core_size};
  }

  void factor_alone(int lane) const {
    const LoneCore core = lone_core();
    for (int i = 0; i < layout_.core_size; ++i) {
      for (int j = 0; j < layout_.core_size; ++j) core.column(j)[i] = entry_at(i, j).x[lane];
    }
    core.factor();
    for (int i = 0; i < layout_.core_size; ++i) entry_at(i, i).x[lane] = core.column(i)[i];
  }

  void solve_alone(int lane, Slot* right) const {
    const std::vector<int>& places = layout_.order.core;
    const LoneCore core = lone_core();
    double* const known = core.column(layout_.core_size);
    for (int i = 0; i < layout_.core_size; ++i)
      known[i] = i < std::ssize(places) ? right[places[i]].x[lane] : 0;
    core.solve();
    Slot only{};
    only.x[lane] = 1;
    for (std::size_t i = 0; i < places.size(); ++i) right[places[i]].x = only.x * known[i];
  }

  void factor_sparse() const {
    Slot* entry = slots_ + layout_.first;
    const int* target = layout_.targets.data();
    for (const expr::Pivots::Sparse& pivot : layout_.order.sparse) {
      const Vector inverse = entry->x = 1 / entry->x;
      const Slot* const row = entry + 1;
      entry += 1 + pivot.columns.size();
      for (std::size_t i = 0; i < pivot.rows.size(); ++i) {
        const Vector factor = entry++->x *= inverse;
        for (std::size_t j = 0; j < pivot.columns.size(); ++j) slots_[*target++].x -= factor * row[j].x;
      }
    }
  }

  /// Those above it and to its left are done.
  void factor_tile(int top, int left) const {
    std::array<Row, tile> own;
    over_tile([&](auto i, auto j) { own[i][j].x = at(top + i, left + j); });
    const int corner = std::min(top, left);
    for (int k = 0; k < corner; ++k)
      over_tile([&](auto i, auto j) { own[i][j].x -= at(top + i, k) * at(k, left + j); });
    along_tile([&](auto k) {
      if (top == left) at(corner + k, corner + k) = 1 / own[k][k].x;
      along_tile([&](auto i) {
        if (top > left || (top == left && i > k))
          at(top + i, left + k) = own[i][k].x * at(left + k, left + k);
        if (top < left || (top == left && i > k)) at(top + k, left + i) = own[k][i].x;
      });
      over_tile([&](auto i, auto j) {
        if ((top > left || i > k) && (top < left || j > k))
          own[i][j].x -= at(top + i, corner + k) * at(corner + k, left + j);
      });
    });
  }

  void solve_core(Slot* right) const {
    const std::vector<int>& core = layout_.order.core;
    Slot* const known = slots_ + layout_.core_right;
    for (int i = 0; i < layout_.core_size; ++i)
      known[i].x = i < std::ssize(core) ? right[core[i]].x : Vector{};
    Row own;
    const auto take_off = [&](int top, int begin, int end, int step) {
      along_tile([&](auto i) { own[i].x = known[top + i].x; });
      for (int k = begin; k != end; k += step)
        along_tile([&](auto i) { own[i].x -= at(top + i, k) * known[k].x; });
    };
    for (int top = 0; top < layout_.core_size; top += tile) {
      take_off(top, 0, top, 1);
      over_tile([&](auto i, auto k) {
        if (k < i) own[i].x -= at(top + i, top + k) * own[k].x;
        if (k == i) known[top + i].x = own[i].x;
      });
    }
    for (int top = layout_.core_size - tile; top >= 0; top -= tile) {
      take_off(top, layout_.core_size - 1, top + tile - 1, -1);
      over_tile([&](auto up, auto back) {
        constexpr int i = tile - 1 - up;
        constexpr int k = tile - 1 - back;
        if (k > i) own[i].x -= at(top + i, top + k) * own[k].x;
        if (k == i) known[top + i].x = own[i].x *= at(top + i, top + i);
      });
    }
    for (std::size_t i = 0; i < core.size(); ++i) right[core[i]].x = known[i].x;
  }

  const LuLayout& layout_;
  Slot* const slots_;
};

#if defined(__x86_64__)
[[gnu::target("avx512f,fma"), gnu::flatten]] void with_avx512(const LuLayout& layout, double* block,
                                                              const auto& work) {
  work(LuLoops<8>(layout, block));
}
[[gnu::target("avx2,fma"), gnu::flatten]] void with_avx2(const LuLayout& layout, double* block,
                                                         const auto& work) {
  work(LuLoops<4>(layout, block));
}
#endif

[[gnu::flatten]] void with_loops(const LuLayout& layout, [[maybe_unused]] Target::Level level, double* block,
                                 const auto& work) {
#if defined(__x86_64__)
  if (level == Target::Level::avx512) return with_avx512(layout, block, work);
  if (level == Target::Level::avx2) return with_avx2(layout, block, work);
#endif
  work(LuLoops<2>(layout, block));
}

}  // namespace

void factor_lu(const LuLayout& layout, Target::Level level, double* block) {
  with_loops(layout, level, block, [](const auto& loops) { loops.factor(); });
}

void solve_lu(const LuLayout& layout, Target::Level level, double* block, int right) {
  with_loops(layout, level, block, [right](const auto& loops) { loops.solve(right); });
}

}  // namespace uq::kernel
