#include "study/validate/sensor_copies.hpp"

#include <algorithm>

namespace uq::study {
namespace {

constexpr std::size_t most_groups = 64;
constexpr Eigen::Index fewest_copies = 8;
constexpr Eigen::Index most_copies = 2048;
// Over all copies of a setup: a few seconds' work where the answer needs it, and a tenth of one where it may.
constexpr double samples_if_needed = 1e7;
constexpr double samples_if_liked = 4e5;

}  // namespace

SensorCopies::SensorCopies(const Prepared& prepared, int threads)
    : prepared_(prepared), points_each_((prepared.points() + most_groups - 1) / most_groups) {
  beginning_ = std::async(threads == 1 ? std::launch::deferred : std::launch::async, [this, threads] {
    sensor_.emplace(prepared_, drawn_machines(prepared_, 0, prepared_.points()), threads);
    begin_group();
  });
}

Machines SensorCopies::machines() const {
  const std::size_t first = group_ * points_each_;
  return drawn_machines(prepared_, first, std::min(points_each_, prepared_.points() - first));
}

void SensorCopies::add_copies(Eigen::Index count) {
  const Sensor& sensor = sensor_.value();
  sensor.add_copies(copies_, machines(), count);
  if (sensor.has_doubtful_noise()) sensor.add_copies(doubtful_, machines(), count);
}

void SensorCopies::begin_group() {
  copies_ = {};
  doubtful_ = {.with_doubtful_noise = true};
  add_copies(fewest_copies);
  if (prepared_.paired()) settings_ = sensor_.value().settings(copies_);
}

const Copies& SensorCopies::at(std::size_t point) {
  if (beginning_.valid()) beginning_.get();
  if (point / points_each_ == group_) return copies_;
  group_ = point / points_each_;
  begin_group();
  return copies_;
}

bool SensorCopies::grow(Eigen::Index needed, Eigen::Index liked) {
  const Eigen::Index now = copies_.count();
  if (now == 0) return false;
  const double cost =
      sensor_.value().samples() * static_cast<double>(std::min(prepared_.points(), most_groups));
  const Eigen::Index affordable = std::min(static_cast<Eigen::Index>(samples_if_needed / cost), most_copies);
  Eigen::Index count = std::min(liked, static_cast<Eigen::Index>(samples_if_liked / cost));
  if (needed > now) count = std::max(count, std::min(std::max(needed, 2 * now), affordable));
  if (2 * count < 3 * now) return false;
  add_copies(count);
  return true;
}

std::vector<results::ChannelNoise> SensorCopies::noise() const {
  return sensor_ && !beginning_.valid() ? sensor_->described() : std::vector<results::ChannelNoise>{};
}

}  // namespace uq::study
