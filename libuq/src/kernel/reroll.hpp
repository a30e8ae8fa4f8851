#pragma once

#include "kernel/kernel.hpp"

namespace uq::kernel {

struct Rerolled {
  Sequence sources;
  int slots = 0;  // The graph's variables, and those that carry values from one source to another.
};

/// Loop rerolling. A long source that does the same to many operands, as a matrix or a mesh does, becomes
/// loops over tables, which compile at once and fit the processor's cache. They give the same bits. Any other
/// source is left whole.
Rerolled reroll(expr::Graph& graph, Source source);

}  // namespace uq::kernel
