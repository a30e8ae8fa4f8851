#include "sampling/margin.hpp"

#include <cmath>
#include <numbers>

#include "sampling/normal.hpp"
#include "support/catch.hpp"

namespace {

using namespace uq::sampling;

struct KnownMargin {
  Distribution distribution;
  double mean;
  double sd;
  double median;
};

/// From the closed forms of each family.
std::vector<KnownMargin> known_margins() {
  using std::numbers::egamma, std::numbers::ln2, std::numbers::pi, std::sqrt;
  const double e = std::numbers::e;
  return {
      {{Family::normal, {3, 2}}, 3, 2, 3},
      {{Family::normal, {0, 1}, 0}, sqrt(2 / pi), sqrt(1 - 2 / pi), 0.6744897501960817},
      {{Family::lognormal, {1, 0.8}}, 1, 0.8, 1 / sqrt(1.64)},
      {{Family::uniform, {}, -1, 5}, 2, sqrt(3.0), 2},
      {{Family::loguniform, {}, 1, e}, e - 1, sqrt((e * e - 1) / 2 - (e - 1) * (e - 1)), sqrt(e)},
      {{Family::triangular, {1}, 0, 4}, 5 / 3.0, sqrt(13 / 18.0), 4 - sqrt(6.0)},
      {{Family::triangular, {0}, 0, 1}, 1 / 3.0, sqrt(1 / 18.0), 1 - sqrt(0.5)},
      {{Family::triangular, {1}, 0, 1}, 2 / 3.0, sqrt(1 / 18.0), sqrt(0.5)},
      {{Family::beta, {3, 1}, 1, 3}, 2.5, sqrt(0.15), 1 + 2 * std::cbrt(0.5)},
      {{Family::beta, {0.5, 0.5}, 0, 1}, 0.5, sqrt(0.125), 0.5},
      {{Family::gamma, {1, 2}, 3}, 5, 2, 3 + 2 * ln2},  // An exponential has no memory.
      {{Family::gamma, {0.5, 2}}, 1, sqrt(2.0), 0.6744897501960817 * 0.6744897501960817},
      {{Family::weibull, {2, 3}}, 1.5 * sqrt(pi), 3 * sqrt(1 - pi / 4), 3 * sqrt(ln2)},
      {{Family::gumbel, {1, 2}}, 1 + 2 * egamma, 2 * pi / sqrt(6.0), 1 - 2 * std::log(ln2)},
      {{Family::exponential, {2}}, 2, 2, 2 * ln2},
      {{Family::exponential, {1}, 5000}, 5001, 1, 5000 + ln2},
      {{Family::student_t, {1, 2, 5}}, 1, 2 * sqrt(5 / 3.0), 1},
      {{Family::student_t, {0, 1, 1}, -1, 1}, 0, sqrt(4 / pi - 1), 0},
  };
}

}  // namespace

TEST_CASE("The normal quantile inverts the C library's erfc") {
  std::vector<double> shares;
  for (int i = 0; i <= 3700; ++i) shares.push_back(normal_cdf(-i / 100.0));
  std::vector<double> z = shares;
  normal_quantiles(z);
  double worst = 0;
  for (std::size_t i = 0; i < z.size(); ++i) {
    const double exact = -static_cast<double>(i) / 100;
    worst = std::max(worst, std::abs(z[i] - exact) / (1 - exact));
    REQUIRE(z[i] == normal_quantile(shares[i]));
  }
  CHECK(worst < 2e-15);
  CHECK(normal_quantile(0.975) == Approx(1.959963984540054).epsilon(1e-14));
  for (const double far : {-36.0, -40.0, -1e3}) {
    CHECK(normal_quantile_of_log(log_normal_cdf(far)) == Approx(far).epsilon(1e-14));
  }
}

TEST_CASE("Each family has its known mean, sd and median") {
  for (const auto& [distribution, mean, sd, median] : known_margins()) {
    CAPTURE(name(distribution.family), distribution.arguments, distribution.min);
    const Margin margin{distribution};
    CHECK(margin.mean() == Approx(mean).epsilon(1e-9).margin(1e-12));
    CHECK(margin.sd() == Approx(sd).epsilon(1e-9));
    CHECK(margin.median() == Approx(median).epsilon(1e-12).margin(1e-15));
  }
}

TEST_CASE("Quantile, cdf, density and the tabulated map agree") {
  for (const KnownMargin& known : known_margins()) {
    CAPTURE(name(known.distribution.family), known.distribution.arguments, known.distribution.min);
    const Margin margin{known.distribution};
    std::vector<double> scores;
    for (int i = -40; i <= 40; ++i) scores.push_back(0.137 * i);
    std::vector<double> values = scores;
    margin.from_normals(values);
    for (std::size_t i = 0; i < scores.size(); ++i) {
      REQUIRE(values[i] == Approx(margin.from_normal(scores[i])).epsilon(0).margin(1e-10 * known.sd));
    }
    for (const double share : {0.001, 0.3, 0.6, 0.99}) {
      const double value = margin.quantile(share);
      const double slope = (margin.quantile(share + 1e-6) - margin.quantile(share - 1e-6)) / 2e-6;
      CHECK(margin.cdf(value) == Approx(share).epsilon(1e-8));
      CHECK(margin.to_normal(value) == Approx(normal_quantile(share)).epsilon(1e-8));
      CHECK(std::exp(-margin.log_density(value)) == Approx(slope).epsilon(1e-5));
    }
  }
}

TEST_CASE("Truncation holds where probabilities underflow") {
  const Margin upper{{Family::normal, {0, 1}, 40}};
  CHECK(upper.mean() == Approx(40.024969).epsilon(0).margin(1e-6));
  CHECK(upper.sd() == Approx(0.024953).epsilon(0).margin(1e-6));
  const Margin lower{{Family::normal, {100, 5}, 54, 55}};
  CHECK(lower.mean() == Approx(54.64373).epsilon(0).margin(1e-5));
  CHECK(lower.sd() == Approx(0.26662).epsilon(0).margin(1e-5));
  CHECK(lower.from_normal(-50) >= 54);
  CHECK(lower.log_density(53) == -unbounded);
}

TEST_CASE("A choice follows its weights and bounds") {
  const auto values = std::make_shared<const std::vector<double>>(std::vector<double>{5, 1, 9, 2});
  const Margin margin{{.family = Family::choice, .max = 6, .values = values, .weights = {1, 1, 7, 2}}};
  CHECK(margin.mean() == Approx(2.5));
  CHECK(margin.median() == 2);
  CHECK(margin.cdf(2) == 0.75);
  CHECK(margin.log_density(2) == Approx(std::log(0.5)));
  CHECK(margin.from_normal(9) == 5);
}

TEST_CASE("Moments that do not exist are not made up") {
  CHECK(std::isnan(Margin{{Family::student_t, {0, 1, 1}}}.mean()));
  CHECK(std::isinf(Margin{{Family::student_t, {0, 1, 2}}}.sd()));
}

TEST_CASE("Impossible distributions are refused") {
  CHECK_THROWS_WITH((Margin{{Family::lognormal, {-1, 1}}}), Says("positive 'mean'"));
  CHECK_THROWS_WITH((Margin{{Family::triangular, {3}, 0, 1}}), Says("'mode'"));
  CHECK_THROWS_WITH((Margin{{Family::gamma, {2, 1}, -5, -1}}), Says("no weight"));
  CHECK_THROWS_WITH((Margin{{Family::normal, {2, 0}, 3}}), Says("no value"));
}
