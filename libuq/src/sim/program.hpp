#pragma once

#include <array>
#include <memory>

#include "sim/plan.hpp"
#include "sim/shortcuts.hpp"

namespace uq::sim {

/// A system compiled for one method. Safe to share.
class Program {
 public:
  /// Null if the method cannot take this system.
  static std::unique_ptr<const Program> compile(model::System system, const Settings& settings);

  Program(model::System system, const Settings& settings) : plan(std::move(system), settings) {}

  Plan plan;
  int lanes = 0;
  int slots = 0;
  std::vector<kernel::Function> passes;  // A step is these, and then `judge` or a shortcut.
  kernel::Function judge = nullptr;
  std::unique_ptr<Shortcuts> shortcuts;  // Null without ticks.
  std::array<kernel::Function, static_cast<std::size_t>(Phase::ended)> phases{};
  kernel::Function read = nullptr;    // Puts the probes, as they are now, in `probe_values`.
  kernel::Function finish = nullptr;  // Puts the results of ended runs in the next two.

  std::vector<Expr> probe_values;
  std::vector<Expr> measures;
  std::vector<Expr> unrecorded;
  std::vector<Expr> scales;  // Not variables: see `Readings::scales`.

 private:
  bool build();
  kernel::Source finish_kernel();

  std::unique_ptr<kernel::Library> library_;
};

}  // namespace uq::sim
