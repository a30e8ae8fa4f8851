#include "stats/verdict/campaigns.hpp"

#include <cmath>

#include "sampling/normal.hpp"
#include "sampling/random.hpp"
#include "stats/describe.hpp"
#include "stats/verdict/joint.hpp"
#include "support/catch.hpp"

namespace {

using uq::results::Comparison;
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

/// An exact machine's value in `copies` logs of each run, with independent errors.
uq::stats::SensorErrors sensor_with(const Eigen::MatrixXd& errors) {
  const Eigen::ArrayXXd none = Eigen::ArrayXXd::Zero(errors.rows(), errors.cols());
  return {.truth = none, .logged = errors, .predicted = none, .absent = none != 0};
}

Comparison judged(const Campaigns& campaigns, const Campaigns::Allowances& allowances = {},
                  const uq::stats::SensorErrors& sensor = {}) {
  return campaigns.judge(allowances, sensor).comparison;
}

/// Against a machine that is exact, and whose predictions are all 0.
Comparison paired_with_misses(const Eigen::VectorXd& misses, const uq::stats::SensorErrors& sensor) {
  Campaigns campaigns(misses, {}, true);
  campaigns.add(Eigen::VectorXd::Zero(misses.size()));
  const uq::stats::Covariate order{"order", Eigen::ArrayXd::LinSpaced(misses.size(), 1, 2)};
  return campaigns.judge({.random = false, .runs_random = false}, sensor, {order}).comparison;
}

}  // namespace

TEST_CASE("Machines and noise add in quadrature, and the sensor's effect is taken out") {
  const auto comparison = judged(campaigns_of({1}, 3 * even_machines(4000)), {},
                                 sensor_with(4 * even_machines(2000).array() + 0.5));
  CHECK(comparison.sensor_effect == Approx(0.5));
  CHECK(comparison.offset == Approx(-0.5).margin(0.1));
  CHECK(comparison.high == Approx(-0.5 + 1.959964 * 5).margin(0.25));
  CHECK(comparison.inner_low == Approx(-0.5 - 0.994458 * 5).margin(0.15));
  CHECK(comparison.noise_from_log);
  CHECK(comparison.centred);
}

TEST_CASE("A few copies give Student's prediction interval, and ask for more") {
  // Their sd is sqrt(2.5), and t(4) is 2.776445 at 97.5 %.
  const auto judgement = campaigns_of({0}, Eigen::MatrixXd::Zero(1, 1))
                             .judge({.random = false}, sensor_with(Eigen::RowVectorXd::LinSpaced(5, -2, 2)));
  CHECK(judgement.comparison.high == Approx(2.776445 * std::sqrt(2.5 * (1 + 0.2))));
  CHECK(judgement.copies_needed > 100);
}

TEST_CASE("Each check of single runs calls a correct model wrong at most once in a hundred") {
  constexpr int rigs = 400;
  const Eigen::Index runs = GENERATE(4, 30);
  const bool known = GENERATE(true, false);
  int spread = 0;
  int pattern = 0;
  for (int rig = 0; rig < rigs; ++rig) {
    const Comparison comparison = paired_with_misses(normals(runs, 1, "bench", rig),
                                                     known ? sensor_with(normals(runs, 64, "copies", rig))
                                                           : uq::stats::SensorErrors{.noise_known = false});
    spread += comparison.spread_p_value < uq::results::run_check_level ? 1 : 0;
    pattern += comparison.pattern_p_value < uq::results::run_check_level ? 1 : 0;
  }
  CAPTURE(runs, known);
  CHECK(spread <= 6);  // Chance gives more once in 200, at the stated level.
  CHECK(pattern <= 6);
}

TEST_CASE("The spread's p-value is that of chi-squared") {
  // Eleven runs with a sum of squares of 23.209, which ten degrees of freedom pass once in a hundred.
  Eigen::VectorXd misses = normals(11, 1, "bench");
  misses = (misses.array() - misses.mean()).matrix().normalized() * std::sqrt(23.209);
  CHECK(paired_with_misses(misses, sensor_with(normals(11, 4000, "copies"))).spread_p_value ==
        Approx(0.01).margin(0.004));
  CHECK(paired_with_misses(2 * misses, sensor_with(normals(11, 64, "copies"))).ground == Ground::spread);
  CHECK(paired_with_misses(misses / 100, sensor_with(normals(11, 64, "copies"))).verdict == Verdict::agrees);
}

TEST_CASE("Runs that lie somewhat far apart do not excuse a mean that misses") {
  // Two degrees of freedom pass 9.21 once in a hundred. With t(2), their scatter would excuse a mean of 5.3.
  const Eigen::VectorXd misses = Eigen::Vector3d(-1, 0, 1) * std::sqrt(9.21 / 2);
  const uq::stats::SensorErrors sensor = sensor_with(normals(3, 4000, "copies"));
  CHECK(paired_with_misses(misses, sensor).verdict == Verdict::agrees);
  CHECK(paired_with_misses(misses.array() + 3, sensor).verdict == Verdict::disagrees);
}

TEST_CASE("Misses that cancel on average disagree by their pattern, and single runs show how far") {
  const Eigen::ArrayXd x = Eigen::ArrayXd::LinSpaced(200, -1, 1);
  const Eigen::VectorXd noise = 0.05 * normals(200, 1, "bench");
  const Comparison bowed =
      paired_with_misses(noise + (x.square() - x.square().mean()).matrix(), {.noise_known = false});
  CHECK(bowed.ground == Ground::pattern);
  CHECK(bowed.pattern_follows == "order");
  CHECK(bowed.worst_run == Approx(2.0 / 3).margin(0.05));
  CHECK(paired_with_misses(noise, sensor_with(0.05 * normals(200, 64, "copies"))).worst_run < 0.02);
}

TEST_CASE("One reading of unknown noise can agree, but not disagree") {
  CHECK(judged(campaigns_of({9}, even_machines(1000)), {}, {.noise_known = false}).ground == Ground::noise);
  CHECK(judged(campaigns_of({1}, even_machines(1000)), {}, {.noise_known = false}).verdict ==
        Verdict::agrees);
}

TEST_CASE("With unknown noise and no margins the verdict is Student's t test") {
  // Mean 3 and sd sqrt(2.5), so a standard error of sqrt(0.5); t(4) is 2.776445 at 97.5 %.
  const auto comparison = judged(campaigns_of({1, 2, 3, 4, 5}, Eigen::MatrixXd::Constant(5, 1, 4)),
                                 {.random = false}, {.noise_known = false});
  CHECK(comparison.low == Approx(1 - 2.776445 * std::sqrt(0.5)));
  CHECK(comparison.high == Approx(1 + 2.776445 * std::sqrt(0.5)));
  CHECK(comparison.verdict == Verdict::agrees);
  CHECK_FALSE(comparison.centred);
}

TEST_CASE("An error that the model and the bench share cancels") {
  const Eigen::MatrixXd gain = even_machines(500);
  Campaigns campaigns(Eigen::VectorXd::Constant(1, 0.1), {}, false);
  campaigns.add(gain, gain.array() + 0.1);
  const auto comparison = campaigns.judge({}).comparison;
  CHECK(comparison.low == Approx(-0.1));
  CHECK(comparison.verdict == Verdict::disagrees);
}

TEST_CASE("A difference within the numerical tolerance agrees") {
  const Campaigns campaigns = campaigns_of({1 + 1e-7}, Eigen::MatrixXd::Ones(1, 1));
  CHECK(campaigns.judge({.numerical = 1e-6, .random = false}).comparison.verdict == Verdict::agrees);
  CHECK(campaigns.judge({.numerical = 1e-6, .random = false}).comparison.high == Approx(9e-7));
  CHECK(campaigns.judge({.numerical = 1e-8, .random = false}).comparison.verdict == Verdict::disagrees);
}

TEST_CASE("A close call is undecided until there are machines enough") {
  const auto few = campaigns_of({2.1}, even_machines(200)).judge({}).comparison;
  REQUIRE(few.ground == Ground::monte_carlo);
  CHECK(few.verdict == Verdict::undecided);
  CHECK(campaigns_of({2.1}, even_machines(static_cast<Eigen::Index>(few.machines_needed)))
            .judge({})
            .comparison.verdict == Verdict::disagrees);
  CHECK(campaigns_of({3}, even_machines(5)).judge({}).comparison.verdict == Verdict::undecided);
  CHECK(campaigns_of({4}, even_machines(100)).judge({}).comparison.verdict == Verdict::disagrees);
}

TEST_CASE("Failed machines that could turn a verdict over leave it undecided") {
  std::vector<bool> failed(1000);
  std::fill_n(failed.begin(), 100, true);
  const auto far = campaigns_of({9}, even_machines(1000), failed).judge({}).comparison;
  CHECK(far.verdict == Verdict::undecided);
  CHECK(far.ground == Ground::failures);
  CHECK(campaigns_of({0}, even_machines(1000), failed).judge({}).comparison.verdict == Verdict::agrees);
}

TEST_CASE("What happens on one side only disagrees, and on neither is undecided") {
  const Eigen::MatrixXd never = Eigen::MatrixXd::Constant(1, 500, gap);
  CHECK(campaigns_of({1}, never).judge({}).comparison.ground == Ground::absence);
  CHECK(campaigns_of({gap}, even_machines(500)).judge({}).comparison.verdict == Verdict::disagrees);
  CHECK(campaigns_of({gap}, never).judge({}).comparison.verdict == Verdict::undecided);

  Campaigns unrecorded(Eigen::Vector2d(0, gap), {false, true}, false);
  unrecorded.add(even_machines(500).replicate(2, 1));
  CHECK(unrecorded.judge({}).comparison.verdict == Verdict::agrees);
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
      judged.push_back({&campaigns.back(), campaigns.back().judge({}).comparison});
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
