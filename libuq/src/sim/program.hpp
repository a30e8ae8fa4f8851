#pragma once

#include <array>
#include <memory>

#include "sim/fast_paths.hpp"
#include "sim/plan.hpp"

namespace uq::sim {

/// A system compiled for one method. Safe to share.
class Program {
 public:
  Program(model::System system, const Settings& settings);

  Plan plan;
  int lanes = 0;
  int slots = 0;
  std::unique_ptr<kernel::Library> library;
  std::unique_ptr<FastPaths> fast_paths;  // Null without ticks.

  // Places in the library:
  std::optional<std::size_t> passes;  // A step is these, and then `acceptance` or a fast path.
  std::size_t acceptance = 0;
  std::array<std::size_t, static_cast<std::size_t>(Phase::ended)> phases{};
  std::optional<std::size_t> read;  // Puts the probes, as they are now, in `probe_values`.
  std::size_t finish = 0;           // Puts the results of ended runs in the next two.

  std::vector<Expr> probe_values;
  std::vector<Expr> measures;
  std::vector<Expr> unrecorded;
  std::vector<Expr> scales;  // Not variables: see `Readings::scales`.
  /// Of the states, if the method is stiff and they are few enough for its eigenvalues to be found.
  expr::SparseMatrix jacobian;

 private:
  kernel::Source finish_kernel();
};

}  // namespace uq::sim
