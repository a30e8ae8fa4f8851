#pragma once

#include <atomic>
#include <functional>
#include <string_view>

#include "uq/error.hpp"

namespace uq {

/// How a caller follows long work and stops it.
struct Progress {
  /// Called on the caller's thread with the stage ("simulating") and the share of it that is done, 0 to 1.
  std::function<void(std::string_view stage, double done)> report;
  /// Set it from any thread, or a signal handler, and the work throws `Cancelled` soon after.
  const std::atomic<bool>* cancel = nullptr;

  [[nodiscard]] bool cancelled() const {
    return cancel != nullptr && cancel->load(std::memory_order_relaxed);
  }

  /// Reports, and throws if the work was cancelled.
  void at(std::string_view stage, double done) const {
    if (cancelled()) throw Cancelled();
    if (report) report(stage, done);
  }

  /// For work that is the stretch [from, to] of a stage. The stage's name must outlive the result.
  [[nodiscard]] Progress part(std::string_view stage, double from, double to) const {
    if (!report) return *this;
    return {[=, whole = report](std::string_view, double done) { whole(stage, from + (to - from) * done); },
            cancel};
  }
};

}  // namespace uq
