#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <span>
#include <vector>

#include "results/estimates.hpp"
#include "stats/verdict/sensor_errors.hpp"

namespace uq::stats {

inline constexpr double interval_tail = 0.025;  // On each side of the central 95 %.
/// So many copies of the campaign show the ends of that interval.
inline constexpr Eigen::Index copies_for_a_tail = 256;

/// One measure in simulated repeats of a bench campaign. Feed it machines, in any blocks, with `add`.
class Campaigns {
 public:
  /// `bench` has the measure on each bench run at the nominal parameters, NaN if absent or `unrecorded`.
  /// `paired` says that run r of a machine was set up after bench run r, so that runs differ by design.
  Campaigns(Eigen::VectorXd bench, std::vector<bool> unrecorded, bool paired);

  /// `model` is runs by machines: a column of `Outputs::measures`, reshaped. `bench` is bench runs by
  /// machines, worked out with each machine's draws; empty if no draw changes it. `failed` has a flag for
  /// each machine with a run that the solver failed, or is empty.
  void add(const Eigen::Ref<const Eigen::MatrixXd>& model,
           const Eigen::Ref<const Eigen::MatrixXd>& bench = Eigen::MatrixXd(),
           const std::vector<bool>& failed = {});

  /// D before the bench's noise, one a machine. NaN if it has no value.
  [[nodiscard]] const std::vector<double>& differences() const { return differences_; }
  /// For each bench run, the share of the model's runs that lie below its `corrected` value; ties count half.
  [[nodiscard]] std::vector<double> ranks(std::span<const double> corrected) const;
  /// Each bench run less what the model expects of it, about their mean. 0 where there is no value.
  [[nodiscard]] Eigen::VectorXd residuals() const;

  /// The mean of what the sensor adds to the bench's runs, in each copy. NaN if it has no value.
  [[nodiscard]] Eigen::ArrayXd campaign_means(const Eigen::ArrayXXd& errors) const;

  struct Allowances {
    double numerical = 0;  // Differences this small count as none.
    double below = 0;      // How much lower, and higher, D could be for other reasons.
    double above = 0;
    double by_run = 0;        // How much those reasons could move one run.
    bool random = true;       // False if nothing is drawn, so that there is no Monte Carlo error.
    bool runs_random = true;  // False if nothing is drawn afresh for each run.
  };
  struct Judgement {
    results::Comparison comparison;
    /// The copies of `SensorErrors` that the answer needs, and that it would be safer with.
    Eigen::Index copies_needed = 0;
    Eigen::Index copies_liked = 0;

    /// Makes it hold too if the sensor has the noise that gave `other`.
    void cover(const Judgement& other);
  };
  /// `settings` are what paired runs differ in.
  [[nodiscard]] Judgement judge(const Allowances& allowances, const SensorErrors& sensor = {},
                                std::vector<Covariate> settings = {}) const;

 private:
  /// The part of the bench mean's error that only the scatter of its runs shows, as Student's t.
  struct Scatter {
    double variance = 0;
    double freedom = 1;
    bool wants_copies = false;
  };
  void add_machine(std::span<const double> model, std::span<const double> bench);
  [[nodiscard]] Eigen::Map<const Eigen::ArrayXXd> by_run() const;
  Scatter check_runs(results::Comparison& comparison, const Allowances& allowances,
                     const SensorErrors& sensor, std::vector<Covariate> covariates) const;
  void check_mean(Judgement& judgement, const Allowances& allowances, const SensorErrors& sensor,
                  const Scatter& scatter) const;
  void check_absence(results::Comparison& comparison, const Allowances& allowances,
                     const SensorErrors& sensor) const;

  Eigen::VectorXd bench_;
  std::vector<bool> unrecorded_;
  bool paired_;
  std::size_t runs_ = 0;  // Of each machine.
  std::vector<double> differences_;
  std::vector<double> by_run_;    // Model less bench, bench runs by the first machines.
  std::vector<double> scatters_;  // The sd over their runs of the first machines.
  // For each bench run: the model's runs compared with it, and by how much they fell short in all.
  Eigen::ArrayXd compared_;
  Eigen::ArrayXd shortfall_;
  std::vector<double> by_absences_;  // Machines by how many of their runs lack the measure.
  std::uint64_t failed_ = 0;
};

}  // namespace uq::stats
