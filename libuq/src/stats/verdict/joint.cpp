// A Monte Carlo test (Barnard, 1963) of all measures at once: the rank of the bench's Mahalanobis distance
// among simulated campaigns, with Bonferroni's bound for the other grounds. Disagreements are grouped by
// their conditional z-scores, which is our own heuristic.

#include "stats/verdict/joint.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <random>

#include "sampling/random.hpp"
#include "stats/describe.hpp"

namespace uq::stats {
namespace {

using Indices = std::vector<Eigen::Index>;

constexpr double joint_level = 0.05;
constexpr std::size_t joint_campaigns = 4000;  // A p-value near the level is then good to 0.0035.

/// The measures that most machines have a difference for.
std::vector<std::size_t> usable_measures(std::span<const Judged> measures) {
  std::vector<std::size_t> usable;
  for (std::size_t i = 0; i < measures.size(); ++i) {
    const Campaigns* campaigns = measures[i].campaigns;
    if (campaigns != nullptr && 2 * measures[i].comparison.machines > campaigns->differences().size()) {
      usable.push_back(i);
    }
  }
  return usable;
}

std::vector<std::size_t> complete_machines(std::span<const Judged> measures,
                                           const std::vector<std::size_t>& used) {
  std::vector<std::size_t> machines;
  const std::size_t count = measures[used.front()].campaigns->differences().size();
  for (std::size_t machine = 0; machine < count && machines.size() < joint_campaigns; ++machine) {
    const auto lacks = [&](std::size_t i) {
      return std::isnan(measures[i].campaigns->differences()[machine]);
    };
    if (std::ranges::none_of(used, lacks)) machines.push_back(machine);
  }
  return machines;
}

/// Draws the bench's noise in all measures at once. Half of each measure's variance is shared with the others
/// as the bench's residuals (or its noisy copies) share it. The other half is its own, as a few runs cannot
/// show every direction.
class SharedNoise {
 public:
  explicit SharedNoise(std::uint64_t seed) : key_(seed, "joint verdict") {}

  Eigen::VectorXd draw(const Judged& measure, std::size_t place) {
    const results::Comparison& comparison = measure.comparison;
    Eigen::VectorXd noise = measure.numerical * normals(own_lanes + 2 * place);
    const double effect = mean(as_span(measure.noisy));
    if (!std::isnan(effect)) noise.array() += effect;
    if (comparison.noise == 0) return noise;

    Eigen::VectorXd standard = normals(own_lanes + 2 * place + 1);
    const Eigen::VectorXd shape =
        comparison.noise_from_log ? Eigen::VectorXd(measure.noisy.isNaN().select(0, measure.noisy - effect))
                                  : measure.campaigns->residuals();
    if (shape.norm() > 0) {
      const Eigen::VectorXd weights = folded(shape);
      standard = (standard + common(comparison.noise_from_log) * weights.normalized()) / std::sqrt(2.0);
    }
    if (std::isfinite(comparison.noise_freedom)) {
      sampling::Stream stream{key_,
                              0};  // The same for each measure, as their scatters come from the same runs.
      std::chi_squared_distribution<double> chi_squared(comparison.noise_freedom);
      for (double& value : standard) value *= std::sqrt(comparison.noise_freedom / chi_squared(stream));
    }
    return noise + comparison.noise * standard;
  }

 private:
  static constexpr Eigen::Index directions = 32;
  static constexpr std::uint64_t own_lanes = 1 + 2 * directions;

  /// Adds up a long vector in `directions` places, which on average keeps its angles with others.
  static Eigen::VectorXd folded(const Eigen::VectorXd& shape) {
    Eigen::VectorXd sums = Eigen::VectorXd::Zero(directions);
    for (Eigen::Index i = 0; i < shape.size(); ++i) sums[i % directions] += shape[i];
    return sums;
  }

  [[nodiscard]] Eigen::VectorXd normals(std::uint64_t lane) const {
    Eigen::VectorXd values(joint_campaigns);
    key_.normals(lane, 0, {values.data(), joint_campaigns});
    return values;
  }

  const Eigen::MatrixXd& common(bool from_log) {
    Eigen::MatrixXd& draws = from_log ? from_log_ : from_scatter_;
    if (draws.size() > 0) return draws;
    draws.resize(joint_campaigns, directions);
    for (Eigen::Index i = 0; i < directions; ++i) draws.col(i) = normals(1 + i + (from_log ? directions : 0));
    return draws;
  }

  sampling::Key key_;
  Eigen::MatrixXd from_scatter_;
  Eigen::MatrixXd from_log_;
};

/// D of each campaign, and in the last row the bench itself, at 0. Each column is standardised.
Eigen::MatrixXd standardised_campaigns(std::span<const Judged> measures, const std::vector<std::size_t>& used,
                                       const std::vector<std::size_t>& machines, std::uint64_t seed) {
  Eigen::MatrixXd points = Eigen::MatrixXd::Zero(joint_campaigns + 1, std::ssize(used));
  SharedNoise noise(seed);
  for (Eigen::Index column = 0; column < points.cols(); ++column) {
    const Judged& measure = measures[used[column]];
    auto values = points.col(column);
    values.head(joint_campaigns) = noise.draw(measure, used[column]);
    for (std::size_t row = 0; row < joint_campaigns; ++row) {
      values[static_cast<Eigen::Index>(row)] +=
          measure.campaigns->differences()[machines[row % machines.size()]];
    }
    values.array() -= values.mean();
    if (values.norm() > 0) values *= std::sqrt(joint_campaigns) / values.norm();
  }
  return points;
}

/// The ridge lets one measure be a sum of others.
Eigen::MatrixXd inverse_covariance(const Eigen::MatrixXd& points) {
  constexpr double ridge = 1e-9;
  const Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(points.cols(), points.cols());
  const Eigen::MatrixXd covariance = points.transpose() * points / static_cast<double>(points.rows() - 1);
  return (covariance + ridge * identity).llt().solve(identity);
}

/// How many standard deviations the bench lies, in one column, from what the `given` columns lead one to
/// expect.
double surprise(const Eigen::MatrixXd& points, Eigen::Index column, Indices given) {
  given.push_back(column);
  const Eigen::MatrixXd campaigns = points(Eigen::seqN(0, joint_campaigns), given);
  const Eigen::RowVectorXd centre = campaigns.colwise().mean();
  const Eigen::MatrixXd precision = inverse_covariance(campaigns.rowwise() - centre);
  const Eigen::RowVectorXd bench = points(joint_campaigns, given) - centre;
  const Eigen::Index last = precision.cols() - 1;
  return std::abs(bench.dot(precision.col(last))) / std::sqrt(precision(last, last));
}

/// Whether knowing `cause`, alone or beside the agreeing measures, takes the surprise out of `effect`.
bool accounts_for(const Eigen::MatrixXd& points, const Indices& agreeing, Eigen::Index cause,
                  Eigen::Index effect) {
  const auto explained = [&](Indices known) {
    const double before = surprise(points, effect, known);
    known.push_back(cause);
    const double after = surprise(points, effect, known);
    return before > 2 && after < std::min(2.5, before / 2);
  };
  return explained({}) || explained(agreeing);
}

std::vector<std::vector<std::size_t>> group_facts(std::span<const Judged> measures,
                                                  const std::vector<std::size_t>& used,
                                                  const Eigen::MatrixXd& points) {
  const auto column_of = [&](std::size_t i) { return std::ranges::find(used, i) - used.begin(); };
  Indices agreeing;
  for (Eigen::Index column = 0; column < points.cols(); ++column) {
    if (measures[used[column]].comparison.verdict == results::Verdict::agrees) agreeing.push_back(column);
  }
  const auto same_fact = [&](std::size_t a, std::size_t b) {
    const results::Comparison& first = measures[a].comparison;
    const results::Comparison& second = measures[b].comparison;
    if (first.ground != second.ground) return false;
    if (first.ground == results::Ground::absence) return first.absence_p_value == second.absence_p_value;
    if (first.ground != results::Ground::interval) return false;
    const Eigen::Index i = column_of(a);
    const Eigen::Index j = column_of(b);
    if (std::max(i, j) >= points.cols()) return false;
    return accounts_for(points, agreeing, i, j) || accounts_for(points, agreeing, j, i);
  };
  constexpr std::ptrdiff_t most_tried = 8;  // Keeps the work in step with the number of measures.
  std::vector<std::vector<std::size_t>> facts;
  for (std::size_t i = 0; i < measures.size(); ++i) {
    if (measures[i].campaigns == nullptr || measures[i].comparison.verdict != results::Verdict::disagrees)
      continue;
    const auto end = facts.begin() + std::min(most_tried, std::ssize(facts));
    const auto known =
        std::find_if(facts.begin(), end, [&](const auto& fact) { return same_fact(fact.front(), i); });
    (known == end ? facts.emplace_back() : *known).push_back(i);
  }
  return facts;
}

/// That of a disagreement which the means do not show, and otherwise 1.
double other_p_value(const results::Comparison& comparison) {
  using results::Ground;
  if (comparison.ground == Ground::absence) return comparison.absence_p_value;
  if (comparison.ground == Ground::spread) return comparison.spread_p_value;
  return comparison.ground == Ground::pattern ? comparison.pattern_p_value : 1;
}

}  // namespace

results::Joint judge_jointly(std::span<const Judged> measures, std::uint64_t seed) {
  results::Joint joint{.measures = usable_measures(measures)};
  const auto machines = joint.measures.empty() ? joint.measures : complete_machines(measures, joint.measures);
  Eigen::MatrixXd points;
  if (!machines.empty()) {
    points = standardised_campaigns(measures, joint.measures, machines, seed);
    const Eigen::ArrayXd squares = (points * inverse_covariance(points)).cwiseProduct(points).rowwise().sum();
    const double bench = squares[joint_campaigns];
    joint.distance = std::sqrt(bench);
    joint.p_value = static_cast<double>((squares >= bench * (1 - 1e-9)).count()) / (joint_campaigns + 1);

    const bool random =
        std::ranges::any_of(joint.measures, [&](std::size_t i) { return measures[i].random; });
    const auto independent = static_cast<double>(random ? machines.size() : joint_campaigns);
    const double error = std::sqrt(std::min(joint.p_value, joint_level) / independent);
    // Few machines cannot show the spread in every direction.
    const bool enough = independent >= 20 + 5 * static_cast<double>(joint.measures.size());
    if (enough && std::abs(joint.p_value - joint_level) > 2 * error) {
      joint.verdict = joint.p_value < joint_level ? results::Verdict::disagrees : results::Verdict::agrees;
    }
  }
  for (const Judged& measure : measures) {
    if (measure.campaigns != nullptr &&
        other_p_value(measure.comparison) * static_cast<double>(measures.size()) < joint_level)
      joint.verdict = results::Verdict::disagrees;
  }
  joint.facts = group_facts(measures, joint.measures, points);
  return joint;
}

}  // namespace uq::stats
