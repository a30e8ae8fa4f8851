#pragma once

#include <Eigen/Core>
#include <span>
#include <string>
#include <vector>

#include "stats/verdict/sensor_errors.hpp"

namespace uq::stats {

/// How the bench's runs miss the model one by one, about their mean, beside how simulated campaigns would.
class RunMisses {
 public:
  /// `differences` is bench runs by machines: model less bench, NaN where either has no value. `errors` is
  /// bench runs by copies: what the sensor adds. Each miss may be off by `allowance`. `random` is false if
  /// all machines are one.
  RunMisses(const Eigen::ArrayXXd& differences, const Eigen::ArrayXXd& errors, double allowance, bool random);

  /// Those with a value. The rest of this class needs two.
  [[nodiscard]] Eigen::Index runs() const { return bench_.size(); }
  [[nodiscard]] double bench_variance() const;
  /// That of a typical campaign.
  [[nodiscard]] double expected_variance() const;
  /// The part of that which is the machines' own and follows none of `covariates`.
  [[nodiscard]] double chance_variance(std::span<const Covariate> covariates) const;
  /// The part of that which the sensor makes.
  [[nodiscard]] double sensor_variance() const { return sensor_sds_.square().mean(); }

  /// The share of campaigns whose runs lie as far apart as the bench's.
  [[nodiscard]] double spread_p_value() const;

  struct Pattern {
    double p_value = 1;  // Of the plainest, times the number that were tried.
    std::string follows;
    Eigen::VectorXd fit;  // The misses, as a smooth function of that covariate.
  };
  [[nodiscard]] Pattern pattern(std::span<const Covariate> covariates) const;

  /// The furthest that the 95 % interval of one run's offset reaches. What the sensor's noise could account
  /// for is left out, but for the part that follows `fit`. Unknown noise is taken from the scatter about
  /// that.
  [[nodiscard]] double worst_run(const Eigen::VectorXd& fit, bool noise_known) const;

 private:
  [[nodiscard]] Eigen::MatrixXd smooth_functions(const Covariate& covariate) const;
  [[nodiscard]] double contrast_p_value(const Eigen::VectorXd& contrast, const Eigen::VectorXd& left,
                                        double freedom, double expected_left, double allowance) const;

  double allowance_;
  std::vector<Eigen::Index> used_;
  Eigen::ArrayXXd differences_;  // Of the used runs, with the sensor's mean effect.
  Eigen::VectorXd bench_;
  Eigen::MatrixXd machines_;   // Runs by machines.
  Eigen::MatrixXd campaigns_;  // The same, each with a copy's errors.
  Eigen::ArrayXd sensor_sds_;
  double independent_ = 0;  // How many campaigns those are worth.
};

}  // namespace uq::stats
