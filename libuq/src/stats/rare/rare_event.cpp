// Plain Monte Carlo comes first, and is kept if it is cheap. Otherwise subset simulation finds the regions of
// failure, and a defensive mixture (Hesterberg, 1995) is fitted to them by the cross-entropy method. Its
// fresh importance sample owes nothing to the search. Repeated subset simulation is used if it is cheaper.
//
// A search can miss a narrow region. So one that finds the probability low enough is checked by plain draws,
// until they show that alone or the budget ends. If they refute it, the count is the estimate.

#include "stats/rare/rare_event.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "stats/rare/mixture.hpp"
#include "stats/rare/subset_simulation.hpp"
#include "stats/shares.hpp"

namespace uq::stats {
namespace rare {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;
using results::Probability;

constexpr Index search_population = 1000;
constexpr Index most_kept = 1000;       // Failing points, for describing them.
constexpr double cheap_count = 10'000;  // Evaluations: about what a search and its sampling cost.
constexpr double least_batch = 500;
constexpr double unbounded_work = std::numeric_limits<double>::infinity();

/// About `wanted` points, but at most what is left of the budget and what fits in a few megabytes.
Index batch_size(const NormalSpace& space, double wanted) {
  const auto most = static_cast<double>(most_rows(space));
  return static_cast<Index>(
      std::min(std::clamp(wanted, least_batch, most), static_cast<double>(space.remaining())));
}

/// A log-normal interval, for an estimate with this coefficient of variation.
Probability with_interval(Probability::Method method, double value, double variation, double freedom,
                          double lower_tail = verdict_tail) {
  const auto bound = [&](double share) {
    return std::min(1.0, value * std::exp(t_quantile(share, freedom) * variation));
  };
  return {method,       std::min(value, 1.0), bound(0.025),
          bound(0.975), bound(lower_tail),    bound(1 - verdict_tail),
          variation};
}

/// Points drawn from one distribution, and the weights of those that fail.
struct WeightSums {
  double drawn = 0;
  double hits = 0;
  double sum = 0;
  double squares = 0;
  double heaviest = 0;
  RiskPoints kept;  // The first few thousand that fail.
  ArrayXd kept_weights;

  /// Draws from the standard normal distribution if there is no proposal.
  void add(NormalSpace& space, Index count, const Mixture* proposal = nullptr) {
    if (count == 0) return;
    const RiskPoints points = proposal != nullptr ? proposal->draw(space, count) : space.draw(count);
    const RiskPoints failed = rows_of(points, at_or_below(space.margins(points), failing));
    drawn += static_cast<double>(count);
    if (failed.rows() == 0) return;
    const ArrayXd weights = proposal != nullptr ? proposal->weights(failed) : ArrayXd::Ones(failed.rows());
    hits += static_cast<double>(failed.rows());
    sum += weights.sum();
    squares += weights.square().sum();
    heaviest = std::max(heaviest, weights.maxCoeff());
    const Index taken = std::min(failed.rows(), 4 * most_kept - kept.rows());
    append(kept, failed.topRows(taken));
    kept_weights.conservativeResize(kept.rows());
    kept_weights.tail(taken) = weights.head(taken);
  }

  /// Adds other plain draws to these.
  void take_in(const WeightSums& more) {
    drawn += more.drawn;
    hits += more.hits;
    sum = squares = hits;
    heaviest = std::max(heaviest, more.heaviest);
    append(kept, more.kept.topRows(std::min(more.kept.rows(), 4 * most_kept - kept.rows())));
    kept_weights = ArrayXd::Ones(kept.rows());
  }

  [[nodiscard]] double mean() const { return sum / drawn; }
  /// Kish's effective sample size.
  [[nodiscard]] double effective() const { return squares > 0 ? sum * sum / squares : 0; }
  /// The evaluations that a coefficient of variation of 1 takes.
  [[nodiscard]] double work() const {
    return squares > 0 ? std::max(drawn / effective() - 1, 0.0) : unbounded_work;
  }
  [[nodiscard]] double variation() const { return std::sqrt(work() / drawn); }
  /// A sample of skewed weights tends to lack the largest, so this allows for three more like its own
  /// largest.
  [[nodiscard]] double conservative_variation() const {
    return std::hypot(variation(), std::sqrt(3.0) * heaviest / sum);
  }
};

class Estimator {
 public:
  Estimator(const MarginFunction& margin, const RareEventOptions& options) : space_(margin, options) {}

  RareEvent run() {
    RareEvent event{.probability = estimate()};
    if (options().checked && event.probability.at_most <= options().allowed) check(event);
    // One of several estimates may be shown for being the highest, which its interval must allow for.
    event.probability.low = std::min(event.probability.low, event.probability.at_least);
    event.probability.counted = static_cast<std::uint64_t>(count_.drawn);
    event.probability.failures = static_cast<std::uint64_t>(count_.hits);
    if (options().described && failures_.rows() > 0) {
      const ArrayXd even = ArrayXd::Ones(failures_.rows());
      const Eigen::MatrixXd centres =
          space_.dimensions() > 0 ? Mixture::fit(space_, failures_, even).centres : Eigen::MatrixXd{};
      event.likeliest = likeliest_failure(space_, failures_, centres);
    } else if (options().described && search_.failures.rows() > 0) {
      event.likeliest = likeliest_failure(space_, search_.failures, {});
    }
    event.failures = failures_;
    event.evaluations = space_.evaluations() - event.checks.draws;
    return event;
  }

 private:
  [[nodiscard]] const RareEventOptions& options() const { return space_.options; }
  [[nodiscard]] double needed(double work) const {
    return work / (options().precision * options().precision);
  }

  /// What may be spent on sharpening an estimate. One that would pass leaves enough for the checks to show
  /// it, unless they would take most of the budget.
  [[nodiscard]] double spare(double estimate) const {
    const double checks = draws_to_show(options().allowed);
    const bool kept = options().checked && estimate <= options().allowed &&
                      2 * checks <= static_cast<double>(options().budget);
    return static_cast<double>(space_.remaining()) - (kept ? checks + least_batch : 0);
  }

  Probability estimate() {
    if (space_.dimensions() == 0 && !options().noise) {
      count_.add(space_, 1);
      failures_ = count_.kept;
      const double fails = count_.hits;
      return {Probability::Method::exact, fails, fails, fails, fails, fails, 0};
    }
    const auto first = static_cast<double>(options().first_count);
    while (count_.drawn < first && space_.remaining() > 0)
      count_.add(space_, batch_size(space_, first - count_.drawn));
    const bool can_search = options().guidance != Guidance::none && space_.dimensions() > 0 &&
                            static_cast<double>(space_.remaining()) >= cheap_count;
    if (!can_search || needed(count_.work()) <= count_.drawn + cheap_count) return count();

    search_ = subset_simulation(space_, search_population);
    const std::optional<Mixture> found = regions();
    if (!found) return unseen();
    WeightSums trial;
    const Mixture proposal = adapt(*found, trial);

    // The cheapest of the three estimates. The search cannot follow noise, and it may have missed a region.
    const double spread = std::exp(3 * std::sqrt(search_.log_variance));
    const bool sampling_works = trial.effective() >= 10 && trial.mean() * spread * 2 >= search_.probability;
    const bool subset_works = search_.probability > 0 && !options().noise &&
                              (!sampling_works || search_.probability * spread >= trial.mean());
    const double sampling_work = sampling_works ? trial.work() : unbounded_work;
    const double subset_work = subset_works ? search_.log_variance * search_cost() : unbounded_work;
    const double count_work = 1 / std::max(sampling_works ? trial.mean() : search_.probability, 1e-300);
    if (count_work <= std::min(sampling_work, subset_work) || space_.remaining() == 0) return count();
    return sampling_work <= subset_work ? sample(proposal) : repeat_subset();
  }

  void check(RareEvent& event) {
    Probability& found = event.probability;
    if (found.method == Probability::Method::count || found.method == Probability::Method::exact) {
      event.checks.at_most = found.at_most;
      return;
    }
    WeightSums plain;
    const auto so_far = [&] {
      return counted_probability(static_cast<std::uint64_t>(plain.hits),
                                 static_cast<std::uint64_t>(plain.drawn), options().lower_tail);
    };
    bool refuted = false;
    // The bound is read only each time the draws have doubled, since every look is a chance to be lucky.
    for (double wanted = draws_to_show(options().allowed); space_.remaining() > 0 && !refuted;) {
      plain.add(space_, batch_size(space_, wanted - plain.drawn));
      refuted = refutes(plain, found);
      if (plain.drawn < wanted) continue;
      if (so_far().at_most <= options().allowed) break;
      wanted = 2 * plain.drawn;
    }
    if (refuted) {
      count_.take_in(plain);
      found = count();
      event.checks = {static_cast<std::uint64_t>(plain.drawn), found.at_most};
      return;
    }
    event.checks = {static_cast<std::uint64_t>(plain.drawn), plain.drawn > 0 ? so_far().at_most : 1};
    if (event.checks.at_most > options().allowed) return;
    found.at_most = std::max(found.at_most, event.checks.at_most);
    if (found.method == Probability::Method::search) found.high = std::max(found.high, so_far().high);
  }

  /// There are too many failures for the estimate, or one where it could not have seen them: a single point
  /// of the importance sample would have outweighed all the rest there.
  [[nodiscard]] bool refutes(const WeightSums& plain, const Probability& found) const {
    if (plain.hits == 0) return false;
    if (found.method == Probability::Method::search) return true;
    if (found.method == Probability::Method::importance && !options().noise &&
        proposal_->weights(plain.kept).maxCoeff() > sampled_weight_)
      return true;
    return contradicts(static_cast<std::uint64_t>(plain.hits), static_cast<std::uint64_t>(plain.drawn),
                       found.high, refutation_tail);
  }

  [[nodiscard]] double search_cost() const { return search_population * (1 - std::log10(search_.reached)); }

  Probability count() {
    while (space_.remaining() > 0 && (count_.hits < 10 || count_.variation() > options().precision)) {
      count_.add(space_, batch_size(space_, std::min(needed(count_.work()) - count_.drawn, count_.drawn)));
    }
    failures_ = count_.kept.topRows(std::min(most_kept, count_.kept.rows()));
    return counted_probability(static_cast<std::uint64_t>(count_.hits),
                               static_cast<std::uint64_t>(count_.drawn), options().lower_tail);
  }

  /// No failure was found. The search's last level bounds it, unless something that it cannot follow might
  /// fail.
  Probability unseen() {
    const double error = std::sqrt(search_.log_variance);
    const Probability last_level =
        with_interval(Probability::Method::search, search_.reached, 2 * error, unbounded_work);
    if (options().noise || options().guidance != Guidance::full || last_level.high > options().allowed)
      return count();
    return {Probability::Method::search, 0, 0, last_level.high, 0, last_level.at_most};
  }

  /// A mixture over every region in which a failure was met.
  std::optional<Mixture> regions() {
    constexpr Index most_walks = 32;
    const Index d = space_.dimensions();
    std::optional<Mixture> known;
    if (search_.failures.rows() > 0)
      known = Mixture::fit(space_, search_.failures, ArrayXd::Ones(search_.failures.rows()));
    RiskPoints others = count_.kept;
    append(others, wide_failures(space_));
    Picks uncovered;
    for (Index row = 0; row < others.rows(); ++row) {
      if (!known || !lies_behind(*known, others.row(row).head(d))) uncovered.push_back(row);
    }
    if (uncovered.empty()) return known;
    if (std::ssize(uncovered) > most_walks) {
      Picks chosen = resample(space_, ArrayXd::Ones(std::ssize(uncovered)), most_walks);
      for (Index& place : chosen) place = uncovered[place];
      uncovered = chosen;
    }
    Eigen::MatrixXd centres;
    for (const RiskPoints& walk : burn_in(space_, rows_of(others, uncovered)))
      append(centres, walk.leftCols(d).colwise().mean());
    return known ? known->with(Mixture::around(centres), 0.5) : Mixture::around(centres);
  }

  /// Whether a point is beyond one of the mixture's outlying parts, as seen from the origin.
  static bool lies_behind(const Mixture& mixture, const Eigen::RowVectorXd& z) {
    for (Index k = 0; k < mixture.centres.rows(); ++k) {
      const double square = mixture.centres.row(k).squaredNorm();
      if (square > 4 && z.dot(mixture.centres.row(k)) > 0.8 * square) return true;
    }
    return false;
  }

  /// Refits the mixture to its own weighted failures (the cross-entropy method). Some draws stay with every
  /// region that was found, and some with the standard distribution, which bounds the weights.
  Mixture adapt(const Mixture& found, WeightSums& trial) {
    constexpr int most_rounds = 6;
    constexpr double enough_effective = 150;
    const Mixture standard = Mixture::around(Eigen::MatrixXd::Zero(1, space_.dimensions()));
    const Mixture defensive = found.with(standard, 0.25);
    Mixture proposal = with_milder(found).with(standard, 0.05);
    const double round_size = options().noise ? 6000 : 2000;
    const double enough = std::max(enough_effective, 4.0 * static_cast<double>(space_.dimensions()));
    for (int round = 0; round < most_rounds && space_.remaining() > 0; ++round) {
      trial = {};
      trial.add(space_, batch_size(space_, round_size * (1 + round)), &proposal);
      if (trial.hits < 10) continue;
      // While a few weights dominate, the fit uses their square roots, so that it does not collapse on them.
      const bool steady = trial.effective() >= enough / 5;
      proposal = Mixture::fit(space_, trial.kept, steady ? trial.kept_weights : trial.kept_weights.sqrt())
                     .with(defensive, 0.2);
      proposal = with_milder(proposal);
      if (trial.effective() >= enough) break;
    }
    return proposal;
  }

  /// Given bad enough noise, machines nearer the origin fail too. They do so seldom, but with large weights.
  [[nodiscard]] Mixture with_milder(const Mixture& mixture) const {
    if (!options().noise) return mixture;
    Mixture milder = mixture;
    milder.centres *= 0.6;
    return mixture.with(milder, 0.6);
  }

  Probability sample(const Mixture& proposal) {
    // With fewer, the variance of skewed weights is not yet known. Noise skews them more.
    const double fewest_effective = options().noise ? 500 : 200;
    WeightSums tally;
    tally.add(space_, batch_size(space_, 2000), &proposal);
    while (spare(tally.mean()) > 0 &&
           (tally.effective() < fewest_effective || tally.conservative_variation() > options().precision)) {
      const double wanted = std::clamp(needed(tally.work()) - tally.drawn, tally.drawn / 10, tally.drawn);
      tally.add(space_, batch_size(space_, std::min(wanted, spare(tally.mean()))), &proposal);
    }
    if (tally.effective() < 5) return count();
    proposal_ = proposal;
    sampled_weight_ = tally.sum;
    const auto size = static_cast<Index>(std::min<double>(most_kept, tally.effective()));
    failures_ = rows_of(tally.kept, resample(space_, tally.kept_weights, size));
    return with_interval(Probability::Method::importance, tally.mean(), tally.conservative_variation(),
                         tally.effective() - 1, options().lower_tail);
  }

  /// Chains are correlated in ways that no formula covers, so the interval comes from independent repeats.
  Probability repeat_subset() {
    constexpr Index fewest_repeats = 16;
    const double wanted = needed(search_.log_variance * search_population) / fewest_repeats;
    const double affordable = spare(search_.probability) / fewest_repeats / search_cost() * search_population;
    const auto population = static_cast<Index>(std::clamp(std::min(wanted, affordable), 500.0, 20'000.0));
    const double cost = 1.5 * search_cost() * static_cast<double>(population) / search_population;
    ArrayXd values;
    double variation = unbounded_work;
    RiskPoints failures;
    while (spare(search_.probability) > cost &&
           (values.size() < fewest_repeats || !(variation <= options().precision))) {
      const Subset repeat = repeat_levels(space_, population, search_.levels);
      values.conservativeResize(values.size() + 1);
      values[values.size() - 1] = repeat.probability;
      const auto n = static_cast<double>(values.size());
      variation = std::sqrt((values / values.mean() - 1).square().sum() / (n * (n - 1)));
      if (repeat.probability == 0 || failures.rows() >= most_kept) continue;
      append(failures, rows_of(repeat.failures,
                               resample(space_, ArrayXd::Ones(repeat.failures.rows()), most_kept / 25)));
    }
    if ((values > 0).count() < 4) return count();
    failures_ = failures;
    return with_interval(Probability::Method::subset, values.mean(), variation,
                         static_cast<double>(values.size() - 1), options().lower_tail);
  }

  NormalSpace space_;
  WeightSums count_;
  Subset search_;
  RiskPoints failures_;
  std::optional<Mixture> proposal_;  // Of the importance sample,
  double sampled_weight_ = 0;        // and the sum of its weights.
};

}  // namespace
}  // namespace rare

bool contradicts(std::uint64_t failures, std::uint64_t draws, double bound, double tail) {
  return failures > 0 && share(failures, draws, tail).low > bound;
}

results::Probability counted_probability(std::uint64_t failures, std::uint64_t draws, double lower_tail) {
  const results::Share central = share(failures, draws);
  const results::Share one_sided = clustered_share(Clusters::of(failures, draws), lower_tail, verdict_tail);
  return {.method = results::Probability::Method::count,
          .value = central.value,
          .low = central.low,
          .high = central.high,
          .at_least = one_sided.low,
          .at_most = one_sided.high,
          .variation = std::sqrt((1 - central.value) / static_cast<double>(failures)),
          .counted = draws,
          .failures = failures};
}

RareEvent estimate_rare_event(const MarginFunction& margin, const RareEventOptions& options) {
  return rare::Estimator{margin, options}.run();
}

}  // namespace uq::stats
