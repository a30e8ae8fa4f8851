// From a minimum to margins: draws around it for least squares, or from sequential Monte Carlo for Bayes,
// shifted by the nuisance parameters. Intervals are the draws' quantiles, unless the draws are normal.

#include "study/calibrate/calibrate.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/stopwatch.hpp"
#include "fit/draws.hpp"
#include "fit/linear.hpp"
#include "fit/posterior.hpp"
#include "sampling/random.hpp"
#include "stats/describe.hpp"
#include "study/calibrate/intersample_fit.hpp"
#include "study/calibrate/misfit.hpp"
#include "study/calibrate/nuisance.hpp"
#include "study/common/clock.hpp"
#include "study/common/copies.hpp"
#include "study/common/warn_once.hpp"

namespace uq::study {
namespace {

constexpr double ruled_out = 6;  // An excess of chi-squared that makes a minimum twenty times less likely.
constexpr Eigen::Index least_squares_draws = 2000;
constexpr std::size_t most_normal_parameters = 8;  // More would need an unreadable list of correlations.

void describe_prior(const sampling::Distribution& distribution, results::Fitted& fitted) {
  const sampling::Margin margin{distribution};
  fitted.prior = sampling::name(distribution.family);
  fitted.prior_low = margin.quantile(0.025);
  fitted.prior_high = margin.quantile(0.975);
  if (margin.discrete()) return;
  constexpr int points = 120;
  const double first = std::min(margin.quantile(0.003), fitted.low);
  const double last = std::max(margin.quantile(0.98), fitted.high);
  for (int i = 0; i <= points; ++i) {
    fitted.prior_values.push_back(first + (last - first) * i / points);
    fitted.prior_density.push_back(std::exp(margin.log_density(fitted.prior_values.back())));
  }
}

/// Turns a minimum into what is known of each parameter.
class Calibrator {
 public:
  Calibrator(const spec::Experiment& experiment, const Options& options)
      : experiment_(experiment),
        calibrate_(*experiment.calibrate),
        options_(options),
        fitting_(experiment, options),
        unknowns_(fitting_.unknowns()) {}

  results::Calibration run() {
    const Stopwatch watch;
    IntersampleFit found = solve_over_ways(experiment_, fitting_, options_);
    estimate_ = std::move(found.estimate);
    if (calibrate_.method == spec::Calibrate::Method::bayes) {
      sample_posterior();
      result_.seconds = watch.seconds();
    } else {
      result_.seconds = watch.seconds();
      sample_around_minimum();
    }
    for (const std::string& name : calibrate_.fit) result_.parameters.push_back(describe(name));
    cover_other_ways(found.shifts);
    describe_correlations();
    describe_search();
    describe_errors();
    compare();
    for (results::SetupMisfit& setup : result_.setups)
      setup.replay = find_named(found.setups, setup.name)->replay;
    result_.title = experiment_.title;
    return std::move(result_);
  }

 private:
  using Obstacle = results::Calibration::Obstacle;

  /// Adds the shifts that the other parameters' margins cause, reflecting at the bounds, and keeps the draws.
  void keep_draws(Eigen::MatrixXd points) {
    nuisance_ = propagate_nuisance(experiment_, fitting_, estimate_, points.cols());
    result_.nuisances = nuisance_.parameters;
    if (add_interpolation_error(nuisance_, experiment_, fitting_, estimate_, points.cols())) {
      result_.warnings.emplace_back(
          "The samples of the model's function are too far apart for this fit, and the margins are wider for "
          "it. Give its traces at the times that it is offered.");
    }
    if (add_process_noise(nuisance_, experiment_, fitting_, estimate_, points.cols())) {
      result_.warnings.emplace_back(
          "The model's `noise` reaches what is matched, and the margins are wider for it. If the log has the "
          "noisy value, `replay` it to narrow them.");
    }
    Eigen::VectorXd centre = fit::medians_of(points);
    centre.head(estimate_.at.size()) =
        fit::central_point(fitting_.problem(), estimate_, points.topRows(estimate_.at.size()));
    if (nuisance_.shifts.size() > 0) points.topRows(nuisance_.shifts.rows()) += nuisance_.shifts;
    for (Eigen::Index k = 0; k < points.rows(); ++k) {
      const fit::Variable& variable = unknowns_.variables[k];
      for (double& value : points.row(k)) {
        const double nearest = std::clamp(value, variable.low, variable.high);
        value = std::clamp(nearest + (nearest - value), variable.low, variable.high);
      }
    }
    draws_ = unknowns_.trial(points).values;
    balance(unknowns_.trial(centre).values);
  }

  /// Other commands take a table's medians for its typical machine, so that point must fit too.
  void balance(Eigen::VectorXd centre) {
    std::vector<results::NuisanceParameter*> nuisances;
    for (results::NuisanceParameter& parameter : result_.nuisances) {
      if (!parameter.draws.empty()) nuisances.push_back(&parameter);
    }
    const Eigen::Index count = draws_.rows();
    draws_.conservativeResize(count + std::ssize(nuisances), Eigen::NoChange);
    centre.conservativeResize(draws_.rows());
    for (Eigen::Index k = 0; k < std::ssize(nuisances); ++k) {
      std::ranges::copy(nuisances[k]->draws, draws_.row(count + k).begin());
      centre(count + k) = experiment_.model.nominal(nuisances[k]->name).value;
    }
    fit::balance_about(centre, draws_);
    for (Eigen::Index k = 0; k < std::ssize(nuisances); ++k)
      std::ranges::copy(draws_.row(count + k), nuisances[k]->draws.begin());
    draws_.conservativeResize(count, Eigen::NoChange);
  }

  void sample_posterior() {
    const Eigen::Index particles = std::max<Eigen::Index>(4000, 200 * std::ssize(unknowns_.variables));
    fit::Posterior population = fit::posterior(fitting_.problem(), estimate_,
                                               {particles, experiment_.ensemble.seed, options_.progress});
    if (population.points.size() == 0) {
      throw InputError(calibrate_.where, "the model failed at every point that the sampler tried",
                       "give the fitted parameters priors that keep to values at which it runs");
    }
    result_.sampling = {static_cast<std::size_t>(population.points.cols()),
                        population.convergence.effective,
                        population.convergence.r_hat,
                        population.stages,
                        population.log_evidence,
                        population.log_evidence_error};
    result_.converged = population.converged();
    if (population.open) result_.obstacle = Obstacle::open_end;
    if (population.blocked) result_.obstacle = Obstacle::failed_runs;
    keep_draws(std::move(population.points));
    values_ = draws_.rowwise().mean();
    covariance_ = fit::sample_covariance(draws_);
  }

  void sample_around_minimum() {
    const fit::Problem& problem = fitting_.problem();
    result_.converged = estimate_.outcome == fit::Estimate::Outcome::converged;
    if (estimate_.outcome == fit::Estimate::Outcome::stuck) result_.obstacle = Obstacle::no_slope;
    if (estimate_.outcome == fit::Estimate::Outcome::blocked) result_.obstacle = Obstacle::failed_runs;
    const fit::Form form = fit::form_of(problem, estimate_);
    const fit::Guess noises = fit::noise_estimates(problem, estimate_, estimate_.noise);
    const Eigen::Index count = estimate_.at.size();
    const Eigen::Index all = count + noises.centre.size();
    Eigen::MatrixXd points(all, least_squares_draws);
    points.topRows(count) = fit::draws_around(
        problem, estimate_, form, {least_squares_draws, experiment_.ensemble.seed, options_.progress});
    sampling::Stream random{experiment_.ensemble.seed, "noise draws"};
    for (Eigen::Index k = count; k < all; ++k) {
      for (double& value : points.row(k))
        value =
            noises.centre(k - count) + std::sqrt(noises.covariance(k - count, k - count)) * random.normal();
    }
    keep_draws(std::move(points));

    Eigen::VectorXd at(all);
    at.head(count) = estimate_.at;
    at.tail(all - count) = noises.centre;
    covariance_ = Eigen::MatrixXd::Zero(all, all);
    covariance_.topLeftCorner(count, count) = estimate_.covariance + nuisance_.covariance;
    covariance_.bottomRightCorner(all - count, all - count) = noises.covariance;
    values_ = unknowns_.trial(at).values;
    const Eigen::VectorXd stretch = stretch_at(at);
    covariance_ = stretch.asDiagonal() * covariance_ * stretch.asDiagonal();
    linear_ = form == fit::Form::normal && all == count && nuisance_.shifts.size() == 0 &&
              std::ranges::none_of(unknowns_.variables,
                                   [](const fit::Variable& variable) { return bool{variable.meaning}; });
  }

  /// The slope of each quantity against its coordinate.
  [[nodiscard]] Eigen::VectorXd stretch_at(const Eigen::VectorXd& at) const {
    constexpr double step = 1e-5;
    Eigen::VectorXd slopes = Eigen::VectorXd::Ones(at.size());
    for (Eigen::Index k = 0; k < at.size(); ++k) {
      const auto& meaning = unknowns_.variables[k].meaning;
      if (meaning) slopes(k) = (meaning(at(k) + step) - meaning(at(k) - step)) / (2 * step);
    }
    return slopes;
  }

  [[nodiscard]] results::Fitted::Bound bound_of(Eigen::Index k) const {
    using Bound = results::Fitted::Bound;
    if (k >= estimate_.at.size()) return Bound::none;
    if (estimate_.at(k) <= unknowns_.variables[k].low) return Bound::min;
    return estimate_.at(k) >= unknowns_.variables[k].high ? Bound::max : Bound::none;
  }

  [[nodiscard]] std::string run_name(const Unknown& unknown) const {
    const auto of_setup = [&](const Matcher* matcher) {
      return matcher->prepared().setup().name == unknown.setup;
    };
    const std::string& run =
        (*std::ranges::find_if(fitting_.fitted(), of_setup))->prepared().bench_runs()[*unknown.run].name;
    return fitting_.fitted().size() > 1 ? unknown.setup + "/" + run : run;
  }

  void describe_runs(std::span<const Eigen::Index> places, results::Fitted& fitted) const {
    Eigen::MatrixXd values(1, std::ssize(places));
    for (const Eigen::Index k : places) {
      values(std::ssize(fitted.runs)) = values_(k);
      fitted.runs.push_back({run_name(unknowns_.unknowns[k]), values_(k), std::sqrt(covariance_(k, k))});
      if (bound_of(k) != results::Fitted::Bound::none) fitted.bound = bound_of(k);
    }
    fitted.value = values.mean();
    fitted.sd = places.size() > 1 ? std::sqrt(fit::sample_covariance(values)(0)) : fitted.runs.front().sd;
  }

  [[nodiscard]] results::Fitted describe(const std::string& name) const {
    const std::size_t index = *experiment_.find_parameter(name);
    const spec::Parameter& parameter = experiment_.parameters[index];
    const units::Quantity& start = experiment_.model.parameters[index].quantity;
    results::Fitted fitted{.name = name,
                           .display = display(start.unit),
                           .start = start.value,
                           .min = parameter.min,
                           .max = parameter.max};
    const std::vector<Eigen::Index> places = unknowns_.places(name);
    const Eigen::Index k = places.front();
    if (unknowns_.unknowns[k].run) {
      describe_runs(places, fitted);
    } else {
      fitted.value = values_(k);
      fitted.sd = std::sqrt(covariance_(k, k));
      fitted.bound = bound_of(k);
      fitted.draws.assign(draws_.row(k).begin(), draws_.row(k).end());
      if (k < estimate_.at.size())
        fitted.independent_sd =
            std::sqrt(estimate_.independent_covariance(k, k)) * stretch_at(estimate_.at)(k);
    }
    const bool by_sd = linear_ || fitted.draws.empty();
    fitted.low = by_sd ? std::max(fitted.value - results::z_95 * fitted.sd, fitted.min)
                       : stats::quantile_of(fitted.draws, 0.025);
    fitted.high = by_sd ? std::min(fitted.value + results::z_95 * fitted.sd, fitted.max)
                        : stats::quantile_of(fitted.draws, 0.975);
    if (!result_.sampling) {
      fitted.low = std::min(fitted.low, fitted.value);
      fitted.high = std::max(fitted.high, fitted.value);
    }
    if (parameter.distribution) describe_prior(*parameter.distribution, fitted);
    return fitted;
  }

  void cover_other_ways(const Eigen::MatrixXd& shifts) {
    if (shifts.size() == 0) return;
    for (results::Fitted& fitted : result_.parameters) {
      const std::vector<Eigen::Index> places = unknowns_.places(fitted.name);
      if (places.front() < shifts.rows()) cover_shifts(fitted, shifts(places, Eigen::all));
    }
    covariance_.topLeftCorner(shifts.rows(), shifts.rows()) += covariance_of_shifts(shifts);
    linear_ = false;
  }

  void describe_correlations() {
    const Eigen::MatrixXd correlation = fit::correlation_of(covariance_);
    for (const results::Fitted& a : result_.parameters) {
      std::vector<double>& row = result_.correlation.emplace_back();
      for (const results::Fitted& b : result_.parameters) {
        const bool single = a.runs.empty() && b.runs.empty();
        row.push_back(single ? correlation(unknowns_.places(a.name).front(), unknowns_.places(b.name).front())
                             : results::undefined);
      }
    }
    // A correlation that the file states with a parameter that is not fitted would no longer be true.
    const bool tied = std::ranges::any_of(experiment_.correlations, [&](const sampling::Correlation& pair) {
      return unknowns_.places(pair.first).empty() != unknowns_.places(pair.second).empty();
    });
    result_.normal = linear_ && !tied && calibrate_.fit.size() <= most_normal_parameters &&
                     fit::eigensystem(correlation).values(0) > 1e-5;
  }

  void describe_search() {
    for (const fit::Combination& combination : estimate_.combinations) {
      results::Inseparable set{.exactly = combination.idle};
      for (const Eigen::Index k : combination.variables) {
        const std::string& name = unknowns_.unknowns[k].name;
        if (std::ranges::count(set.parameters, name) == 0) set.parameters.push_back(name);
      }
      if (std::ranges::count(result_.inseparable, set.parameters, &results::Inseparable::parameters) == 0)
        result_.inseparable.push_back(std::move(set));
    }
    for (const fit::Estimate::Rival& rival : estimate_.rivals) {
      if (rival.excess > ruled_out) continue;
      const Eigen::VectorXd values = unknowns_.trial(rival.at).values;
      results::OtherMinimum& other =
          result_.other_minima.emplace_back(results::OtherMinimum{.excess = rival.excess});
      for (const results::Fitted& fitted : result_.parameters) {
        const Eigen::Index k = unknowns_.places(fitted.name).front();
        other.values.push_back(fitted.runs.empty() && k < values.size() ? values(k) : results::undefined);
      }
    }
    result_.piece = fitting_.piece();
    result_.starts = estimate_.starts;
    result_.evaluations = fitting_.evaluations();
  }

  [[nodiscard]] std::string left_out(const fit::Misfit& misfit) const {
    if (misfit.part == fit::Misfit::Part::channel) return fmt::format("`{}`", calibrate_.match[misfit.index]);
    if (misfit.part == fit::Misfit::Part::ending)
      return fmt::format("the last {:g} % of each trace", 100 * (1 - misfit.kept));
    std::size_t block = misfit.index;
    auto matcher = fitting_.fitted().begin();
    for (; block >= (*matcher)->parts().size(); ++matcher) block -= (*matcher)->parts().size();
    return fmt::format("`{}`", (*matcher)->prepared().bench_runs()[(*matcher)->parts()[block].run].name);
  }

  void describe_errors() {
    const fit::Problem& problem = fitting_.problem();
    result_.correlated_residuals = estimate_.errors.coloured;
    for (std::size_t c = 0; c < calibrate_.match.size(); ++c) {
      const fit::Channel& channel = problem.channels[c];
      const bool stated = channel.noise > 0 || channel.noise_variable;
      const double noise = estimate_.noise(static_cast<Eigen::Index>(c));
      result_.noise.push_back({calibrate_.match[c], fitting_.fitted().front()->display_of(c), noise, stated});
      if (channel.noise > 0 && noise > channel.noise) {
        result_.warnings.push_back(fmt::format("The residuals of `{}` are {:.2g} times its stated noise. {}",
                                               calibrate_.match[c], noise / channel.noise,
                                               result_.sampling
                                                   ? "The posterior trusts that noise, so it is too narrow."
                                                   : "The margins follow the residuals."));
      }
    }
    if (result_.sampling && std::ranges::all_of(result_.noise, &results::Calibration::Noise::stated)) {
      if (estimate_.errors.coloured && estimate_.errors.inflation() > 3) {
        result_.warnings.emplace_back(
            "`noise` states independent errors, but the residuals are correlated, so the posterior may be "
            "too "
            "narrow. Leave `noise` out to allow for that.");
      }
      result_.correlated_residuals = false;
      return;
    }
    const fit::Misfit& misfit = estimate_.errors.misfit;
    if (misfit.part == fit::Misfit::Part::none) return;
    const auto parameter =
        std::ranges::find(calibrate_.fit, unknowns_.unknowns[misfit.variable].name) - calibrate_.fit.begin();
    result_.drift = {left_out(misfit), static_cast<std::size_t>(parameter),
                     misfit.shift * stretch_at(estimate_.at)(misfit.variable), misfit.surprise};
  }

  void compare() {
    // A run that was not fitted takes the mean of the others' values. Later unknowns win.
    std::vector<Unknown> unknowns;
    std::vector<double> values;
    for (const results::Fitted& fitted : result_.parameters) {
      unknowns.push_back({fitted.name});
      values.push_back(result_.sampling && fitted.runs.empty() ? stats::quantile_of(fitted.draws, 0.5)
                                                               : fitted.value);
    }
    for (Eigen::Index k = 0; k < values_.size(); ++k) {
      if (!unknowns_.unknowns[k].run) continue;
      unknowns.push_back(unknowns_.unknowns[k]);
      values.push_back(values_(k));
    }
    const Trial best{unknowns, Eigen::Map<const Eigen::MatrixXd>(values.data(), std::ssize(values), 1)};
    result_.setups = compare_setups(experiment_, fitting_, best, options_.threads);
    std::ranges::move(solver_warnings(experiment_, fitting_, best), std::back_inserter(result_.warnings));

    for (const results::SetupMisfit& setup : result_.setups) {
      for (const results::Matched& matched : setup.matched)
        result_.observations += setup.fitted ? matched.samples : 0;
    }

    const spec::Bench fitted = with_fitted(*experiment_.bench, fitting_);
    result_.fitted_runs = fitted.fitted;
    result_.fitted_spans = fitted.fitted_spans;
    for (const Matcher& matcher : fitting_.matchers()) {
      for (const auto& warning :
           {copies_warning(matcher.prepared().bench_runs()), lead_in_warning(matcher.prepared())}) {
        if (warning) warn_once(result_.warnings, *warning);
      }
    }
    const bool again = std::ranges::any_of(fitting_.fitted(), [&](const Matcher* matcher) {
      return covers_fitted(*experiment_.bench, matcher->prepared(), matcher->matched_from());
    });
    if (again)
      result_.warnings.emplace_back(
          "The file comes from a fit to some of these runs, so they may be counted twice: in the priors and "
          "in the data. Calibrate the original file instead.");
  }

  const spec::Experiment& experiment_;
  const spec::Calibrate& calibrate_;
  const Options& options_;
  Fitting fitting_;
  const Unknowns& unknowns_;
  fit::Estimate estimate_;
  Nuisance nuisance_;
  // Of every unknown, as natural quantities.
  Eigen::VectorXd values_;
  Eigen::MatrixXd covariance_;
  Eigen::MatrixXd draws_;
  bool linear_ = false;  // The draws are those of a normal distribution.
  results::Calibration result_;
};

}  // namespace

results::Calibration calibrate(const spec::Experiment& experiment, const Options& options) {
  if (!experiment.calibrate) {
    throw InputError(
        experiment.model.where, "the file has no [calibrate] table",
        "add one that names what to fit and what to match: fit = [\"PARAMETER\"] and match = [\"CHANNEL\"]");
  }
  if (experiment.bench_runs().empty()) {
    throw InputError(experiment.calibrate->where, "there are no bench runs to fit to",
                     "import logs with 'uq import', and name the file in [bench]");
  }
  return Calibrator{experiment, options}.run();
}

}  // namespace uq::study
