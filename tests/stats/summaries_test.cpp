#include <cmath>
#include <numbers>

#include "sampling/normal.hpp"
#include "sampling/random.hpp"
#include "stats/describe.hpp"
#include "stats/shares.hpp"
#include "stats/tally.hpp"
#include "support/catch.hpp"

namespace {

namespace stats = uq::stats;

std::vector<double> normal_values(std::size_t count, std::uint64_t lane = 0) {
  std::vector<double> values(count);
  uq::sampling::Key{7, "summaries"}.normals(lane, 0, values);
  return values;
}

uq::results::Spread tallied(std::span<const double> values, std::size_t block, std::size_t kept,
                            const stats::Layout& layout = {}) {
  stats::Tally tally(layout, values.size(), kept);
  for (std::size_t at = 0; at < values.size(); at += block)
    tally.add(values.subspan(at, std::min(block, values.size() - at)));
  return tally.finish();
}

}  // namespace

TEST_CASE("Shares have Clopper and Pearson's interval") {
  CHECK(stats::share(0, 10, 0.05).high == Approx(1 - std::pow(0.05, 0.1)));  // 25.9 %
  CHECK(stats::share(10, 10).low == Approx(std::pow(0.025, 0.1)));
  CHECK(stats::share(1, 10).low == Approx(1 - std::pow(0.975, 0.1)));
  CHECK(stats::share(5, 10).high == Approx(0.812914).margin(1e-6));
}

TEST_CASE("It takes 299 machines without a failure to show 99 %") {
  using uq::results::Outcome;
  CHECK(stats::judge_requirement(stats::share(0, 298, 0.05), 0.99) == Outcome::undecided);
  CHECK(stats::judge_requirement(stats::share(0, 299, 0.05), 0.99) == Outcome::met);
  CHECK(stats::judge_requirement(stats::share(20, 299, 0.05), 0.99) == Outcome::failed);
  CHECK(stats::machines_to_decide(stats::Clusters::of(0, 100), 0.99) == 299);
}

TEST_CASE("A tally's quantiles are the order statistics, whatever the values") {
  const std::size_t count = GENERATE(1, 2, 100, 5000, 30000);
  const int kind = GENERATE(0, 1, 2, 3);
  std::vector<double> values = normal_values(count);
  for (double& value : values) {
    if (kind == 1) value = std::exp(20 * value);
    if (kind == 2) value = std::round(value);
    if (kind == 3) value = value > 1 ? uq::results::undefined : 1e9 + value;
  }
  const std::vector<double> sorted = stats::sorted_values(values);
  const auto spread = tallied(values, 777, count);
  REQUIRE(spread.count == sorted.size());
  if (sorted.empty()) return;
  CHECK(spread.median == stats::quantile(sorted, 0.5));
  CHECK(spread.low == stats::quantile(sorted, 0.025));
  CHECK(spread.high == stats::quantile(sorted, 0.975));
  CHECK(spread.min == sorted.front());
  CHECK(spread.max == sorted.back());
  if (sorted.size() > 1) CHECK(spread.sd == Approx(stats::sd(values)).epsilon(1e-6));
}

TEST_CASE("Past what it keeps, a tally is far closer than Monte Carlo error and ignores the blocks") {
  const std::vector<double> values = normal_values(200'000);
  const auto exact = tallied(values, 200'000, 200'000);
  const auto streamed = tallied(values, 999, 5000);
  CHECK(streamed.median == Approx(exact.median).margin(exact.median_error / 10));
  CHECK(streamed.high == Approx(exact.high).margin(exact.high_error / 5));
  CHECK(streamed.mean == exact.mean);
  CHECK(streamed.sd == exact.sd);
  CHECK(streamed.low == tallied(values, 31'000, 5000).low);
}

TEST_CASE("Monte Carlo errors count machines, not their runs") {
  constexpr std::size_t machines = 10'000;
  std::vector<double> values;
  for (const double value : normal_values(machines)) values.insert(values.end(), 5, value);
  const auto spread = tallied(values, 1000, values.size(), {.runs = 5});
  CHECK(spread.mean_error == Approx(0.01).epsilon(0.03));
  CHECK(spread.sd_error == Approx(0.01 / std::numbers::sqrt2).epsilon(0.06));
  CHECK(spread.median_error == Approx(0.01 * std::sqrt(std::numbers::pi / 2)).epsilon(0.2));
}

TEST_CASE("Scores match their closed forms") {
  std::vector<double> grid(1000);
  for (std::size_t i = 0; i < grid.size(); ++i) grid[i] = uq::sampling::normal_quantile((i + 0.5) / 1000);
  const std::vector<double> zero{0};
  CHECK(stats::fair_crps(grid, 1e9, zero) ==
        Approx((std::numbers::sqrt2 - 1) * std::numbers::inv_sqrtpi).margin(1e-4));
  CHECK(stats::fair_crps(std::vector<double>{-1, 1}, 2, zero) == Approx(0).margin(1e-15));
  CHECK(stats::area_between(grid, zero) == Approx(std::sqrt(2 / std::numbers::pi)).margin(1e-3));
  CHECK(stats::area_between(std::vector<double>{0, 1}, std::vector<double>{0, 0.5, 1}) == Approx(1.0 / 6));
  CHECK(stats::area_from_uniform(zero) == Approx(0.5));
  CHECK(stats::area_from_uniform(std::vector<double>{0.5}) == Approx(0.25));
}
