#pragma once

#include <unordered_map>
#include <vector>

#include "kernel/kernel.hpp"

namespace uq::kernel {

/// A kernel cut into short loops over the blocks.
///
/// A step of an ODE is one long chain of dependent operations. Cut short, each piece of it overlaps with the
/// same piece of the next block, and LLVM's time stays linear in the length of the chain.
struct Schedule {
  struct Task {
    expr::Expr value;
    int slot = -1;    // Store the value there. With -1, compute it.
    expr::Expr when;  // Store it only in the lanes where this holds, unless it is empty.
  };
  using Loop = std::vector<Task>;

  std::vector<Loop> loops;               // Scatters and the signal belong to the last.
  std::unordered_map<int, int> spilled;  // The slot of each value that a later loop needs, by id.
  int slots = 0;                         // Variables and scratch.
};

/// `source` must have its maths inlined. Scratch comes after so many `variables`.
Schedule schedule(const Source& source, int variables);

}  // namespace uq::kernel
