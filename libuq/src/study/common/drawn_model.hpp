#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "results/named.hpp"
#include "study/common/prepared.hpp"

namespace uq::study {

/// The warning for a self-check that was not met.
std::string missed_tolerance(const ensemble::Accuracy& accuracy);

/// "the first blew up at t = 2, in ..."
std::string first_failure(const ensemble::Failure& failure);

/// One setup of an experiment as a function of its drawn parameters and its noise: what sensitivity and risk
/// explore.
class DrawnModel {
 public:
  /// Where a point is run: at which point of the sweep, and as which bench run.
  struct Place {
    std::size_t point = 0;
    std::uint32_t run = 0;
  };

  /// Compiles the setup that the options choose, to be run in its first place alone, and runs the self-check.
  /// A static model keeps its stated inputs. Throws `InputError`.
  DrawnModel(const spec::Experiment& experiment, const Options& options);
  /// The same for any setup, to be run in all of its places, the rows of a static model's table among them.
  DrawnModel(const spec::Experiment& experiment, const spec::Setup& setup, const Options& options,
             std::vector<spec::Measure> more_measures);

  [[nodiscard]] const Prepared& prepared() const { return prepared_; }
  [[nodiscard]] const sampling::Sampler& sampler() const { return prepared_.sampler(); }
  [[nodiscard]] const ensemble::Accuracy& accuracy() const { return accuracy_; }
  [[nodiscard]] bool has_noise() const { return prepared_.simulator().checked().has_noise; }

  [[nodiscard]] std::vector<results::Named> parameters() const;
  [[nodiscard]] std::vector<results::Named> measures() const;  // The setup's, in `prepared().measures()`.
  [[nodiscard]] std::vector<results::Named> states() const;    // The first few, which are the probes.
  [[nodiscard]] results::Display time() const;
  /// Evenly spaced over the run. None for a static model.
  [[nodiscard]] std::vector<double> times(int count, std::uint32_t run = 0) const;

  /// A point has a column for each drawn parameter. One more, if given, is the machine whose noise it meets.
  /// There is a place for each point, or none, which means the first.
  ensemble::Outputs run(Eigen::MatrixXd points, const RunOptions& wanted = {},
                        std::span<const Place> places = {});

  /// The same points beside their tighter repeats.
  ensemble::Differences run_and_repeat(Eigen::MatrixXd points, std::span<const Place> places);

  /// Ends the self-check on the runs made since the last call. True if they must be made again, at the
  /// tolerance that it has then settled on.
  [[nodiscard]] bool needs_rerun();

  /// For the first constructor: the one place that is run, as a phrase. Empty if the file has no other.
  [[nodiscard]] const std::string& place() const { return place_; }
  [[nodiscard]] std::uint64_t evaluations() const { return evaluations_; }
  /// Those since the last rerun.
  [[nodiscard]] std::uint64_t kept_runs() const { return evaluations_ - discarded_; }
  [[nodiscard]] bool any_finished() const { return failed_ < kept_runs(); }
  /// Throws `std::runtime_error` if no run so far has finished.
  void demand_a_finished_run() const;
  /// What the results leave out or cannot vouch for, as whole sentences.
  [[nodiscard]] std::vector<std::string> warnings() const;
  /// Completes "the solver failed on N runs": which run, when and why.
  [[nodiscard]] std::string first_failure() const {
    return first_failure_ ? study::first_failure(*first_failure_) : "";
  }
  [[nodiscard]] std::uint64_t failed_runs() const { return failed_; }

 private:
  [[nodiscard]] ensemble::Rows rows_at(Eigen::MatrixXd points, std::span<const Place> places) const;

  bool judges_;  // It has extra measures.
  Prepared prepared_;
  ensemble::Accuracy accuracy_;
  ensemble::NotableRows notable_;
  std::string place_;
  std::uint64_t evaluations_ = 0;
  std::uint64_t discarded_ = 0;  // Those before the last rerun.
  std::uint64_t failed_ = 0;     // Of the others.
  std::optional<ensemble::Failure> first_failure_;
};

}  // namespace uq::study
