// Nuisance parameters by the delta method: each moves the minimum by the Gauss-Newton response to its
// residuals. The model's own noise is carried in the same way, as a linearised parametric bootstrap.

#include "study/calibrate/nuisance.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "fit/linear.hpp"
#include "fit/weighted.hpp"
#include "sampling/random.hpp"

namespace uq::study {
namespace {

constexpr double slight_share = 0.01;      // Of a fitted variable's variance.
constexpr double nuisance_step = 0.05;     // In standard deviations.
constexpr std::size_t runs_that_show = 3;  // So many runs show their own scatter, in the residuals.
constexpr std::uint32_t noise_draws = 64;  // They give an sd to 9 %.

/// How the fit's variables move with each of the sampler's, by central differences. Zero for those not
/// carried.
Eigen::MatrixXd nuisance_slopes(const Fitting& fitting, const fit::Estimate& estimate,
                                const sampling::Sampler& sampler) {
  std::size_t runs = 0;
  for (const Matcher* matcher : fitting.fitted()) runs += matcher->prepared().bench_runs().size();
  const Trial best = fitting.unknowns().trial(estimate.at);
  const Eigen::Index count = estimate.at.size();
  std::vector<Unknown> unknowns(best.unknowns.begin(), best.unknowns.begin() + count);
  unknowns.emplace_back();

  Eigen::MatrixXd slopes = Eigen::MatrixXd::Zero(count, sampler.size());
  for (Eigen::Index k = 0; k < sampler.size(); ++k) {
    const sampling::Variable& variable = sampler.variables()[k];
    if (!fitting.unknowns().places(variable.name).empty() || (variable.per_run && runs >= runs_that_show))
      continue;
    const double reach = sampler.margin(k).discrete() ? 1 : nuisance_step;
    const double low = sampler.margin(k).from_normal(-reach);
    const double high = sampler.margin(k).from_normal(reach);
    unknowns.back().name = variable.name;
    Trial trial{unknowns, Eigen::MatrixXd(count + 1, 2)};
    trial.values.topRows(count) = best.values.replicate(1, 2);
    trial.values.row(count) << low, high;
    const Eigen::MatrixXd residuals = fitting.residuals(trial, 1);
    const Eigen::VectorXd slope =
        estimate.response(fitting.problem(), (residuals.col(1) - residuals.col(0)) / (high - low));
    if (slope.allFinite()) slopes.col(k) = variable.per_run ? slope / std::sqrt(runs) : slope;
  }
  return slopes;
}

/// Adds independent normal errors, each column of `errors` being one sd, unless they are slight.
bool add_errors(Nuisance& nuisance, const fit::Estimate& estimate, const Eigen::MatrixXd& errors,
                Eigen::Index draws, sampling::Stream random) {
  if (!(errors.rowwise().squaredNorm().array() > slight_share * estimate.covariance.diagonal().array()).any())
    return false;
  nuisance.covariance += fit::product(errors, errors.transpose());
  if (nuisance.shifts.size() == 0) nuisance.shifts.setZero(errors.rows(), draws);
  for (auto draw : nuisance.shifts.colwise()) {
    for (const auto error : errors.colwise()) draw += error * random.normal();
  }
  return true;
}

[[noreturn]] void refuse_noise(const spec::Experiment& experiment, const std::string& what) {
  throw InputError(
      experiment.calibrate->where,
      what + " depends on the draw of the model's 'noise', and the rig's draw is not known",
      "'replay' the logged value that the noise enters, match measures that average over it, such "
      "as an rms, or set its sd to 0 and leave that out of 'fit'");
}

/// Throws if what a step from the minimum does to the residuals differs much between draws of the noise.
/// Least squares then mostly shrinks its own draw, as it takes a fitted sd of the noise to 0.
void require_steady_slopes(const spec::Experiment& experiment, const Fitting& fitting,
                           const fit::Estimate& estimate) {
  constexpr double most_share = 0.2;    // Of the squared effect, that may be a draw's own.
  constexpr double least_effect = 0.1;  // Of chi-squared.
  constexpr std::uint32_t other_draws = 4;
  const fit::Problem& problem = fitting.problem();
  const Eigen::Index count = estimate.at.size();
  // Steps of one sd: of each variable alone, and along the principal axes.
  Eigen::MatrixXd steps(count, 2 * count);
  steps << Eigen::MatrixXd{fit::generalised_inverse(estimate.covariance, 0)
                               .diagonal()
                               .cwiseSqrt()
                               .cwiseInverse()
                               .asDiagonal()},
      fit::principal_root(estimate.covariance);
  const fit::Objective bounds = fit::weighted(problem, estimate.weighting);
  const auto within = [&](const Eigen::VectorXd& step) -> Eigen::VectorXd {
    return (estimate.at + step).cwiseMax(bounds.low).cwiseMin(bounds.high);
  };
  Eigen::MatrixXd points = estimate.at.replicate(1, 1 + steps.cols());
  for (Eigen::Index i = 0; i < steps.cols(); ++i) {
    const bool room = within(steps.col(i)) == estimate.at + steps.col(i);
    points.col(1 + i) = within((room ? 1 : -1) * steps.col(i));
  }
  Trial trial = fitting.unknowns().trial(points);
  const auto effects = [&] {
    Eigen::MatrixXd residuals = fitting.residuals(trial, 1);
    for (const fit::Series& series : fit::layout(problem))
      residuals.middleRows(series.first, series.size) /= estimate.weighting(series.channel);
    return Eigen::MatrixXd{residuals.rightCols(steps.cols()).colwise() - residuals.col(0)};
  };
  const Eigen::MatrixXd own = effects();
  Eigen::ArrayXd variances = Eigen::ArrayXd::Zero(steps.cols());
  for (trial.draw = 1; trial.draw <= other_draws; ++trial.draw) {
    const Eigen::ArrayXd squares = (effects() - own).colwise().squaredNorm().transpose();
    variances += squares.isFinite().select(squares, 0) / (2 * other_draws);
  }
  for (Eigen::Index i = 0; i < steps.cols(); ++i) {
    if (!(variances(i) > most_share * std::max(own.col(i).squaredNorm(), least_effect))) continue;
    refuse_noise(experiment, i < count
                                 ? fmt::format("the effect of '{}'", fitting.unknowns().unknowns[i].name)
                                 : "what tells the fitted parameters apart");
  }
}

}  // namespace

Nuisance propagate_nuisance(const spec::Experiment& experiment, const Fitting& fitting,
                            const fit::Estimate& estimate, Eigen::Index draws) {
  const Eigen::Index count = estimate.at.size();
  Nuisance nuisance{.covariance = Eigen::MatrixXd::Zero(count, count)};
  const sampling::Sampler sampler{experiment.drawn(), experiment.correlations};
  const Eigen::MatrixXd slopes = nuisance_slopes(fitting, estimate, sampler);
  if (slopes.isZero(0)) return nuisance;

  const auto machines = static_cast<std::uint64_t>(draws);
  const Eigen::MatrixXd values =
      sampler.draw({sampling::Design::random, experiment.ensemble.seed, machines}, {0, machines}, 1);
  const Eigen::MatrixXd deviations = (values.rowwise() - sampler.medians()).transpose();
  const Eigen::MatrixXd margins = fit::sample_covariance(deviations);
  const Eigen::MatrixXd covariance = fit::sandwich(slopes, margins);
  const Eigen::ArrayXd totals = (estimate.covariance + covariance).diagonal();
  if ((covariance.diagonal().array() / totals).maxCoeff() < slight_share) return nuisance;
  nuisance.covariance = covariance;
  nuisance.shifts = fit::product(slopes, deviations);

  const Eigen::MatrixXd shares =
      (slopes.cwiseAbs2() * margins.diagonal().asDiagonal()).array().colwise() / totals;
  for (const std::vector<Eigen::Index>& group : sampler.groups()) {
    if (std::ranges::none_of(group,
                             [&](Eigen::Index k) { return shares.col(k).maxCoeff() >= slight_share / 4; }))
      continue;
    for (const Eigen::Index k : group) {
      const sampling::Variable& variable = sampler.variables()[k];
      if (!fitting.unknowns().places(variable.name).empty()) continue;
      Eigen::Index widest = 0;
      const double share = shares.col(k).maxCoeff(&widest);
      const units::Unit& unit = experiment.model.nominal(variable.name).unit;
      nuisance.parameters.push_back(
          {variable.name, display(unit), fitting.unknowns().unknowns[widest].name, std::min(share, 1.0)});
      if (!variable.per_run)
        nuisance.parameters.back().draws.assign(values.col(k).begin(), values.col(k).end());
    }
  }
  std::ranges::stable_sort(nuisance.parameters, std::greater{}, &results::NuisanceParameter::share);
  return nuisance;
}

bool add_interpolation_error(Nuisance& nuisance, const spec::Experiment& experiment, const Fitting& fitting,
                             const fit::Estimate& estimate, Eigen::Index draws) {
  if (!experiment.model.external || experiment.model.is_static()) return false;
  Trial best = fitting.unknowns().trial(estimate.at);
  const Eigen::VectorXd by_lines = fitting.residuals(best, 1);
  best.reconstruct = true;
  const Eigen::VectorXd shift = estimate.response(fitting.problem(), fitting.residuals(best, 1) - by_lines);
  return add_errors(nuisance, estimate, shift, draws, {experiment.ensemble.seed, "interpolation error"});
}

bool add_process_noise(Nuisance& nuisance, const spec::Experiment& experiment, const Fitting& fitting,
                       const fit::Estimate& estimate, Eigen::Index draws) {
  const auto noisy = [](const Matcher* matcher) {
    return matcher->prepared().simulator().checked().has_noise;
  };
  if (std::ranges::none_of(fitting.fitted(), noisy)) return false;
  require_steady_slopes(experiment, fitting, estimate);
  Trial best = fitting.unknowns().trial(estimate.at);
  const Eigen::VectorXd own = fitting.residuals(best, 1);
  // Each other draw stands for the rig. The shifts keep their mean, which is the error of the fit's own draw.
  Eigen::MatrixXd shifts(estimate.at.size(), noise_draws);
  Eigen::Index kept = 0;
  for (best.draw = 1; best.draw <= noise_draws; ++best.draw) {
    shifts.col(kept) = estimate.response(fitting.problem(), own - fitting.residuals(best, 1));
    if (shifts.col(kept).allFinite()) ++kept;
  }
  if (kept < noise_draws * 9 / 10) refuse_noise(experiment, "whether a run gives what is matched");
  return add_errors(nuisance, estimate, shifts.leftCols(kept) / std::sqrt(kept), draws,
                    {experiment.ensemble.seed, "process noise"});
}

}  // namespace uq::study
