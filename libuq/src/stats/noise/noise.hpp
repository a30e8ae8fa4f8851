#pragma once

#include <Eigen/Core>
#include <limits>
#include <memory>
#include <span>

#include "sampling/random.hpp"

namespace uq::stats {

/// The values that a sensor can read.
struct Rounding {
  double step = 0;  // 0: any.
  double origin = 0;

  [[nodiscard]] double operator()(double value) const;
};

/// Where a sensor saturates. Noise takes no reading past these.
struct Rails {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
};

/// What a sensor does to a signal in one log, and how well that is known.
struct Noise {
  /// The variance at a sample is in proportion to the sum of these: the second goes with the square of the
  /// signal, and the third with that of its change from sample to sample, as where stamps jitter.
  struct Profile {
    double even = 1;
    double size = 0;
    double slope = 0;
  };

  /// The excess kurtosis of white noise, and its standard error.
  struct Tails {
    double kurtosis = 0;
    double error = 0;
  };

  /// White, with a variance that is known.
  static Noise of_variance(double variance);

  /// As `likely_spectra` gives them. Null: the noise is not known.
  std::shared_ptr<const Eigen::ArrayXXd> spectra;
  double freedom = std::numeric_limits<double>::infinity();
  // In this log, each of their variances is multiplied by `scale` and has `less` taken off, down to `least`.
  double scale = 1;
  double less = 0;
  double least = 0;
  double correlation_time = 0;  // Makes white noise a first-order Gauss-Markov process.
  Tails tails;
  Profile profile;
  Rounding rounding;
  Rails rails;
  bool holds = false;  // It reads less often than the log has rows. All else here is of those readings alone.
  double silence_at_rest = 0;  // The share of readings that stand still where the signal does.

  [[nodiscard]] bool is_known() const { return spectra != nullptr; }
  /// The median variance in each octave.
  [[nodiscard]] Eigen::ArrayXd octaves() const;
  /// Whether it adds nothing, so far as is known.
  [[nodiscard]] bool is_silent() const {
    return !is_known() || (scale * spectra->maxCoeff() <= less && least == 0);
  }
  [[nodiscard]] bool is_coloured() const;
  /// Without the rounding.
  [[nodiscard]] double sd() const;

  /// Turns a signal into one of the logs that it could have given. What is uncertain about the sensor is
  /// drawn too, once for all the runs of a `copy`.
  void corrupt(std::span<double> signal, std::span<const double> times, const sampling::Key& key,
               std::uint64_t copy, std::uint32_t run) const;
};

}  // namespace uq::stats
