#include "stats/noise/evidence.hpp"

#include <algorithm>
#include <cmath>

#include "stats/describe.hpp"
#include "stats/noise/rounding.hpp"

namespace uq::stats {
namespace {

/// Divided differences, so that uneven times leave no trace of a parabola.
std::vector<double> third_differences_squared(std::span<const double> all_times,
                                              std::span<const double> with_gaps) {
  std::vector<double> times;
  std::vector<double> logged;
  for (std::size_t i = 0; i < with_gaps.size(); ++i) {
    if (std::isnan(with_gaps[i])) continue;
    times.push_back(all_times[i]);
    logged.push_back(with_gaps[i]);
  }
  constexpr std::size_t enough = 1000;
  std::vector<double> squares;
  for (std::size_t first = 0; first + 3 < logged.size(); first += (logged.size() / enough) | 1U) {
    const Eigen::Array4d t = Eigen::Array4d::Map(&times[first]);
    const Eigen::Vector4d weights = Eigen::Vector4d::NullaryExpr(
        [&](Eigen::Index i) { return 1 / (t == t[i]).select(1, t[i] - t).prod(); });
    squares.push_back(std::pow(weights.normalized().dot(Eigen::Vector4d::Map(&logged[first])), 2));
  }
  return squares;
}

bool is_followed(std::span<const double> times, std::span<const double> logged,
                 const Eigen::MatrixXd& machines) {
  constexpr std::size_t fewest_rows = 20;
  constexpr double far_smoother = 2.2;
  return logged.size() >= fewest_rows &&
         std::any_of(machines.colwise().begin(), machines.colwise().end(), [&](const auto& machine) {
           const Eigen::VectorXd left = Eigen::VectorXd::Map(logged.data(), machine.size()) - machine;
           const double variance = std::pow(sd(as_span(left)), 2);
           return 2 * variance < std::pow(sd(logged), 2) &&
                  variance < far_smoother * mean(third_differences_squared(times, as_span(left)));
         });
}

}  // namespace

NoiseEvidence noise_evidence(std::span<const double> times, std::vector<double> logged,
                             Explanations explanations) {
  NoiseEvidence evidence;
  const Eigen::MatrixXd& machines = explanations.machines;
  if (machines.cols() > 0) evidence.rounding = find_rounding(logged, {machines.data(), logged.size()});
  explanations.twins = explanations.twins.unaryExpr(evidence.rounding);
  evidence.variance = std::pow(sd(logged), 2);
  evidence.rails = find_rails(logged);
  // A signal that moves in steps of its own may well do so at even times.
  evidence.holds = machines.cols() > 0 && !moves_in_steps({machines.data(), logged.size()}) &&
                   blank_held(logged, evidence.rounding.step);
  const double silence = machines.cols() == 0 ? 1 : share_at_rest(logged, {machines.data(), logged.size()});
  evidence.rests = blank_rests(logged, evidence.rounding.step);
  if (evidence.rests) evidence.silence_at_rest = silence;
  constexpr double median_square = 0.455;  // Of a standard normal value.
  evidence.roughness = quantile_of(third_differences_squared(times, logged), 0.5) / median_square;
  evidence.followed = is_followed(times, logged, machines);
  evidence.octaves = residues(times, logged, explanations, evidence.rounding.step);
  evidence.stretches = local_moments(times, logged, machines);
  return evidence;
}

}  // namespace uq::stats
