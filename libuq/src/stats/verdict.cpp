// A predictive check of one measure (Box, 1980; docs/method.md): whether 0 lies in the central 95 % of D, the
// mean that a simulated campaign would have logged less the bench's. We withhold the verdict where Monte
// Carlo error or failed runs could overturn it.

#include "stats/verdict.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "stats/convolution.hpp"
#include "stats/describe.hpp"
#include "stats/run_misses.hpp"
#include "stats/shares.hpp"

namespace uq::stats {
namespace {

using results::Comparison;
using results::Ground;
using results::Verdict;

constexpr double tail = 0.025;  // On each side of the central 95 %.
constexpr double sure = 2;      // Standard errors of Monte Carlo that a decided verdict stays clear by.

/// From so many copies on, the sensor's errors stand for themselves. Fewer are taken to be normal.
constexpr Eigen::Index copies_for_a_shape = 64;
constexpr Eigen::Index copies_for_a_tail = 256;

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

double variance_of(std::span<const double> values) { return values.size() > 1 ? std::pow(sd(values), 2) : 0; }

/// D takes the sensor's error to be independent of the machine, which that of coarse counts is not. Where the
/// copies themselves plainly reach the bench, the interval is stretched as far as they go.
void cover_copies(const Convolution& convolution, const std::vector<double>& sorted, double& below,
                  double& above) {
  const double plain = tail + sure * std::sqrt(tail / static_cast<double>(sorted.size()));
  if (quantile(sorted, plain) <= below && convolution.at(tail) > below)
    below += convolution.at(2 * tail) - quantile(sorted, tail);
  if (quantile(sorted, 1 - plain) >= -above && convolution.at(1 - tail) < -above)
    above += quantile(sorted, 1 - tail) - convolution.at(1 - 2 * tail);
}

void add_intervals(Comparison& comparison, const Convolution& convolution, double below, double above) {
  constexpr double one_sigma_tail = 0.16;
  comparison.offset = convolution.at(0.5);
  comparison.low = convolution.at(tail) - below;
  comparison.high = convolution.at(1 - tail) + above;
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
  return std::max(comparison.low, -comparison.high) < t_quantile(1 - tail, count - 1) * error;
}

/// The verdict from the smaller side of D, if neither other draws nor the failed machines could turn it over.
/// `sorted` is worth `count` independent draws.
void decide(Comparison& comparison, const Convolution::Side& side, const std::vector<double>& sorted,
            double count, double failed_share) {
  const bool holds_zero = side.share >= tail;
  const double variance = sorted.size() < 2 ? tail : std::min(side.variance, holds_zero ? tail : 1);
  const double gap = std::abs(side.share - tail);
  const double least = side.share * (1 - failed_share);
  if (holds_zero ? least < tail : least + failed_share >= tail) {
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

/// Twice the smaller share of `counts` that lies at or beyond `seen`.
double two_sided(const std::vector<double>& counts, std::ptrdiff_t seen) {
  const double as_extreme = std::min(std::accumulate(counts.begin(), counts.begin() + seen + 1, 0.0),
                                     std::accumulate(counts.begin() + seen, counts.end(), 0.0));
  return std::min(1.0, 2 * as_extreme / std::accumulate(counts.begin(), counts.end(), 0.0));
}

}  // namespace

Campaigns::Campaigns(Eigen::VectorXd bench, std::vector<bool> unrecorded, bool paired)
    : bench_(std::move(bench)),
      unrecorded_(std::move(unrecorded)),
      paired_(paired),
      compared_(Eigen::ArrayXd::Zero(bench_.size())),
      shortfall_(compared_) {
  unrecorded_.resize(bench_.size());
  by_absences_.resize(std::ranges::count(unrecorded_, false) + 1);
}

void Campaigns::add(const Eigen::Ref<const Eigen::MatrixXd>& model,
                    const Eigen::Ref<const Eigen::MatrixXd>& bench, const std::vector<bool>& failed) {
  runs_ = model.rows();
  for (Eigen::Index machine = 0; machine < model.cols(); ++machine) {
    if (!failed.empty() && failed[machine]) {
      ++failed_;
      differences_.push_back(results::undefined);
      continue;
    }
    const double* own_bench = bench.size() > 0 ? bench.col(machine).data() : bench_.data();
    add_machine({model.col(machine).data(), runs_}, {own_bench, unrecorded_.size()});
  }
}

void Campaigns::add_machine(std::span<const double> model, std::span<const double> bench) {
  constexpr std::size_t enough_scatters = 4096;
  if (model.size() > 1 && scatters_.size() < enough_scatters) scatters_.push_back(sd(model));
  constexpr std::size_t most_by_run = 1 << 21;
  constexpr std::size_t fewest_by_run = 16;
  const std::size_t kept = by_run_.size();
  const bool keeps =
      kept / bench.size() < std::clamp(most_by_run / bench.size(), fewest_by_run, enough_scatters);
  if (keeps) by_run_.resize(kept + bench.size(), results::undefined);

  // A machine that was run fewer times than the bench goes through its runs again.
  double sum = 0;
  double pairs = 0;
  std::size_t absences = 0;
  for (std::size_t run = 0; run < bench.size(); ++run) {
    if (unrecorded_[run]) continue;
    const double value = model[run < model.size() ? run : run % model.size()];
    if (std::isnan(value)) ++absences;
    const double difference = value - bench[run];
    if (!std::isfinite(difference)) continue;
    if (keeps) by_run_[kept + run] = difference;
    sum += difference;
    ++pairs;
    const auto at = static_cast<Eigen::Index>(run);
    compared_[at] += 1;
    shortfall_[at] -= difference;
  }
  ++by_absences_[absences];
  differences_.push_back(pairs > 0 ? sum / pairs : results::undefined);
}

Eigen::Map<const Eigen::ArrayXXd> Campaigns::by_run() const {
  return {by_run_.data(), bench_.size(), std::ssize(by_run_) / bench_.size()};
}

std::vector<double> Campaigns::ranks(std::span<const double> corrected) const {
  std::vector<double> shares;
  for (Eigen::Index run = 0; run < bench_.size(); ++run) {
    const Eigen::ArrayXd above = by_run().row(run) + (bench_[run] - corrected[run]);
    shares.push_back(static_cast<double>((above < 0).count() + (above <= 0).count()) /
                     static_cast<double>(2 * (!above.isNaN()).count()));
  }
  return shares;
}

Eigen::VectorXd Campaigns::residuals() const {
  const Eigen::VectorXd values = paired_ ? (shortfall_ / compared_).matrix().eval() : bench_;
  return values.array().isNaN().select(0.0, values.array() - mean(as_span(values)));
}

Eigen::ArrayXd Campaigns::campaign_means(const Eigen::ArrayXXd& errors) const {
  Eigen::ArrayXd means(errors.cols());
  for (Eigen::Index copy = 0; copy < errors.cols(); ++copy)
    means[copy] = mean(as_span((compared_ > 0).select(errors.col(copy), results::undefined).eval()));
  return means;
}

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
  const std::vector<double> errors = present(as_span(campaign_means(sensor.logged - sensor.predicted)));
  const auto copies = static_cast<double>(std::max<std::size_t>(errors.size(), 1));
  const std::vector<double> effects = present(as_span(campaign_means(sensor.logged - sensor.truth)));
  if (!effects.empty()) comparison.sensor_effect = quantile_of(effects, 0.5);
  constexpr double error_of_a_median = 1.25;
  comparison.sensor_effect_error = error_of_a_median * std::sqrt(variance_of(effects) / copies);

  const double of_sensor = variance_of(errors);
  const double of_machines = variance_of(machines);
  const bool drawn = std::ssize(errors) >= copies_for_a_shape && of_sensor > 0;
  const double as_student = drawn ? 0 : of_sensor * (1 + 1 / copies);
  const double integrated = as_student + scatter.variance;
  const double doubt = std::pow(as_student / integrated, 2) / std::max(copies - 1, 1.0) +
                       std::pow(scatter.variance / integrated, 2) / scatter.freedom;  // Satterthwaite
  comparison.noise = std::sqrt(of_sensor + scatter.variance);
  comparison.noise_from_log = of_sensor > scatter.variance;
  comparison.noise_freedom = integrated > 0 ? 1 / doubt : std::numeric_limits<double>::infinity();

  const std::vector<double> sorted =
      sums_of(machines, drawn ? errors : std::vector{errors.empty() ? 0 : mean(errors)});
  const Convolution convolution(sorted, std::sqrt(integrated), comparison.noise_freedom);
  double below = allowances.numerical + allowances.below;
  double above = allowances.numerical + allowances.above;
  if (drawn) {
    const Eigen::ArrayXXd misses =
        (sensor.truth + sensor.logged - sensor.predicted).colwise() - bench_.array();
    cover_copies(convolution, sorted_values(as_span(campaign_means(misses))), below, above);
  }
  add_intervals(comparison, convolution, below, above);
  const double reach = 1 / std::sqrt(count);
  comparison.offset_error =
      std::hypot((quantile_of(machines, 0.5 + reach) - quantile_of(machines, 0.5 - reach)) / 4,
                 error_of_a_median * std::sqrt(of_sensor / copies));

  // What each source of Monte Carlo error is worth, as one over a number of independent draws.
  const double sensor_part = drawn ? of_sensor / (of_sensor + of_machines) : 0;
  const double from_sensor = sensor_part / copies;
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

  // Enough copies that their error in the ends of the interval is a small part of its width.
  const double middle = (quantile_of(machines, 0.84) - quantile_of(machines, 0.16)) / 2;
  const double part =
      of_sensor / (of_sensor + middle * middle + scatter.variance + std::pow(below + above, 2));
  constexpr double copies_a_part = 400;
  double wanted = of_sensor > 0 ? std::min<double>(copies_a_part * part, copies_for_a_tail) : 0;
  constexpr double fewest_with_a_value = 4;
  if (sensor.copies() > 0) wanted = std::max(wanted, fewest_with_a_value);
  if (close && 3 * from_sensor > from_machines) wanted = 2 * copies;
  judgement.copies_needed =
      static_cast<Eigen::Index>(std::ceil(wanted * static_cast<double>(sensor.copies()) / copies));

  const bool noise_shown =
      sensor.noise_known ? sensor.copies() == 0 || errors.size() > 1 : (compared_ > 0).count() > 1;
  if (comparison.verdict == Verdict::disagrees && !noise_shown) {
    comparison.verdict = Verdict::undecided;
    comparison.ground = sensor.noise_known ? Ground::few_runs : Ground::noise;
  }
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
  if (comparison.absence_p_value >= 2 * tail || static_cast<double>(alike) >= tail * machines) return;
  if (!allowances.random || share(alike, differences_.size(), 2 * tail).high < tail) {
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
  if (comparison.verdict != Verdict::disagrees && (by_pattern || comparison.spread_p_value < level)) {
    comparison.verdict = Verdict::disagrees;
    comparison.ground = by_pattern ? Ground::pattern : Ground::spread;
    comparison.machines_needed = 0;
  }
  // A few copies can miss what noise does only now and then, such as a false crossing.
  if (comparison.verdict == Verdict::disagrees) judgement.copies_liked = copies_for_a_tail;
  return judgement;
}

}  // namespace uq::stats
