#include "stats/verdict.hpp"

#include <cmath>
#include <optional>

#include "sampling/normal.hpp"
#include "sampling/random.hpp"
#include "stats/describe.hpp"
#include "support/catch.hpp"

namespace {

using uq::results::Ground;
using uq::results::Verdict;
using uq::stats::Campaigns;
constexpr double gap = uq::results::undefined;

Eigen::MatrixXd normals(Eigen::Index rows, Eigen::Index columns, const char* purpose,
                        std::uint64_t lane = 0) {
  Eigen::MatrixXd values(rows, columns);
  uq::sampling::Key{1, purpose}.normals(lane, 0, {values.data(), static_cast<std::size_t>(values.size())});
  return values;
}

/// One run each of machines at the exact quantiles of a standard normal distribution.
Eigen::MatrixXd even_machines(Eigen::Index count) {
  Eigen::MatrixXd values(1, count);
  for (Eigen::Index i = 0; i < count; ++i) values(i) = uq::sampling::normal_quantile((i + 0.5) / count);
  return values;
}

Campaigns campaigns_of(const std::vector<double>& bench, const Eigen::MatrixXd& model,
                       const std::vector<bool>& failed = {}) {
  Campaigns campaigns(Eigen::Map<const Eigen::VectorXd>(bench.data(), std::ssize(bench)), {}, false);
  campaigns.add(model, Eigen::MatrixXd(), failed);
  return campaigns;
}

/// A world in which machines have an sd of 1 and runs of one machine an sd of 0.5.
struct World {
  Eigen::Index runs = 1;
  double sensor_noise = 0;
  std::optional<double> rig;  // Default: one of the model's own machines.
};

/// The share of rigs whose model is called wrong.
double called_wrong(const World& world, int rigs) {
  constexpr Eigen::Index machines = 1000;
  const Eigen::MatrixXd model =
      normals(1, machines, "machines").replicate(world.runs, 1) + 0.5 * normals(world.runs, machines, "runs");
  const Eigen::MatrixXd own = normals(rigs, 1, "rigs");
  const Eigen::MatrixXd scatter =
      std::hypot(0.5, world.sensor_noise) * normals(world.runs, rigs, "bench runs");
  int wrong = 0;
  for (int rig = 0; rig < rigs; ++rig) {
    Campaigns campaigns(scatter.col(rig).array() + world.rig.value_or(own(rig)), {}, false);
    campaigns.add(model);
    const auto comparison = campaigns.judge({.white_noise = world.runs == 1 ? world.sensor_noise : 0});
    wrong += comparison.p_value < 0.05 ? 1 : 0;
    if (comparison.verdict != Verdict::undecided) {
      REQUIRE((comparison.verdict == Verdict::disagrees) == (comparison.p_value < 0.05));
    }
  }
  return static_cast<double>(wrong) / rigs;
}

}  // namespace

TEST_CASE("A correct model is called wrong about one time in twenty") {
  const Eigen::Index runs = GENERATE(1, 10);
  const double sensor_noise = GENERATE(0.0, 4.0);
  CAPTURE(runs, sensor_noise);
  // 600 rigs and 1,000 machines give a standard error of 0.011.
  CHECK(called_wrong({runs, sensor_noise}, 600) == Approx(0.05).margin(0.028));
}

TEST_CASE("The rate of false alarms, closely", "[.slow]") {
  for (const Eigen::Index runs : {1, 2, 3, 10}) {
    for (const double sensor_noise : {0.0, 1.0, 4.0}) {
      const double rate = called_wrong({runs, sensor_noise}, 10000);
      WARN(runs << " runs, noise " << sensor_noise << ": " << rate);
      CHECK(rate < 0.075);
    }
  }
}

TEST_CASE("A rig three sigma off is caught") {
  CHECK(called_wrong({.runs = 10, .rig = 3}, 100) == 1);
  // One run is 3 +- 0.5 against a bound of 1.96 * hypot(1, 0.5) = 2.19, which it passes 95 % of the time.
  CHECK(called_wrong({.runs = 1, .rig = -3}, 200) == Approx(0.947).margin(0.06));
}

TEST_CASE("Machines and white noise add in quadrature") {
  const auto comparison = campaigns_of({1}, 3 * even_machines(4000)).judge({.white_noise = 4});
  CHECK(comparison.offset == Approx(-1).margin(1e-3));
  CHECK(comparison.high == Approx(-1 + 1.959964 * 5).margin(0.01));
  CHECK(comparison.inner_low == Approx(-1 - 0.994458 * 5).margin(0.01));
  CHECK(comparison.noise_from_log);
  CHECK(comparison.centred);
}

TEST_CASE("Against a model with no margins the verdict is Student's t test") {
  // Mean 3 and sd sqrt(2.5), so a standard error of sqrt(0.5); t(4) is 2.776445 at 97.5 %.
  const auto comparison =
      campaigns_of({1, 2, 3, 4, 5}, Eigen::MatrixXd::Constant(5, 1, 4)).judge({.random = false});
  CHECK(comparison.low == Approx(1 - 2.776445 * std::sqrt(0.5)));
  CHECK(comparison.high == Approx(1 + 2.776445 * std::sqrt(0.5)));
  CHECK(comparison.verdict == Verdict::agrees);
  CHECK_FALSE(comparison.centred);
}

TEST_CASE("An error that the model and the bench share cancels") {
  const Eigen::MatrixXd gain = even_machines(500);
  Campaigns campaigns(Eigen::VectorXd::Constant(1, 0.1), {}, false);
  campaigns.add(gain, gain.array() + 0.1);
  const auto comparison = campaigns.judge({});
  CHECK(comparison.low == Approx(-0.1));
  CHECK(comparison.verdict == Verdict::disagrees);
}

TEST_CASE("A difference within the numerical tolerance agrees") {
  const Campaigns campaigns = campaigns_of({1 + 1e-7}, Eigen::MatrixXd::Ones(1, 1));
  CHECK(campaigns.judge({.numerical = 1e-6, .random = false}).verdict == Verdict::agrees);
  CHECK(campaigns.judge({.numerical = 1e-8, .random = false}).verdict == Verdict::disagrees);
}

TEST_CASE("A close call is undecided until there are machines enough") {
  const auto few = campaigns_of({2.1}, even_machines(200)).judge({});
  REQUIRE(few.ground == Ground::monte_carlo);
  CHECK(few.verdict == Verdict::undecided);
  CHECK(
      campaigns_of({2.1}, even_machines(static_cast<Eigen::Index>(few.machines_needed))).judge({}).verdict ==
      Verdict::disagrees);
  CHECK(campaigns_of({3}, even_machines(5)).judge({}).verdict == Verdict::undecided);
  CHECK(campaigns_of({4}, even_machines(100)).judge({}).verdict == Verdict::disagrees);
}

TEST_CASE("Failed machines that could turn a verdict over leave it undecided") {
  std::vector<bool> failed(1000);
  std::fill_n(failed.begin(), 100, true);
  const auto far = campaigns_of({9}, even_machines(1000), failed).judge({});
  CHECK(far.verdict == Verdict::undecided);
  CHECK(far.ground == Ground::failures);
  CHECK(campaigns_of({0}, even_machines(1000), failed).judge({}).verdict == Verdict::agrees);
}

TEST_CASE("What happens on one side only disagrees, and on neither is undecided") {
  const Eigen::MatrixXd never = Eigen::MatrixXd::Constant(1, 500, gap);
  CHECK(campaigns_of({1}, never).judge({}).ground == Ground::absence);
  CHECK(campaigns_of({gap}, even_machines(500)).judge({}).verdict == Verdict::disagrees);
  CHECK(campaigns_of({gap}, never).judge({}).verdict == Verdict::undecided);

  Campaigns unrecorded(Eigen::Vector2d(0, gap), {false, true}, false);
  unrecorded.add(even_machines(500).replicate(2, 1));
  CHECK(unrecorded.judge({}).verdict == Verdict::agrees);
}

TEST_CASE("The joint verdict sees a wrong combination, and groups one fact seen twice") {
  constexpr Eigen::Index machines = 3000;
  const Eigen::MatrixXd a = normals(1, machines, "a");
  const Eigen::MatrixXd b = normals(1, machines, "b");
  const auto judge = [](const std::vector<Eigen::MatrixXd>& models, const std::vector<double>& bench) {
    std::vector<Campaigns> campaigns;
    std::vector<uq::stats::Judged> judged;
    campaigns.reserve(models.size());
    for (std::size_t i = 0; i < models.size(); ++i) {
      campaigns.push_back(campaigns_of({bench[i]}, models[i]));
      judged.push_back({&campaigns.back(), campaigns.back().judge({})});
    }
    return uq::stats::judge_jointly(judged, 1);
  };
  // The sum adds no third dimension: the distance squared is chi-squared with two degrees, and p = exp(-d^2 /
  // 2).
  const auto with_sum = judge({a, b, a + b}, {1, 1, 2});
  CHECK(with_sum.p_value == Approx(std::exp(-1)).margin(0.04));
  CHECK(with_sum.verdict == Verdict::agrees);

  const auto unlike = judge({a, a + 0.1 * b}, {1, -1});
  CHECK(unlike.verdict == Verdict::disagrees);
  CHECK(unlike.facts.empty());

  const auto twice = judge({a, b, 2 * a + 0.1 * normals(1, machines, "c")}, {6, 7, 12});
  CHECK(twice.facts == std::vector<std::vector<std::size_t>>{{0, 2}, {1}});
}
