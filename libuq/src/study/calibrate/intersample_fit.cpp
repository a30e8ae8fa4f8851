// The fit is repeated from its minimum under each other way of replaying its inputs. Where the bench leaves
// several, the values are the best way's, each interval is the union of those around all the minima, and the
// draws are an equal mixture. The effects of different inputs are taken to add.

#include "study/calibrate/intersample_fit.hpp"

#include <algorithm>
#include <cmath>

#include "fit/linear.hpp"
#include "study/common/bench_runs.hpp"
#include "study/match/intersample_search.hpp"
#include "study/match/settle_replay.hpp"

namespace uq::study {
namespace {

/// The shift of each candidate from the first. For each quantity, also the combinations of single changes
/// that move it furthest up and down.
Eigen::MatrixXd shifts_from_best(const std::vector<IntersampleCandidate>& left) {
  const IntersampleCandidate& best = left.front();
  std::vector<Eigen::VectorXd> shifts;
  std::vector<std::vector<Eigen::VectorXd>> by_input(best.ways.size());
  for (const IntersampleCandidate& other : std::span(left).subspan(1)) {
    if (other.misfits.empty()) continue;
    shifts.emplace_back(other.values - best.values);
    std::vector<std::size_t> changed;
    for (std::size_t i = 0; i < best.ways.size(); ++i) {
      if (other.ways[i] != best.ways[i]) changed.push_back(i);
    }
    if (changed.size() == 1) by_input[changed[0]].push_back(shifts.back());
  }
  for (Eigen::Index k = 0; k < best.values.size(); ++k) {
    for (const double sign : {-1.0, 1.0}) {
      const auto reach = [&](const Eigen::VectorXd& shift) { return sign * shift(k); };
      Eigen::VectorXd sum = Eigen::VectorXd::Zero(best.values.size());
      for (const std::vector<Eigen::VectorXd>& own : by_input) {
        const auto furthest = std::ranges::max_element(own, {}, reach);
        if (furthest != own.end() && reach(*furthest) > 0) sum += *furthest;
      }
      if (reach(sum) > 0 && reach(sum) > reach(std::ranges::max(shifts, {}, reach))) shifts.push_back(sum);
    }
  }
  Eigen::MatrixXd columns(best.values.size(), std::ssize(shifts));
  for (Eigen::Index i = 0; i < columns.cols(); ++i) columns.col(i) = shifts[i];
  return columns;
}

void take_up_ways(const IntersampleFit& found, Fitting& fitting) {
  for (const spec::Setup& setup : found.setups) fitting.replay_as(setup);
}

void fit_each_way(IntersampleFit& found, std::span<Replayed* const> open, Fitting& fitting) {
  std::vector<Intersample> first_ways;
  std::optional<double> piece;
  const std::vector<IntersampleCandidate> left = search_intersample(open, [&]() -> IntersampleCandidate {
    take_up_ways(found, fitting);
    std::optional<fit::Estimate> estimate;
    if (first_ways.empty()) {
      estimate = fitting.try_solve();
      if (!estimate) return {};
      found.estimate = *estimate;
      piece = fitting.piece();
      for (const Replayed* replayed : open) first_ways.push_back(replayed->way());
    } else {
      estimate = fitting.refit(found.estimate.at, piece);
    }
    if (!estimate) return {};
    const Trial best = fitting.unknowns().trial(estimate->at);
    return {channel_misfits(fitting.fitted(), fitting.residuals(best, 1), estimate->at.size()), best.values};
  });
  take_up_ways(found, fitting);
  // Only the first way has had the search for other minima, and the starts of its pieces are gone.
  if (left.front().ways != first_ways || piece) found.estimate = fitting.solve();
  found.shifts = shifts_from_best(left);
}

/// A setup that is not fitted may be driven in another way, so it is settled on its own logs, from the fitted
/// values.
void settle_unfitted(IntersampleFit& found, spec::Experiment experiment, Fitting& fitting,
                     const Options& options) {
  const Trial best = fitting.unknowns().trial(found.estimate.at);
  for (Eigen::Index k = 0; k < best.values.rows(); ++k) {
    if (!best.unknowns[k].run)
      find_named(experiment.model.parameters, best.unknowns[k].name)->quantity.value = best.values(k, 0);
  }
  for (spec::Setup& setup : found.setups) {
    settle_replay(experiment, setup, options);
    fitting.replay_as(setup);
  }
}

}  // namespace

IntersampleFit solve_over_ways(const spec::Experiment& experiment, Fitting& fitting, const Options& options) {
  IntersampleFit found{.setups = setups_of(experiment)};
  std::vector<Replayed*> open;
  for (spec::Setup& setup : found.setups) {
    if (!is_fitted(*experiment.calibrate, setup)) continue;
    presume_ways(experiment, setup, options);
    for (Replayed& replayed : setup.replay) {
      if (replayed.ways.size() != 1) open.push_back(&replayed);
    }
  }
  if (open.empty()) {
    take_up_ways(found, fitting);
    found.estimate = fitting.solve();
  } else {
    fit_each_way(found, open, fitting);
  }
  settle_unfitted(found, experiment, fitting, options);
  return found;
}

Eigen::MatrixXd covariance_of_shifts(const Eigen::MatrixXd& shifts) {
  return fit::product(shifts, shifts.transpose()) / static_cast<double>(shifts.cols() + 1);
}

void cover_shifts(results::Fitted& fitted, const Eigen::MatrixXd& shifts) {
  const Eigen::RowVectorXd own = shifts.colwise().mean();
  const auto bounded = [&](double value) { return std::clamp(value, fitted.min, fitted.max); };
  fitted.low = bounded(fitted.low + std::min(own.minCoeff(), 0.0));
  fitted.high = bounded(fitted.high + std::max(own.maxCoeff(), 0.0));
  fitted.sd = std::sqrt(fitted.sd * fitted.sd + covariance_of_shifts(own)(0));
  for (Eigen::Index run = 0; run < std::ssize(fitted.runs); ++run) {
    double& sd = fitted.runs[run].sd;
    sd = std::sqrt(sd * sd + covariance_of_shifts(shifts.row(run))(0));
  }
  for (Eigen::Index i = 0; i < std::ssize(fitted.draws); ++i) {
    const Eigen::Index turn = i % (own.size() + 1);
    if (turn > 0) fitted.draws[i] = bounded(fitted.draws[i] + own(turn - 1));
  }
}

}  // namespace uq::study
