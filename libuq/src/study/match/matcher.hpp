#pragma once

#include <optional>
#include <span>

#include "fit/problem.hpp"
#include "results/calibration.hpp"
#include "study/common/prepared.hpp"

namespace uq::study {

/// A parameter that a fit varies: in every run, or in one run of one setup.
struct Unknown {
  std::string name;
  std::string setup;
  std::optional<std::size_t> run;
};

/// Values for unknowns: one row an unknown and one column a point, as natural quantities.
struct Trial {
  std::span<const Unknown> unknowns;
  Eigen::MatrixXd values = Eigen::MatrixXd(0, 1);  // By default, one point that changes nothing.
  bool reconstruct = false;                        // As in `ensemble::RunOptions`.
  std::uint32_t draw = 0;                          // Of the model's `noise`.
};

/// A fit to traces need not find marks, or run a controller whose output is replayed.
spec::Experiment pared_for_traces(spec::Experiment experiment, const spec::Setup& setup);

/// Whether [calibrate] fits this setup.
bool is_fitted(const spec::Calibrate& calibrate, const spec::Setup& setup);

/// One setup's model beside its bench runs, in what [calibrate] matches.
class Matcher {
 public:
  /// A block of residuals: the traces of one run, a static model's table, or the measures of every run.
  struct Part {
    fit::Block block;  // Its channels are places in [calibrate] `match`.
    results::Matched::Kind kind = results::Matched::Kind::trace;
    std::size_t run = 0;
    std::vector<double> times;
    Eigen::MatrixXd bench;  // Samples by channels, at the nominal parameters. NaN is a gap.
  };

  /// `fitted` says that the residuals will be differentiated.
  Matcher(const spec::Experiment& experiment, const spec::Setup& setup, const Options& options, bool fitted);

  [[nodiscard]] const Prepared& prepared() const { return prepared_; }
  [[nodiscard]] const std::vector<Part>& parts() const { return parts_; }
  [[nodiscard]] results::Display display_of(std::size_t match) const;
  [[nodiscard]] double tolerance() const { return tolerance_; }

  /// The same with runs a hundred times more accurate, or as near to that as rounding allows.
  [[nodiscard]] Matcher tightened() const;

  /// For each matched measure, the sd that the logs' noise gives one run's value, with the model at the first
  /// point of `trial`. 0 for a channel, and where there are enough runs to show their own scatter.
  [[nodiscard]] Eigen::VectorXd measure_noise(const Trial& trial) const;

  /// From now on, adds to the model's measures what the sensor adds to them at that point. Whether that moved
  /// any by enough to matter.
  bool allow_for_sensor(const Trial& trial);

  /// The first `t` that is matched: the end of `skip`, unless a measure is matched, which may rest on all of
  /// a run.
  [[nodiscard]] double matched_from() const;

  /// The rows of residuals that `span` keeps.
  [[nodiscard]] Eigen::Index size(double span) const;

  /// Model less bench, part by part, as `fit::Problem::residuals` lays them out.
  void residuals(const Trial& trial, double span, Eigen::Ref<Eigen::MatrixXd> out) const;

  /// The bench's side alone, likewise, for the first point. NaN is a gap.
  [[nodiscard]] Eigen::VectorXd bench_values(const Trial& trial) const;

  /// Settled rows of one run, one a point.
  [[nodiscard]] ensemble::Rows rows_for(const Trial& trial, std::size_t run) const;

  /// A trace part's channels at each of `rows`, samples by rows. One column if no row changes them.
  [[nodiscard]] std::vector<Eigen::MatrixXd> bench_traces(const Part& part, const ensemble::Rows& rows,
                                                          Eigen::Index samples) const;

 private:
  /// Where a matched name is in the outputs.
  struct Target {
    std::string name;
    bool measure = false;
    std::size_t column = 0;
  };

  /// For each matched measure: logged less predicted, runs by copies. Nothing if no log's measure is matched.
  [[nodiscard]] std::vector<Eigen::ArrayXXd> sensor_errors(const Trial& trial) const;
  void add_traces(const std::vector<std::size_t>& channels);
  void add_rows(results::Matched::Kind kind, const std::vector<std::size_t>& channels,
                const std::vector<ensemble::Outputs>& logs);
  [[nodiscard]] bool moved(const ensemble::Rows& rows, std::size_t run) const;
  [[nodiscard]] ensemble::Outputs simulate(std::size_t run, const ensemble::Rows& rows,
                                           ensemble::RunOptions options) const;
  [[nodiscard]] ensemble::RunOptions run_options(Eigen::Index rows) const;
  [[nodiscard]] Eigen::VectorXd pick(const ensemble::Outputs& outputs, std::size_t match) const;
  [[nodiscard]] Eigen::VectorXd bench_row(const Part& part, std::size_t run, const ensemble::Rows& rows,
                                          Eigen::Index channel) const;
  void run_residuals(const Trial& trial, std::size_t run, double span, Eigen::Ref<Eigen::MatrixXd> out) const;
  void table_residuals(const Trial& trial, Eigen::Ref<Eigen::MatrixXd> out) const;

  Prepared prepared_;
  int threads_;
  Progress cancel_;
  double tolerance_;
  std::vector<Target> targets_;
  std::vector<Part> parts_;
  Eigen::MatrixXd nominal_;                 // Settled, one row a run.
  Eigen::MatrixXd sensor_effects_;          // Runs by the channels of the part with the measures.
  std::vector<Eigen::Index> bench_inputs_;  // Those that the bench's channels depend on.
};

}  // namespace uq::study
