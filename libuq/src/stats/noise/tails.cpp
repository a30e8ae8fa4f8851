#include "stats/noise/tails.hpp"

#include <Eigen/QR>
#include <algorithm>
#include <cmath>

#include "stats/describe.hpp"

namespace uq::stats {
namespace {

constexpr Eigen::Index length = 48;
constexpr Eigen::Index terms = 5;
constexpr double kept = 1 - static_cast<double>(terms) / length;  // Of the noise's variance.

}  // namespace

std::vector<Moments> local_moments(std::span<const double> times, std::span<const double> logged,
                                   const Eigen::MatrixXd& expected) {
  using Stretch = Eigen::Array<double, length, 1>;
  constexpr Eigen::Index enough = 100;
  const Eigen::Index rows = std::ssize(logged);
  std::vector<Moments> all;
  for (Eigen::Index first = 0; first + length <= rows; first += std::max(length, rows / enough)) {
    const Stretch t =
        (Stretch::Map(&times[first]) - times[first]) / (times[first + length - 1] - times[first]);
    Eigen::Matrix<double, length, terms> basis;
    basis << Stretch::Ones(), t, t.square(), t.cube(),
        expected.cols() > 0 ? Stretch(expected.col(0).segment<length>(first)) : Stretch(t.square().square());
    const Stretch values = Stretch::Map(&logged[first]);
    const Stretch left = values - (basis * basis.colPivHouseholderQr().solve(values.matrix())).array();
    if (left.allFinite()) all.push_back({left.square().mean(), left.square().square().mean()});
  }
  return all;
}

Noise::Tails tails_of(std::span<const Moments> stretches, double variance) {
  constexpr double fewest = 3;
  constexpr double most_excess = 1.8;  // In variance. A stretch with more holds signal too.
  constexpr double lone_spike = 15;    // In kurtosis. It may be the rig's.
  std::vector<double> kurtoses;
  for (const auto& [second, fourth] : stretches) {
    const double kurtosis = fourth / (second * second);
    if (second < most_excess * variance && kurtosis < lone_spike) kurtoses.push_back(kurtosis);
  }
  const auto count = static_cast<double>(kurtoses.size());
  if (count < fewest || 2 * kurtoses.size() < stretches.size()) return {};
  // Those of normal noise, in one stretch.
  constexpr double usual = 3.0 * length / (length + 2);
  constexpr double usual_sd = 0.62;
  const double excess = mean(kurtoses) - usual;
  if (std::abs(excess) < 2.5 * usual_sd / std::sqrt(count)) return {};
  // The fit mixes each error with its neighbours, and a short stretch hides much of a long tail.
  const double shown = kept * kept * (excess < 0 ? 0.9 : 0.6);
  return {excess / shown, std::max(sd(kurtoses), usual_sd / 2) / std::sqrt(count) / shown};
}

}  // namespace uq::stats
