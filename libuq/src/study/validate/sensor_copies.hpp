#pragma once

#include <future>
#include <optional>

#include "study/sensor/sensor.hpp"

namespace uq::study {

/// A setup's copies of the bench's campaign, as many as its verdicts ask for and the logs' size allows. For
/// one thread at a time.
class SensorCopies {
 public:
  /// Begins on the sensor, beside the caller's own work if `threads` allows. `prepared` must outlive this.
  SensorCopies(const Prepared& prepared, int threads);

  /// Those for a point of the grid. Points must come in order.
  const Copies& at(std::size_t point);
  /// The same with the noise that is in doubt too. Null if none is.
  [[nodiscard]] const Copies* doubtful() const { return doubtful_.count() > 0 ? &doubtful_ : nullptr; }
  /// Adds to the copies that `at` last gave. False if that would cost too much, or there are enough.
  bool grow(Eigen::Index needed, Eigen::Index liked);

  [[nodiscard]] const std::vector<stats::Covariate>& settings() const { return settings_; }
  [[nodiscard]] std::vector<results::ChannelNoise> noise() const;

 private:
  [[nodiscard]] Machines machines() const;
  void begin_group();
  void add_copies(Eigen::Index count);

  const Prepared& prepared_;
  std::size_t points_each_;  // Neighbouring points of a large grid share their copies.
  std::size_t group_ = 0;
  std::optional<Sensor> sensor_;
  Copies copies_;
  Copies doubtful_;
  std::vector<stats::Covariate> settings_;
  std::future<void> beginning_;  // Last, so that it is waited for first.
};

}  // namespace uq::study
