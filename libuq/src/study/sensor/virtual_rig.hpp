#pragma once

#include <vector>

#include "study/common/prepared.hpp"

namespace uq::study {

/// A setup's model in the rig's place: it writes logs like the bench's, and they are measured as those are.
/// Logs here are as `ensemble::ChannelLog` has them. Each call works on one thread, and several may run at
/// once.
class VirtualRig {
 public:
  /// Some machines, each on the same bench run.
  struct Runs {
    std::uint32_t run = 0;
    ensemble::Rows rows;
    Eigen::MatrixXd measures;  // The model's, and then the measured settings.
    std::vector<bench::Recording> logs;
    std::vector<double> durations;  // Shorter than the setup's where an event stopped the run.
  };

  VirtualRig(const Prepared& prepared, int threads);

  [[nodiscard]] const Prepared& prepared() const { return prepared_; }
  [[nodiscard]] const ensemble::ChannelLog& bench(std::size_t run) const { return bench_[run]; }
  [[nodiscard]] units::Dimension dimension(std::size_t channel) const {
    return simulator_.checked().has_units ? simulator_.checked().probes[channel] : units::Dimension{};
  }
  /// Whether logs have values that are only worked out from the model's samples: derivatives, or rows past a
  /// run's ends.
  [[nodiscard]] bool is_approximate() const;
  /// Those that are measured on a log.
  [[nodiscard]] const std::vector<std::string>& settings() const { return settings_; }

  /// Without noise, rounding or smoothing, but with the instants and gaps of `like`, which is that bench run
  /// or a part of it. The measures are of no use unless the part reaches its end. The inputs are those of the
  /// bench run, or else of `driven_by`.
  [[nodiscard]] Runs run(std::uint32_t run, ensemble::Rows rows, const ensemble::ChannelLog& like,
                         const bench::Recording* driven_by = nullptr) const;

  /// What the logs give for the measures, and how far off that may be for numerical reasons.
  [[nodiscard]] ensemble::Outputs measure(const Runs& runs, Eigen::MatrixXd& numerical) const;

  /// The measures of the same machines, had their settings been those `logged`, and with `own_inputs`, had
  /// they replayed their logs.
  [[nodiscard]] Eigen::MatrixXd predict(const Runs& runs, const Eigen::MatrixXd& logged,
                                        bool own_inputs) const;

 private:
  [[nodiscard]] ensemble::Outputs simulate(const ensemble::Rows& rows, ensemble::RunOptions options,
                                           const bench::Recording* driven_by) const;
  [[nodiscard]] ensemble::RunOptions options_for(std::uint32_t run) const;

  Prepared prepared_;
  std::vector<std::string> settings_;
  spec::Model model_;  // With the settings as measures.
  bool stops_;         // An event can end a run.
  ensemble::Simulator simulator_;
  ensemble::Recorded recorded_;
  std::vector<ensemble::ChannelLog> bench_;
};

}  // namespace uq::study
