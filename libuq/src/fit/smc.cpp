// A sequential Monte Carlo sampler (Del Moral, Doucet and Jasra, 2006), tempered in steps that halve the
// effective sample, on independent islands. Particles move by differential evolution (ter Braak, 2006), and
// by independence proposals from a mixture that follows the population's bends and modes.

#include "fit/smc.hpp"

#include <algorithm>
#include <numeric>

#include "fit/linear.hpp"
#include "sampling/random.hpp"

namespace uq::fit {
namespace {

constexpr int islands = 4;  // Independent populations, whose agreement shows convergence.
constexpr int most_stages = 200;
constexpr double kept_share = 0.5;  // Of the effective sample, at each stage.
constexpr int heavy_tails =
    6;  // Degrees of freedom. Tails heavier than the target's keep the weights bounded.
constexpr double good_acceptance = 0.45;  // Of independence proposals.

double log_mean_exp(const Eigen::ArrayXd& logs) {
  const double largest = logs.maxCoeff();
  return largest + std::log((logs - largest).exp().mean());
}

/// One population on its way from the base density to the target: base^(1 - beta) * target^beta.
class Island {
 public:
  Island(const LogDensity& target, const std::vector<Guess>& guesses, const std::optional<Guess>& dispersed,
         const SamplerOptions& options, int number)
      : target_(target),
        guesses_(guesses),
        base_(dispersed ? std::vector{*dispersed} : guesses, heavy_tails),
        options_(options),
        number_(number),
        random_(options.seed, "smc", number),
        shaped_(dispersed.has_value()) {}

  /// False if no particle lies where the target is above 0.
  bool run() {
    const Index count = options_.particles / islands;
    draw_first(count);
    ancestors.resize(count);
    std::iota(ancestors.begin(), ancestors.end(), 0);
    while (beta_ < 1) {
      options_.progress.at("sampling", (number_ + beta_) / islands);
      if (state_.target.maxCoeff() == -infinity) return false;
      const double rise = ++stages < most_stages ? next_rise() : 1 - beta_;
      resample(rise);
      beta_ = rise == 1 - beta_ ? 1 : beta_ + rise;
      rejuvenate();
    }
    // The product over many stages is noisy, and mostly too low. The last proposals are an importance sample.
    if (stages > 1 && shaped_ && !last_ratios_.empty())
      log_evidence =
          log_mean_exp(Eigen::Map<const Eigen::ArrayXd>(last_ratios_.data(), std::ssize(last_ratios_)));
    return true;
  }

  [[nodiscard]] const MatrixXd& points() const { return state_.points; }

  std::vector<Index> ancestors;  // Of each particle: the first draw from which it descends.
  double log_evidence = 0;
  int stages = 0;

 private:
  struct Particles {
    MatrixXd points;
    VectorXd target;
    VectorXd base;
  };

  Particles evaluated(MatrixXd points) {
    VectorXd target =
        target_(points).unaryExpr([](double value) { return std::isnan(value) ? -infinity : value; });
    VectorXd base = base_.log_density(points);
    return {std::move(points), std::move(target), std::move(base)};
  }

  /// Where bounds cut off most of the base, more draws take the places of those beyond them.
  void draw_first(Index count) {
    constexpr int most_rounds = 200;
    state_ = evaluated(base_.draw(count, random_));
    int rounds = 1;
    for (Index place = 0; rounds < most_rounds && (state_.target.array() > -infinity).count() < count / 3;
         ++rounds) {
      const Particles more = evaluated(base_.draw(count, random_));
      for (Index i = 0; i < count; ++i) {
        while (place < count && state_.target(place) > -infinity) ++place;
        if (place < count && more.target(i) > -infinity) take(place, more, i);
      }
    }
    log_evidence = -std::log(rounds);
  }

  /// Relative to the largest.
  [[nodiscard]] Eigen::ArrayXd weights(double rise) const {
    const Eigen::ArrayXd gap = state_.target - state_.base;
    return (gap == -infinity).select(0, (rise * (gap - gap.maxCoeff())).exp());
  }

  [[nodiscard]] double next_rise() const {
    const double wanted = kept_share * (state_.target.array() > -infinity).count();
    const auto enough = [&](double rise) {
      const Eigen::ArrayXd weight = weights(rise);
      return std::pow(weight.sum(), 2) >= wanted * weight.square().sum();
    };
    double high = 1 - beta_;
    if (enough(high)) return high;
    double low = 1e-30;
    for (int i = 0; i < 14; ++i) {
      const double middle = std::sqrt(low * high);
      (enough(middle) ? low : high) = middle;
    }
    return low;
  }

  /// Systematic resampling.
  void resample(double rise) {
    const Eigen::ArrayXd weight = weights(rise);
    log_evidence += rise * (state_.target - state_.base).maxCoeff() + std::log(weight.mean());
    const Particles before = state_;
    const std::vector<Index> lineages = ancestors;
    const Index count = weight.size();
    Index last = count - 1;
    while (weight(last) == 0) --last;
    const double spacing = weight.mean();
    double ahead = weight(0) - spacing * random_.uniform();
    for (Index i = 0, parent = 0; i < count; ++i, ahead -= spacing) {
      while (ahead <= 0 && parent < last) ahead += weight(++parent);
      take(i, before, parent);
      ancestors[i] = lineages[parent];
    }
  }

  void take(Index i, const Particles& from, Index j) {
    state_.points.col(i) = from.points.col(j);
    state_.target(i) = from.target(j);
    state_.base(i) = from.base(j);
  }

  /// One Metropolis-Hastings step for each particle from `first` on. `bias` is log q(proposed) - log
  /// q(present).
  double try_moves(const Particles& proposed, const VectorXd& bias, Index first = 0) {
    Index accepted = 0;
    for (Index i = 0; i < bias.size(); ++i) {
      const double log_ratio = beta_ * (proposed.target(i) - state_.target(first + i)) +
                               (1 - beta_) * (proposed.base(i) - state_.base(first + i)) - bias(i);
      if (!(std::log(random_.uniform()) < log_ratio)) continue;
      take(first + i, proposed, i);
      ++accepted;
    }
    return static_cast<double>(accepted) / static_cast<double>(bias.size());
  }

  /// Clusters of `others`, with the guesses, which keep a narrow mode within reach.
  Mixture shaped_like(const MatrixXd& others) {
    constexpr double share_of_guesses = 0.1;
    std::vector<Guess> parts = clusters_of(others, random_);
    for (const Guess& guess : guesses_) {
      parts.push_back(
          {guess.centre, guess.covariance / beta_, share_of_guesses / static_cast<double>(guesses_.size())});
    }
    return {parts, heavy_tails};
  }

  /// Each half of the island proposes for the other. Clusters fitted to a particle itself would overrate the
  /// density where it is, and drain the tails.
  double independence_move() {
    const Index half = state_.points.cols() / 2;
    double acceptance = 0;
    for (const Index first : {Index{0}, half}) {
      const MatrixXd others = state_.points.middleCols(half - first, half);
      const Mixture proposal =
          shaped_ ? shaped_like(others)
                  : Mixture{{{others.rowwise().mean(), 0.9 * sample_covariance(others)}}, 10};
      const Particles proposed = evaluated(proposal.draw(half, random_));
      const VectorXd offered = proposal.log_density(proposed.points);
      const VectorXd bias = offered - proposal.log_density(state_.points.middleCols(first, half));
      for (Index i = 0; i < half && beta_ == 1; ++i) last_ratios_.push_back(proposed.target(i) - offered(i));
      acceptance += try_moves(proposed, bias, first) / 2;
    }
    return acceptance;
  }

  /// Steps along the difference of two other particles, which follows any shape. A whole difference can
  /// cross from one mode to another.
  void differential_move(const MatrixXd& others) {
    MatrixXd points = state_.points;
    const auto count = static_cast<std::uint64_t>(points.cols());
    for (Index i = 0; i < points.cols(); ++i) {
      constexpr double whole_differences = 0.1;  // Of the moves, as ter Braak suggests.
      const double share =
          random_.uniform() < whole_differences ? 1 : stride_ * std::exp(0.5 * random_.normal());
      const auto from = static_cast<Index>(random_.below(count));
      points.col(i) += share * (others.col(static_cast<Index>(random_.below(count))) - others.col(from));
    }
    const double accepted = try_moves(evaluated(std::move(points)), VectorXd::Zero(others.cols()));
    constexpr double best_acceptance = 0.25;  // Near the optimum of 0.234 for a random walk.
    stride_ = std::min(stride_ * std::exp(2 * (accepted - best_acceptance)), 1.0);
  }

  /// The largest correlation of a variable with what it was.
  [[nodiscard]] double autocorrelation(const MatrixXd& before) const {
    const VectorXd mean = before.rowwise().mean();
    const Eigen::ArrayXXd then = before.colwise() - mean;
    const Eigen::ArrayXXd now = state_.points.colwise() - mean;
    const Eigen::ArrayXd norms = (then.square().rowwise().sum() * now.square().rowwise().sum()).sqrt();
    return ((then * now).rowwise().sum() / norms.max(1e-300)).maxCoeff();
  }

  /// MCMC moves, until the particles are nearly uncorrelated with where resampling left them.
  void rejuvenate() {
    MatrixXd before = state_.points;
    const bool last = beta_ == 1;
    double acceptance = 1;
    for (int sweep = 0; sweep < (last ? 60 : 30); ++sweep) {
      options_.progress.at("sampling", (number_ + beta_) / islands);
      // The more independence proposals are refused, the more sweeps go to differential moves.
      if (acceptance > good_acceptance || sweep % (acceptance > 0.1 ? 2 : 4) == 0) {
        acceptance = independence_move();
        shaped_ = shaped_ || acceptance < good_acceptance;
      } else {
        differential_move(MatrixXd{state_.points});
      }
      // Correlation is that of the bulk, and the ends of a bent valley take longer.
      if (shaped_ && sweep < (last ? 15 : 2)) continue;
      if (autocorrelation(before) > (last ? (shaped_ ? 0.1 : 0.25) : 0.5)) continue;
      // A population that is still spreading has not yet filled the target.
      const VectorXd growth =
          sample_covariance(state_.points).diagonal().cwiseQuotient(sample_covariance(before).diagonal());
      if (!last || growth.maxCoeff() < 1.2) return;
      before = state_.points;
    }
  }

  const LogDensity& target_;
  const std::vector<Guess>& guesses_;
  Mixture base_;
  const SamplerOptions& options_;
  int number_;
  sampling::Stream random_;
  bool shaped_;  // One ellipsoid does not describe the population.
  Particles state_;
  std::vector<double> last_ratios_;  // Logarithms of target over proposal density, in the last stage.
  double beta_ = 0;
  double stride_ = 0.4;
};

}  // namespace

Population sample(const LogDensity& target, const std::vector<Guess>& guesses, const SamplerOptions& options,
                  const std::optional<Guess>& dispersed) {
  const Index each = options.particles / islands;
  Population population;
  MatrixXd points(guesses.front().centre.size(), each * islands);
  std::vector<Index> lineages;
  Eigen::ArrayXd log_evidences(islands);
  for (int k = 0; k < islands; ++k) {
    Island island{target, guesses, dispersed, options, k};
    if (!island.run()) return population;
    points.middleCols(k * each, each) = island.points();
    for (const Index ancestor : island.ancestors) lineages.push_back(k * each + ancestor);
    log_evidences(k) = island.log_evidence;
    population.stages = std::max(population.stages, island.stages);
  }
  population.log_evidence = log_mean_exp(log_evidences);
  population.log_evidence_error =
      std::sqrt(sample_covariance(log_evidences.matrix().transpose())(0) / islands);
  population.convergence = convergence_of(points, lineages, islands);
  population.points = std::move(points);
  return population;
}

}  // namespace uq::fit
