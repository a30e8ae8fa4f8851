// Every machine of a random reaction network keeps to the tolerance, in each of its amounts.

#include "ensemble/networks.hpp"

#include <fmt/format.h>

#include <random>

#include "ensemble/models.hpp"
#include "support/catch.hpp"

namespace uq::ensemble {
namespace {

void check_networks(std::uint64_t first_seed, int networks, int machines) {
  constexpr double tolerance = 1e-6;
  constexpr double least_amount = 1e-30;
  for (std::uint64_t seed = first_seed; seed < first_seed + networks; ++seed) {
    const test::Network usual = test::Network::random(seed, seed % 2 == 0);
    Request request;
    for (std::size_t i = 0; i < usual.reactions.size(); ++i) request.inputs.push_back(fmt::format("k{}", i));
    std::mt19937_64 random(seed);
    std::vector<test::Network> drawn(machines, usual);
    Rows rows{Eigen::MatrixXd(machines, std::ssize(usual.reactions))};
    for (int machine = 0; machine < machines; ++machine) {
      for (Eigen::Index i = 0; i < rows.values.cols(); ++i)
        rows.values(machine, i) = drawn[machine].reactions[i].rate *= std::lognormal_distribution<>()(random);
    }
    const Outputs outputs = Simulator(test::model_of(usual.model()), request)
                                .run(rows, {.duration = usual.duration, .tolerance = tolerance});
    double worst = 0;
    for (int machine = 0; machine < machines; ++machine) {
      REQUIRE(outputs.status[machine] == Status::finished);
      const std::vector<double> exact = drawn[machine].final_amounts();
      for (Eigen::Index i = 0; i < std::ssize(exact); ++i)
        worst = std::max(
            worst, std::abs(outputs.measures(machine, i) - exact[i]) / std::max(exact[i], least_amount));
    }
    CAPTURE(seed, usual.duration, usual.model());
    CHECK(worst <= 10 * tolerance);
  }
}

TEST_CASE("Every machine of a few reaction networks is within ten times the tolerance") {
  check_networks(0, 8, 3);
}

TEST_CASE("Every machine of many reaction networks is within ten times the tolerance", "[.slow]") {
  check_networks(8, 200, 4);
}

}  // namespace
}  // namespace uq::ensemble
