// A coordinate search over the ways of replaying each input, judged by the ratio of profile likelihoods: each
// channel has normal errors of a size of its own, so the ratio is the sum of n ln(squares / least squares).
// Correlated residuals count as fewer. Strongly correlated ones are a misfit of structure, which no length of
// log averages away and which a wrong way could partly hide, so they count as a handful. A spline stands for
// any smooth curve, so its own error is never held against it. An input whose log moves in steps joins the
// search only if the bench clearly prefers lines to holding it, as when its edges ramp for one sample.

#include "study/match/intersample_search.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace uq::study {
namespace {

/// Of twice the log-likelihood ratio. Noise makes a wrong way lead by this much in under one bench in a
/// thousand.
constexpr double clear_preference = 10;
/// Residuals that are correlated over more samples than this show a misfit of structure,
constexpr double longest_noise_memory = 4;
/// and are worth this many observations: a way is then ruled out by leaving about twice the RMS.
constexpr double worth_of_misfit = 8;
constexpr double numerical_misfit = 1e-5;  // Of a channel's own variation.
/// A spline's error as a share of the fourth differences: 1/384 inside, and ten times that in its end
/// intervals.
constexpr double spline_misfit = 0.01;
constexpr Eigen::Index most_lags = 64;

/// The sums that one channel's misfit is made from.
struct ResidualSums {
  double count = 0;
  double variation = 0;  // Of the bench's values about their mean.
  double roughness = 0;  // The sum of the squares of their fourth differences.
  Eigen::ArrayXd products = Eigen::ArrayXd::Zero(most_lags + 1);  // Of the residuals, at each lag.

  void add(const Eigen::Ref<const Eigen::VectorXd>& residuals, const Eigen::Ref<const Eigen::VectorXd>& bench,
           bool trace) {
    const Eigen::ArrayX<bool> known = bench.array().isFinite();
    const double mean = known.select(bench, 0).sum() / static_cast<double>(known.count());
    count += static_cast<double>(known.count());
    variation += known.select(bench.array() - (trace ? mean : 0), 0).square().sum();
    const Eigen::Index size = residuals.size();
    for (Eigen::Index i = 4; i < size && trace; ++i) {
      const double fourth = bench(i) - 4 * bench(i - 1) + 6 * bench(i - 2) - 4 * bench(i - 3) + bench(i - 4);
      if (std::isfinite(fourth)) roughness += fourth * fourth;
    }
    for (Eigen::Index lag = 0; lag <= (trace ? std::min(size / 4, most_lags) : 0); ++lag)
      products(lag) += residuals.head(size - lag).dot(residuals.tail(size - lag));
  }

  /// The integrated autocorrelation time in samples, from the sizes of the correlations that stand clear of
  /// chance.
  [[nodiscard]] double memory() const {
    constexpr double clear_sds = 3;
    const Eigen::ArrayXd sizes = (products.tail(most_lags) / products(0)).abs();
    return 1 + 2 * (sizes > clear_sds / std::sqrt(count)).select(sizes, 0).sum();
  }
};

/// Minus twice the log-likelihood, but for a constant.
double deviance(const IntersampleCandidate& candidate) {
  double sum = candidate.misfits.empty() ? fit::infinity : 0;
  for (const ChannelMisfit& channel : candidate.misfits) sum += channel.count * std::log(channel.squares);
  return sum;
}

/// Where the bench says nothing, the way that lies between the other two comes first.
bool fits_better(const IntersampleCandidate& a, const IntersampleCandidate& b) {
  if (deviance(a) != deviance(b)) return deviance(a) < deviance(b);
  return std::ranges::count(a.ways, Intersample::linear) > std::ranges::count(b.ways, Intersample::linear);
}

/// Fits combinations of ways, each at most once.
class Search {
 public:
  Search(std::span<Replayed* const> open, const std::function<IntersampleCandidate()>& fit)
      : open_(open), fit_(fit) {}

  IntersampleCandidate fitted(const std::vector<Intersample>& ways) {
    const auto known = std::ranges::find(all_, ways, &IntersampleCandidate::ways);
    if (known != all_.end()) return *known;
    for (std::size_t i = 0; i < open_.size(); ++i) open_[i]->ways = {ways[i]};
    all_.push_back(fit_());
    all_.back().ways = ways;
    return all_.back();
  }

  /// Every value in the same way, and then each on its own until none gains by a change. The best comes
  /// first.
  std::vector<IntersampleCandidate> among(const std::vector<std::vector<Intersample>>& allowed) {
    std::vector<IntersampleCandidate> tried;
    const auto attempt = [&](const std::vector<Intersample>& ways) {
      if (std::ranges::count(tried, ways, &IntersampleCandidate::ways) > 0) return;
      tried.push_back(fitted(ways));
      std::ranges::stable_sort(tried, fits_better);
    };
    for (const Intersample way : {Intersample::smooth, Intersample::linear, Intersample::held}) {
      std::vector<Intersample> ways(allowed.size());
      std::ranges::transform(allowed, ways.begin(), [&](const auto& own) {
        return std::ranges::count(own, way) > 0 ? way : own.front();
      });
      attempt(ways);
    }
    for (std::size_t before = 0; before != tried.size();) {
      before = tried.size();
      for (std::size_t i = 0; i < allowed.size(); ++i) {
        for (const Intersample way : allowed[i]) {
          std::vector<Intersample> ways = tried.front().ways;
          ways[i] = way;
          attempt(ways);
        }
      }
    }
    return tried;
  }

  /// Of the inputs that are held for moving in steps, those for which the bench clearly prefers lines: one
  /// alone, or else all together.
  std::vector<std::size_t> ramping(const IntersampleCandidate& best) {
    std::vector<std::size_t> stepwise;
    std::vector<Intersample> together = best.ways;
    for (std::size_t i = 0; i < open_.size() && !best.misfits.empty(); ++i) {
      if (open_[i]->basis != Replayed::Basis::steps) continue;
      std::vector<Intersample> alone = best.ways;
      alone[i] = together[i] = Intersample::linear;
      if (clearly_preferred(fitted(alone), best)) return {i};
      stepwise.push_back(i);
    }
    if (!clearly_preferred(fitted(together), best)) stepwise.clear();
    return stepwise;
  }

 private:
  std::span<Replayed* const> open_;
  const std::function<IntersampleCandidate()>& fit_;
  std::vector<IntersampleCandidate> all_;
};

}  // namespace

std::vector<ChannelMisfit> channel_misfits(std::span<const Matcher* const> matchers,
                                           const Eigen::VectorXd& residuals, Eigen::Index unknowns) {
  if (!residuals.allFinite()) return {};
  std::map<std::size_t, ResidualSums> by_match;
  Eigen::Index first = 0;
  for (const Matcher* matcher : matchers) {
    for (const Matcher::Part& part : matcher->parts()) {
      for (Eigen::Index c = 0; c < part.bench.cols(); ++c, first += part.block.samples)
        by_match[part.block.channels[c]].add(residuals.segment(first, part.block.samples), part.bench.col(c),
                                             part.block.trace);
    }
  }
  std::vector<ChannelMisfit> misfits;
  for (const auto& [match, sums] : by_match) {
    const double freedom = std::max(sums.count - static_cast<double>(unknowns), 0.0);
    const double memory = sums.memory();
    const double least =
        std::max(numerical_misfit * numerical_misfit * sums.variation, std::numeric_limits<double>::min());
    misfits.push_back({sums.count, sums.products(0) + least,
                       memory <= longest_noise_memory ? freedom / memory : std::min(freedom, worth_of_misfit),
                       spline_misfit * spline_misfit * sums.roughness});
  }
  return misfits;
}

bool clearly_preferred(const IntersampleCandidate& best, const IntersampleCandidate& other) {
  // A spline may overshoot to where the model has no value.
  if (other.misfits.empty() || best.misfits.empty()) return !best.misfits.empty();
  const bool doubts_a_spline = !std::ranges::equal(
      best.ways, other.ways,
      [](Intersample own, Intersample rival) { return rival != Intersample::smooth || own == rival; });
  double ratio = 0;
  for (std::size_t c = 0; c < other.misfits.size(); ++c) {
    const ChannelMisfit& least = best.misfits[c];
    const double allowed = doubts_a_spline ? least.spline_squares : 0;
    ratio +=
        least.effective_count * std::log((other.misfits[c].squares + allowed) / (least.squares + allowed));
  }
  return ratio > clear_preference;
}

std::vector<IntersampleCandidate> search_intersample(std::span<Replayed* const> open,
                                                     const std::function<IntersampleCandidate()>& fit) {
  using enum Intersample;
  std::vector<std::vector<Intersample>> allowed(open.size());
  const auto leave_to_bench = [&](std::size_t i) {
    open[i]->basis = Replayed::Basis::bench;
    allowed[i] = {held, linear, smooth};
  };
  for (std::size_t i = 0; i < open.size(); ++i) {
    allowed[i] = open[i]->basis == Replayed::Basis::steps ? std::vector{held} : open[i]->ways;
    if (allowed[i].empty()) leave_to_bench(i);
  }
  Search search(open, fit);
  std::vector<IntersampleCandidate> left;
  for (bool widened = true; widened;) {
    left = search.among(allowed);
    const std::vector<std::size_t> ramping = search.ramping(left.front());
    std::ranges::for_each(ramping, leave_to_bench);
    widened = !ramping.empty();
  }

  const IntersampleCandidate best = left.front();
  std::erase_if(left, [&](const IntersampleCandidate& other) {
    bool for_the_bench = false;
    for (std::size_t i = 0; i < open.size(); ++i)
      for_the_bench =
          for_the_bench || (other.ways[i] != best.ways[i] && open[i]->basis == Replayed::Basis::bench);
    return for_the_bench && clearly_preferred(best, other);
  });
  for (std::size_t i = 0; i < open.size(); ++i) {
    std::vector<Intersample>& ways = open[i]->ways;
    ways.clear();
    for (const IntersampleCandidate& candidate : left) {
      if (std::ranges::count(ways, candidate.ways[i]) == 0) ways.push_back(candidate.ways[i]);
    }
  }
  return left;
}

}  // namespace uq::study
