// Nonlinear least squares with Gaussian priors, reweighted until each channel's weight matches its residuals
// (feasible weighted least squares; Seber and Wild, Nonlinear Regression). The covariance is a sandwich about
// that of covariance.cpp. Along unidentifiable directions, the fit stays nearest its start.

#include "fit/least_squares.hpp"

#include <algorithm>

#include "fit/ending.hpp"
#include "fit/linear.hpp"
#include "fit/multistart.hpp"
#include "fit/weighted.hpp"

namespace uq::fit {
namespace {

constexpr int most_reweightings = 12;
constexpr std::size_t most_rivals = 16;  // Each becomes a part of the sampler's first mixture.
constexpr double rival_excess = 25;  // Of chi-squared. Beyond it, a minimum holds no probability to speak of.

/// Before any residual is known, errors are taken for a twentieth of the signal.
VectorXd first_weighting(const Problem& problem) {
  VectorXd noise(std::ssize(problem.channels));
  std::ranges::transform(problem.channels, noise.begin(), [](const Channel& channel) {
    return channel.noise > 0 ? channel.noise : std::max(0.05 * channel.spread, channel.least_noise);
  });
  return noise;
}

class Fitter {
 public:
  Fitter(const Problem& problem, const Options& options) : problem_(problem), options_(options) {}

  Estimate run() {
    result_.weighting = first_weighting(problem_);
    Search found = search(problem_, result_.weighting, options_);
    result_.starts = found.starts;
    result_.scales = found.scales;
    if (found.lost) result_.outcome = Estimate::Outcome::lost;
    if (found.lost || found.minima.empty()) return result_;
    result_.rugged = found.rugged;
    if (options_.reach == Reach::thorough) put_likeliest_first(found.minima);
    const Minimum& first = found.minima.front();
    objective_ = weighted(problem_, result_.weighting);
    if (options_.rough) return conclude_roughly(first);
    jacobian_noise_ = jacobian_noise_of(objective_, first, result_.scales);
    if (jacobian_noise_ > 0 && first.jacobian.size() > 0)
      result_.tangent = tangent_of(first.jacobian, objective_, result_.scales, jacobian_noise_);
    if (!settle(first.at)) return result_;
    slide_towards_the_start();
    if (!reweight(1)) return result_;
    result_.errors = errors_of(problem_, result_.tangent, best_.residuals);
    if (const double inflation = result_.errors.inflation();
        !objective_.prior_terms.empty() && inflation > 1.5) {
      weigh_against_priors(inflation);
    }
    conclude();
    // With an unidentifiable direction, every point along it would count as a rival minimum.
    if (result_.prior_terms.size() == objective_.prior_terms.size()) find_rivals(found.minima);
    return std::move(result_);
  }

 private:
  /// Each channel's noise as it is stated, or as `residuals` show it. They are divided by `weighting`.
  [[nodiscard]] VectorXd noise_at(const VectorXd& residuals, const VectorXd& weighting) const {
    VectorXd noise =
        squares_by_channel(problem_, residuals).cwiseQuotient(observations(problem_)).cwiseSqrt();
    for (Index c = 0; c < noise.size(); ++c) {
      const Channel& channel = problem_.channels[c];
      const double least = std::max(channel.least_noise, 100 * problem_.accuracy * channel.spread);
      noise(c) = channel.noise > 0 ? channel.noise : std::max(noise(c) * weighting(c), least);
    }
    return noise;
  }

  /// Minus twice the log density, with the noise that suits the minimum best. Sums of squares under one set
  /// of weights cannot rank minima that follow different channels.
  [[nodiscard]] double deviance(const Minimum& minimum, const VectorXd& weighting) const {
    const Eigen::ArrayXd noise = noise_at(minimum.residuals, weighting);
    const Eigen::ArrayXd squares = squares_by_channel(problem_, minimum.residuals);
    return (squares * (weighting.array() / noise).square() + 2 * observations(problem_).array() * noise.log())
               .sum() +
           prior_of(problem_).cost(minimum.at);
  }

  void put_likeliest_first(std::vector<Minimum>& minima) const {
    const auto of = [&](const Minimum& minimum) { return deviance(minimum, result_.weighting); };
    const auto likeliest = std::ranges::min_element(minima, {}, of);
    if (of(*likeliest) < of(minima.front()) - 1) std::rotate(minima.begin(), likeliest, likeliest + 1);
  }

  Estimate conclude_roughly(const Minimum& minimum) {
    best_ = minimum;
    result_.tangent = tangent_of(best_.jacobian, objective_, result_.scales, 0);
    result_.at = best_.at;
    result_.residuals = best_.residuals;
    result_.outcome = estimate_noise() ? Estimate::Outcome::stopped : Estimate::Outcome::no_freedom;
    return std::move(result_);
  }

  bool settle(const VectorXd& from) {
    options_.progress.at("fitting", 0.9);
    objective_ = weighted(problem_, result_.weighting);
    Objective pinned = objective_;
    constexpr double pinning = 1e4;  // Holds an unidentifiable direction to a hundredth of a typical change.
    const GaussianPrior pin = across_free_directions(from, pinning);
    if (!pin.precision.isZero(0)) pinned.prior_terms.push_back(pin);
    Minimum minimum = polish(pinned, from, result_.scales, observations(problem_).sum());
    if (!minimum.found()) return false;
    minimum.cost -= pin.cost(minimum.at);
    best_ = std::move(minimum);
    result_.tangent = tangent_of(best_.jacobian, objective_, result_.scales, jacobian_noise_);
    return true;
  }

  [[nodiscard]] MatrixXd curvature_of(const Tangent& tangent,
                                      const std::vector<GaussianPrior>& prior_terms) const {
    MatrixXd curvature = inner(tangent.root, tangent.root);
    for (const GaussianPrior& term : prior_terms) curvature += term.precision;
    return curvature;
  }

  /// The directions in which neither the data nor a prior say anything, in units of typical changes.
  [[nodiscard]] MatrixXd free_directions() const {
    const VectorXd& typical = result_.scales.typical;
    if (result_.tangent.null_space.cols() == 0) return MatrixXd::Zero(typical.size(), 0);
    MatrixXd idle = typical.cwiseInverse().asDiagonal() * result_.tangent.null_space;
    idle = product(idle, spectral_map(inner(idle, idle), [](double value) { return 1 / std::sqrt(value); }));
    const MatrixXd directions = typical.asDiagonal() * idle;
    const Eigensystem held = eigensystem(sandwich(directions.transpose(), prior_of(problem_).precision));
    return product(idle, held.vectors.leftCols((held.values.array() < 1e-3).count()));
  }

  /// A typical change in one of those directions costs `stiffness`.
  [[nodiscard]] GaussianPrior across_free_directions(const VectorXd& centre, double stiffness) const {
    const MatrixXd across = result_.scales.typical.cwiseInverse().asDiagonal() * free_directions();
    return {centre, stiffness * product(across, across.transpose())};
  }

  /// Along a valley of equally good fits, goes to the point nearest the start.
  void slide_towards_the_start() {
    const VectorXd& typical = result_.scales.typical;
    for (int round = 0; round < 8; ++round) {
      const MatrixXd free = free_directions();
      const VectorXd way = (starts_of(problem_.variables) - best_.at).cwiseQuotient(typical);
      const VectorXd step = product(free, inner(free, way));
      if (step.norm() < (objective_.exact() ? 1e-3 : 0.02)) return;
      const Minimum before = best_;
      const double allowed = before.cost * (1 + 0.1 / before.residuals.size()) +
                             std::pow(100 * problem_.accuracy * objective_.size, 2);
      if (settle(before.at + step.cwiseProduct(typical)) && best_.cost <= allowed) continue;
      best_ = before;
      result_.tangent = tangent_of(best_.jacobian, objective_, result_.scales, jacobian_noise_);
      return;
    }
  }

  /// Estimates each channel's noise from its residuals. False if one has no freedom left to show it.
  bool estimate_noise() {
    const Tangent& tangent = result_.tangent;
    const MatrixXd hat =
        sandwich(tangent.root, generalised_inverse(curvature_of(tangent, objective_.prior_terms)));
    result_.freedom = observations(problem_);
    for (const Series& series : layout(problem_)) {
      const auto rows = tangent.basis.middleRows(series.first, series.size);
      const MatrixXd share = inner(rows, rows);
      result_.freedom(series.channel) -=
          objective_.prior_terms.empty() ? share.trace() : share.cwiseProduct(hat).sum();
    }
    const VectorXd squares = squares_by_channel(problem_, best_.residuals);
    result_.noise = result_.weighting;
    for (Index c = 0; c < squares.size(); ++c) {
      const Channel& channel = problem_.channels[c];
      const bool shown = result_.freedom(c) > 0.5;
      const double seen = shown ? result_.weighting(c) * std::sqrt(squares(c) / result_.freedom(c)) : 0;
      // A stated noise holds until the residuals plainly exceed it.
      const bool believed =
          channel.noise > 0 && (!shown || seen < channel.noise * (1 + 2.5 / std::sqrt(result_.freedom(c))));
      const double known = channel.noise_variable && !shown ? prior_noise(channel) : channel.least_noise;
      if (!shown && !believed && known == 0) return false;
      result_.noise(c) =
          believed ? channel.noise : std::max({seen, known, 1e-2 * problem_.accuracy * channel.spread});
    }
    return true;
  }

  [[nodiscard]] double prior_noise(const Channel& channel) const {
    const Variable& variable = problem_.noise_variables[*channel.noise_variable];
    return variable.quantity(variable.start);
  }

  /// Weights each channel by its noise times `factor`, and fits again until the two agree.
  bool reweight(double factor) {
    for (int round = 0; round < most_reweightings; ++round) {
      if (!estimate_noise()) {
        result_.outcome = Estimate::Outcome::no_freedom;
        return false;
      }
      const VectorXd change = factor * result_.noise.cwiseQuotient(result_.weighting);
      const double least =
          objective_.prior_terms.empty() ? change.minCoeff() : std::min(change.minCoeff(), 1.0);
      const double most =
          objective_.prior_terms.empty() ? change.maxCoeff() : std::max(change.maxCoeff(), 1.0);
      rescale(change);
      constexpr double settled_ratio = 1.02;  // Weights that change by less hardly move the fit.
      if (most < settled_ratio * least || !settle(best_.at)) break;
    }
    return true;
  }

  void rescale(const VectorXd& change) {
    result_.weighting.array() *= change.array();
    objective_ = weighted(problem_, result_.weighting);
    best_.cost -= best_.residuals.squaredNorm();
    for (const Series& series : layout(problem_)) {
      best_.residuals.segment(series.first, series.size) /= change(series.channel);
      best_.jacobian.middleRows(series.first, series.size) /= change(series.channel);
    }
    best_.cost += best_.residuals.squaredNorm();
    result_.tangent = tangent_of(best_.jacobian, objective_, result_.scales, jacobian_noise_);
  }

  /// Correlated residuals say less than their number suggests, so a prior must count for more beside them.
  void weigh_against_priors(double inflation) {
    const double factor = std::sqrt(inflation);
    rescale(VectorXd::Constant(result_.weighting.size(), factor));
    settle(best_.at);
    reweight(factor);
    rescale(VectorXd::Constant(result_.weighting.size(), 1 / factor));
    result_.errors = errors_of(problem_, result_.tangent, best_.residuals);
    discount_ = 1 / inflation;
  }

  /// The covariance of the minimum of discount * squares + prior terms, given that of the errors along the
  /// basis.
  [[nodiscard]] MatrixXd covariance_of(const Tangent& tangent, const MatrixXd& errors,
                                       double discount) const {
    // In the basis's own coordinates, an ill-conditioned root is never squared.
    if (result_.prior_terms.empty() && tangent.null_space.cols() == 0)
      return sandwich(tangent.inverse_root, errors);
    MatrixXd curvature = discount * inner(tangent.root, tangent.root);
    MatrixXd priors = MatrixXd::Zero(curvature.rows(), curvature.cols());
    for (const GaussianPrior& term : result_.prior_terms) priors += term.precision;
    const MatrixXd inverse = generalised_inverse(curvature + priors, 0);
    return sandwich(discount * product(inverse, tangent.root.transpose()), errors) +
           sandwich(inverse, priors);
  }

  void conclude() {
    const Tangent& tangent = result_.tangent;
    const VectorXd& typical = result_.scales.typical;
    const MatrixXd free = free_directions();
    result_.prior_terms = objective_.prior_terms;
    if (free.cols() > 0) {
      // Where nothing is known, the margin is half a typical change: wide, but of the right sign and size.
      result_.prior_terms.push_back(across_free_directions(best_.at, 4));
    }
    const Index rank = tangent.basis.cols();
    result_.covariance = covariance_of(tangent, result_.errors.covariance, discount_);
    result_.independent_covariance = covariance_of(tangent, MatrixXd::Identity(rank, rank), 1);
    const MatrixXd data = inner(tangent.root, tangent.root);
    const MatrixXd curvature = curvature_of(tangent, result_.prior_terms) - (1 - discount_) * data;
    result_.inverse_curvature = discount_ * generalised_inverse(curvature, 0);
    result_.combinations = combinations_of(curvature, typical.asDiagonal() * free);
    result_.slope = inner(best_.jacobian, best_.residuals);
    for (const GaussianPrior& term : objective_.prior_terms)
      result_.slope += product(term.precision, best_.at - term.centre) / discount_;
    result_.at = best_.at;
    result_.residuals = best_.residuals;
    Objective minimised = objective_;
    for (GaussianPrior& term : minimised.prior_terms) term.precision /= discount_;
    result_.outcome = ending_of(problem_, minimised, result_);
    if (result_.outcome != Estimate::Outcome::blocked && !best_.converged)
      result_.outcome = Estimate::Outcome::stopped;
  }

  [[nodiscard]] bool is_new(const VectorXd& at) const {
    const auto far = [&](const VectorXd& centre, const MatrixXd& covariance) {
      return ((at - centre).array().square() > 9 * covariance.diagonal().array()).any();
    };
    return far(result_.at, result_.covariance) && std::ranges::all_of(result_.rivals, [&](const auto& rival) {
             return far(rival.at, rival.covariance);
           });
  }

  /// `minima` are weighted as the search had them.
  void find_rivals(const std::vector<Minimum>& minima) {
    const double inflation = result_.errors.inflation();
    const auto count = static_cast<double>(best_.residuals.size());
    const VectorXd searched = first_weighting(problem_);
    const double least = deviance(best_, result_.weighting);
    std::size_t tried = 0;
    for (const Minimum& other : minima) {
      if (deviance(other, searched) - deviance(minima.front(), searched) > 2 * rival_excess * inflation)
        continue;
      if (!other.converged || !is_new(other.at) || ++tried > most_rivals) continue;
      const VectorXd noise = result_.weighting.cwiseProduct(noise_at(other.residuals, searched))
                                 .cwiseQuotient(noise_at(minima.front().residuals, searched));
      const Objective own = weighted(problem_, noise);
      Scales scales = result_.scales;
      const Minimum rival =
          descend(own, other.at, scales, {.batches = 50, .gain = 1e-3 / count, .central = true});
      if (!rival.converged || !is_new(rival.at)) continue;
      const double excess = (deviance(rival, noise) - least) / inflation;
      if (excess > rival_excess) continue;
      const Tangent tangent = tangent_of(rival.jacobian, own, scales, jacobian_noise_);
      const Index rank = tangent.basis.cols();
      if (rank < result_.tangent.basis.cols()) continue;  // A plateau, where a variable has run away.
      const MatrixXd covariance =
          covariance_of(tangent, inflation * MatrixXd::Identity(rank, rank), discount_);
      result_.rivals.push_back({rival.at, covariance, noise, excess});
    }
    std::ranges::sort(result_.rivals, {}, &Estimate::Rival::excess);
  }

  const Problem& problem_;
  const Options& options_;
  Objective objective_;
  Minimum best_;
  double jacobian_noise_ = 0;
  double discount_ = 1;  // Of the data, beside the priors.
  Estimate result_;
};

}  // namespace

MatrixXd Estimate::response(const Problem& problem, MatrixXd changes) const {
  for (const Series& series : layout(problem)) {
    changes.middleRows(series.first, series.size) /= weighting(series.channel);
  }
  return -product(inverse_curvature, inner(tangent.root, inner(tangent.basis, changes)));
}

Estimate least_squares(const Problem& problem, const Options& options) {
  return Fitter{problem, options}.run();
}

}  // namespace uq::fit
