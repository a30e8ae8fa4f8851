#include "sampling/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

#include "sampling/random.hpp"
#include "support/catch.hpp"

namespace {

using namespace uq::sampling;
using Eigen::MatrixXd;

Distribution unit_uniform() { return {Family::uniform, {}, 0, 1}; }
Distribution unit_normal() { return {Family::normal, {0, 1}}; }

Distribution listed(Family family, std::vector<double> values, std::string table = {}) {
  return {.family = family,
          .values = std::make_shared<const std::vector<double>>(std::move(values)),
          .table = std::move(table)};
}

double copula_for(const Distribution& a, const Distribution& b, double value, bool spearman = false) {
  return Sampler{{{"a", a}, {"b", b}}, {{"a", "b", value, spearman}}}.copula()(0, 1);
}

std::vector<double> column_of(const MatrixXd& values, Eigen::Index column) {
  return {values.col(column).data(), values.col(column).data() + values.rows()};
}

double pearson(const MatrixXd& values, Eigen::Index i, Eigen::Index j) {
  double a = 0, b = 0, aa = 0, bb = 0, ab = 0;
  const auto n = static_cast<double>(values.rows());
  const double* x = values.col(i).data();
  const double* y = values.col(j).data();
  for (const double* end = x + values.rows(); x != end; ++x, ++y) {
    a += *x, b += *y, aa += *x * *x, bb += *y * *y, ab += *x * *y;
  }
  return (n * ab - a * b) / std::sqrt((n * aa - a * a) * (n * bb - b * b));
}

Sampler mixed_sampler() {
  return {{{"gain", {Family::lognormal, {1, 0.5}}},
           {"wind", {Family::normal, {0, 1}, -1}, true},
           {"wear", {Family::gamma, {2, 1}}},
           {"gust", unit_uniform(), true}},
          {{"wind", "gain", 0.5}}};
}

}  // namespace

TEST_CASE("The copula is adjusted as the closed forms say") {
  using std::numbers::pi;
  const Distribution lognormal{Family::lognormal, {1, 0.8}};
  const Distribution coin = listed(Family::choice, {0, 1});
  CHECK(copula_for(lognormal, lognormal, -0.4) ==
        Approx(std::log1p(-0.4 * 0.64) / std::log(1.64)).epsilon(1e-10));
  CHECK(copula_for(unit_uniform(), unit_uniform(), 0.7) == Approx(2 * std::sin(pi * 0.7 / 6)).epsilon(1e-10));
  CHECK(copula_for(unit_uniform(), unit_normal(), 0.5) == Approx(0.5 * std::sqrt(pi / 3)).epsilon(1e-10));
  CHECK(copula_for(lognormal, unit_uniform(), 0.6, true) == Approx(2 * std::sin(pi * 0.1)));
  // Sheppard's formula, and the biserial correlation.
  CHECK(copula_for(coin, coin, 0.9) == Approx(std::sin(pi * 0.9 / 2)).epsilon(1e-9));
  CHECK(copula_for(coin, coin, -0.3, true) == Approx(std::sin(pi * -0.3 / 2)).epsilon(1e-9));
  CHECK(copula_for(coin, unit_normal(), 0.4) == Approx(0.4 * std::sqrt(pi / 2)).epsilon(1e-9));
}

TEST_CASE("Truncated draws show the stated correlation") {
  const Distribution half{Family::normal, {0, 1}, 0};
  const MatrixXd values = Sampler{{{"a", half}, {"b", half}}, {{"a", "b", -0.7}}}.draw({}, {0, 200000});
  CHECK(pearson(values, 0, 1) ==
        Approx(-0.7).margin(0.005));  // Five standard errors; unadjusted gives -0.615.
}

TEST_CASE("Correlations that cannot be drawn are refused by name") {
  const Distribution skewed{Family::lognormal, {1, 2}};
  CHECK_THROWS_WITH(copula_for(skewed, skewed, -0.6), Says("'a' and 'b'") && Says("between -0.2 and 1"));
  CHECK_THROWS_WITH(copula_for(unit_uniform(), unit_normal(), 0.99), Says("0.9772"));  // sqrt(3 / pi)
  CHECK_THROWS_WITH(copula_for(skewed, skewed, -1.3), Says("between -1 and 1"));
  CHECK_THROWS_WITH(copula_for({Family::student_t, {0, 1, 2}}, skewed, 0.1), Says("no finite variance"));
  const std::vector<Variable> three{{"a", unit_normal()}, {"b", unit_normal()}, {"c", unit_normal()}};
  CHECK_THROWS_WITH(Sampler(three, {{"a", "b", 0.9}, {"a", "c", 0.9}, {"b", "c", -0.9}}),
                    Says("positive definite") && Says("'b' and 'c' (-0.9)"));
  CHECK_THROWS_WITH(Sampler(three, {{"a", "b", 0.71}, {"a", "c", 0.71}}),
                    Says("counts as 0"));  // Over sqrt(1/2)
  CHECK_NOTHROW(Sampler(three, {{"a", "b", 0.7}, {"a", "c", 0.7}}));
}

TEST_CASE("A row is the same in any block and on any number of threads") {
  const Sampler sampler = mixed_sampler();
  for (const Design design : {Design::random, Design::latin, Design::sobol}) {
    const Plan plan{design, 7, 3001};
    const MatrixXd whole = sampler.draw(plan, {0, 3001, 3}, 1);
    CHECK(whole == sampler.draw(plan, {0, 3001, 3}, 3));
    Stream random{1, "test"};
    for (int trial = 0; trial < 30; ++trial) {
      const auto machine = static_cast<Eigen::Index>(random.below(3001));
      const auto run = static_cast<std::uint32_t>(random.below(3));
      REQUIRE(sampler.draw(plan, {static_cast<std::uint64_t>(machine), 1, 1, run}) ==
              whole.row(3 * machine + run));
    }
    CHECK(whole(0, 0) == whole(2, 0));
    CHECK(whole(0, 1) != whole(2, 1));
    CHECK(pearson(whole, 0, 1) == Approx(0.5).margin(0.06));
    CHECK(whole != sampler.draw({design, 8, 3001}, {0, 3001, 3}));
  }
}

TEST_CASE("Adding or moving a parameter changes no other draw") {
  const Sampler before = mixed_sampler();
  std::vector<Variable> variables = before.variables();
  variables.push_back({"new", unit_normal()});
  std::ranges::reverse(variables);
  const MatrixXd after = Sampler{variables, {{"gain", "wind", 0.5}}}.draw({}, {0, 50, 2});
  const MatrixXd values = before.draw({}, {0, 50, 2});
  for (Eigen::Index i = 0; i < 4; ++i) CHECK(column_of(values, i) == column_of(after, 4 - i));
}

TEST_CASE("Each replicate of a design fills every stratum once") {
  const Sampler sampler{{{"a", unit_uniform()}, {"b", unit_uniform()}}, {}};
  const auto cells = [&](Design design, std::uint64_t machines, int replicate, int across, int down) {
    const MatrixXd values = sampler.draw({design, 3, machines}, {0, machines});
    std::set<std::pair<int, int>> filled;
    for (Eigen::Index row = replicate; row < values.rows(); row += replicates) {
      filled.emplace(static_cast<int>(values(row, 0) * across), static_cast<int>(values(row, 1) * down));
    }
    return filled.size();
  };
  CHECK(cells(Design::latin, 1000, 0, 63, 1) == 63);
  CHECK(cells(Design::latin, 1000, 15, 1, 62) == 62);
  // The first two coordinates of Sobol's sequence are a (0, 2)-sequence, and scrambling keeps that.
  for (int across = 1; across <= 256; across *= 2)
    CHECK(cells(Design::sobol, 4096, 5, across, 256 / across) == 256);
}

TEST_CASE("Designs are unbiased, and beat random draws on a smooth mean") {
  const Sampler sampler{{{"a", unit_uniform()}, {"b", unit_uniform()}, {"c", unit_uniform()}}, {}};
  const auto rms_error = [&](Design design) {
    double squares = 0;
    for (std::uint64_t seed = 0; seed < 30; ++seed) {
      const MatrixXd x = sampler.draw({design, seed, 4096}, {0, 4096});
      squares += std::pow(x.col(0).dot(x.col(2)) / 4096 - 0.25, 2);
    }
    return std::sqrt(squares / 30);
  };
  // The product has variance 7/144, of which 1/144 is not additive.
  CHECK(rms_error(Design::random) == Approx(std::sqrt(7.0) / 12 / 64).epsilon(0.4));
  CHECK(rms_error(Design::latin) == Approx(1.0 / 12 / 64).epsilon(0.4));
  CHECK(rms_error(Design::sobol) < 0.2 / 12 / 64);
}

TEST_CASE("The columns of a table are drawn by whole rows") {
  const Sampler sampler{{{"a", listed(Family::samples, {3, 1, 2}, "t")},
                         {"other", unit_normal()},
                         {"b", listed(Family::samples, {30, 10, 20}, "t")}},
                        {}};
  const MatrixXd values = sampler.draw({}, {0, 3000});
  CHECK(values.col(2) == 10 * values.col(0));
  CHECK(values.col(0).mean() == Approx(2).margin(0.075));
  CHECK(sampler.groups() == std::vector<std::vector<Eigen::Index>>{{0, 2}, {1}});
  CHECK(sampler.from_normals(sampler.to_normals(values)).col(2) == values.col(2));
}

TEST_CASE("Normals map to values and back, and the density has its copula") {
  const Sampler sampler = mixed_sampler();
  MatrixXd normals(100, 4);
  Key{1, "test"}.normals(0, 0, {normals.data(), 400});
  CHECK(sampler.to_normals(sampler.from_normals(normals)).isApprox(normals, 1e-9));
  CHECK(sampler.from_normals(MatrixXd::Zero(1, 4)).isApprox(sampler.medians(), 1e-10));

  const Sampler pair{{{"a", unit_normal()}, {"b", unit_normal()}}, {{"a", "b", 0.6}}};
  const double bivariate = -(1 - 2 * 0.6 * 2 + 4) / (2 * 0.64) - std::log(2 * std::numbers::pi * 0.8);
  CHECK(pair.log_density(MatrixXd{{1.0, 2.0}})[0] == Approx(bivariate).epsilon(1e-12));
}

TEST_CASE("A stream reads the same numbers as its key") {
  std::vector<double> bulk(7);
  Key{5, "purpose"}.uniforms(2, 1, bulk);
  Stream stream{5, "purpose", 2};
  stream.uniform();
  for (const double number : bulk) CHECK(stream.uniform() == number);
}
