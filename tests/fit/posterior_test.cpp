#include "fit/posterior.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "support/catch.hpp"

namespace uq::fit {
namespace {

using Pair = std::array<double, 2>;

/// A posterior of two variables, with two observations whose errors have an sd of 1.
struct Shape {
  std::string name;
  std::vector<Variable> variables;
  std::function<Pair(double a, double b)> residuals;
  /// From the square of side 2 about 0 to all that matters of the plane, so that a grid resolves the valley.
  std::function<Pair(double u, double v)> chart;
};

Variable normal_prior(double mean, double sd) { return {.start = mean, .prior_mean = mean, .prior_sd = sd}; }

/// b lies within about `width` of `floor`(a).
Shape valley(const std::string& name, Variable b, double width, const std::function<double(double)>& floor) {
  return {name,
          {normal_prior(0, 1), std::move(b)},
          [=](double x, double y) { return Pair{(y - floor(x)) / width, 0}; },
          [=](double u, double v) { return Pair{6 * u, floor(6 * u) + 6 * width * v}; }};
}

std::vector<Shape> hard_shapes() {
  const auto square = [](double a) { return a * a; };
  const auto cube = [](double a) { return a * a * a; };
  return {
      valley("wide banana", {}, 2, square),
      valley("banana", {}, 0.05, square),
      valley("wide cubic", {}, 4, cube),
      valley("rising", {}, 0.7, [](double a) { return std::exp(a); }),
      valley("cubic", normal_prior(0, 1000), 0.15, cube),
      valley("thin cubic", {}, 0.01, cube),
      valley("late bend", {}, 0.1, [](double a) { return std::pow(a / 1.5, 7); }),
      {"funnel",
       {normal_prior(0, 1.5), normal_prior(0, 30)},
       [](double a, double b) { return Pair{b * std::exp(-a), 0}; },
       [](double u, double v) { return Pair{8 * u, 6 * v * std::min(std::exp(8 * u), 30.0)}; }},
      {"ridge",
       {{2, 0.1, 10}, {2, 0.01, 20}},
       [](double a, double b) { return Pair{(a * b - 1) / 0.02, 0}; },
       [](double u, double v) { return Pair{std::pow(10, u), (1 + 0.12 * v) / std::pow(10, u)}; }},
      {"ring",
       {normal_prior(1, 2), normal_prior(0.5, 2)},
       [](double a, double b) { return Pair{(std::hypot(a, b) - 2) / 0.05, 0}; },
       [](double u, double v) {
         return Pair{(2 + 0.3 * v) * std::cos(M_PI * u), (2 + 0.3 * v) * std::sin(M_PI * u)};
       }},
      {"two modes",
       {normal_prior(1, 1.5), normal_prior(0, 10)},
       [](double a, double b) { return Pair{(a * a - 4) / 0.2, (b - a) * std::exp(a)}; },
       [](double u, double v) { return Pair{2.5 * u, 2.5 * u + 6 * v * std::exp(-2.5 * u)}; }},
      {"many modes",
       {normal_prior(0.3, 1), {}},
       [](double a, double b) { return Pair{std::sin(8 * a) / 0.1, (b - a) / 0.3}; },
       [](double u, double v) { return Pair{5 * u, 5 * u + 1.8 * v}; }},
  };
}

Problem problem_of(const Shape& shape) {
  Problem problem{
      .variables = shape.variables, .channels = {{.spread = 20, .noise = 1}}, .blocks = {{2, {0}}}};
  problem.residuals = [residuals = shape.residuals](const MatrixXd& points, double /*span*/) {
    MatrixXd all(2, points.cols());
    const double* in = points.data();
    double* out = all.data();
    for (Index i = 0, count = points.size(); i < count; i += 2) {
      const Pair pair = residuals(in[i], in[i + 1]);
      out[i] = pair[0];
      out[i + 1] = pair[1];
    }
    return all;
  };
  return problem;
}

/// A lattice rule on a shape's chart.
class Quadrature {
 public:
  explicit Quadrature(const Shape& shape) {
    constexpr int along = 6000;
    constexpr int across = 48;
    constexpr double step = 1e-7;
    for (int i = 0; i < along; ++i) {
      for (int k = 0; k < across; ++k) {
        const double u = 2 * (i + std::fmod(0.618034 * k, 1)) / along - 1;
        // Staggered, so that no two cells lie at the same value.
        const double v = 2 * (k + std::fmod(0.618034 * i, 1)) / across - 1;
        const Pair at = shape.chart(u, v);
        const Pair by_u = shape.chart(u + step, v);
        const Pair by_v = shape.chart(u, v + step);
        const Pair left = shape.residuals(at[0], at[1]);
        double cost = left[0] * left[0] + left[1] * left[1];
        for (const int j : {0, 1}) {
          const Variable& variable = shape.variables[j];
          if (variable.prior_sd > 0) cost += std::pow((at[j] - variable.prior_mean) / variable.prior_sd, 2);
        }
        const double area = (by_u[0] - at[0]) * (by_v[1] - at[1]) - (by_u[1] - at[1]) * (by_v[0] - at[0]);
        cells_.push_back({at[0], at[1], std::abs(area) * std::exp(-cost / 2)});
        total_ += cells_.back()[2];
      }
    }
  }

  [[nodiscard]] double share_below(Index j, double value) const {
    double mass = 0;
    for (const auto& cell : cells_) mass += cell[j] < value ? cell[2] : 0;
    return mass / total_;
  }

 private:
  std::vector<std::array<double, 3>> cells_;
  double total_ = 0;
};

Posterior sampled(const Problem& problem, std::uint64_t seed = 1) {
  return posterior(problem, least_squares(problem, {.reach = Reach::thorough, .seed = seed}), {.seed = seed});
}

/// The largest error of the share beyond an end of a 95 % interval, in the sds that `effective` implies.
double worst_end(const Posterior& found, const Quadrature& exact) {
  double worst = 0;
  for (const Index j : {0, 1}) {
    std::vector<double> draws(found.points.row(j).begin(), found.points.row(j).end());
    std::ranges::sort(draws);
    for (const double share : {0.025, 0.975}) {
      const double end = draws[static_cast<std::size_t>(share * static_cast<double>(draws.size()))];
      worst = std::max(worst, std::abs(exact.share_below(j, end) - share));
    }
  }
  return worst / std::sqrt(0.025 * 0.975 / found.convergence.effective);
}

TEST_CASE("The sampler reaches the ends of bent, pinched and split posteriors", "[long]") {
  for (const Shape& shape : hard_shapes()) {
    INFO(shape.name);
    const Posterior found = sampled(problem_of(shape));
    CHECK(found.converged());
    CHECK(worst_end(found, Quadrature{shape}) < 4);  // Chance takes one of the 48 ends so far once in 300.
  }
}

TEST_CASE("Over 20 seeds, a sampler that has converged is as right as it says", "[.slow]") {
  int converged = 0;
  int wrong = 0;
  for (const Shape& shape : hard_shapes()) {
    const Quadrature exact{shape};
    for (std::uint64_t seed = 1; seed <= 20; ++seed) {
      const Posterior found = sampled(problem_of(shape), seed);
      if (!found.converged()) continue;
      ++converged;
      wrong += worst_end(found, exact) > 3 ? 1 : 0;
    }
  }
  CHECK(converged >= 230);
  CHECK(wrong <= 8);  // With 4 ends in each of 240, independent draws would give about 3.
}

TEST_CASE("The evidence of a bent valley is that of its closed form") {
  // Over b, the likelihood integrates to 0.15 / sqrt(2 pi), and b's prior is nearly level at 1 / (1000 sqrt(2
  // pi)).
  const Shape shape = valley("cubic", normal_prior(0, 1000), 0.15, [](double a) { return a * a * a; });
  CHECK(sampled(problem_of(shape)).log_evidence == Approx(std::log(0.15 / (2000 * M_PI))).margin(0.05));
}

TEST_CASE("A valley too thin to follow is sampled rightly or not called converged", "[long]") {
  const Shape shape = valley("hair", {}, 1e-6, [](double a) { return std::sin(3 * a) + a * a * a; });
  const Posterior found = sampled(problem_of(shape));
  CHECK((!found.converged() || worst_end(found, Quadrature{shape}) < 4));
}

TEST_CASE("A posterior without an end, or cut short by failures, has not converged") {
  Shape shape{"plateau", {{1, 0}, normal_prior(0, 1)}, [](double a, double b) {
                return Pair{3 * (std::exp(-a) - 0.4), b};
              }};
  CHECK(sampled(problem_of(shape)).open);
  const auto sum = [](double a, double b) { return Pair{a + b - 3, 0}; };
  CHECK(sampled(problem_of({"sum", {{1}, {1}}, sum})).open);
  shape.variables[0].high = 50;
  CHECK(sampled(problem_of(shape)).converged());

  const auto failing_above = [&](double wall) {
    shape.residuals = [=](double a, double b) { return Pair{a > wall ? std::nan("") : a - 10, b}; };
    return sampled(problem_of(shape));
  };
  CHECK(failing_above(11).blocked);
  CHECK(failing_above(14).converged());
}

TEST_CASE("Minima that follow different channels are weighed with the noise that suits each") {
  // At a = 1 the channels miss by 0.3 and 0.3, and at a = -1 by 0.001 and 1. The second has the larger sum of
  // squares, but with 6 readings of each it is more probable by 6 ln(90) = 27, less 5 for being narrow.
  Problem problem{.variables = {{1, -3, 3}}, .channels = {{1}, {1}}, .blocks = {{6, {0, 1}}}};
  problem.residuals = [](const MatrixXd& points, double /*span*/) {
    MatrixXd residuals(12, points.cols());
    for (Index i = 0; i < points.cols(); ++i) {
      const double a = points(0, i);
      for (Index k = 0; k < 12; ++k) {
        const double miss = k < 6 ? (a > 0 ? 0.3 : 0.001) : (a > 0 ? 0.3 : 1);
        residuals(k, i) = 5 * (a * a - 1) + (k % 2 == 0 ? miss : -miss);
      }
    }
    return residuals;
  };
  const Posterior found = sampled(problem);
  CHECK(found.converged());
  CHECK(found.points.maxCoeff() < 0);
}

}  // namespace
}  // namespace uq::fit
