#include "expr/calculus.hpp"

#include <Eigen/Core>
#include <cmath>
#include <random>

#include "expr/arithmetic.hpp"
#include "expr/linear.hpp"
#include "expr/reassociate.hpp"
#include "support/catch.hpp"

namespace uq::expr {
namespace {

double value_at(Expr x, std::vector<double> variables) {
  return Evaluation([&](int index) { return variables[index]; })(x);
}

TEST_CASE("Equal expressions are one node, and folding keeps NaN") {
  Graph graph;
  const Expr x = graph.variable(Pace::continuous);
  const Expr k = graph.variable(Pace::run);
  CHECK((x * k + 1).same(1 + k * x));
  CHECK((x * (graph.constant(3) - 2) + 0).same(x));
  CHECK(holds(number(x < k)).same(x < k));
  CHECK((2 * k).pace() == Pace::run);
  CHECK(std::isnan(value_at(0 * x, {not_a_number})));
}

TEST_CASE("The derivative of every function matches a central difference") {
  Graph graph;
  const Expr x = graph.variable(Pace::continuous);
  for (std::size_t i = 0; i < functions().size(); ++i) {
    const auto function = static_cast<Function>(i);
    const Expr first = function == Function::acosh ? 1 + x : x;
    const Expr y = call(function, first, info(function).arguments == 2 ? 0.1 + x * x / 2 : Expr{});
    const double difference = (value_at(y, {0.60001}) - value_at(y, {0.59999})) / 2e-5;
    INFO(info(function).name);
    CHECK(value_at(Derivative(x)(y), {0.6}) ==
          Approx(difference).epsilon(1e-7));  // The difference is good to 1e-9.
  }
}

TEST_CASE("Guards on one quantity share a core, however they are written") {
  Graph graph;
  const Expr x = graph.variable(Pace::continuous);
  const Expr y = graph.variable(Pace::continuous);
  const Expr k = graph.variable(Pace::run);
  const Affine first = separate(x - y - k, Pace::tick);
  const Affine second = separate(2 * (k + y) - x * 2, Pace::tick);
  CHECK(first.core.same(second.core));
  CHECK(first.level.same(second.level));
  CHECK(second.scale == -2 * first.scale);
}

TEST_CASE("Streamlining moves a value by rounding only, and gathers what changes seldom") {
  Graph graph;
  const Expr x = graph.variable(Pace::continuous);
  const Expr a = graph.variable(Pace::run);
  const Expr b = graph.variable(Pace::run);
  const Expr plain = a * -x / b * 3 - x * x;
  const Expr quick = Reassociate()(plain);
  CHECK(value_at(quick, {0.7, 1.3, 2.9}) == Approx(value_at(plain, {0.7, 1.3, 2.9})).epsilon(1e-15));
  const auto moves = [](Expr node) { return !node.is_leaf() && node.pace() == Pace::continuous; };
  CHECK(std::ranges::count_if(nodes_under(std::span(&quick, 1)), moves) <= 3);
}

TEST_CASE("Elimination solves a random sparse system") {
  constexpr int size = 30;
  std::mt19937 random(GENERATE(1, 2, 3));
  std::uniform_real_distribution<double> uniform(-1, 1);
  Graph graph;
  Eigen::MatrixXd dense = 8 * Eigen::MatrixXd::Identity(size, size);
  for (int i = 0; i < 3 * size; ++i) dense(random() % size, random() % size) += uniform(random);
  const Eigen::VectorXd truth = Eigen::VectorXd::LinSpaced(size, -1, 2);
  SparseMatrix sparse(size);
  std::vector<Expr> right;
  for (int row = 0; row < size; ++row) {
    right.push_back(graph.constant(dense.row(row).dot(truth)));
    for (int column = 0; column < size; ++column) {
      if (dense(row, column) != 0) sparse[row][column] = graph.constant(dense(row, column));
    }
  }
  const std::vector<Expr> found = Elimination(sparse, choose_pivots(pattern_of(sparse))).solve(right);
  for (int row = 0; row < size; ++row) CHECK(found[row].value() == Approx(truth[row]).margin(1e-14));
}

}  // namespace
}  // namespace uq::expr
