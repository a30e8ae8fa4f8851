#include "stats/verdict/campaigns.hpp"

#include <algorithm>
#include <cmath>

#include "stats/describe.hpp"

namespace uq::stats {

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

}  // namespace uq::stats
