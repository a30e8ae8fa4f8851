// The posterior density of a fit, sampled by smc.cpp from the least-squares minima. Unknown noise is
// integrated out under Jeffreys's prior. Correlated errors are not modelled: the likelihood is tempered until
// its curvature matches the sandwich covariance. Profiles show whether the probability stays near the minima;
// if not, the sampler starts over-dispersed.

#include "fit/posterior.hpp"

#include <algorithm>

#include "fit/draws.hpp"
#include "fit/linear.hpp"
#include "fit/profile.hpp"
#include "fit/straightening.hpp"
#include "fit/weighted.hpp"
#include "sampling/normal.hpp"

namespace uq::fit {
namespace {

constexpr double log_two_pi = 1.8378770664093453;
constexpr double remote_excess = 14;  // Of chi-squared: it makes a minimum a thousand times less likely.

/// The logarithm of what divides a variable's prior to make it a density. NaN if it is improper.
double log_prior_mass(const Variable& variable) {
  if (variable.prior_sd == 0) {
    return std::isfinite(variable.high - variable.low) ? std::log(variable.high - variable.low)
                                                       : std::nan("");
  }
  const auto below = [&](double end) {
    return sampling::normal_cdf((end - variable.prior_mean) / variable.prior_sd);
  };
  return log_two_pi / 2 + std::log(variable.prior_sd * (below(variable.high) - below(variable.low)));
}

/// Priors times likelihood, without their constants.
class Density {
 public:
  /// Points end with the noise variables.
  Density(const Problem& problem, const Estimate& estimate)
      : problem_(problem),
        estimate_(estimate),
        objective_(weighted(problem, estimate.weighting)),
        all_(layout(problem)),
        counts_(observations(problem)) {
    const MatrixXd& errors = estimate.errors.covariance;
    if (errors.size() == 0 || all_stated()) return;
    const double widest = eigensystem(errors).values.maxCoeff();
    if (widest < 1.001) return;
    // Temper the likelihood for the most inflated direction; `restored_` gives the others their precision
    // back.
    tempering_ = 1 / widest;
    restored_ = spectral_map(errors, [&](double value) { return 1 / value - tempering_; });
  }

  [[nodiscard]] bool all_stated() const {
    return std::ranges::all_of(problem_.channels,
                               [](const Channel& c) { return c.noise > 0 || c.noise_variable; });
  }

  /// Takes up what stands in for a prior where the data say nothing.
  void use_placeholders() { objective_.prior_terms = estimate_.prior_terms; }

  /// A sum of squares whose valleys are those of the density.
  [[nodiscard]] Objective valleys() const {
    Objective objective = objective_;
    for (GaussianPrior& term : objective.prior_terms)
      term.precision *= tempering_ < 1 ? estimate_.errors.inflation() : 1;
    return objective;
  }

  VectorXd operator()(const MatrixXd& points) const {
    const Index count = std::ssize(problem_.variables);
    std::vector<Index> allowed;
    for (Index i = 0; i < points.cols(); ++i) {
      const bool noises = inside(problem_.noise_variables, points.col(i).tail(points.rows() - count));
      if (noises && inside(problem_.variables, points.col(i))) allowed.push_back(i);
    }
    VectorXd densities = VectorXd::Constant(points.cols(), -infinity);
    const Index limit = batch_limit(problem_);
    for (Index first = 0; first < std::ssize(allowed); first += limit) {
      MatrixXd batch(points.rows(), std::min(limit, std::ssize(allowed) - first));
      for (Index i = 0; i < batch.cols(); ++i) batch.col(i) = points.col(allowed[first + i]);
      const VectorXd values = log_likelihood(batch) + log_prior(batch);
      for (Index i = 0; i < batch.cols(); ++i) densities(allowed[first + i]) = values(i);
    }
    return densities;
  }

 private:
  [[nodiscard]] VectorXd log_prior(const MatrixXd& points) const {
    const Index count = std::ssize(problem_.variables);
    VectorXd costs = VectorXd::Zero(points.cols());
    for (const GaussianPrior& term : objective_.prior_terms) costs += term.costs(points.topRows(count));
    for (Index k = count; k < points.rows(); ++k) {
      const Variable& noise = problem_.noise_variables[k - count];
      if (noise.prior_sd == 0) continue;
      costs.array() += ((points.row(k).transpose().array() - noise.prior_mean) / noise.prior_sd).square();
    }
    return -0.5 * costs;
  }

  [[nodiscard]] VectorXd log_likelihood(const MatrixXd& points) const {
    const Index count = std::ssize(problem_.variables);
    const MatrixXd residuals = objective_.residuals(points.topRows(count));
    MatrixXd squares = MatrixXd::Zero(counts_.size(), points.cols());
    for (const Series& series : all_) {
      squares.row(series.channel) += residuals.middleRows(series.first, series.size).colwise().squaredNorm();
    }
    VectorXd values = VectorXd::Zero(points.cols());
    for (Index i = 0; i < points.cols(); ++i) {
      for (Index c = 0; c < counts_.size(); ++c) {
        values(i) += tempering_ * of_channel(c, squares(c, i), points.col(i).tail(points.rows() - count));
      }
    }
    if (tempering_ == 1) return values;
    const VectorXd at_estimate = inner(estimate_.tangent.basis, estimate_.residuals);
    return values -
           0.5 * GaussianPrior{at_estimate, restored_}.costs(inner(estimate_.tangent.basis, residuals));
  }

  /// `squares` are of weighted residuals.
  [[nodiscard]] double of_channel(Index c, double squares, const Eigen::Ref<const VectorXd>& noises) const {
    const Channel& channel = problem_.channels[c];
    double noise = channel.noise;
    if (const auto k = channel.noise_variable) {
      noise = problem_.noise_variables[*k].quantity(noises(*k));

    } else if (noise == 0) {
      // Jeffreys's prior on the noise, integrated out, unless that is down to what is known of it, or the
      // covariance of correlated errors already allows for being an estimate.
      if (tempering_ == 1 && estimate_.freedom(c) > 2 && estimate_.noise(c) > channel.least_noise)
        return -0.5 * counts_(c) * std::log(squares);
      noise = estimate_.noise(c);
    }
    return -counts_(c) * std::log(noise) - 0.5 * squares * std::pow(estimate_.weighting(c) / noise, 2);
  }

  const Problem& problem_;
  const Estimate& estimate_;
  Objective objective_;
  std::vector<Series> all_;
  VectorXd counts_;

  double tempering_ = 1;
  MatrixXd restored_;
};

Guess joined(const Guess& first, const Guess& second) {
  const Index size = first.centre.size() + second.centre.size();
  Guess both{VectorXd(size), MatrixXd::Zero(size, size), first.weight};
  both.centre.head(first.centre.size()) = first.centre;
  both.centre.tail(second.centre.size()) = second.centre;
  both.covariance.topLeftCorner(first.centre.size(), first.centre.size()) = first.covariance;
  both.covariance.bottomRightCorner(second.centre.size(), second.centre.size()) = second.covariance;
  return both;
}

/// The priors, roughly. Nothing if one is improper.
std::optional<Guess> prior_guess(const std::vector<Variable>& variables) {
  const Index count = std::ssize(variables);
  Guess guess{VectorXd(count), MatrixXd::Zero(count, count)};
  for (Index j = 0; j < count; ++j) {
    const Variable& variable = variables[j];
    const bool flat = variable.prior_sd == 0;
    if (flat && !std::isfinite(variable.high - variable.low)) return std::nullopt;
    guess.centre(j) = flat ? (variable.low + variable.high) / 2 : variable.prior_mean;
    guess.covariance(j, j) = std::pow(flat ? (variable.high - variable.low) / 3 : variable.prior_sd, 2);
  }
  return guess;
}

/// The coordinate that stands for `quantity`, or the nearest allowed.
double coordinate_of(const Variable& variable, double quantity) {
  if (!variable.meaning) return std::clamp(quantity, variable.low, variable.high);
  double low = std::max(variable.low, variable.prior_mean - 30 * variable.prior_sd);
  double high = std::min(variable.high, variable.prior_mean + 30 * variable.prior_sd);
  for (int i = 0; i < 60; ++i)
    (variable.meaning((low + high) / 2) < quantity ? low : high) = (low + high) / 2;
  return low;
}

/// From each of `minima`, which end with the noise variables.
Profiles profiles_from(const std::vector<Guess>& minima, const Density& density, const Estimate& estimate) {
  const Index count = estimate.at.size();
  const Index noises = minima.front().centre.size() - count;
  double highest = -infinity;
  for (const Guess& minimum : minima) highest = std::max(highest, density(minimum.centre)(0));
  Profiles profiles;
  for (const Guess& minimum : minima) {
    const auto assess = [&](const VectorXd& at) {
      // Far from the minimum, a larger noise suits the residuals better.
      MatrixXd points = minimum.centre.replicate(1, noises > 0 ? 4 : 1);
      points.topRows(count).colwise() = at;
      for (Index i = 1; i < points.cols(); ++i)
        points.col(i).tail(noises) += i * i * 0.5 * minimum.covariance.diagonal().tail(noises).cwiseSqrt();
      Index best = 0;
      const double value =
          density(points).unaryExpr([](double v) { return std::isnan(v) ? -infinity : v; }).maxCoeff(&best);
      return ProfilePoint{points.col(best), highest - value};
    };
    walk_profiles(density.valleys(), estimate.scales,
                  {minimum.centre.head(count), minimum.covariance.topLeftCorner(count, count)}, assess,
                  profiles);
  }
  return profiles;
}

/// Whether a guess reaches a point: at no more than twice the distance at which a normal density would have
/// dropped as far.
bool reaches(const Guess& guess, const ProfilePoint& point) {
  MatrixXd covariance = guess.covariance;
  covariance.diagonal() *= 1 + 1e-12;  // Or rounding could hide the width of a very thin valley.
  return GaussianPrior{guess.centre, generalised_inverse(covariance, 0)}.cost(point.at) <
         4 * (2 * point.drop + 1);
}

/// One guess that holds all the others, and the `strays` that they do not reach.
Guess dispersed_over(const std::vector<Guess>& guesses, const std::vector<VectorXd>& strays) {
  Guess all{guesses.front().centre, 0 * guesses.front().covariance};
  const auto stretch_to = [&](const VectorXd& point, double share) {
    all.covariance += share * product(point - all.centre, (point - all.centre).transpose());
  };
  for (const Guess& guess : guesses) {
    all.covariance += 2 * guess.covariance;
    stretch_to(guess.centre, 1);
  }
  for (const VectorXd& stray : strays) stretch_to(stray, 0.25);
  return all;
}

/// From the guesses if they can be `trusted`; else, or failing that, from `dispersed`; and then once more
/// with more particles, of which as many as were asked for are kept. `draw` takes the dispersed guess, if
/// any.
Posterior sample_until_converged(const std::function<Posterior(const std::optional<Guess>&, Index)>& draw,
                                 bool trusted, const Guess& dispersed, Index particles) {
  Posterior found;
  if (trusted) found = draw({}, particles);
  for (const Index factor : {1, 4}) {
    if (found.settled()) break;
    Posterior next = draw(dispersed, factor * particles);
    if (next.points.size() == 0) continue;
    const Index kept = next.points.cols() / factor;
    next.points = MatrixXd{next.points(Eigen::all, Eigen::seqN(0, kept, factor))};
    double& effective = next.convergence.effective;
    effective = 1 / (1 / effective + (1 - 1.0 / static_cast<double>(factor)) / static_cast<double>(kept));
    found = std::move(next);
  }
  if (found.points.size() > 0 || trusted) return found;
  found = draw({}, particles);
  found.short_tails = true;  // Nothing shows otherwise.
  return found;
}

}  // namespace

Guess noise_estimates(const Problem& problem, const Estimate& estimate, const VectorXd& noise) {
  const Index count = std::ssize(problem.noise_variables);
  Guess guess{VectorXd(count), MatrixXd::Zero(count, count)};
  for (Index k = 0; k < count; ++k) {
    const Variable& variable = problem.noise_variables[k];
    double squares = 0;
    double freedom = 0;
    for (Index c = 0; c < estimate.noise.size(); ++c) {
      if (problem.channels[c].noise_variable != static_cast<std::size_t>(k)) continue;
      squares += std::max(estimate.freedom(c), 0.5) * std::pow(noise(c), 2);
      freedom += std::max(estimate.freedom(c), 0.5);
    }
    const double pooled = std::sqrt(squares / freedom);
    const double centre = coordinate_of(variable, pooled);
    const Variable unbounded{
        .prior_mean = variable.prior_mean, .prior_sd = variable.prior_sd, .meaning = variable.meaning};
    const double sd = coordinate_of(unbounded, pooled * std::exp(1 / std::sqrt(2 * freedom))) -
                      coordinate_of(unbounded, pooled);
    const double of_data = sd > 0 ? 1 / (sd * sd) : 0;
    const double of_prior = variable.prior_sd > 0 ? std::pow(variable.prior_sd, -2) : 0;
    guess.centre(k) = std::clamp((of_data * centre + of_prior * variable.prior_mean) / (of_data + of_prior),
                                 variable.low, variable.high);
    guess.covariance(k, k) = 1 / (of_data + of_prior);
  }
  return guess;
}

Posterior posterior(const Problem& problem, const Estimate& estimate, const SamplerOptions& options) {
  Density density{problem, estimate};
  std::vector<Variable> all = problem.variables;
  all.insert(all.end(), problem.noise_variables.begin(), problem.noise_variables.end());

  const Guess noises = noise_estimates(problem, estimate, estimate.noise);
  const MatrixXd& covariance = density.all_stated() ? estimate.independent_covariance : estimate.covariance;
  // A narrow valley that bends leaves its tangent, so the guess must be wide enough to hold it.
  MatrixXd bends = bends_of(problem, estimate, covariance);
  const AsinhTransform transform = straightening(problem, estimate.at, covariance, bends);
  const Guess widened{estimate.at, covariance + 3 * product(bends, bends.transpose())};
  std::vector<Guess> guesses{within_ranges(all, joined({estimate.at, covariance}, noises))};
  for (const Estimate::Rival& rival : estimate.rivals) {
    const double weight = std::clamp(std::exp(-rival.excess / 2), 0.02, 1.0);
    guesses.push_back(within_ranges(
        all, joined({rival.at, rival.covariance, weight}, noise_estimates(problem, estimate, rival.noise))));
  }
  const Profiles profiles = profiles_from(guesses, density, estimate);
  if (profiles.open) density.use_placeholders();
  guesses.front() = within_ranges(all, joined(widened, noises));
  for (Guess& guess : guesses) guess = transform.of(guess);

  std::vector<VectorXd> strays;
  for (ProfilePoint point : profiles.points) {
    point.at = transform.of(point.at);
    if (std::ranges::none_of(guesses, [&](const Guess& guess) { return reaches(guess, point); }))
      strays.push_back(point.at);
  }
  Guess dispersed = dispersed_over(guesses, strays);
  // Draws from the prior give a mode that the search missed its chance: a few, or all if that is likely.
  const std::optional<Guess> prior = prior_guess(all);
  if (prior) guesses.push_back(transform.of(Guess{prior->centre, prior->covariance, 0.05}));
  if (estimate.rugged) dispersed = dispersed_over(guesses, strays);

  const auto warped = [&](MatrixXd points) {
    const VectorXd stretch = transform.undo(points);
    return VectorXd{density(points) + stretch};
  };
  const auto draw = [&](const std::optional<Guess>& start, Index particles) {
    Posterior found{sample(warped, guesses, {particles, options.seed, options.progress}, start),
                    profiles.blocked || estimate.outcome == Estimate::Outcome::blocked, profiles.open};
    if (found.points.size() == 0) return found;
    transform.undo(found.points);
    found.short_tails = profiles.outrun(found.points);
    return found;
  };
  // Where the search found two modes that count, there may be a third.
  const bool split = !estimate.rivals.empty() && estimate.rivals.front().excess < remote_excess;
  const bool trusted = strays.empty() && !split && !estimate.rugged;
  Posterior population =
      profiles.open ? draw({}, options.particles)
                    : sample_until_converged(draw, trusted, within_ranges(transform.of(all), dispersed),
                                             options.particles);
  double log_mass = log_two_pi / 2 * observations(problem).sum();
  for (const Variable& variable : all) log_mass += log_prior_mass(variable);
  if (problem.prior_correlation.size() > 0)
    log_mass += eigensystem(problem.prior_correlation).values.array().log().sum() / 2;
  population.log_evidence -= density.all_stated() ? log_mass : std::nan("");
  if (std::isnan(population.log_evidence)) population.log_evidence_error = std::nan("");
  return population;
}

}  // namespace uq::fit
