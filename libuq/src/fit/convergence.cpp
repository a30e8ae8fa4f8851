// R-hat and effective sample sizes of normal scores, folded scores and tail indicators (Vehtari et al.,
// 2021). Particles form no chain, so islands stand in for split chains, and the variance of a mean is taken
// from its sums over lineages (Chan and Lai, 2013) in place of autocorrelations.

#include "fit/convergence.hpp"

#include <algorithm>
#include <numeric>

#include "sampling/normal.hpp"

namespace uq::fit {
namespace {

void take_worst(Convergence& worst, const Eigen::ArrayXd& values, const std::vector<Index>& lineages,
                int islands) {
  const Eigen::ArrayXd deviations = values - values.mean();
  const Index count = values.size();
  const double squares = deviations.square().sum();
  VectorXd sums = VectorXd::Zero(count);
  for (Index i = 0; i < count; ++i) sums(lineages[i]) += deviations(i);
  const double between =
      deviations.reshaped(count / islands, islands).colwise().mean().square().sum() / islands;
  const double within = squares / static_cast<double>(count) - between;
  if (!(within > 0)) {
    worst = {};
    return;
  }
  worst.effective = std::min(worst.effective, static_cast<double>(count) * squares / sums.squaredNorm());
  worst.r_hat = std::max(worst.r_hat, std::sqrt(1 + between * islands / (islands - 1) / within));
}

}  // namespace

Convergence convergence_of(const MatrixXd& points, const std::vector<Index>& lineages, int islands) {
  const Index count = points.cols();
  const auto draws = static_cast<double>(count);
  Eigen::ArrayXd sorted_scores = Eigen::ArrayXd::LinSpaced(count, 0.5 / draws, 1 - 0.5 / draws);
  sampling::normal_quantiles({sorted_scores.data(), static_cast<std::size_t>(count)});
  const double end = sampling::normal_quantile(0.975);
  Convergence worst{draws, 1};
  std::vector<Index> order(count);
  for (const auto row : points.rowwise()) {
    const Eigen::ArrayXd values = row.transpose();
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](Index i) { return values(i); });
    Eigen::ArrayXd scores(count);
    for (Index i = 0; i < count; ++i) scores(order[i]) = sorted_scores(i);
    for (const Eigen::ArrayXd& statistic : std::initializer_list<Eigen::ArrayXd>{
             values, scores, scores.abs(), (scores < -end).cast<double>(), (scores > end).cast<double>()})
      take_worst(worst, statistic, lineages, islands);
  }
  return worst;
}

}  // namespace uq::fit
