#include "kernel/kernel.hpp"

#include <bit>
#include <boost/align/aligned_allocator.hpp>
#include <cmath>
#include <cstdlib>
#include <numbers>
#include <random>

#include "expr/arithmetic.hpp"
#include "expr/fold.hpp"
#include "kernel/looped_lu.hpp"
#include "kernel/lowered.hpp"
#include "kernel/maths.hpp"
#include "support/catch.hpp"

namespace uq::kernel {
namespace {

using expr::Expr;
using Columns = std::vector<std::vector<double>>;

Target target_named(const char* name) {
  setenv("UQ_CPU", name, 1);
  Target target = Target::host();
  unsetenv("UQ_CPU");
  return target;
}

/// Runs a kernel on columns of values for its first variables, and gives every variable afterwards.
Columns run(const expr::Graph& graph, Library& library, const Target& target, const Columns& inputs) {
  const std::size_t lanes = target.lanes;
  const std::size_t rows = inputs[0].size();
  const std::size_t stride = library.slots() * lanes;
  const std::size_t blocks = rows / lanes + 1;
  std::vector<double, boost::alignment::aligned_allocator<double, 64>> memory(blocks * stride);
  const auto cell = [&](std::size_t variable, std::size_t row) -> double& {
    return memory[row / lanes * stride + variable * lanes + row % lanes];
  };
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    for (std::size_t row = 0; row < rows; ++row) cell(i, row) = inputs[i][row];
  }
  for (std::size_t block = 0; block < blocks; block += 64) {
    const BlockSet present = ~BlockSet{0} >> (64 - std::min<std::size_t>(blocks - block, 64));
    for (const BlockSet some : {present & 0x9249249249249249, present & ~0x9249249249249249}) {
      if (some != 0) library[0](&memory[block * stride], some, static_cast<std::int64_t>(stride));
    }
  }
  Columns results(graph.variable_count(), std::vector<double>(rows));
  for (std::size_t i = 0; i < results.size(); ++i) {
    for (std::size_t row = 0; row < rows; ++row) results[i][row] = cell(i, row);
  }
  return results;
}

bool identical(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

/// Likewise, first in unoptimised code and then, once it has been counted as busy, in optimised code, which
/// must agree.
Columns run(expr::Graph& graph, const Source& source, const Target& target, const Columns& inputs) {
  Library library(graph, {Sequence{source}}, target, Tier::unoptimised);
  const Function first = library[0];
  const Columns unoptimised = run(graph, library, target, inputs);
  std::array<std::uint64_t, 1> calls{1000000};
  library.count(calls);
  REQUIRE(library[0] != first);
  const Columns optimised = run(graph, library, target, inputs);
  CHECK(std::ranges::equal(unoptimised, optimised,
                           [](const auto& a, const auto& b) { return std::ranges::equal(a, b, identical); }));
  return optimised;
}

void check_against_plain(const Source& source, const Columns& inputs, const Columns& results) {
  int wrong = 0;
  std::size_t finite = 0;
  for (std::size_t row = 0; row < inputs[0].size(); ++row) {
    expr::Evaluation plain([&](int variable) { return inputs[variable][row]; });
    for (const Store& store : source.stores) {
      wrong += identical(results[store.variable.index()][row], plain(store.value)) ? 0 : 1;
      finite += std::isfinite(plain(store.value)) ? 1 : 0;
    }
  }
  CHECK(wrong == 0);
  CHECK(3 * finite > inputs[0].size() * source.stores.size());
}

/// Of operations that are exact, so that a kernel must match plain evaluation to the bit.
Expr random_operation(const std::vector<Expr>& pool, std::mt19937& random) {
  const auto pick = [&] { return pool[random() % pool.size()]; };
  const Expr a = pick();
  const Expr b = pick();
  const Expr c = pick();
  const Expr d = pick();
  const std::array choices{a + b,
                           a - b,
                           a * b,
                           a / b,
                           -a,
                           sqrt(abs(a)),
                           floor(a * 3),
                           sign(a) * b,
                           min(a, b),
                           max(a, 0.5),
                           select(a < b, c, d),
                           select((a <= b) & !(c > d), a, d),
                           select(equal(a, b) | differ(c, d) | (a > 0), b, 2),
                           pow(a, 3),
                           a.graph->make(expr::Op::turns, {a * 9})};
  return choices[random() % choices.size()];
}

TEST_CASE("Kernels equal a plain evaluation of random expressions") {
  const Target target = target_named(GENERATE("avx512", "avx2", "baseline"));
  const int seed = GENERATE(range(0, 6));
  std::mt19937 random(seed);
  expr::Graph graph;
  const std::vector<Expr> variables = graph.variables(12, expr::Pace::continuous);
  std::vector<Expr> pool = variables;
  while (pool.size() < 250) pool.push_back(random_operation(pool, random));
  // Results overwrite the variables that other results read, and two variables swap.
  Source source{.stores = {{variables[0], variables[1]}, {variables[1], variables[0]}},
                .overlaps = seed % 2 == 0};
  for (std::size_t i = 2; i < variables.size(); ++i) {
    Expr sum = pool[pool.size() - i];
    for (int k = 0; k < 12; ++k) sum = select(is_finite(pool[20 * i + k]), sum + pool[20 * i + k], sum);
    source.stores.push_back({variables[i], sum});
  }
  Columns inputs(variables.size(), std::vector<double>(37));
  const std::array awkward{0.0, 1.0, expr::infinity, expr::not_a_number};
  for (auto& column : inputs) {
    for (double& x : column)
      x = random() % 30 == 0 ? awkward[random() % 4] : std::normal_distribution<>()(random);
  }

  check_against_plain(source, inputs, run(graph, source, target, inputs));
}

/// Many outputs that do the same to different operands, as a matrix or a mesh does, with a few irregular ones
/// among them. Some overwrite the inputs.
Source repetitive_source(const std::vector<Expr>& variables, std::size_t inputs, bool is_ragged,
                         std::mt19937& random) {
  std::vector<Expr> shared(variables.begin(), variables.begin() + static_cast<std::ptrdiff_t>(inputs));
  const auto pick = [&] { return shared[random() % shared.size()]; };
  const auto weight = [&] {
    const double x = std::normal_distribution<>()(random);
    return is_ragged ? std::round(x * 20) / 8 : x;  // Then some coincide, or are 1.
  };
  for (std::size_t i = 0; i < inputs; ++i) shared.push_back(shared[i] * shared[i] - weight());
  for (int i = 0; i < 8; ++i) shared.push_back(select(pick() > 0, max(pick(), weight()), sign(pick())));
  const auto sum = [&](std::size_t row) {
    Expr total = pick();
    for (std::size_t term = 0; term < 60 + row % 3; ++term) {
      if (row % 2 == 0) {
        total = random() % 2 == 0 ? total + weight() * shared[term] : total - shared[term] * weight();
      } else {
        total = total + weight() / (1 + abs(shared[term] - variables[row]));
      }
    }
    return total;
  };
  Source source;
  Expr carried = pick();
  for (std::size_t row = inputs / 2; row < variables.size(); ++row) {
    const Expr total = sum(row);
    const Expr is_large = total > weight();
    carried = select(is_large, total, carried) - floor(total);
    const Expr value = select(is_large, -(2.5 * total), row % 5 == 0 ? variables[row] : carried);
    source.stores.push_back({variables[row], row % 4 == 0 ? total : value});
  }
  source.stores.push_back({variables[0], source.stores.back().value});
  source.stores.push_back({variables[1], variables[0]});
  return source;
}

TEST_CASE("A long, repetitive kernel is compiled as loops, and equals a plain evaluation") {
  const Target target = target_named(GENERATE("avx512", "avx2", "baseline"));
  const int seed = GENERATE(range(0, 2));
  std::mt19937 random(seed);
  expr::Graph graph;
  const std::vector<Expr> variables = graph.variables(seed == 0 ? 160 : 300, expr::Pace::continuous);
  const Source source = repetitive_source(variables, 40, seed > 0, random);
  std::vector<Expr> values;
  values.reserve(source.stores.size());
  for (const Store& store : source.stores) values.push_back(store.value);
  expr::Rewriter inlined = inline_maths(target);
  CHECK(2 * Lowered(graph, {source}, inlined, target).tasks < nodes_under(values).size());

  Columns inputs(variables.size(), std::vector<double>(19));
  for (auto& column : inputs)
    std::ranges::generate(column, [&] { return std::normal_distribution<>()(random); });
  inputs[3][5] = expr::not_a_number;
  inputs[7][9] = expr::infinity;
  Library library(graph, {{source}}, target, seed == 0 ? Tier::optimised : Tier::unoptimised);
  check_against_plain(source, inputs, run(graph, library, target, inputs));
}

TEST_CASE("A looped LU solves its system, with the same bits for a lane alone as among others") {
  const Target target = target_named(GENERATE("avx512", "avx2", "baseline"));
  constexpr int size = 50;
  constexpr int sparse = 7;  // Rows and columns with few entries.
  std::mt19937 random(1);
  const auto normal = [&] { return std::normal_distribution<>()(random); };
  expr::Graph graph;
  const std::vector<Expr> right = graph.variables(size, expr::Pace::continuous);
  const Expr scale = graph.variable(expr::Pace::continuous);
  const Expr wanted = graph.variable(expr::Pace::continuous);
  expr::SparseMatrix matrix(size);
  for (int i = 0; i < size * size; ++i) {
    const auto [row, column] = std::div(i, size);
    if (std::min(row, column) >= sparse || std::abs(row - column) <= 1)
      matrix[row][column] = normal() * scale + (row == column ? 30 : 0);
  }
  const LoopedLu lu(matrix, expr::choose_pivots(expr::pattern_of(matrix)), holds(wanted), target);
  Library library(graph, {{lu.factoring(), lu.solving(right)}}, target, Tier::unoptimised);

  Columns inputs(size + 2, std::vector<double>(target.lanes));
  for (auto& column : inputs) std::ranges::generate(column, normal);
  const Columns together = run(graph, library, target, inputs);
  for (int lane = 0; lane < target.lanes; ++lane) {
    inputs.back().assign(target.lanes, 0);
    inputs.back()[lane] = 1;
    const Columns alone = run(graph, library, target, inputs);
    expr::Evaluation plain([&](int variable) { return inputs[variable][lane]; });
    for (int row = 0; row < size; ++row) {
      double product = 0;
      for (const auto& [column, entry] : matrix[row]) product += plain(entry) * together[column][lane];
      REQUIRE(std::abs(product - inputs[row][lane]) < 1e-13);
      REQUIRE(alone[row][lane] == together[row][lane]);
      const int pivot = lu.inverse_pivots()[row].index();
      REQUIRE(alone[pivot][lane] == together[pivot][lane]);
    }
  }
}

/// Every binade, the range where models live, the edges, and the doubles nearest the zeros of sin and cos.
std::vector<double> trying_arguments() {
  std::mt19937_64 random(7);
  std::vector<double> x{0.0,
                        -0.0,
                        1.0,
                        expr::infinity,
                        -expr::infinity,
                        expr::not_a_number,
                        5e-324,
                        1e-310,
                        709.78,
                        709.79,
                        -708.5,
                        -745.1,
                        -745.2,
                        1e12,
                        -1e15,
                        1e22};
  for (int i = 0; i < 20000; ++i) {
    x.push_back(std::bit_cast<double>(random()));
    x.push_back(std::uniform_real_distribution<>(-7, 7)(random));
    x.push_back(std::uniform_real_distribution<>(0.5, 2)(random));
    x.push_back(std::uniform_real_distribution<>(-750, 750)(random));
    x.push_back(static_cast<double>(std::numbers::pi_v<long double> / 2 * (random() >> (24 + i % 40))));
    x.push_back(std::numbers::pi / 2 * (i % 4) + std::uniform_real_distribution<>(-1e-7, 1e-7)(random));
  }
  return x;
}

double ulps_from(double got, long double truth) {
  const auto nearest = static_cast<double>(truth);
  if (!std::isfinite(nearest) || !std::isfinite(got)) return identical(got, nearest) ? 0 : expr::infinity;
  const int exponent = std::max(std::ilogb(truth == 0 ? 1e-320L : truth), -1022);
  return static_cast<double>(std::abs(got - truth) / std::ldexp(1.0L, exponent - 52));
}

TEST_CASE("Inlined maths is within 2 ulp everywhere") {
  using enum expr::Function;
  const Target target = target_named(GENERATE("avx512", "avx2", "baseline"));
  expr::Graph graph;
  const std::vector<Expr> v = graph.variables(5, expr::Pace::continuous);
  const Source source{.stores = {{v[1], call(sin, v[0])},
                                 {v[2], call(cos, v[0])},
                                 {v[3], call(exp, v[0])},
                                 {v[4], call(log, v[0])}}};
  const Columns results = run(graph, source, target, {trying_arguments()});
  const std::array<long double (*)(long double), 4> exact{sinl, cosl, expl, logl};
  for (std::size_t k = 0; k < exact.size(); ++k) {
    std::pair<double, double> worst;
    double largest = 0;
    for (std::size_t row = 0; row < results[0].size(); ++row) {
      worst = std::max(worst, {ulps_from(results[k + 1][row], exact[k](results[0][row])), results[0][row]});
      largest = std::fmax(largest, std::abs(results[k + 1][row]));
    }
    INFO("function " << k << " at " << worst.second);
    CHECK(worst.first <= 2);
    if (k < 2) CHECK(largest == 1);  // Or acos(cos(x)) would be NaN.
  }
  CHECK(results[2][0] == 1);
  CHECK(results[3][0] == 1);
  CHECK(results[4][2] == 0);
}

TEST_CASE("A quick wave is right for an angle within an ulp, and bounded for any") {
  using enum expr::Function;
  const Target target = target_named(GENERATE("avx512", "avx2", "baseline"));
  const expr::Function function = GENERATE(sin, cos);
  expr::Graph graph;
  const std::vector<Expr> v = graph.variables(2, expr::Pace::continuous);
  const Expr quick = graph.make(expr::Op::fast_sin_or_cos, {v[0]}, static_cast<double>(function));
  const Columns results = run(graph, {.stores = {{v[1], quick}}}, target, {trying_arguments()});
  int wrong = 0;
  for (std::size_t row = 0; row < results[0].size(); ++row) {
    const double x = results[0][row];
    const long double truth = function == sin ? sinl(x) : cosl(x);
    const double rounding = 7e-16 * (function == sin ? std::min(std::abs(x), 1.0) : 1) + 1e-322;
    const bool right =
        std::abs(results[1][row] - truth) <= rounding + std::min(expr::epsilon * std::abs(x), 2.0);
    wrong += (std::isfinite(x) ? right : std::isnan(results[1][row])) ? 0 : 1;
  }
  CHECK(wrong == 0);
}

TEST_CASE("Every function matches the C library, whatever is in the other lanes") {
  const Target target = target_named(GENERATE("avx512", "avx2", "baseline"));
  expr::Graph graph;
  const std::vector<Expr> in = graph.variables(2, expr::Pace::continuous);
  Source source;
  for (std::size_t i = 0; i < expr::functions().size(); ++i) {
    const Expr second = expr::functions()[i].arguments == 2 ? in[1] : Expr{};
    source.stores.push_back(
        {graph.variable(expr::Pace::continuous), call(static_cast<expr::Function>(i), in[0], second)});
  }
  std::vector<double> x;
  for (const double neighbour : {0.3, 1e200, expr::not_a_number}) {
    for (int i = 0; i < 32; ++i) x.push_back(i % 2 == 0 ? 0.37 * (i - 9) : neighbour);
  }
  const Columns results = run(graph, source, target, {x, std::vector<double>(x.size(), 1.7)});
  for (std::size_t i = 0; i < expr::functions().size(); ++i) {
    INFO(expr::functions()[i].name);
    for (std::size_t row = 0; row < 32; row += 2) {
      const std::vector<double>& got = results[i + 2];
      CHECK(ulps_from(got[row], expr::functions()[i].plain(x[row], 1.7)) <=
            8);  // glibc's gammas are that loose.
      CHECK((identical(got[row], got[row + 32]) && identical(got[row], got[row + 64])));
    }
  }
}

TEST_CASE("A rough power is within 13 %") {
  const double exponent = GENERATE(-1.0, -1.0 / 8, -1.0 / 16);
  expr::Graph graph;
  const std::vector<Expr> v = graph.variables(2, expr::Pace::continuous);
  std::vector<double> x(2000);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = 1e-200 * std::pow(1.4, i);
  const Columns results = run(graph, {.stores = {{v[1], rough_power(v[0], exponent)}}}, Target::host(), {x});
  double worst = 0;
  for (std::size_t i = 0; i < x.size(); ++i)
    worst = std::max(worst, std::abs(results[1][i] / std::pow(x[i], exponent) - 1));
  CHECK(worst < 0.13);
}

}  // namespace
}  // namespace uq::kernel
