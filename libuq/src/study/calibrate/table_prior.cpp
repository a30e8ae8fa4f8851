// The samples' quantiles at evenly spaced normal scores, joined by lines.

#include "study/calibrate/table_prior.hpp"

#include <algorithm>
#include <cmath>

#include "sampling/normal.hpp"

namespace uq::study {

fit::Variable table_prior(const sampling::Margin& samples) {
  constexpr double least_slope = 1e-3;  // Of the sd, so that tied samples leave a fit something to follow.
  constexpr double farthest = 30;
  // Every piece spans several samples, so that its slope is not chance.
  const auto count = static_cast<double>(samples.atoms().size());
  const double reach = -sampling::normal_quantile(std::min(0.16, 3 / count));
  const int pieces = std::max(1, static_cast<int>(std::cbrt(count)));
  const double width = 2 * reach / pieces;
  std::vector<double> knots{samples.from_normal(-reach)};
  for (int i = 1; i <= pieces; ++i)
    knots.push_back(
        std::max(samples.from_normal(i * width - reach), knots.back() + least_slope * samples.sd() * width));
  const double at_zero = -reach - width * knots[0] / (knots[1] - knots[0]);
  return {0, samples.lowest() >= 0 ? std::max(at_zero, -farthest) : -farthest, farthest, 0, 1, [=](double z) {
            const double place = (z + reach) / width;
            const int piece = std::clamp(static_cast<int>(place), 0, pieces - 1);
            return std::lerp(knots[piece], knots[piece + 1], place - piece);
          }};
}

}  // namespace uq::study
