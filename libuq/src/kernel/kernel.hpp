#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "expr/graph.hpp"
#include "kernel/table.hpp"
#include "kernel/target.hpp"

// A kernel works on blocks. A block holds one vector (a slot) for each variable of the graph, in order,
// and then the kernels' scratch. Each lane of a block is a separate problem.
namespace uq::kernel {

struct Store {
  expr::Expr variable;
  expr::Expr value;
  expr::Expr when;  // Empty for every lane.
};

/// A write outside the block, in the lanes where `when` holds.
struct Scatter {
  expr::Expr when;
  expr::Expr address;
  expr::Expr value;
};

/// Work on one block that is written in C++, as it is too long to spell out.
using Routine = std::function<void(double* block)>;

/// What a kernel does. Every value is worked out from the variables as they were before any store.
struct Source {
  std::vector<Store> stores;
  std::vector<Scatter> scatters;
  expr::Expr signal;      // A condition, or empty.
  bool overlaps = false;  // It is called on several blocks at a time; see `Schedule`.
  /// A short kernel of stores alone can be written for the first variables of some arrays, and repeated along
  /// them, one slot further each time.
  int repeats = 1;
  std::shared_ptr<const Table> table;      // With this, it is repeated along the table's rows instead.
  std::shared_ptr<const Routine> routine;  // Runs after the stores, if there is one.
  bool is_seldom_used = false;             // A kernel that begins with this is compiled when first called.

  /// Visits every expression that the kernel works out, and may change it.
  void for_each_value(const auto& visit) {
    for (Store& store : stores) {
      if (!store.when.empty()) visit(store.when);
      visit(store.value);
    }
    for (Scatter& write : scatters) {
      for (expr::Expr* part : {&write.when, &write.address, &write.value}) visit(*part);
    }
    if (!signal.empty()) visit(signal);
  }
};

/// Sources that run one after another, as one kernel. One that recurs is compiled once. The last gives the
/// signal.
using Sequence = std::vector<Source>;

/// Bit i stands for block i.
using BlockSet = std::uint64_t;

/// Runs on one or more blocks, of those that lie `stride` numbers apart. Gives the ones in which the signal
/// holds in any lane.
using Function = BlockSet (*)(double* first, BlockSet blocks, std::int64_t stride);

/// An address as kernels take it. Addresses have at most 52 bits, so it is exact.
inline double address(const double* place) {
  return static_cast<double>(reinterpret_cast<std::uintptr_t>(place));
}

inline double* place_at(double address) {
  return std::bit_cast<double*>(static_cast<std::uintptr_t>(address));
}

/// Unoptimised code compiles in 40 % of the time and runs about a quarter slower. The two give the same bits.
enum class Tier { unoptimised, optimised };

/// Machine code for some kernels on one graph. Safe to share.
class Library {
 public:
  /// Adds nodes to the graph. It must outlive the library, and not grow while that is in use.
  Library(expr::Graph& graph, const std::vector<Sequence>& sequences, const Target& target, Tier tier,
          int threads = 1);
  ~Library();
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;

  [[nodiscard]] std::size_t size() const { return functions_.size(); }
  [[nodiscard]] Function operator[](std::size_t kernel) {
    const Function function = functions_[kernel];
    return function != nullptr ? function : compile_late(kernel);
  }
  [[nodiscard]] int slots() const { return slots_; }

  /// Takes over a tally of the blocks that each kernel has run on, and optimises those that have earned it.
  /// If another thread is at that, the tally is left for next time.
  void count(std::span<std::uint64_t> calls);

 private:
  struct Code;
  void compile(const std::vector<std::size_t>& kernels, Tier tier, int threads);
  Function compile_late(std::size_t kernel);

  std::unique_ptr<Code> code_;
  std::vector<std::atomic<Function>> functions_;
  int slots_ = 0;
};

}  // namespace uq::kernel
