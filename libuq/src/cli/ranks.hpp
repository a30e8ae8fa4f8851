#pragma once

#include <functional>

namespace uq::cli {

/// Runs a command, and gives its exit status. As one of several ranks under `mpirun` or `srun`, only the
/// first runs it, and the others make runs for that one.
int on_ranks(const std::function<int()>& command);

}  // namespace uq::cli
