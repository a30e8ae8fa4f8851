// The stiff method: its factorisations, its guards, and its share of a run.

#include <fmt/format.h>

#include <Eigen/Eigenvalues>
#include <cmath>
#include <numbers>
#include <random>

#include "ensemble/models.hpp"
#include "support/catch.hpp"

namespace uq::ensemble {
namespace {

using test::model_of;
using test::one_run;

/// Bodies that exchange heat, each with a share of the others. Their capacities span seven decades.
struct Bodies {
  Bodies(int count, double share) : conductance(Eigen::MatrixXd::Identity(count, count)), capacity(count) {
    std::mt19937 random(count);
    std::uniform_real_distribution<> uniform;
    for (int i = 0; i < count; ++i) {
      capacity[i] = std::pow(10, 1 - 7 * uniform(random));
      for (int j = 0; j < i; ++j) {
        if (j + 1 < i && uniform(random) > share) continue;
        const double link = uniform(random);
        conductance(i, j) = conductance(j, i) = -link;
        conductance(i, i) += link;
        conductance(j, j) += link;
      }
    }
  }

  [[nodiscard]] std::string model() const {
    std::string text = "parameters.pace = 1\n";
    for (Eigen::Index i = 0; i < capacity.size(); ++i) {
      std::string rate = "0";
      for (Eigen::Index j = 0; j < capacity.size(); ++j) {
        if (conductance(i, j) != 0) rate += fmt::format(" - {} * x{}", conductance(i, j) / capacity[i], j);
      }
      text += fmt::format("states.x{0} = {{ start = 1, rate = '{1}' }}\nmeasures.m{0}.is = 'at(end, x{0})'\n",
                          i, i % 2 == 0 ? rate : "pace * (" + rate + ")");
    }
    return text;
  }

  /// By the modes of the symmetric form.
  [[nodiscard]] Eigen::VectorXd at(double time) const {
    const Eigen::VectorXd root = capacity.cwiseSqrt();
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> modes(
        conductance.cwiseQuotient(root * root.transpose()));
    const Eigen::VectorXd decays = (-time * modes.eigenvalues()).array().exp();
    return (modes.eigenvectors() * decays.cwiseProduct(modes.eigenvectors().transpose() * root))
        .cwiseQuotient(root);
  }

  Eigen::MatrixXd conductance;
  Eigen::VectorXd capacity;
};

TEST_CASE("Stiff systems of every size and density follow their modes") {
  // Unrolled in one kernel; in passes; in loops with sparse pivots; and in loops with a ragged last tile.
  const auto [count, share] = GENERATE(table<int, double>({{4, 1}, {20, 0.05}, {70, 0.05}, {31, 1}}));
  const char* cpu = GENERATE("avx512", "avx2", "baseline");
  setenv("UQ_CPU", cpu, 1);
  CAPTURE(count, share, cpu);
  const Bodies bodies(count, share);
  const Outputs outputs =
      Simulator(model_of(bodies.model()), {.inputs = {"pace"}}).run(test::column({1}), {.duration = 2});
  unsetenv("UQ_CPU");
  CHECK((outputs.measures.transpose() - bodies.at(2)).cwiseAbs().maxCoeff() < 1e-6);
  CHECK(outputs.effort.stiff_runs == 1);
  CHECK(outputs.effort.steps < 1000);
}

TEST_CASE("A state that follows its input stiffly shows every crossing and its peak") {
  const std::string stepper = GENERATE("auto", "rosenbrock4");
  const Outputs outputs = Simulator(model_of(R"toml(
states.y.rate = "1e9 * (sin(t) * t / 100 - y)"
marks.passing.crossing = "y - 0.5"
measures.crossings.is = "count(passing)"
measures.peak.is = "maximum(start, end, y)"
)toml"),
                                    {.stepper = stepper})
                              .run(one_run(), {.duration = 100});
  // The crests at 51.8 to 95.8 pass 0.5. To second order the last is (c + 1 / 2c) / 100, where sin c = 1.
  const double crest = 30.5 * std::numbers::pi;
  CHECK(outputs.measures(0, 0) == 16);
  CHECK(outputs.measures(0, 1) == Approx((crest + 0.5 / crest) / 100).epsilon(1e-5));
}

TEST_CASE("A run that is stiff in part takes each method where it suits") {
  const auto run_by = [](const std::string& stepper) {
    return Simulator(model_of(R"toml(
states.x = { start = 1, rate = "if(t > 10, v, 0)" }
states.v.rate = "if(t > 10, -x, 0)"
states.fast = { rate = "if(t < 10, 1e8 * (sin(t) - fast), 0)" }
measures.final.is = "at(end, x + fast)"
)toml"),
                     {.stepper = stepper})
        .run(one_run(), {.duration = 1010});
  };
  const Outputs mixed = run_by("auto");
  CHECK(mixed.measures(0, 0) == Approx(std::cos(1000.0) + std::sin(10.0)).margin(1e-4));
  CHECK(mixed.effort.stiff_runs == 1);
  CHECK(3 * mixed.effort.steps < 2 * run_by("rodas5p").effort.steps);
}

TEST_CASE("Machines of any stiffness are right when the median one is stiff from the start") {
  const Outputs outputs = Simulator(model_of(R"toml(
parameters.k = 1e9
states.y = { start = 1, rate = "k * (x - y)" }
states.x = { start = 1, rate = "v" }
states.v.rate = "-x"
measures.final.is = "at(end, y)"
)toml"),
                                    {.inputs = {"k"}})
                              .run(test::column({1e9, 1e3, 1, 0.1}), {.duration = 300});
  for (Eigen::Index i = 0; const double k : {1e9, 1e3, 1.0, 0.1}) {
    const double settled = k * (k * std::cos(300.0) + std::sin(300.0)) / (k * k + 1);
    CHECK(outputs.measures(i++, 0) == Approx(settled).margin(1e-5));
  }
}

TEST_CASE("Robertson's reaction gains digits as the tolerance tightens, as it is usually typed") {
  const Simulator simulator(model_of(R"toml(
states.a = { start = 1, rate = "-0.04 * a + 1e4 * b * c" }
states.b.rate = "0.04 * a - 1e4 * b * c - 3e7 * b^2"
states.c.rate = "3e7 * b^2"
measures.final.is = "at(end, a)"
)toml"),
                            {.stepper = GENERATE("auto", "rosenbrock4")});
  const double tolerance = GENERATE(1e-4, 1e-6, 1e-9, 1e-12);
  CAPTURE(tolerance);
  // From the Test Set for IVP Solvers (Mazzia and Magherini, University of Bari).
  const double ratio = simulator.run(one_run(), {.duration = 1e11, .tolerance = tolerance}).measures(0, 0) /
                       2.083340149701255e-8;
  CHECK(ratio == Approx(1).epsilon(std::max(10 * tolerance, 1e-10)));
}

}  // namespace
}  // namespace uq::ensemble
