#include "stats/noise/rounding.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "stats/describe.hpp"

namespace uq::stats {
namespace {

/// How a series moves from sample to sample.
struct Moves {
  explicit Moves(std::span<const double> series) {
    for (std::size_t i = 1; i < series.size(); ++i) {
      const double change = std::abs(series[i] - series[i - 1]);
      if (change == 0) rests += 1 / static_cast<double>(series.size() - 1);
      if (change > 0) least = std::min(least, change);
      most = std::fmax(most, change);
    }
  }

  double rests = 0;  // The share that are none.
  double least = std::numeric_limits<double>::infinity();
  double most = 0;
};

/// Of pairs of neighbours, taken all along the log, and of each lone step away and back.
std::vector<double> some_values(std::span<const double> logged) {
  constexpr std::size_t enough = 512;
  const std::size_t stride = std::max<std::size_t>(logged.size() / enough, 2);
  const auto is_flicker = [&](std::size_t i) {
    return i + 1 < logged.size() && logged[i - 1] == logged[i + 1] && logged[i] != logged[i + 1];
  };
  std::vector<double> some;
  for (std::size_t i = 0; i < logged.size(); ++i) {
    if ((i % stride < 2 || is_flicker(i)) && std::isfinite(logged[i])) some.push_back(logged[i]);
  }
  std::ranges::sort(some);
  return some;
}

}  // namespace

Rounding find_rounding(std::span<const double> logged, std::span<const double> expected) {
  constexpr double off_the_grid = 0.2;  // Counts are often printed with few digits.
  constexpr std::size_t many_levels = 8;
  std::vector<double> levels = some_values(logged);
  const std::size_t samples = levels.size();
  if (samples == 0) return {};
  // One count can come out of arithmetic on printed numbers in several ways.
  std::vector<double> moves;
  for (std::size_t i = 1; i < logged.size(); i += logged.size() / samples)
    moves.push_back(std::abs(logged[i] - logged[i - 1]));
  const double rounding =
      std::fmax(1e-12 * std::max(-levels.front(), levels.back()), 1e-4 * quantile_of(moves, 0.9));
  levels.erase(std::ranges::unique(levels, [&](double a, double b) { return b - a <= rounding; }).begin(),
               levels.end());
  if (levels.size() < 2) return {};

  double step = Moves(levels).least;
  if (const double least = Moves(logged).least; least > rounding) step = std::min(step, least);
  std::vector<double> single_counts;
  for (std::size_t i = 1; i < levels.size(); ++i) {
    if (levels[i] - levels[i - 1] < 1.5 * step) single_counts.push_back(levels[i] - levels[i - 1]);
  }
  if (!single_counts.empty()) step = mean(single_counts);
  double counts = 0;
  for (std::size_t i = 1; i < levels.size(); ++i) {
    const double gap = (levels[i] - levels[i - 1]) / step;
    if (std::abs(gap - std::round(gap)) > off_the_grid) return {};
    counts += std::round(gap);
    if (counts > static_cast<double>(single_counts.size())) step = (levels[i] - levels[0]) / counts;
  }
  const Moves model(expected);
  const bool is_ramp = levels.size() == samples && Moves(logged).most < 1.5 * Moves(logged).least;
  const bool is_staircase = model.rests > 0.5 && std::abs(model.least - step) < step / 2;
  const bool has_own_levels =
      levels.size() < many_levels && (levels.size() == samples || model.most >= step / 2);
  return is_ramp || is_staircase || has_own_levels ? Rounding{} : Rounding{step, levels[0]};
}

Rails find_rails(std::span<const double> logged) {
  constexpr std::ptrdiff_t pile = 5;
  const std::vector<double> sorted = some_values(logged);
  const auto piles_up = [](const auto& first, const auto& end) {
    const auto next = std::find_if(first, end, [&](double value) { return value != *first; });
    return next - first >= pile && next != end && next - first > std::count(next, end, *next);
  };
  Rails rails;
  if (piles_up(sorted.begin(), sorted.end())) rails.low = sorted.front();
  if (piles_up(sorted.rbegin(), sorted.rend())) rails.high = sorted.back();
  return rails;
}

bool moves_in_steps(std::span<const double> signal) {
  const Moves moves(signal);
  return moves.rests > 0.45 && moves.most > 0;
}

bool blank_held(std::vector<double>& logged, double step) {
  constexpr std::size_t fewest_readings = 8;
  constexpr double mostly = 0.7;
  constexpr double nearly_all = 0.95;
  std::vector<double> lengths;
  double single_counts = 0;
  for (std::size_t i = 1, since = 0; i < logged.size(); ++i) {
    if (logged[i] == logged[i - 1]) continue;
    lengths.push_back(static_cast<double>(i - std::exchange(since, i)));
    single_counts += std::abs(logged[i] - logged[i - 1]) < 1.5 * step ? 1 : 0;
  }
  const auto readings = static_cast<double>(lengths.size());
  // A slow signal that is rounded repeats itself too, but moves by single counts.
  if (lengths.size() < fewest_readings || single_counts > nearly_all * readings) return false;
  const double rows = std::floor(quantile_of(lengths, 0.1));
  const auto regular = std::ranges::count(lengths, rows) + std::ranges::count(lengths, rows + 1);
  if (rows < 2 || static_cast<double>(regular) < mostly * readings) return false;
  for (std::size_t i = logged.size(); i-- > 1;) {
    if (logged[i] == logged[i - 1]) logged[i] = std::nan("");
  }
  return true;
}

double share_at_rest(std::span<const double> logged, std::span<const double> expected) {
  std::vector<double> still;
  for (std::size_t i = 1; i < logged.size(); ++i) {
    if (expected[i] == expected[i - 1]) still.push_back(logged[i] == logged[i - 1] ? 1 : 0);
  }
  return still.empty() ? 1 : mean(still);
}

bool blank_rests(std::vector<double>& logged, double step) {
  constexpr std::ptrdiff_t shortest_rest = 8;
  constexpr double to_speak_of = 0.02;
  std::vector<double> moving = logged;
  double resting = 0;
  for (auto first = moving.begin(); first != moving.end();) {
    const auto end = std::find_if(first + 1, moving.end(), [&](double value) { return value != *first; });
    if (end - first >= shortest_rest) {
      resting += static_cast<double>(end - first);
      std::fill(first, end, std::nan(""));
    }
    first = end;
  }
  if (resting < to_speak_of * static_cast<double>(logged.size())) return false;
  std::vector<double> roughness;  // Rounding alone gives a median of about one step.
  for (std::size_t i = 3; i < moving.size(); ++i)
    roughness.push_back(std::abs(moving[i] - moving[i - 3] - 3 * (moving[i - 1] - moving[i - 2])));
  if (step > 0 && !(quantile_of(roughness, 0.5) > 3.5 * step)) return false;
  logged = std::move(moving);
  return true;
}

}  // namespace uq::stats
