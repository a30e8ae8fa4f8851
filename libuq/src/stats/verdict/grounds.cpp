// The grounds for a verdict other than the mean, and how they all come together (docs/method.md).

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "stats/describe.hpp"
#include "stats/shares.hpp"
#include "stats/verdict/campaigns.hpp"
#include "stats/verdict/run_misses.hpp"

namespace uq::stats {
namespace {

using results::Comparison;
using results::Ground;
using results::Verdict;

/// Twice the smaller share of `counts` that lies at or beyond `seen`.
double two_sided(const std::vector<double>& counts, std::ptrdiff_t seen) {
  const double as_extreme = std::min(std::accumulate(counts.begin(), counts.begin() + seen + 1, 0.0),
                                     std::accumulate(counts.begin() + seen, counts.end(), 0.0));
  return std::min(1.0, 2 * as_extreme / std::accumulate(counts.begin(), counts.end(), 0.0));
}

}  // namespace

Campaigns::Scatter Campaigns::check_runs(Comparison& comparison, const Allowances& allowances,
                                         const SensorErrors& sensor,
                                         std::vector<Covariate> covariates) const {
  constexpr double suspicious = 0.02;
  constexpr double beyond_doubt = 1e-4;
  // The median machine, so that a rare machine with a wild run does not hide the bench's noise.
  if (const double typical = quantile_of(scatters_, 0.5); !paired_ && !std::isnan(typical)) {
    const auto freedom = static_cast<double>(runs_ - 1);
    comparison.model_scatter = typical * std::sqrt(freedom / chi_squared_quantile(0.5, freedom));
  }
  if (!paired_) comparison.bench_scatter = sd(as_span(bench_));
  const RunMisses misses(by_run(), sensor.logged - sensor.predicted, allowances.numerical + allowances.by_run,
                         allowances.random);
  if (misses.runs() < 2) return {};
  const auto count = static_cast<double>(misses.runs());
  // A machine that goes through its runs again shows too little scatter.
  const bool comparable =
      sensor.noise_known && (std::cmp_greater_equal(runs_, bench_.size()) || !allowances.runs_random);
  if (comparable) {
    comparison.spread_p_value = misses.spread_p_value();
    comparison.allowed_scatter = std::sqrt(misses.expected_variance());
  }
  const double excess = std::max(misses.bench_variance() - misses.expected_variance(), 0.0);
  if (paired_) {
    const Eigen::ArrayXXd moved = sensor.predicted - sensor.truth;
    covariates.push_back({"", bench_.array() - shortfall_ / compared_,
                          moved.cols() > 1 ? std::fmax(sd(as_span(moved)), 0) : 0});
    const RunMisses::Pattern pattern = misses.pattern(covariates);
    const bool follows = pattern.p_value < results::run_check_level;
    comparison.pattern_p_value = pattern.p_value;
    if (follows) comparison.pattern_follows = pattern.follows;
    comparison.bench_scatter = std::sqrt(misses.bench_variance());
    if (allowances.runs_random) comparison.model_scatter = std::sqrt(misses.chance_variance(covariates));
    comparison.worst_run = misses.worst_run(follows ? pattern.fit : Eigen::VectorXd(), sensor.noise_known);
    if (comparison.spread_p_value < results::run_check_level)
      comparison.worst_run = std::max(comparison.worst_run, results::z_95 * std::sqrt(excess));
  }
  if (!comparable) {
    const double own = std::isnan(comparison.model_scatter) ? 0 : comparison.model_scatter;
    return {std::max(misses.bench_variance() - own * own, 0.0) / count, count - 1};
  }
  if (comparison.spread_p_value >= suspicious) return {};
  const bool rests_on_sensor = 10 * misses.sensor_variance() > misses.expected_variance();
  return {excess / count, count - 1, rests_on_sensor && comparison.spread_p_value > beyond_doubt};
}

void Campaigns::check_absence(Comparison& comparison, const Allowances& allowances,
                              const SensorErrors& sensor) const {
  const auto machines = static_cast<double>(differences_.size());
  const double finished = machines - static_cast<double>(failed_);
  if (finished == 0) return;
  std::ptrdiff_t seen = 0;
  Eigen::ArrayXi absences = Eigen::ArrayXi::Zero(sensor.copies());
  for (Eigen::Index run = 0; run < bench_.size(); ++run) {
    if (unrecorded_[run]) continue;
    if (std::isnan(bench_[run])) ++seen;
    if (sensor.copies() > 0) absences += sensor.absent.row(run).cast<int>().transpose();
  }
  comparison.absence_p_value = two_sided(by_absences_, seen);
  // Noise can make a mark occur, and coarse samples can miss one.
  if (sensor.copies() > 0 && (sensor.absent != sensor.truth.isNaN()).any()) {
    std::vector<double> by_absences(by_absences_.size());
    for (const int absent : absences) ++by_absences[absent];
    comparison.absence_p_value = std::max(comparison.absence_p_value, two_sided(by_absences, seen));
  }
  // Machines that are like the bench in this, counting every failed one as such.
  const auto alike =
      static_cast<std::uint64_t>(std::round(comparison.absence_p_value / 2 * finished)) + failed_;
  if (comparison.absence_p_value >= 2 * interval_tail ||
      static_cast<double>(alike) >= interval_tail * machines)
    return;
  if (!allowances.random || share(alike, differences_.size(), 2 * interval_tail).high < interval_tail) {
    if (comparison.verdict != Verdict::disagrees) comparison.ground = Ground::absence;
    comparison.verdict = Verdict::disagrees;
  } else if (comparison.verdict == Verdict::agrees || comparison.machines == 0) {
    comparison.verdict = Verdict::undecided;
    comparison.ground = Ground::monte_carlo;
    comparison.machines_needed = std::max<std::uint64_t>(1000, 4 * differences_.size());
  }
}

void Campaigns::Judgement::cover(const Judgement& other) {
  const Comparison& theirs = other.comparison;
  const bool opposite = comparison.low > 0 ? theirs.high < 0 : comparison.high < 0 && theirs.low > 0;
  copies_needed = std::max(copies_needed, other.copies_needed);
  copies_liked = std::max(copies_liked, other.copies_liked);
  comparison.low = std::fmin(comparison.low, theirs.low);
  comparison.high = std::fmax(comparison.high, theirs.high);
  comparison.inner_low = std::fmin(comparison.inner_low, theirs.inner_low);
  comparison.inner_high = std::fmax(comparison.inner_high, theirs.inner_high);
  comparison.centred = comparison.inner_low <= 0 && comparison.inner_high >= 0;
  comparison.worst_run = std::fmax(comparison.worst_run, theirs.worst_run);
  if (theirs.ground == Ground::spread || theirs.ground == Ground::pattern) {
    // What more noise cannot account for, less cannot either.
    if (comparison.verdict != Verdict::disagrees) comparison = theirs;
    return;
  }
  if (comparison.verdict == theirs.verdict && !opposite) return;
  if (comparison.verdict == Verdict::undecided) return;
  comparison.verdict = Verdict::undecided;
  comparison.ground = theirs.verdict == Verdict::undecided ? theirs.ground : Ground::noise;
  comparison.machines_needed = theirs.machines_needed;
}

Campaigns::Judgement Campaigns::judge(const Allowances& allowances, const SensorErrors& sensor,
                                      std::vector<Covariate> settings) const {
  Judgement judgement;
  Comparison& comparison = judgement.comparison;
  const Scatter scatter = check_runs(comparison, allowances, sensor, std::move(settings));
  check_mean(judgement, allowances, sensor, scatter);
  check_absence(comparison, allowances, sensor);
  if (scatter.wants_copies)
    judgement.copies_needed =
        std::max(judgement.copies_needed, std::min(2 * sensor.copies(), copies_for_a_tail));

  // Any failed machine may have been like the bench.
  const double level =
      results::run_check_level - static_cast<double>(failed_) / static_cast<double>(differences_.size());
  const bool by_pattern = comparison.pattern_p_value < level;
  // Runs that lie far apart and miss as a whole are two signs against the model, and one must not excuse the
  // other.
  const auto excuses_the_mean = [&] {
    if (scatter.variance == 0 || std::isnan(comparison.spread_p_value)) return false;
    Judgement unwidened;
    check_mean(unwidened, allowances, sensor, {});
    return unwidened.comparison.verdict == Verdict::disagrees;
  };
  if (comparison.verdict != Verdict::disagrees &&
      (by_pattern || comparison.spread_p_value < level || excuses_the_mean())) {
    comparison.verdict = Verdict::disagrees;
    comparison.ground = by_pattern ? Ground::pattern : Ground::spread;
    comparison.machines_needed = 0;
  }
  // A few copies can miss what noise does only now and then, such as a false crossing.
  if (comparison.verdict == Verdict::disagrees) judgement.copies_liked = copies_for_a_tail;
  return judgement;
}

}  // namespace uq::stats
