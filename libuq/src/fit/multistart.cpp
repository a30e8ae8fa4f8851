// Multistart least squares. Each start is fitted by continuation, over a span of the traces that doubles,
// which avoids the false minima where a model is a whole cycle from the log. Other starts are tried only
// until a minimum explains the data or recurs: a heuristic, with no guarantee of the global minimum.

#include "fit/multistart.hpp"

#include <algorithm>
#include <array>

#include "fit/weighted.hpp"
#include "sampling/random.hpp"

namespace uq::fit {
namespace {

constexpr int quick_starts = 12;
constexpr int thorough_starts = 40;
constexpr int most_rounds_of_starts = 8;
constexpr int enough_repeats = 4;      // Starts that must reach the same best minimum for the search to stop.
constexpr double fewest_samples = 12;  // In the first span of a trace.
constexpr double plainly_right = 0.02;  // A misfit this small, as a share of the signal, is no false minimum.
constexpr double ridge_weight = 1;      // The weighted residual that a typical change from the start costs.
constexpr double guard_factor = 30;     // How far a short span may move a variable, as a factor.

class Multistart {
 public:
  Multistart(const Problem& problem, const VectorXd& noise, const Options& options)
      : problem_(problem),
        noise_(noise),
        options_(options),
        whole_(weighted(problem, noise)),
        start_(starts_of(problem.variables).cwiseMax(whole_.low).cwiseMin(whole_.high)),
        count_(observations(problem).sum()),
        random_(options.seed, "fit starts") {
    Index longest = 0;
    for (const Block& block : problem.blocks) longest = std::max(longest, block.trace ? block.samples : 0);
    const double fewest = std::max(fewest_samples, 2.0 * std::min<Index>(start_.size(), 16));
    while (options.reach != Reach::nearest && first_span_ * longest >= 2 * fewest) first_span_ /= 2;
  }

  Search run() {
    found_.scales = first_scales();
    add(descend_by_spans(options_.from.size() > 0 ? options_.from : start_, Strategy::guarded));
    found_.lost = options_.give_up_above < infinity && !explained(options_.give_up_above);
    if (found_.lost || options_.reach == Reach::nearest) return std::move(found_);
    // A formula over a small table costs so little that the whole search is always made.
    const bool thorough = options_.reach == Reach::thorough || (whole_.exact() && count_ <= 5000);
    if (thorough || !settled()) {
      if (first_span_ < 1) add(descend_by_spans(start_, Strategy::direct));
      try_other_starts(thorough);
      // A best minimum that few starts reach suggests better ones that none has.
      for (int round = 1; options_.reach == Reach::thorough && round < most_rounds_of_starts && rugged();
           ++round)
        try_other_starts(thorough);
    }
    found_.rugged = rugged();
    prefer_the_nearest();
    return std::move(found_);
  }

 private:
  enum class Strategy { guarded, free, direct };

  void try_other_starts(bool thorough) {
    const std::vector<VectorXd> starts =
        other_starts(thorough && whole_.exact() ? thorough_starts : quick_starts);
    for (std::size_t i = 0; i < starts.size() && (thorough || !(settled() || repeated())); ++i) {
      options_.progress.at("fitting", static_cast<double>(i + 1) / static_cast<double>(starts.size() + 1));
      add(descend_by_spans(starts[i], i % 2 == 0 ? Strategy::guarded : Strategy::free));
    }
  }

  /// Scales are found on an early span, as an unstable model may overflow on the whole one.
  [[nodiscard]] Scales first_scales() const {
    VectorXd typical(start_.size());
    for (Index j = 0; j < start_.size(); ++j) {
      const Variable& variable = problem_.variables[j];
      typical(j) = variable.prior_sd > 0 && variable.meaning
                       ? variable.prior_sd
                       : std::max(std::abs(start_(j)), variable.prior_sd);
    }
    return find_scales(weighted(problem_, noise_, std::max(first_span_, 0.25)), start_, typical);
  }

  Minimum descend_by_spans(VectorXd at, Strategy strategy) {
    Scales scales = found_.scales;
    const bool first = found_.starts == 0;
    const bool may_give_up = first && options_.give_up_above < infinity;
    for (double span = strategy == Strategy::direct ? 1 : first_span_; span < 1; span *= 2) {
      options_.progress.at("fitting", found_.starts == 0 ? 0 : 0.5);
      Objective part = weighted(problem_, noise_, span);
      if (strategy == Strategy::guarded) keep_signs(part);
      // A prior at the last point holds what a short span hardly sees: a typical change must win a tenth of
      // the signal.
      const VectorXd stiffness = (0.1 * part.size / scales.typical.array()).square();
      part.prior_terms.push_back({at, stiffness.asDiagonal()});
      const Minimum minimum = descend(part, at, scales, {.batches = 8, .gain = 0.1});
      if (may_give_up && span > 0.05 && !(minimum.residuals.norm() < part.size)) return {};
      at = minimum.at;
    }
    if (may_give_up && !(whole_.residuals(at).norm() < 1.2 * whole_.size)) return {};
    const int batches = (whole_.exact() ? 200 : 50) * (first ? 4 : 1);
    const DescentOptions descent{.batches = batches,
                                 .gain = options_.rough ? 1e-3 : (whole_.exact() ? 1e-6 : 0.1) / count_,
                                 .cautious = strategy == Strategy::free};
    Objective regularised = whole_;
    // A weak ridge keeps noise in a simulation's Jacobian from driving directions that have no effect.
    if (!whole_.exact())
      regularised.prior_terms.push_back(
          {start_,
           MatrixXd{(ridge_weight * ridge_weight / scales.typical.array().square()).matrix().asDiagonal()}});
    Minimum minimum = descend(regularised, at, scales, descent);
    if (minimum.found() && !whole_.exact()) minimum.cost -= regularised.prior_terms.back().cost(minimum.at);
    if (first && minimum.found()) found_.scales = scales;
    return minimum;
  }

  void keep_signs(Objective& objective) const {
    for (Index j = 0; j < start_.size(); ++j) {
      if (start_(j) == 0 || problem_.variables[j].meaning || options_.from.size() > 0) continue;
      const double near = start_(j) / guard_factor;
      const double far = start_(j) * guard_factor;
      objective.low(j) = std::max(objective.low(j), std::min(near, far));
      objective.high(j) = std::min(objective.high(j), std::max(near, far));
    }
  }

  void add(Minimum minimum) {
    ++found_.starts;
    if (!minimum.found()) return;
    if (!found_.minima.empty() && minimum.cost > 1.1 * found_.minima.front().cost) minimum.jacobian = {};
    const auto place = std::ranges::upper_bound(found_.minima, minimum.cost, {}, &Minimum::cost);
    found_.minima.insert(place, std::move(minimum));
  }

  /// Whether what is left is within `share` of the signal, or is white noise. A false minimum leaves neither.
  [[nodiscard]] bool explained(double share) const {
    if (found_.minima.empty()) return false;
    const VectorXd& residuals = found_.minima.front().residuals;
    return std::ranges::all_of(layout(problem_), [&](const Series& series) {
      const auto left = residuals.segment(series.first, series.size);
      const double signal = problem_.channels[series.channel].spread / noise_(series.channel);
      if (left.squaredNorm() <= series.size * std::pow(share * signal, 2)) return true;
      if (!problem_.blocks[series.block].trace || series.size < 50) return false;
      constexpr double white_enough = 1.6;  // Of the Durbin-Watson statistic, which is 2 for white noise.
      return (left.tail(series.size - 1) - left.head(series.size - 1)).squaredNorm() >
             white_enough * left.squaredNorm();
    });
  }

  [[nodiscard]] bool settled() const { return explained(plainly_right) && found_.minima.front().converged; }

  /// The minima whose cost the data cannot tell from the best one's.
  [[nodiscard]] std::ptrdiff_t equally_good() const {
    if (found_.minima.empty()) return 0;
    const double best = found_.minima.front().cost;
    const double slack = 0.1 * best / count_ + std::pow(100 * problem_.accuracy * whole_.size, 2);
    return std::ranges::count_if(found_.minima,
                                 [&](const Minimum& other) { return other.cost <= best + slack; });
  }

  [[nodiscard]] bool rugged() const { return equally_good() < std::max(enough_repeats, found_.starts / 4); }

  /// Many starts can share a false minimum that explains little, so that one does not count.
  [[nodiscard]] bool repeated() const {
    return equally_good() >= enough_repeats && found_.minima.front().cost < 0.25 * whole_.size * whole_.size;
  }

  void prefer_the_nearest() {
    const auto distance = [&](const Minimum& minimum) {
      return (minimum.at - start_).cwiseQuotient(found_.scales.typical).norm();
    };
    const auto first = found_.minima.begin();
    const auto nearest = std::ranges::min_element(first, first + equally_good(), {}, distance);
    if (nearest != first) std::iter_swap(first, nearest);
  }

  /// A draw from the prior if there is one, and otherwise the start times a factor, which `width` sets.
  double scattered(Index j, double width) {
    const Variable& variable = problem_.variables[j];
    const double z = random_.normal();
    double value =
        start_(j) == 0 ? width * found_.scales.typical(j) * z / 2 : start_(j) * std::exp(width * z);
    if (variable.prior_sd > 0) {
      value = variable.prior_mean + variable.prior_sd * z;
    } else if (std::isfinite(variable.high - variable.low) && width > 0.5) {
      value = variable.low + (variable.high - variable.low) * random_.uniform();
    } else if (width > 1 && random_.uniform() < 0.1) {
      value = -value;
    }
    if (value < variable.low) value = 2 * variable.low - value;
    if (value > variable.high) value = 2 * variable.high - value;
    return std::clamp(value, variable.low, variable.high);
  }

  /// Tries many points in one batch, near the start and far from it, and keeps the best of each few.
  std::vector<VectorXd> other_starts(int count) {
    constexpr std::array widths{0.7, 0.3, 1.5, 0.7, 3.0, 0.1};
    const Index tries = std::min<Index>(16, batch_limit(problem_));
    const Objective screen = weighted(problem_, noise_, std::max(first_span_, 0.25));
    std::vector<VectorXd> starts;
    for (int i = 0; i < count; ++i) {
      MatrixXd points(start_.size(), tries);
      for (Index k = 0; k < points.size(); ++k)
        points(k) = scattered(k % start_.size(), widths[i % widths.size()]);
      const VectorXd costs = screen.residuals(points).colwise().squaredNorm();
      Index best = 0;
      costs.unaryExpr([](double cost) { return std::isnan(cost) ? infinity : cost; }).minCoeff(&best);
      starts.emplace_back(points.col(best));
    }
    return starts;
  }

  const Problem& problem_;
  const VectorXd& noise_;
  const Options& options_;
  Objective whole_;
  VectorXd start_;
  double count_;  // Of observations.
  sampling::Stream random_;
  double first_span_ = 1;
  Search found_;
};

}  // namespace

Search search(const Problem& problem, const VectorXd& noise, const Options& options) {
  return Multistart{problem, noise, options}.run();
}

Minimum polish(const Objective& objective, const VectorXd& start, Scales& scales, double count) {
  // Over n residuals, a gain of g is a move of sqrt(g * n) standard errors.
  const DescentOptions formula{.batches = 2000, .gain = 1e-15, .central = true};
  const DescentOptions simulation{.batches = 40, .gain = 0.01 / count, .central = true};
  return descend(objective, start, scales, objective.exact() ? formula : simulation);
}

}  // namespace uq::fit
