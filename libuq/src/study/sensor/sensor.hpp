#pragma once

#include <array>
#include <optional>
#include <vector>

#include "results/validation.hpp"
#include "stats/verdict/sensor_errors.hpp"
#include "study/sensor/bench_noise.hpp"

namespace uq::study {

/// Copies of the bench's campaign, each made by one machine.
struct Copies {
  bool with_doubtful_noise = false;           // They also have what may be the rig's own doing.
  std::vector<stats::SensorErrors> measures;  // One for each of the model's, and then each measured setting.

  [[nodiscard]] Eigen::Index count() const { return measures.empty() ? 0 : measures[0].copies(); }
};

/// The way from a rig's truth to its logs: their instants, filters, noise and rounding.
class Sensor {
 public:
  /// `prepared` has bench runs. `machines` are those that may be like the rig.
  Sensor(const Prepared& prepared, const Machines& machines, int threads);

  /// Brings them up to `count`. A table with no stated noise gets none.
  void add_copies(Copies& copies, const Machines& machines, Eigen::Index count) const;

  /// Whether some log has much that may or may not be noise.
  [[nodiscard]] bool has_doubtful_noise() const;

  /// What one copy costs, in samples.
  [[nodiscard]] double samples() const;

  /// The measured settings of each bench run, and its length.
  [[nodiscard]] std::vector<stats::Covariate> settings(const Copies& copies) const;

  [[nodiscard]] std::vector<results::ChannelNoise> described() const;

 private:
  [[nodiscard]] std::vector<bool> known_measures(const Machines& machines, bool in_doubt_too) const;
  void fill(Copies& copies, VirtualRig::Runs runs, Eigen::Index first, Eigen::ArrayXd& numerical) const;

  Prepared prepared_;
  int threads_;
  std::optional<VirtualRig> rig_;
  BenchNoise noise_;
  // For each measure: whether copies have all its noise, without and with what is in doubt.
  std::array<std::vector<bool>, 2> noise_known_;
  bool noisy_inputs_ = false;
};

}  // namespace uq::study
