// Student mixtures, and their fit to a cloud of points. The cloud is halved again and again, and the tree is
// then pruned by Akaike's criterion, as a regression tree is: a first cut may pay only through later ones.

#include "fit/mixture.hpp"

#include <algorithm>
#include <array>
#include <numbers>

#include "fit/linear.hpp"

namespace uq::fit {
namespace {

constexpr Index most_cuts_tried = 8;  // Variables along which a cluster is halved on trial.
constexpr int deepest_cut = 7;        // A mixture's density costs in proportion to its parts.

/// Its weight is the number of points.
Guess cluster_of(const MatrixXd& points) {
  return {points.rowwise().mean(), sample_covariance(points), static_cast<double>(points.cols())};
}

/// Akaike's criterion of a cluster's points as a normal part of a mixture, less a constant for each point.
double criterion_of(const Guess& cluster) {
  const std::optional<MatrixXd> root = cholesky(cluster.covariance);
  if (!root) return infinity;
  const auto size = static_cast<double>(cluster.centre.size());
  // Hard cuts waste the overlap of neighbours, which the mixture has, so a cut is charged less than its
  // entropy.
  constexpr double entropy_charged = 0.8;
  return 2 * cluster.weight *
             (root->diagonal().array().log().sum() - entropy_charged * std::log(cluster.weight)) +
         size * (size + 3);
}

/// Appends the leaves of the best tree over `points`, and gives their criterion.
double grow_clusters(const MatrixXd& points, int depth, sampling::Stream& random,
                     std::vector<Guess>& leaves) {
  const Guess whole = cluster_of(points);
  const Index size = points.rows();
  const Index fewest = 6 + 4 * size;  // For a covariance that is worth proposing from.
  std::array<MatrixXd, 2> halves;
  double best = infinity;
  const auto first = static_cast<Index>(random.below(size));
  for (Index k = 0; k < std::min(size, most_cuts_tried) && depth < deepest_cut; ++k) {
    const Index j = (first + k) % size;
    std::array<std::vector<Index>, 2> sides;
    for (Index i = 0; i < points.cols(); ++i) sides[points(j, i) < whole.centre(j) ? 0 : 1].push_back(i);
    if (std::min(std::ssize(sides[0]), std::ssize(sides[1])) < fewest) continue;
    std::array<MatrixXd, 2> cut{points(Eigen::all, std::span{sides[0]}),
                                points(Eigen::all, std::span{sides[1]})};
    const double criterion = criterion_of(cluster_of(cut[0])) + criterion_of(cluster_of(cut[1]));
    if (criterion >= best) continue;
    best = criterion;
    halves = std::move(cut);
  }
  const std::size_t before = leaves.size();
  if (best < infinity) {
    best = 0;
    for (const MatrixXd& half : halves) best += grow_clusters(half, depth + 1, random, leaves);
  }
  const double uncut = criterion_of(whole);
  if (best < uncut) return best;
  leaves.resize(before);
  leaves.push_back(whole);
  return uncut;
}

}  // namespace

Mixture::Mixture(const std::vector<Guess>& guesses, int freedom) : freedom_(freedom) {
  double total = 0;
  for (const Guess& guess : guesses) {
    MatrixXd scale = guess.covariance;
    scale.diagonal() *= 1 + 1e-12;
    std::optional<MatrixXd> root = cholesky(scale);
    if (!root) root = MatrixXd{scale.diagonal().cwiseMax(1e-300).cwiseSqrt().asDiagonal()};
    const auto size = static_cast<double>(guess.centre.size());
    int sign = 0;  // Plain lgamma would write it to a global.
    const double log_norm = lgamma_r((freedom + size) / 2, &sign) - lgamma_r(freedom / 2.0, &sign) -
                            size / 2 * std::log(freedom * std::numbers::pi) -
                            root->diagonal().array().log().sum();
    const MatrixXd inverse = solve_lower(*root, MatrixXd::Identity(root->rows(), root->cols()));
    parts_.push_back({guess.centre, *root, inverse, guess.weight, log_norm});
    total += guess.weight;
  }
  for (Part& part : parts_) part.weight /= total;
}

MatrixXd Mixture::draw(Index count, sampling::Stream& random) const {
  MatrixXd normals(parts_.front().centre.size(), count);
  sampling::Key{random(), "proposals"}.normals(0, 0,
                                               {normals.data(), static_cast<std::size_t>(normals.size())});
  MatrixXd points(normals.rows(), count);
  for (Index i = 0; i < count; ++i) {
    auto part = parts_.begin();
    double pick = parts_.size() > 1 ? random.uniform() : 0;
    while ((pick -= part->weight) > 0 && part + 1 != parts_.end()) ++part;
    double uniforms = 1;  // Minus twice the logarithm of a product of k is chi-squared with 2k degrees.
    for (int k = 0; k < freedom_ / 2; ++k) uniforms *= random.uniform();
    const double stretch = std::sqrt(freedom_ / (-2 * std::log(uniforms)));
    points.col(i) = part->centre + stretch * part->root.lazyProduct(normals.col(i));
  }
  return points;
}

VectorXd Mixture::log_density(const MatrixXd& points) const {
  MatrixXd terms(std::ssize(parts_), points.cols());
  for (Index k = 0; k < terms.rows(); ++k) {
    const Part& part = parts_[k];
    const MatrixXd whitened = product(part.inverse_root, points.colwise() - part.centre);
    terms.row(k) =
        std::log(part.weight) + part.log_norm -
        0.5 * (freedom_ + points.rows()) * (1 + whitened.colwise().squaredNorm().array() / freedom_).log();
  }
  if (terms.rows() == 1) return terms.transpose();
  const Eigen::RowVectorXd largest = terms.colwise().maxCoeff();
  terms.rowwise() -= largest;
  return largest.array() + terms.array().exp().colwise().sum().log();
}

std::vector<Guess> clusters_of(const MatrixXd& points, sampling::Stream& random) {
  // Resampling leaves copies side by side, and they would pass for a tight cluster.
  std::vector<Index> distinct;
  for (Index i = 0; i < points.cols(); ++i) {
    if (i == 0 || points.col(i) != points.col(i - 1)) distinct.push_back(i);
  }
  std::vector<Guess> clusters;
  grow_clusters(points(Eigen::all, std::span{distinct}), 0, random, clusters);
  for (Guess& cluster : clusters) cluster.weight /= static_cast<double>(distinct.size());
  return clusters;
}

}  // namespace uq::fit
