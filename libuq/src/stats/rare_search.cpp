#include "stats/rare_search.hpp"

#include <algorithm>
#include <cmath>

namespace uq::stats::rare {
namespace {

using Eigen::Index;

constexpr Index chain_length = 10;  // Each level keeps one point in so many.
constexpr double deepest_level = 1e-13;
constexpr double best_acceptance = 0.44;

/// Markov chains that keep the standard normal distribution, cut to margins at or below a level.
struct Chains {
  RiskPoints points;
  Eigen::VectorXd margins;

  /// Proposes sqrt(1 - s^2) z + s e, with one size s from 0 to 1 for each chain and normal. That is
  /// reversible, so a proposal inside the level is always taken. Gives 1 for each chain that moved.
  Eigen::ArrayXd step(Space& space, const Eigen::ArrayXXd& sizes, double level, bool fresh_noise) {
    const Index d = space.dimensions();
    RiskPoints proposed = space.draw(points.rows());
    proposed.leftCols(d) =
        (1 - sizes.square()).sqrt() * points.leftCols(d).array() + sizes * proposed.leftCols(d).array();
    if (!fresh_noise) proposed.col(d) = points.col(d);
    const Eigen::VectorXd found = space.margins(proposed);
    for (const Index chain : at_or_below(found, level)) {
      points.row(chain) = proposed.row(chain);
      margins[chain] = found[chain];
    }
    return (found.array() <= level).cast<double>();
  }
};

/// The margin that a tenth of the points reach, or on a plateau, the next below it. NaN if all are alike.
double next_level(const Eigen::VectorXd& margins) {
  std::vector<double> sorted(margins.begin(), margins.end());
  std::ranges::sort(sorted);
  const auto plateau = std::ranges::lower_bound(sorted, sorted.back());
  if (plateau == sorted.begin()) return sorted.front() == failing ? failing : results::undefined;
  return *std::min(sorted.begin() + margins.size() / chain_length - 1, plateau - 1);
}

/// A new population of the same size inside the level, grown from those of the old one that are.
Chains repopulate(Space& space, const Chains& population, Picks seeds, double level, double& scale) {
  const Index d = space.dimensions();
  const Index count = population.points.rows() / chain_length;
  for (std::size_t i = 1; i < seeds.size(); ++i) std::swap(seeds[i], seeds[space.random.below(i + 1)]);
  Chains chains{RiskPoints(count, d + 1), Eigen::VectorXd(count)};
  for (Index chain = 0; chain < count; ++chain) {
    chains.points.row(chain) = population.points.row(seeds[chain % seeds.size()]);
    chains.margins[chain] = population.margins[seeds[chain % seeds.size()]];
  }
  // Steps shrink along the normals that the level confines. Milder differences are chance, and following them
  // biases.
  Eigen::ArrayXXd widths = Eigen::ArrayXXd::Ones(count, d);
  for (Index i = 0; i < d; ++i) {
    const Eigen::ArrayXd z = chains.points.col(i);
    const double sd = std::sqrt((z - z.mean()).square().mean());
    if (sd > 0 && sd < 0.4) widths.col(i).setConstant(sd);
  }
  Chains grown{RiskPoints(count * chain_length, d + 1), Eigen::VectorXd(count * chain_length)};
  for (Index step = 0; step < chain_length; ++step) {
    const bool fresh_noise = space.options.noise && step % 3 == 0;
    const double accepted = chains.step(space, (scale * widths).min(1), level, fresh_noise).mean();
    if (!fresh_noise) scale = std::min(scale * std::exp(accepted - best_acceptance), 4.0);
    grown.points.middleRows(step * count, count) = chains.points;
    grown.margins.segment(step * count, count) = chains.margins;
  }
  return grown;
}

/// Replaces `best` by the nearest of the candidates that fail, if that is nearer.
bool take_nearest(Space& space, const RiskPoints& candidates, RiskPoints& best) {
  bool improved = false;
  const Index d = space.dimensions();
  for (const Index row : at_or_below(space.margins(candidates), failing)) {
    if (candidates.row(row).head(d).norm() >= best.leftCols(d).norm()) continue;
    best = candidates.row(row);
    improved = true;
  }
  return improved;
}

/// Points from the origin out to `tip`, with the noise of `like`.
RiskPoints ray_to(const Eigen::RowVectorXd& tip, const RiskPoints& like, double from) {
  constexpr Index points = 32;
  RiskPoints ray = like.replicate(points, 1);
  for (Index i = 0; i < points; ++i)
    ray.row(i).head(tip.size()) = std::lerp(from, 1.0, i / (points - 1.0)) * tip;
  return ray;
}

/// Neighbours of `best` that are a little nearer: some with one normal set to 0, and the rest turned at
/// random.
RiskPoints nearer_neighbours(Space& space, const RiskPoints& best, double reach) {
  constexpr Index turned = 48;
  const Index d = space.dimensions();
  const Index zeroed = std::min<Index>(d, 16);
  const double radius = best.leftCols(d).norm();
  const RiskPoints kicks = space.draw(turned);
  RiskPoints near = best.replicate(turned + zeroed, 1);
  for (Index i = 0; i < turned; ++i) {
    auto z = near.row(i).head(d);
    z += reach * radius * kicks.row(i).head(d).normalized();
    z *= radius * (1 - reach * space.random.uniform() / 4) / z.norm();
  }
  const auto first = static_cast<Index>(space.random.below(d));
  for (Index i = 0; i < zeroed; ++i) near(turned + i, (first + i) % d) = 0;
  return near;
}

}  // namespace

Space::Space(const MarginFunction& margin, const RareEventOptions& options)
    : options(options),
      random(options.seed, "risk choices"),
      margin_(margin),
      key_(options.seed, "risk points") {}

RiskPoints Space::draw(Index count) {
  constexpr double noise_addresses = 1e9;
  RiskPoints points(count, dimensions() + 1);
  const std::span all{points.data(), static_cast<std::size_t>(points.size())};
  const std::size_t normals = count * dimensions();
  key_.normals(draws_++, 0, all.first(normals));
  key_.uniforms(draws_++, 0, all.subspan(normals));
  points.col(dimensions()) =
      (points.col(dimensions()).array() * (options.noise ? noise_addresses : 0)).floor();
  return points;
}

Eigen::VectorXd Space::margins(const RiskPoints& points) {
  evaluations_ += points.rows();
  return margin_(points);
}

RiskPoints rows_of(const RiskPoints& points, const Picks& rows) { return points(rows, Eigen::all); }

Picks at_or_below(const Eigen::VectorXd& margins, double level) {
  Picks rows;
  for (Index row = 0; row < margins.size(); ++row) {
    if (margins[row] <= level) rows.push_back(row);
  }
  return rows;
}

void append(RiskPoints& points, const RiskPoints& more) {
  if (more.rows() == 0) return;
  points.conservativeResize(points.rows() + more.rows(), more.cols());
  points.bottomRows(more.rows()) = more;
}

Subset subset_simulation(Space& space, Index population) {
  constexpr double chain_inflation = 4;  // Of a level's variance, by the correlation within chains.
  Subset subset;
  Chains chains{.points = space.draw(population / chain_length * chain_length)};
  chains.margins = space.margins(chains.points);
  const auto size = static_cast<double>(chains.points.rows());
  double scale = 0.6;
  for (int depth = 0;; ++depth) {
    const double level = next_level(chains.margins);
    const bool last = !(level > failing) || subset.reached < deepest_level || space.remaining() == 0;
    const Picks inside = at_or_below(chains.margins, last ? failing : level);
    if (inside.empty()) return subset;
    const double share = static_cast<double>(inside.size()) / size;
    subset.log_variance += (depth == 0 ? 1 : chain_inflation) * (1 - share) / (share * size);
    subset.reached *= share;
    if (last) {
      subset.probability = subset.reached;
      subset.failures = rows_of(chains.points, inside);
      return subset;
    }
    chains = repopulate(space, chains, inside, level, scale);
  }
}

RiskPoints wide_failures(Space& space) {
  constexpr Index points_a_width = 1000;
  RiskPoints failures;
  for (const double width : {2.0, 3.0}) {
    RiskPoints points = space.draw(points_a_width);
    points.leftCols(space.dimensions()) *= width;
    append(failures, rows_of(points, at_or_below(space.margins(points), failing)));
  }
  return failures;
}

std::vector<RiskPoints> settle(Space& space, const RiskPoints& failures) {
  constexpr Index steps = 96;
  constexpr Index kept = 32;
  const Index d = space.dimensions();
  const Index count = failures.rows();
  std::vector<RiskPoints> walks(count, RiskPoints(kept, d + 1));
  if (count == 0) return walks;
  Chains chains{failures, Eigen::VectorXd::Constant(count, failing)};
  Eigen::ArrayXd scales = Eigen::ArrayXd::Constant(count, 0.5);
  Eigen::ArrayXXd sizes(count, d);
  for (Index step = 0; step < steps; ++step) {
    // Small steps in all normals follow a slanted boundary; fresh draws of a few soon forget the idle ones.
    if (step % 3 == 2) {
      for (double& size : sizes.reshaped()) size = space.random.below(4) == 0 ? 1 : 0;
      chains.step(space, sizes, failing, space.options.noise);
    } else {
      sizes.colwise() = scales;
      scales = (scales * (0.5 * (chains.step(space, sizes, failing, false) - best_acceptance)).exp()).min(1);
    }
    for (Index chain = 0; chain < count; ++chain) walks[chain].row(step % kept) = chains.points.row(chain);
  }
  return walks;
}

RiskPoints likeliest_failure(Space& space, const RiskPoints& failures, const Eigen::MatrixXd& centres) {
  constexpr int rounds = 24;
  const Index d = space.dimensions();
  Index nearest = 0;
  failures.leftCols(d).rowwise().squaredNorm().minCoeff(&nearest);
  RiskPoints best = failures.row(nearest);
  if (d == 0) return best;
  RiskPoints rays = ray_to(best.leftCols(d), best, 0);
  for (Index i = 0; i < centres.rows(); ++i) {
    append(rays, ray_to(centres.row(i).normalized() * best.leftCols(d).norm(), best, 0.3));
  }
  take_nearest(space, rays, best);
  double reach = 0.25;
  for (int round = 0; round < rounds && reach > 0.01 && best.leftCols(d).norm() > 0; ++round) {
    if (!take_nearest(space, nearer_neighbours(space, best, reach), best)) reach /= 2;
  }
  // A step back from the brink, so that it still fails when run at another tolerance.
  RiskPoints inside = best;
  inside.leftCols(d) *= 1.002;
  return space.margins(inside)[0] == failing ? inside : best;
}

}  // namespace uq::stats::rare
