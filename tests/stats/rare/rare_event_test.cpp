#include "stats/rare/rare_event.hpp"

#include <cmath>
#include <numeric>

#include "sampling/normal.hpp"
#include "sampling/random.hpp"
#include "support/catch.hpp"

namespace rare_event_test {
namespace {

using namespace uq;
using Method = results::Probability::Method;
using Point = std::vector<double>;  // The normals, then the address of the noise.

/// It fails where `margin` is negative.
struct Problem {
  const char* name;
  Eigen::Index dimensions;
  double (*margin)(const Point&);
  double probability;
  bool noise = false;
};

double tail(double z) { return sampling::normal_cdf(-z); }
double scaled_sum(const Point& z) {
  return std::accumulate(z.begin(), z.end() - 1, 0.0) / std::sqrt(z.size() - 1.0);
}
double squared_length(const Point& z) { return std::inner_product(z.begin(), z.end() - 1, z.begin(), 0.0); }

double four_branches(const Point& z) {
  const double apart = std::abs(z[0] - z[1]);
  return std::min(3 + 0.1 * apart * apart - std::abs(z[0] + z[1]) / std::sqrt(2.0),
                  6 / std::sqrt(2.0) - apart);
}

double with_noise(const Point& z) {
  return 4.5 - 0.8 * z[0] - 0.6 * sampling::Stream{1, "noise", static_cast<std::uint64_t>(z[1])}.normal();
}

/// The upper tail of chi-squared with 20 degrees of freedom at 70, as a Poisson sum.
double shell_probability() {
  double sum = 0;
  for (int k = 0; k < 10; ++k) sum += std::pow(35.0, k) / std::tgamma(k + 1);
  return std::exp(-35.0) * sum;
}

std::vector<Problem> problems() {
  return {
      {"four branches", 2, four_branches, 4.45733e-3},
      {"a plane in 10", 10, [](const Point& z) { return 5.199338 - scaled_sum(z); }, 1e-7},
      {"a plane in 30", 30, [](const Point& z) { return 5.997807 - scaled_sum(z); }, 1e-9},
      {"a ring", 2, [](const Point& z) { return 25 - squared_length(z); }, std::exp(-12.5)},
      {"a shell in 20", 20, [](const Point& z) { return 70 - squared_length(z); }, shell_probability()},
      {"both sides", 5, [](const Point& z) { return 5 - std::abs(z[2]); }, 2 * tail(5)},
      {"a corner", 3, [](const Point& z) { return 2.5 - std::min({z[0], z[1], z[2]}); },
       std::pow(tail(2.5), 3)},
      {"a false lead", 8, [](const Point& z) { return std::min(0.1 * (6 - z[0]), 50 * (4.8 + z[1])); },
       tail(6) + tail(4.8)},
      {"a cliff", 4, [](const Point& z) { return z[1] > 5 ? -1 : 2 + std::sin(z[0]); }, tail(5)},
      {"a thin slab", 3, [](const Point& z) { return std::abs(z[0] - 3) - 1e-4; },
       tail(3 - 1e-4) - tail(3 + 1e-4)},
      {"steps", 2, [](const Point& z) { return 4.5 - std::floor(z[0]); }, tail(5)},
      {"noise", 1, with_noise, tail(4.5), true},
  };
}

stats::RareEvent estimate(const Problem& problem, stats::RareEventOptions options = {}) {
  options.dimensions = problem.dimensions;
  options.noise = problem.noise;
  const auto margins = [&](const stats::RiskPoints& points) {
    const Eigen::Index rows = points.rows();
    const double* in = points.data();
    Eigen::VectorXd found(rows);
    Point z(points.cols());
    for (Eigen::Index row = 0; row < rows; ++row) {
      for (std::size_t i = 0; i < z.size(); ++i) z[i] = in[i * rows + row];
      const double margin = problem.margin(z);
      found.data()[row] = margin < 0 ? stats::failing : margin;
    }
    return found;
  };
  return stats::estimate_rare_event(margins, options);
}

}  // namespace

TEST_CASE("Rare failures of many shapes get their known probabilities") {
  for (const Problem& problem : problems()) {
    CAPTURE(problem.name);
    const results::Probability found = estimate(problem).probability;
    CHECK(found.variation < 0.15);
    CHECK(std::abs(std::log(found.value / problem.probability)) < 4 * found.variation);
  }
}

TEST_CASE("Intervals hold rare probabilities as often as they claim", "[.slow]") {
  for (const Problem& problem : problems()) {
    int held = 0;
    std::uint64_t evaluations = 0;
    double mean_ratio = 0;
    for (std::uint64_t seed = 1; seed <= 100; ++seed) {
      const stats::RareEvent event = estimate(problem, {.seed = seed});
      held += event.probability.low <= problem.probability && problem.probability <= event.probability.high
                  ? 1
                  : 0;
      evaluations += event.evaluations / 100;
      mean_ratio += event.probability.value / problem.probability / 100;
    }
    CAPTURE(problem.name, evaluations, mean_ratio);
    CHECK(held >= 88);
  }
}

TEST_CASE("The likeliest failure of a plane is its nearest point") {
  const stats::RareEvent event = estimate(problems()[1]);
  CHECK(event.likeliest.leftCols(10).sum() / std::sqrt(10.0) > 5.199338);
  CHECK(event.likeliest.leftCols(10).norm() < 5.199338 * 1.02);
  // The mean of a normal beyond b is about b + 1 / b - 2 / b^3.
  CHECK(event.failures.leftCols(10).mean() * std::sqrt(10.0) == Approx(5.377).margin(0.05));
}

TEST_CASE("Certain failure is counted, and no failure gets a bound") {
  const stats::RareEvent always = estimate({"", 2, [](const Point&) { return -1.0; }});
  CHECK(always.probability.value == 1);
  CHECK(always.probability.at_least == Approx(std::pow(0.05, 1 / 1000.0)));
  CHECK(always.likeliest.norm() == 0);

  const stats::RareEvent never =
      estimate({"", 2, [](const Point& z) { return 20 - z[0]; }}, {.allowed = 1e-9});
  CHECK(never.probability.method == Method::search);
  CHECK(
      (never.probability.value == 0 && never.probability.high < 1e-10 && never.probability.high > tail(20)));
  CHECK(never.likeliest.rows() == 0);
}

TEST_CASE("A bound on a narrow region that the search misses is what plain draws show") {
  // The slab holds 4.8e-5, and the margin leads away from it to a plane that holds 1e-9.
  const Problem hidden{"", 1, [](const Point& z) { return std::abs(z[0] + 1) < 1e-4 ? -1 : 6 - z[0]; },
                       tail(1 - 1e-4) - tail(1 + 1e-4)};
  const std::uint64_t seed = GENERATE(1, 2, 3);
  const stats::RareEvent lax = estimate(hidden, {.allowed = 0.01, .seed = seed});
  CHECK((lax.probability.at_most > hidden.probability && lax.probability.at_most <= 0.01));
  const stats::RareEvent strict = estimate(hidden, {.allowed = 1e-6, .seed = seed});
  CHECK(strict.probability.at_least > 1e-6);
  CHECK(std::abs(std::log(strict.probability.value / hidden.probability)) < 4 * strict.probability.variation);
}

TEST_CASE("Checks are as many as would show it alone, or the rest of the budget") {
  const stats::RareEvent few = estimate(problems()[1], {.allowed = 1e-3});
  CHECK(few.checks.draws == 2995);  // 0.999^2995 is the first power under 0.05.
  const stats::RareEvent all = estimate(problems()[1], {.allowed = 1e-6, .budget = 100'000});
  CHECK(all.evaluations + all.checks.draws >= 100'000);
  CHECK(all.checks.at_most == Approx(-std::log(0.05) / static_cast<double>(all.checks.draws)).epsilon(1e-3));
}

TEST_CASE("An estimate that cannot reach its precision leaves room for the checks") {
  const stats::RareEvent event =
      estimate(problems()[1], {.precision = 1e-4, .allowed = 1e-3, .budget = 50'000});
  CHECK(event.checks.draws == 2995);
  CHECK(event.checks.at_most <= 1e-3);
}

TEST_CASE("With noise, the likeliest failure is near the design point of both") {
  // 0.8 z + 0.6 noise = 4.5 is nearest to the origin at z = 3.6.
  const std::uint64_t seed = GENERATE(1, 2, 3);
  const stats::RareEvent event = estimate(problems().back(), {.budget = 200'000, .seed = seed});
  CHECK(event.likeliest(0, 0) == Approx(3.6).margin(0.4));
  CHECK(with_noise({event.likeliest(0, 0), event.likeliest(0, 1)}) < 0);
}

TEST_CASE("A bare yes or no is counted to the end of the budget") {
  const stats::RareEvent event = estimate({"", 1, [](const Point&) { return 1.0; }},
                                          {.guidance = stats::Guidance::none, .budget = 30000});
  CHECK(event.evaluations == 30000);
  CHECK(event.probability.at_most == Approx(1 - std::pow(0.05, 1 / 30000.0)));
}

}  // namespace rare_event_test
