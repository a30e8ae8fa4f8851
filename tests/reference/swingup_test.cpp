#include <cmath>
#include <random>
#include <sstream>

#include "ensemble/simulator.hpp"
#include "reference/plain_swingup.hpp"
#include "spec/experiment.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace uq::test {
namespace {

struct StudyMargin {
  const char* name;
  double mean, sd;
};

// Those of the catch study, in the order of `SwingupMachine`.
constexpr std::array<StudyMargin, 8> study_margins{{{"omega0", 5.8, 0.0232},
                                                    {"weight_torque", 0.117, 0.00117},
                                                    {"motor_ratio", 0.54, 0.0081},
                                                    {"coulomb", 2.2e-3, 2.2e-4},
                                                    {"viscous", 1.6e-4, 3.2e-5},
                                                    {"start_lag", 0.1, 0.04},
                                                    {"start_angle", 0, 0.0035},
                                                    {"supply", 1, 0.002}}};

ensemble::Rows draw_swingups(int machines, double widening) {
  std::mt19937_64 random(2024);
  std::normal_distribution<double> normal;
  ensemble::Rows rows{Eigen::MatrixXd(machines, study_margins.size())};
  for (int row = 0; row < machines; ++row) {
    for (int column = 0; const StudyMargin& margin : study_margins) {
      const double value = margin.mean + widening * margin.sd * normal(random);
      rows.values(row, column++) = margin.mean > 0 ? std::abs(value) : value;
    }
  }
  return rows;
}

/// 1e-4 of the value plus 1e-6 in SI. The offset at handover is a small difference of angles, so it gets 1e-4
/// rad.
bool matches(const std::string& measure, double got, double plain) {
  if (std::isnan(got) || std::isnan(plain)) return std::isnan(got) && std::isnan(plain);
  return std::abs(got - plain) <= (measure == "handover_offset" ? 1e-4 : 1e-4 * std::abs(plain) + 1e-6);
}

/// Returns how many machines missed a catch.
int compare_swingups(int machines, double widening) {
  const spec::Model model = spec::load(source("models/swingup.toml")).model;
  REQUIRE(model.measures.size() == 13);
  ensemble::Request request;
  for (const StudyMargin& margin : study_margins) request.inputs.emplace_back(margin.name);
  const ensemble::Simulator simulator(model, request);
  const ensemble::Rows rows = draw_swingups(machines, widening);
  const ensemble::Outputs outputs = simulator.run(rows, {.duration = 5});

  int differing = 0, missed = 0;
  std::ostringstream differences;
  for (int row = 0; row < machines; ++row) {
    const auto v = [&](int column) { return rows.values(row, column); };
    const auto plain = plain_swingup({v(0), v(1), v(2), v(3), v(4), v(5), v(6), v(7)});
    bool same = true;
    for (int i = 0; i < 13; ++i) {
      if (matches(model.measures[i].name, outputs.measures(row, i), plain[i])) continue;
      same = false;
      differences << "machine " << row << ": " << model.measures[i].name << " is " << outputs.measures(row, i)
                  << ", not " << plain[i] << '\n';
    }
    differing += same ? 0 : 1;
    missed += static_cast<int>(plain[2]);
  }
  INFO(differences.str());
  CHECK(!outputs.failure);
  CHECK(differing <= machines / 100);  // One that grazes the window may go either way.
  return missed;
}

}  // namespace

TEST_CASE("The swing-up matches a plain integration, machine by machine") { compare_swingups(300, 1); }

TEST_CASE("The swing-up matches a plain integration with margins five times wider") {
  CHECK(compare_swingups(300, 5) > 3);  // So the comparison covers missed catches too.
}

TEST_CASE("Thousands of swing-ups match a plain integration", "[.slow]") {
  compare_swingups(5000, GENERATE(1, 4, 10));
}

}  // namespace uq::test
