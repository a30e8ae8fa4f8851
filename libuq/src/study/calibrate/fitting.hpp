#pragma once

#include "fit/least_squares.hpp"
#include "study/calibrate/multiple_shooting.hpp"
#include "study/calibrate/unknowns.hpp"

namespace uq::study {

/// A [calibrate] table as a problem for `fit`, and the way to its minimum.
class Fitting {
 public:
  /// Compiles every setup that has runs. `experiment` must outlive this. Throws `InputError`.
  Fitting(const spec::Experiment& experiment, const Options& options);
  Fitting(const Fitting&) = delete;
  Fitting& operator=(const Fitting&) = delete;

  /// Fits whole runs if the model can follow them, and otherwise pieces. Throws `InputError` if the data
  /// allow no fit.
  fit::Estimate solve();
  /// The same, but gives nothing where the model runs from no start.
  std::optional<fit::Estimate> try_solve();

  /// Goes straight down from `start`, in whole runs or in pieces of `piece` seconds. Nothing if the model
  /// gives no answer.
  std::optional<fit::Estimate> refit(const Eigen::VectorXd& start, std::optional<double> piece);

  /// Takes up the ways in which one of the experiment's setups is now replayed. If a fitted one changes, the
  /// problem is that of whole runs again.
  void replay_as(const spec::Setup& setup);

  [[nodiscard]] const fit::Problem& problem() const { return problem_; }
  [[nodiscard]] const Unknowns& unknowns() const { return unknowns_; }
  [[nodiscard]] const std::vector<Matcher>& matchers() const { return matchers_; }
  [[nodiscard]] const std::vector<const Matcher*>& fitted() const { return fitted_; }
  /// The length of the pieces, if `solve` settled on them.
  [[nodiscard]] std::optional<double> piece() const { return piece_; }
  /// The sd of each match, with which the starts of the pieces were fitted.
  [[nodiscard]] const Eigen::VectorXd& piece_noise() const { return piece_noise_; }
  [[nodiscard]] std::uint64_t evaluations() const { return evaluations_; }

  /// Of the fitted setups, whole or in pieces as the problem now has them.
  [[nodiscard]] Eigen::MatrixXd residuals(const Trial& trial, double span) const;

 private:
  void describe_data();
  void describe_noise();
  void find_least_noise(const Trial& trial);
  fit::Estimate through_sensor(fit::Estimate estimate);
  [[nodiscard]] double misfit(const fit::Estimate& estimate) const;
  fit::Estimate fit_from(const Eigen::VectorXd& start, const fit::Options& options);
  fit::Estimate fit_pieces(double seconds, Eigen::VectorXd start);
  fit::Estimate fit_growing_pieces();
  fit::Estimate finish_in_pieces(double seconds, const Eigen::VectorXd& start);
  void use_whole_runs();
  [[nodiscard]] fit::Estimate find();

  const spec::Experiment& experiment_;
  const spec::Calibrate& calibrate_;
  Options options_;
  std::vector<Matcher> matchers_;
  std::vector<const Matcher*> fitted_;
  std::vector<MultipleShooting> pieces_;  // One for each of `fitted_`, once they are needed.
  std::optional<double> piece_;
  Eigen::VectorXd piece_noise_;
  Unknowns unknowns_;
  fit::Problem problem_;
  std::uint64_t evaluations_ = 0;
};

}  // namespace uq::study
