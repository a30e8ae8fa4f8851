#pragma once

#include <cstdint>
#include <string_view>

namespace uq {

/// Why runs miss the tolerance.
enum class Inaccuracy : std::uint8_t {
  none,
  sensitive,  // The model magnifies a change as small as rounding.
  unstable,   // The same in a linear model, which cannot be chaotic.
  graze,
  rounding,
  slow_convergence,
  failures,  // Runs fail at one tolerance and not at another.
  fixed_step,
  coarse_samples,  // Of a function's traces.
  unrepeatable,    // A function gives other values for the same parameters.
};

struct InaccuracyWords {
  std::string_view name;
  std::string_view reason;  // Completes "results miss the tolerance, as".
};

constexpr InaccuracyWords words_for(Inaccuracy cause) {
  switch (cause) {
    case Inaccuracy::sensitive:
      return {"sensitive", "the model magnifies the least change, through chaos or an unstable passage"};
    case Inaccuracy::unstable:
      return {"unstable", "an unstable passage magnifies the least change"};
    case Inaccuracy::graze:
      return {"graze", "a measure jumps or is very steep there, like one of a run that grazes a threshold"};
    case Inaccuracy::rounding:
      return {"rounding", "rounding alone moves them by about that much"};
    case Inaccuracy::slow_convergence:
      return {"slow_convergence", "the error shrinks too slowly with shorter steps"};
    case Inaccuracy::failures:
      return {"failures", "runs that fail at one tolerance finish at another"};
    case Inaccuracy::fixed_step:
      return {"fixed_step", "the fixed step is too long"};
    case Inaccuracy::coarse_samples:
      return {"coarse_samples", "the samples of the model's function are too far apart"};
    case Inaccuracy::unrepeatable:
      return {"unrepeatable", "the model's function does not repeat itself"};
    case Inaccuracy::none:
      break;
  }
  return {};
}

}  // namespace uq
