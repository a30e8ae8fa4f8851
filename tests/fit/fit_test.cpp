#include <cmath>
#include <numbers>

#include "fit/draws.hpp"
#include "fit/linear.hpp"
#include "fit/posterior.hpp"
#include "sampling/random.hpp"
#include "support/catch.hpp"

namespace uq::fit {
namespace {

using Eigen::ArrayXd;
using Curve = std::function<ArrayXd(const VectorXd& values, const ArrayXd& x)>;

/// Fits `curve` to `y`, as one table or one trace.
Problem curve_problem(const Curve& curve, const ArrayXd& x, const ArrayXd& y, std::vector<Variable> variables,
                      bool trace = false) {
  Problem problem{.variables = std::move(variables),
                  .channels = {{std::sqrt((y - y.mean()).square().mean())}},
                  .blocks = {{x.size(), {0}, {}, trace}}};
  problem.residuals = [=, block = problem.blocks[0]](const MatrixXd& points, double span) {
    const Index kept = block.kept(span);
    MatrixXd residuals(kept, points.cols());
    for (Index i = 0; i < points.cols(); ++i)
      residuals.col(i) = curve(points.col(i), x.head(kept)) - y.head(kept);
    return residuals;
  };
  return problem;
}

ArrayXd line(const VectorXd& b, const ArrayXd& x) { return b(0) + b(1) * x; }

/// First-order noise of unit variance, in which neighbours have the correlation `memory`.
ArrayXd noise(Index count, double memory, std::uint64_t seed) {
  sampling::Stream random{seed, "test noise"};
  ArrayXd values(count);
  double value = random.normal();
  for (double& out : values) out = value = memory * value + std::sqrt(1 - memory * memory) * random.normal();
  return values;
}

double sd_of(const Estimate& estimate, Index j) { return std::sqrt(estimate.covariance(j, j)); }

TEST_CASE("A straight line gets the textbook's values and covariance") {
  const ArrayXd x = ArrayXd::LinSpaced(30, 1, 9);
  const ArrayXd y = 2 + 0.5 * x + 0.1 * noise(30, 0, 1);
  const double sxx = (x - x.mean()).square().sum();
  const double slope = ((x - x.mean()) * y).sum() / sxx;
  const double intercept = y.mean() - slope * x.mean();
  const double variance = (y - intercept - slope * x).square().sum() / 28;

  const Estimate estimate = least_squares(curve_problem(line, x, y, {{0}, {0}}));
  REQUIRE(estimate.outcome == Estimate::Outcome::converged);
  CHECK(estimate.at(0) == Approx(intercept).epsilon(1e-8));
  CHECK(estimate.at(1) == Approx(slope).epsilon(1e-8));
  CHECK(estimate.covariance(1, 1) == Approx(variance / sxx).epsilon(1e-6));
  CHECK(estimate.covariance(0, 1) == Approx(-x.mean() * variance / sxx).epsilon(1e-6));
  CHECK(estimate.combinations.empty());
}

TEST_CASE("A fit ends exactly on a bound, at the best values that the bound allows") {
  const ArrayXd x = ArrayXd::LinSpaced(30, 100, 109);  // So far from 0 that the two values are tightly tied.
  const ArrayXd y = 2 - 0.005 * x + 0.01 * noise(30, 0, 2);
  const Problem problem = curve_problem(line, x, y, {{-5}, {1, 0}});
  const Estimate estimate = least_squares(problem);
  CHECK(estimate.at(1) == 0);
  CHECK(estimate.at(0) == Approx(y.mean()).epsilon(1e-9));

  REQUIRE(form_of(problem, estimate) == Form::bounded);
  const MatrixXd draws = draws_around(problem, estimate, Form::bounded, {.particles = 800});
  CHECK(draws.row(1).minCoeff() >= 0);
  // Far in a normal tail, the excess over the bound is nearly exponential, with mean sd^2 / distance.
  const double free_slope = ((x - x.mean()) * y).sum() / (x - x.mean()).square().sum();
  CHECK(draws.row(1).mean() == Approx(estimate.covariance(1, 1) / -free_slope).epsilon(0.25));
}

TEST_CASE("A frequency is found from a start that is off by a factor of two") {
  const Curve wave = [](const VectorXd& b, const ArrayXd& t) -> ArrayXd {
    return b(0) * (-b(2) * t).exp() * (b(1) * t).cos();
  };
  const ArrayXd t = ArrayXd::LinSpaced(500, 0, 20);
  const ArrayXd y = wave(Eigen::Vector3d{1, 6, 0.05}, t) + 0.01 * noise(500, 0, 3);
  for (const double start : {3.0, 12.0}) {
    Problem problem = curve_problem(wave, t, y, {{0.7}, {start}, {0}}, true);
    problem.accuracy = 1e-10;
    const Estimate estimate = least_squares(problem);
    CHECK(std::abs(estimate.at(1) - 6) < 4 * sd_of(estimate, 1));
    CHECK(estimate.starts == 1);  // The growing span alone does it.
  }
}

TEST_CASE("Of two equally good minima, that nearer the start is kept and the other is named") {
  const Curve square = [](const VectorXd& b, const ArrayXd& x) -> ArrayXd { return b(0) * b(0) * x; };
  const ArrayXd x = ArrayXd::LinSpaced(12, 1, 3);
  const ArrayXd y = 4 * x + 0.01 * noise(12, 0, 4);
  for (const double start : {-0.5, 7.0}) {
    const Estimate estimate = least_squares(curve_problem(square, x, y, {{start, -10, 10}}));
    CHECK(estimate.at(0) == Approx(std::copysign(2, start)).epsilon(1e-3));
    REQUIRE(estimate.rivals.size() == 1);
    CHECK(estimate.rivals[0].at(0) == Approx(-estimate.at(0)).epsilon(1e-4));
  }
}

TEST_CASE("Values that only matter as a ratio, or not at all, are named and stay near the start") {
  const Curve ratio = [](const VectorXd& b, const ArrayXd& x) -> ArrayXd { return b(0) / b(1) * x + b(2); };
  const ArrayXd x = ArrayXd::LinSpaced(20, 0, 3);
  const Estimate estimate =
      least_squares(curve_problem(ratio, x, 3 * x + 1 + 0.01 * noise(20, 0, 5), {{2}, {1}, {0}, {7}}));
  CHECK(estimate.at(0) / estimate.at(1) == Approx(3).epsilon(0.01));
  CHECK(estimate.at(0) ==
        Approx(30.0 / 13).epsilon(0.02));  // The point of a = 3 b nearest (2, 1), in shares of each.
  CHECK(estimate.at(3) == Approx(7).epsilon(1e-3));
  REQUIRE(estimate.combinations.size() == 2);
  CHECK(estimate.combinations[0].variables == std::vector<Index>{0, 1});
  CHECK(estimate.combinations[1].variables == std::vector<Index>{3});
  CHECK(estimate.combinations[0].idle);
  CHECK(sd_of(estimate, 2) < 0.01);
}

TEST_CASE("A search that ends against failures has not converged, unless the minimum lies before them") {
  const ArrayXd x = ArrayXd::LinSpaced(20, 1, 3);
  const ArrayXd y = 1 + 2 * x + 0.01 * noise(20, 0, 12);
  for (const double accuracy : {1e-15, 1e-8}) {
    const auto ending = [&](double wall, double max) {
      const Curve walled = [=](const VectorXd& b, const ArrayXd& at) -> ArrayXd {
        return line(b, at) + (b(1) > wall ? std::nan("") : 0);
      };
      Problem problem = curve_problem(walled, x, y, {{0}, {1, -infinity, max}});
      problem.accuracy = accuracy;
      return least_squares(problem).outcome;
    };
    CHECK(ending(1, infinity) == Estimate::Outcome::blocked);
    CHECK(ending(1.5, infinity) == Estimate::Outcome::blocked);
    CHECK(ending(1.98, infinity) == Estimate::Outcome::blocked);
    CHECK(ending(2.03, infinity) == Estimate::Outcome::converged);
    CHECK(ending(1.5, 1.5) == Estimate::Outcome::converged);
  }
}

TEST_CASE("A search that starts on a plateau and stays there has not converged") {
  const Curve decay = [](const VectorXd& b, const ArrayXd& t) -> ArrayXd {
    return (-b(0) * t).exp() + (b.size() > 1 ? b(1) : 0);
  };
  const ArrayXd t = ArrayXd::LinSpaced(20, 1, 3);
  const ArrayXd y = (-t).exp() + 0.001 * noise(20, 0, 13);
  const auto ending = [&](std::vector<Variable> variables) {
    return least_squares(curve_problem(decay, t, y, std::move(variables)), {.reach = Reach::nearest}).outcome;
  };
  CHECK(ending({{1e4}}) == Estimate::Outcome::stuck);
  CHECK(ending({{1e4}, {0.1}}) == Estimate::Outcome::stuck);
  CHECK(ending({{2}, {0.1}}) == Estimate::Outcome::converged);
}

TEST_CASE("With as many values as observations, the errors must be stated") {
  const ArrayXd x = ArrayXd::LinSpaced(2, 0, 1);
  Problem problem = curve_problem(line, x, 1 + x, {{0}, {0}});
  CHECK(least_squares(problem).outcome == Estimate::Outcome::no_freedom);
  problem.channels[0].noise = 0.1;
  CHECK(sd_of(least_squares(problem), 1) == Approx(0.1 * std::sqrt(2)).epsilon(1e-6));
}

TEST_CASE("Margins hold the truth although the noise is correlated") {
  const Curve swing = [](const VectorXd& b, const ArrayXd& t) -> ArrayXd {
    return b(0) + b(1) * (6 * t).sin();
  };
  const ArrayXd t = ArrayXd::LinSpaced(400, 0, 8);
  for (const double memory : {0.0, 0.9}) {
    int held = 0;
    int held_if_independent = 0;
    for (std::uint64_t rig = 0; rig < 100; ++rig) {
      const ArrayXd y = swing(Eigen::Vector2d{1, 2}, t) + 0.02 * noise(400, memory, rig);
      const Estimate estimate =
          least_squares(curve_problem(swing, t, y, {{1}, {2}}, true), {.reach = Reach::nearest});
      const ArrayXd squares = (estimate.at - Eigen::Vector2d{1, 2}).array().square() / 3.84;
      held += (squares < estimate.covariance.diagonal().array()).count();
      held_if_independent += (squares < estimate.independent_covariance.diagonal().array()).count();
    }
    CHECK(held >= 180);  // 190 are expected, with an sd of 3.
    CHECK(held <= 198);
    CHECK((held_if_independent < 120) == (memory > 0));
  }
}

TEST_CASE("The sampler finds the moments, the shares and the mass of two separate modes") {
  // 0.3 N(-4, 0.5^2) + 0.7 N(3, 1) in the first variable and N(0, 2^2) in the second, times e^5.
  const auto target = [](const MatrixXd& points) -> VectorXd {
    const ArrayXd x = points.row(0);
    const ArrayXd modes = 0.6 * (-2 * (x + 4).square()).exp() + 0.7 * (-0.5 * (x - 3).square()).exp();
    return 5 + modes.log() - points.row(1).transpose().array().square() / 8 - std::log(4 * std::numbers::pi);
  };
  const Population population = sample(target, {{Eigen::Vector2d{0, 5}, 400 * MatrixXd::Identity(2, 2)}}, {});
  REQUIRE(population.convergence.reached());
  CHECK(population.stages > 1);
  const double error = 1 / std::sqrt(population.convergence.effective);
  CHECK((population.points.row(0).array() < -1).cast<double>().mean() ==
        Approx(0.3).margin(4 * 0.46 * error));
  CHECK(sample_covariance(population.points)(1, 1) == Approx(4).epsilon(4 * 1.42 * error));
  CHECK(population.log_evidence == Approx(5).margin(0.15));
}

TEST_CASE("A normal mean under a normal prior has the conjugate posterior and evidence") {
  const Curve level = [](const VectorXd& b, const ArrayXd& x) -> ArrayXd { return b(0) + 0 * x; };
  const ArrayXd y = 1.5 + 0.5 * noise(6, 0, 7);
  Problem problem = curve_problem(level, y, y, {{.start = 1, .prior_mean = 1, .prior_sd = 0.3}});
  problem.channels[0].noise = 0.5;
  const double variance = 1 / (6 / 0.25 + 1 / 0.09);
  const double mean = variance * (y.sum() / 0.25 + 1 / 0.09);
  const double log_evidence = -3 * std::log(2 * std::numbers::pi * 0.25) + 0.5 * std::log(variance / 0.09) -
                              0.5 * (y.square().sum() / 0.25 + 1 / 0.09 - mean * mean / variance);
  const Estimate estimate = least_squares(problem);
  CHECK(estimate.at(0) == Approx(mean).epsilon(1e-7));
  CHECK(estimate.covariance(0, 0) == Approx(variance).epsilon(1e-6));
  const Population population = posterior(problem, estimate, {});
  CHECK(population.points.mean() ==
        Approx(mean).margin(4 * std::sqrt(variance / population.convergence.effective)));
  CHECK(sample_covariance(population.points)(0) == Approx(variance).epsilon(0.1));
  CHECK(population.log_evidence == Approx(log_evidence).margin(0.03));
}

TEST_CASE("Draws follow a curved valley") {
  // The product is known far better than either factor, so the draws must lie along a hyperbola.
  const Curve product_and_factor = [](const VectorXd& b, const ArrayXd& x) -> ArrayXd {
    return b(0) * b(1) + 0.01 * b(0) * x;
  };
  const ArrayXd x = ArrayXd::LinSpaced(40, -1, 1);
  const Problem problem =
      curve_problem(product_and_factor, x, 6 + 0.02 * x + 0.01 * noise(40, 0, 8), {{2}, {3}});
  const Estimate estimate = least_squares(problem);
  REQUIRE(form_of(problem, estimate) == Form::curved);
  const MatrixXd draws = draws_around(problem, estimate, Form::curved, {.particles = 400});
  CHECK(std::sqrt(sample_covariance(draws.row(0).cwiseProduct(draws.row(1)))(0)) < 2 * 0.01 / std::sqrt(40));
  CHECK(std::sqrt(sample_covariance(draws)(0, 0)) == Approx(sd_of(estimate, 0)).epsilon(0.2));

  // With flat priors the posterior follows the same valley.
  const Population population = posterior(problem, estimate, {.particles = 1000});
  CHECK(std::sqrt(sample_covariance(population.points)(0, 0)) == Approx(sd_of(estimate, 0)).epsilon(0.3));
}

TEST_CASE("Balanced draws have the centre for their medians, and keep their spread") {
  MatrixXd points(3, 1000);
  points.row(0) = noise(1000, 0, 9);
  points.row(1) = points.row(0) + 0.01 * noise(1000, 0, 10).matrix().transpose();
  points.row(2) = noise(1000, 0, 11);
  const MatrixXd before = sample_covariance(points);
  balance_about(VectorXd::Zero(3), points);
  CHECK(medians_of(points).isZero(0));
  CHECK((sample_covariance(points) - before).cwiseAbs().maxCoeff() < 0.06);
}

}  // namespace
}  // namespace uq::fit
