// A predictive check of one measure (Box, 1980; docs/method.md): whether 0 lies in the central 95 % of D, the
// mean that a simulated campaign would have logged less the bench's. We withhold the verdict where Monte
// Carlo error or failed runs could overturn it.

#include <algorithm>
#include <cmath>

#include "stats/describe.hpp"
#include "stats/shares.hpp"
#include "stats/verdict/campaigns.hpp"
#include "stats/verdict/convolution.hpp"

namespace uq::stats {
namespace {

using results::Comparison;
using results::Ground;
using results::Verdict;

constexpr double sure = 2;  // Standard errors of Monte Carlo that a decided verdict stays clear by.
constexpr double error_of_a_median = 1.25;  // In that of a mean.

/// Each value of one set plus some of the other, so that both are used evenly.
std::vector<double> sums_of(const std::vector<double>& machines, const std::vector<double>& errors) {
  constexpr std::size_t enough = 8192;
  constexpr std::size_t scramble = 1'000'003;  // A prime, so that any order in the two sets does not pair up.
  const std::vector<double>& many = machines.size() > errors.size() ? machines : errors;
  const std::vector<double>& few = machines.size() > errors.size() ? errors : machines;
  const std::size_t each = std::min(few.size(), (enough + many.size() - 1) / many.size());
  std::vector<double> sums;
  for (std::size_t i = 0; i < many.size(); ++i) {
    for (std::size_t k = 0; k < each; ++k)
      sums.push_back(many[i] + few[(i * scramble + k * few.size() / each) % few.size()]);
  }
  return sorted_values(sums);
}

std::vector<double> present(std::span<const double> values) {
  std::vector<double> kept;
  std::ranges::copy_if(values, std::back_inserter(kept), [](double value) { return !std::isnan(value); });
  return kept;
}

double sample_variance(std::span<const double> values) {
  return values.size() > 1 ? std::pow(sd(values), 2) : 0;
}

/// D takes the sensor's error to be independent of the machine, which that of coarse counts is not. Where the
/// copies themselves plainly reach the bench, the interval is stretched as far as they go.
void cover_copies(const Convolution& convolution, const std::vector<double>& sorted, double& below,
                  double& above) {
  const double plain = interval_tail + sure * std::sqrt(interval_tail / static_cast<double>(sorted.size()));
  if (quantile(sorted, plain) <= below && convolution.at(interval_tail) > below)
    below += convolution.at(2 * interval_tail) - quantile(sorted, interval_tail);
  if (quantile(sorted, 1 - plain) >= -above && convolution.at(1 - interval_tail) < -above)
    above += quantile(sorted, 1 - interval_tail) - convolution.at(1 - 2 * interval_tail);
}

void add_intervals(Comparison& comparison, const Convolution& convolution, double below, double above) {
  constexpr double one_sigma_tail = 0.16;
  comparison.offset = convolution.at(0.5);
  comparison.low = convolution.at(interval_tail) - below;
  comparison.high = convolution.at(1 - interval_tail) + above;
  comparison.inner_low = convolution.at(one_sigma_tail) - below;
  comparison.inner_high = convolution.at(1 - one_sigma_tail) + above;
  comparison.centred = comparison.inner_low <= 0 && comparison.inner_high >= 0;
}

/// Whether a small ensemble misses 0 by less than the sampling error of its interval's end.
bool end_could_move(const Comparison& comparison, const std::vector<double>& sorted, double count) {
  constexpr double enough_for_a_tail = 150;
  if (count >= enough_for_a_tail) return false;
  if (count < 3) return true;
  constexpr double tail_error = 2.67;  // Of the 2.5 % quantile of n normal values, in sd / sqrt(n).
  const double error = tail_error * sd(sorted) / std::sqrt(count);
  return std::max(comparison.low, -comparison.high) < t_quantile(1 - interval_tail, count - 1) * error;
}

/// The verdict from the smaller side of D, if neither other draws nor the failed machines could turn it over.
/// `sorted` is worth `count` independent draws.
void decide(Comparison& comparison, const Convolution::Side& side, const std::vector<double>& sorted,
            double count, double failed_share) {
  const bool holds_zero = side.share >= interval_tail;
  const double variance =
      sorted.size() < 2 ? interval_tail : std::min(side.variance, holds_zero ? interval_tail : 1);
  const double gap = std::abs(side.share - interval_tail);
  const double least = side.share * (1 - failed_share);
  if (holds_zero ? least < interval_tail : least + failed_share >= interval_tail) {
    comparison.ground = Ground::failures;
  } else if (gap < sure * std::sqrt(variance / count) ||
             (!holds_zero && end_could_move(comparison, sorted, count))) {
    comparison.ground = Ground::monte_carlo;
    const double needed = std::max({4 * sure * sure * variance / (gap * gap), 4 * count, 1000.0});
    comparison.machines_needed = needed <= 1e7 ? static_cast<std::uint64_t>(needed) : 0;
  } else {
    comparison.ground = Ground::interval;
    comparison.verdict = holds_zero ? Verdict::agrees : Verdict::disagrees;
  }
  // A quantile is interpolated, and so can fall just short of where the share says that it lies.
  if (!holds_zero) return;
  comparison.low = std::min(comparison.low, 0.0);
  comparison.high = std::max(comparison.high, 0.0);
}

/// What the sensor and the scatter of the runs add to D.
struct MeanError {
  MeanError(const Eigen::ArrayXd& by_copy, double scatter, double scatter_freedom)
      : values(present(as_span(by_copy))),
        copies(std::max(static_cast<double>(values.size()), 1.0)),
        variance(sample_variance(values)) {
    // From so many copies on, the sensor's errors stand for themselves. Fewer are taken to be normal.
    constexpr double enough_for_a_shape = 64;
    drawn = copies >= enough_for_a_shape && variance > 0;
    const double of_sensor = drawn ? 0 : variance * (1 + 1 / copies);
    student = of_sensor + scatter;
    if (student == 0) return;
    freedom = 1 / (std::pow(of_sensor / student, 2) / std::max(copies - 1, 1.0) +
                   std::pow(scatter / student, 2) / scatter_freedom);  // Satterthwaite
  }

  /// What to add to each machine's difference.
  [[nodiscard]] std::vector<double> shifts() const {
    return drawn ? values : std::vector{values.empty() ? 0 : mean(values)};
  }

  /// Enough copies that their error in the ends of the interval is a small part of its width, where `rest` is
  /// the variance from all else.
  [[nodiscard]] double copies_wanted(double rest) const {
    constexpr double copies_a_part = 400;
    constexpr double fewest = 4;
    return variance > 0
               ? std::clamp<double>(copies_a_part * variance / (variance + rest), fewest, copies_for_a_tail)
               : fewest;
  }

  std::vector<double> values;  // The sensor's, in the copies that have one.
  double copies;
  double variance;
  bool drawn = false;
  double student = 0;  // The squared scale of the part that is integrated as Student's t.
  double freedom = std::numeric_limits<double>::infinity();
};

void add_sensor_effect(Comparison& comparison, const Eigen::ArrayXd& by_copy) {
  const std::vector<double> effects = present(as_span(by_copy));
  if (effects.empty()) return;
  comparison.sensor_effect = quantile_of(effects, 0.5);
  comparison.sensor_effect_error =
      error_of_a_median * std::sqrt(sample_variance(effects) / static_cast<double>(effects.size()));
}

}  // namespace

void Campaigns::check_mean(Judgement& judgement, const Allowances& allowances, const SensorErrors& sensor,
                           const Scatter& scatter) const {
  Comparison& comparison = judgement.comparison;
  const std::vector<double> machines = present(differences_);
  comparison.machines = machines.size();
  const auto failed = static_cast<double>(failed_);
  const auto finished = static_cast<double>(differences_.size()) - failed;
  if (machines.empty()) {
    if (failed > finished) comparison.ground = Ground::failures;
    return;
  }
  const auto count = static_cast<double>(machines.size());
  add_sensor_effect(comparison, campaign_means(sensor.logged - sensor.truth));
  const Eigen::ArrayXd by_copy = campaign_means(sensor.logged - sensor.predicted);
  const MeanError error(by_copy, scatter.variance, scatter.freedom);
  comparison.noise = std::sqrt(error.variance + scatter.variance);
  comparison.noise_from_log = error.variance > scatter.variance;
  comparison.noise_freedom = error.freedom;

  const std::vector<double> sorted = sums_of(machines, error.shifts());
  const Convolution convolution(sorted, std::sqrt(error.student), error.freedom);
  double below = allowances.numerical + allowances.below;
  double above = allowances.numerical + allowances.above;
  if (error.drawn) {
    Eigen::ArrayXd own = by_copy;
    for (Eigen::Index copy = 0; copy < own.size(); ++copy)
      own[copy] += differences_[copy % differences_.size()];
    cover_copies(convolution, sorted_values(as_span(own)), below, above);
  }
  add_intervals(comparison, convolution, below, above);
  const auto half_width = [&](double reach) {
    return (quantile_of(machines, 0.5 + reach) - quantile_of(machines, 0.5 - reach)) / 2;
  };
  comparison.offset_error = std::hypot(half_width(1 / std::sqrt(count)) / 2,
                                       error_of_a_median * std::sqrt(error.variance / error.copies));

  // What each source of Monte Carlo error is worth, as one over a number of independent draws.
  const double sensor_part = error.drawn ? error.variance / (error.variance + sample_variance(machines)) : 0;
  const double from_sensor = sensor_part / error.copies;
  const double from_machines = allowances.random ? (1 - sensor_part) / count : 0;
  const Convolution::Side smaller = std::ranges::min(
      convolution.beyond(below, 1), convolution.beyond(-above, -1), {}, &Convolution::Side::share);
  comparison.p_value = std::min(1.0, 2 * smaller.share);
  decide(comparison, smaller, sorted, 1 / (from_sensor + from_machines), failed / (failed + count));
  const bool close = comparison.ground == Ground::monte_carlo;
  if (close && 2 * count < finished) comparison.ground = Ground::few_runs;
  if (from_sensor > from_machines) comparison.machines_needed = 0;
  comparison.machines_needed = static_cast<std::uint64_t>(static_cast<double>(comparison.machines_needed) *
                                                          (failed + finished) / count);

  constexpr double one_sigma = 0.34;
  const double wanted = close && 3 * from_sensor > from_machines
                            ? 2 * error.copies
                            : error.copies_wanted(std::pow(half_width(one_sigma), 2) + scatter.variance +
                                                  std::pow(below + above, 2));
  judgement.copies_needed =
      static_cast<Eigen::Index>(std::ceil(wanted * static_cast<double>(sensor.copies()) / error.copies));

  const bool noise_shown =
      sensor.noise_known ? sensor.copies() == 0 || error.values.size() > 1 : (compared_ > 0).count() > 1;
  if (comparison.verdict == Verdict::disagrees && !noise_shown) {
    comparison.verdict = Verdict::undecided;
    comparison.ground = sensor.noise_known ? Ground::few_runs : Ground::noise;
  }
}

}  // namespace uq::stats
