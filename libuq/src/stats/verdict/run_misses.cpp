// Predictive checks (Box, 1980; docs/method.md) of the runs' sum of squares, and of its parts along
// polynomials in the ranks of a covariate. Their tails lie further out than the simulated campaigns reach, so
// a p-value is the larger of the campaigns' own share and that of Student's t fitted to them.

#include "stats/verdict/run_misses.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "results/estimates.hpp"
#include "stats/describe.hpp"
#include "stats/shares.hpp"

namespace uq::stats {
namespace {

using Eigen::Index;

double quantile_of_array(const Eigen::ArrayXd& values, double share) {
  return quantile_of(as_span(values), share);
}

/// The mean of each column, without NaN.
Eigen::Array<double, 1, Eigen::Dynamic> column_means(const Eigen::ArrayXXd& values) {
  return values.isNaN().select(0, values).colwise().sum() / (!values.isNaN()).cast<double>().colwise().sum();
}

/// Each column about its mean, with 0 for NaN.
Eigen::MatrixXd centred(const Eigen::ArrayXXd& values) {
  return values.isNaN().select(0, values.rowwise() - column_means(values));
}

/// From the median sum of squares, so that a rare wild run does not count.
double typical_variance(const Eigen::ArrayXd& squares, double freedom) {
  return std::max(quantile_of_array(squares, 0.5), 0.0) / chi_squared_quantile(0.5, freedom);
}

/// The chance that Student's t times `scale` exceeds `value`.
double chance_above(double value, double scale, double freedom) {
  if (scale == 0) return value > 0 ? 0 : 1;
  return t_cdf(-value / scale, std::max(freedom, 1.0));
}

double share_from(const Eigen::ArrayXd& values, double least) {
  return (values >= least * (1 - 1e-9)).cast<double>().mean();
}

}  // namespace

RunMisses::RunMisses(const Eigen::ArrayXXd& differences, const Eigen::ArrayXXd& errors, double allowance,
                     bool random)
    : allowance_(allowance) {
  for (Index run = 0; run < differences.rows(); ++run) {
    if (!differences.row(run).isNaN().all()) used_.push_back(run);
  }
  if (used_.size() < 2) return;
  differences_ = differences(used_, Eigen::all);
  const Index runs = differences_.rows();
  const Index copies = errors.cols();
  const Eigen::ArrayXXd about_means = differences_.rowwise() - column_means(differences_);
  Eigen::ArrayXd misses(runs);
  for (Index run = 0; run < runs; ++run) misses[run] = quantile_of_array(about_means.row(run), 0.5);
  machines_ = centred(about_means.colwise() - misses);
  campaigns_ = machines_;
  sensor_sds_.setZero(runs);

  if (copies > 1) {
    const Eigen::ArrayXXd own = errors(used_, Eigen::all);
    Eigen::ArrayXd effects = column_means(own.transpose());
    effects = effects.isNaN().select(0, effects);
    misses += effects;
    differences_.colwise() += effects;
    // The bench's misses have the error of those means, and the copies lack it.
    const auto count = static_cast<double>(copies);
    const Eigen::MatrixXd noise = centred(own.colwise() - effects) * std::sqrt((count + 1) / (count - 1));
    sensor_sds_ = noise.rowwise().norm() / std::sqrt(count);
    campaigns_.resize(runs, std::max(machines_.cols(), copies));
    for (Index i = 0; i < campaigns_.cols(); ++i)
      campaigns_.col(i) = machines_.col(i % machines_.cols()) + noise.col(i % copies);
  }
  bench_ = centred(misses);
  const double all = campaigns_.squaredNorm() / static_cast<double>(campaigns_.size());
  const double of_sensor = all > 0 ? std::min(sensor_variance() / all, 1.0) : 0;
  independent_ = 1 / (of_sensor / static_cast<double>(std::max<Index>(copies, 1)) +
                      (random ? (1 - of_sensor) / static_cast<double>(machines_.cols()) : 0));
}

double RunMisses::bench_variance() const { return bench_.squaredNorm() / static_cast<double>(runs() - 1); }

double RunMisses::expected_variance() const {
  return typical_variance(campaigns_.colwise().squaredNorm(), static_cast<double>(runs() - 1));
}

double RunMisses::chance_variance(std::span<const Covariate> covariates) const {
  const Eigen::ArrayXd squares = machines_.colwise().squaredNorm();
  double least = typical_variance(squares, static_cast<double>(runs() - 1));
  for (const Covariate& covariate : covariates) {
    const Eigen::MatrixXd functions = smooth_functions(covariate);
    const Eigen::ArrayXd followed = functions.transpose().lazyProduct(machines_).colwise().squaredNorm();
    least = std::min(
        least, typical_variance(squares - followed, static_cast<double>(runs() - 1 - functions.cols())));
  }
  return least;
}

double RunMisses::spread_p_value() const {
  // The cube root of a sum of squares is nearly normal (Wilson and Hilferty).
  const Eigen::ArrayXd sizes = campaigns_.colwise().squaredNorm().array().pow(1.0 / 3);
  const double norm = std::max(bench_.norm() - allowance_ * std::sqrt(runs()), 0.0);
  const double seen = std::cbrt(norm * norm);
  const double scale = std::sqrt((sizes - sizes.mean()).square().mean() * (1 + 2 / independent_));
  return std::max(share_from(sizes, seen), chance_above(seen - sizes.mean(), scale, independent_ - 1));
}

/// Orthonormal polynomials in the ranks of a covariate, from the first degree. They leave most of the runs
/// free.
Eigen::MatrixXd RunMisses::smooth_functions(const Covariate& covariate) const {
  constexpr Index highest_degree = 6;
  const Eigen::ArrayXd values = covariate.values(used_);
  const std::vector<double> sorted = sorted_values(as_span(values));
  Eigen::MatrixXd functions(runs(), 0);
  if (std::ssize(sorted) < runs() || !(sorted.back() - sorted.front() > 1e-9 * values.abs().maxCoeff()))
    return functions;
  const Eigen::VectorXd ranks =
      centred(values.unaryExpr([&](double value) {
        const auto [first, end] = std::ranges::equal_range(sorted, value);
        return static_cast<double>((first - sorted.begin()) + (end - sorted.begin()));
      })).normalized();
  for (Index degree = 1; degree <= std::min(highest_degree, (runs() - 1) / 3); ++degree) {
    Eigen::VectorXd next = degree == 1 ? ranks : ranks.cwiseProduct(functions.col(degree - 2)).normalized();
    next.array() -= next.mean();
    next -= functions * (functions.transpose() * next);
    if (next.norm() < 1e-6) break;  // The covariate has no more levels.
    functions.conservativeResize(Eigen::NoChange, degree);
    functions.col(degree - 1) = next.normalized();
  }
  return functions;
}

/// Whatever scatter is `left` beyond what the campaigns have counts as noise, also where it is uneven.
double RunMisses::contrast_p_value(const Eigen::VectorXd& contrast, const Eigen::VectorXd& left,
                                   double freedom, double expected_left, double allowance) const {
  const Eigen::ArrayXd simulated = (campaigns_.transpose() * contrast).array().abs();
  const double seen = std::abs(contrast.dot(bench_)) - allowance;
  const double scatter =
      std::max(left.squaredNorm(), contrast.cwiseProduct(left).squaredNorm() * static_cast<double>(runs())) /
      freedom;
  const double known = simulated.square().mean();
  const double variance = known + std::max(scatter - expected_left, 0.0);
  if (variance == 0) return seen > 0 ? 0 : 1;
  const double doubt = std::pow(known / variance, 2) / std::max(independent_ - 1, 1.0) +
                       std::min(std::pow(scatter / variance, 2), 1.0) / freedom;  // Satterthwaite
  return std::max(share_from(simulated, seen), 2 * chance_above(seen, std::sqrt(variance), 1 / doubt));
}

RunMisses::Pattern RunMisses::pattern(std::span<const Covariate> covariates) const {
  Pattern plainest;
  double tried = 0;
  const Eigen::ArrayXd squares = campaigns_.colwise().squaredNorm();
  for (const Covariate& covariate : covariates) {
    const Eigen::MatrixXd functions = smooth_functions(covariate);
    if (functions.cols() == 0) continue;
    const auto freedom = static_cast<double>(runs() - 1 - functions.cols());
    const Eigen::VectorXd fit = functions * (functions.transpose() * bench_);
    const Eigen::ArrayXd followed = functions.transpose().lazyProduct(campaigns_).colwise().squaredNorm();
    const double expected_left = typical_variance(squares - followed, freedom);
    // A covariate that is measured on a log shares that log's noise with the miss.
    const double unsure =
        std::min(covariate.noise * std::sqrt(runs() - 1) / centred(covariate.values(used_)).norm(), 1.0);
    const double allowance = std::sqrt(runs()) * (allowance_ + unsure * std::sqrt(sensor_variance()));
    for (const auto& contrast : functions.colwise()) {
      ++tried;
      const double p_value = contrast_p_value(contrast, bench_ - fit, freedom, expected_left, allowance);
      if (p_value < plainest.p_value) plainest = {p_value, covariate.name, fit};
    }
  }
  plainest.p_value = tried > 0 ? std::min(plainest.p_value * tried, 1.0) : results::undefined;
  return plainest;
}

double RunMisses::worst_run(const Eigen::VectorXd& fit, bool noise_known) const {
  constexpr double tail = 0.025;
  constexpr double sd_per_deviation = 1.4826;
  const auto count = static_cast<double>(runs());
  Eigen::ArrayXd left = bench_;
  if (fit.size() > 0) left -= fit.array();
  Eigen::ArrayXd noise = sensor_sds_.max(std::sqrt(sensor_variance()));
  if (!noise_known) noise.setConstant(sd_per_deviation * quantile_of_array(left.abs(), 0.5));
  noise *= t_quantile(1 - tail / count, noise_known ? std::numeric_limits<double>::infinity() : count / 2);
  // Noise that is only presumed excuses nothing larger than itself.
  double worst = noise_known ? 0 : std::sqrt(left.square().mean());
  for (Index run = 0; run < runs(); ++run) {
    const double excused = std::clamp(left[run], -noise[run], noise[run]);
    worst = std::max({worst, excused - quantile_of_array(differences_.row(run), tail),
                      quantile_of_array(differences_.row(run), 1 - tail) - excused});
  }
  return worst + allowance_;
}

}  // namespace uq::stats
