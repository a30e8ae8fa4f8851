#pragma once

#include <cstdint>
#include <string_view>

namespace uq {

/// How a run ended. The numbers are stored in results files and never change.
enum class Status : std::int8_t {
  finished = 0,           // At its duration, or by an event with `stop = true`.
  non_finite = 1,         // A value became NaN or infinite.
  blew_up = 2,            // The step fell to nothing, as at a singularity.
  endless_switching = 3,  // Events came ever closer together (a Zeno run), or set one another off for ever.
  step_limit = 4,
  not_run = 5,
  underflow = 6,  // A state fell out of the range of numbers, and grew back from what rounding left of it.
};

/// Completes "the run ...".
constexpr std::string_view describe(Status status) {
  switch (status) {
    case Status::finished:
      return "finished";
    case Status::non_finite:
      return "turned NaN or infinite";
    case Status::blew_up:
      return "blew up";
    case Status::endless_switching:
      return "switched without end";
    case Status::step_limit:
      return "reached the limit on steps";
    case Status::underflow:
      return "grew back from a state too small to hold (below 1e-280)";
    case Status::not_run:
      break;
  }
  return "was not made";
}

}  // namespace uq
