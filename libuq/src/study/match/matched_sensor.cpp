// The part of `Matcher` that puts matched measures through the bench's sensor. A fit to a noisy log's maximum
// would otherwise take the noise for signal.

#include <algorithm>
#include <cmath>

#include "stats/describe.hpp"
#include "study/match/matcher.hpp"
#include "study/sensor/sensor.hpp"

namespace uq::study {

std::vector<Eigen::ArrayXXd> Matcher::sensor_errors(const Trial& trial) const {
  constexpr double affordable_samples = 2e6;
  if (prepared_.model().is_static() || parts_.empty() ||
      parts_.back().kind != results::Matched::Kind::measure)
    return {};
  const Machines at_trial = [&](std::uint32_t run, Eigen::Index first, Eigen::Index count) {
    ensemble::Rows rows = pick_rows(rows_for(trial, run), std::vector<Eigen::Index>(count));
    for (ensemble::RunId& id : rows.ids) id.machine = static_cast<std::uint32_t>(first++);
    return rows;
  };
  const Sensor sensor(prepared_, at_trial, threads_);
  Copies copies;
  sensor.add_copies(
      copies, at_trial,
      static_cast<Eigen::Index>(std::clamp(affordable_samples / sensor.samples(), 16.0, 256.0)));
  std::vector<Eigen::ArrayXXd> errors;
  for (const std::size_t match : parts_.back().block.channels) {
    const stats::SensorErrors& measure = copies.measures[targets_[match].column];
    errors.emplace_back(measure.logged - measure.predicted);
  }
  return errors;
}

Eigen::VectorXd Matcher::measure_noise(const Trial& trial) const {
  constexpr Eigen::Index several_runs = 5;
  Eigen::VectorXd noise = Eigen::VectorXd::Zero(std::ssize(targets_));
  if (nominal_.rows() >= several_runs) return noise;
  const std::vector<Eigen::ArrayXXd> errors = sensor_errors(trial);
  for (std::size_t c = 0; c < errors.size(); ++c) {
    Eigen::ArrayXd sds(errors[c].rows());
    for (Eigen::Index run = 0; run < sds.size(); ++run)
      sds[run] = stats::sd(stats::as_span(errors[c].row(run).eval()));
    noise(static_cast<Eigen::Index>(parts_.back().block.channels[c])) =
        std::fmax(stats::mean(stats::as_span(sds)), 0);
  }
  return noise;
}

bool Matcher::allow_for_sensor(const Trial& trial) {
  const std::vector<Eigen::ArrayXXd> errors = sensor_errors(trial);
  bool moved = false;
  for (Eigen::Index c = 0; c < std::ssize(errors); ++c) {
    for (Eigen::Index run = 0; run < errors[c].rows(); ++run) {
      const Eigen::ArrayXd own = errors[c].row(run);
      const double effect = stats::mean(stats::as_span(own));
      const double negligible =
          std::max(stats::sd(stats::as_span(own)) / 4,
                   prepared_.ensemble().tolerance * std::abs(parts_.back().bench(run, c)));
      if (!(std::abs(effect - sensor_effects_(run, c)) > negligible)) continue;
      sensor_effects_(run, c) = effect;
      moved = true;
    }
  }
  return moved;
}

}  // namespace uq::study
