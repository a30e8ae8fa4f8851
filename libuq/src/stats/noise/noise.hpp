#pragma once

#include <limits>
#include <span>
#include <vector>

#include "sampling/random.hpp"

namespace uq::stats {

/// The values that a sensor can read.
struct Rounding {
  double step = 0;  // 0: any.
  double origin = 0;

  [[nodiscard]] double operator()(double value) const;
};

/// What a sensor does to a signal in one log, and how well that is known.
struct Noise {
  /// Octaves in which the noise is as strong as white noise of this variance.
  struct Band {
    double variance = 0;
    double freedom = std::numeric_limits<double>::infinity();
    int octaves = 1;
  };
  /// The variance at a sample is in proportion to the sum of these: the second goes with the square of the
  /// signal, and the third with that of its change from sample to sample, as where stamps jitter.
  struct Profile {
    double even = 1;
    double size = 0;
    double slope = 0;
  };

  std::vector<Band> bands;  // Fastest first. The last reaches down to no frequency. None: it is not known.
  /// If it still grew where the log ceased to show it: the most that each slower octave can have.
  std::vector<double> ceilings;
  double chance_of_growth = 0;  // From one of those to the next.
  double correlation_time = 0;  // Makes one band a first-order Gauss-Markov process.
  Profile profile;
  Rounding rounding;
  bool silent_at_rest = false;  // A signal that stands still is read without noise.

  [[nodiscard]] bool is_known() const { return !bands.empty(); }
  [[nodiscard]] bool is_coloured() const;
  /// Without the rounding.
  [[nodiscard]] double sd() const;

  /// Turns a signal into one of the logs that it could have given. What is uncertain about the sensor is drawn
  /// too, once for all the runs of a `copy`.
  void corrupt(std::span<double> signal, std::span<const double> times, const sampling::Key& key,
               std::uint64_t copy, std::uint32_t run) const;
};

}  // namespace uq::stats
