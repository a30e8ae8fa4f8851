#pragma once

#include "expr/fold.hpp"
#include "kernel/schedule.hpp"

namespace uq::kernel {

/// A kernel that is ready to be emitted, as often as need be.
struct Lowered {
  struct Part {
    Source source;
    Schedule schedule;
  };

  /// `inlined` is `inline_maths`.
  Lowered(expr::Graph& graph, const Sequence& sequence, expr::Rewriter& inlined, const Target& target);

  std::vector<Part> parts;
  std::vector<std::size_t> order;  // Of the parts, in which one may recur.
  int slots = 0;
  std::size_t tasks = 1;      // To compile.
  std::size_t tasks_run = 1;  // For each block.
};

}  // namespace uq::kernel
