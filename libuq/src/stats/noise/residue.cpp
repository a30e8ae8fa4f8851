// In each octave a log is regressed on the model's machines, on related series, and on its own past. Machines
// near the rig span the ways in which it can differ from one of them, so a wrong parameter leaves nothing.

#include "stats/noise/residue.hpp"

#include <Eigen/QR>
#include <algorithm>
#include <cmath>

#include "stats/describe.hpp"
#include "stats/noise/multiwavelet.hpp"

namespace uq::stats {
namespace {

using Eigen::Index;

/// Forward selection. The first column of `candidates` is the expected series, and the next `variations` are
/// how machines differ from it. One of those that could stand out of the noise goes in without a test.
void regress(Residue& left, Eigen::MatrixXd candidates, Index variations) {
  constexpr double significant = 11;   // Twice a log-likelihood ratio: about one in a thousand.
  constexpr double furthest_rig = 36;  // In variances of the machines.
  constexpr double usual_gain_error = 0.01;
  Eigen::VectorXd y = left.values;
  if ((y - candidates.col(0)).squaredNorm() < y.squaredNorm()) y -= candidates.col(0);
  candidates.col(0) *= usual_gain_error;
  const Eigen::ArrayXd rounding = 1e-20 * candidates.colwise().squaredNorm();
  for (; left.freedom > 1; --left.freedom) {
    const Eigen::ArrayXd norms = candidates.colwise().squaredNorm();
    const Eigen::ArrayXd usable = (norms > rounding).select(norms, 0);
    const Eigen::ArrayXd gains =
        (usable > 0).select((candidates.transpose() * y).array().square() / norms, 0);
    const double squares = y.squaredNorm();
    Index best = 0;
    if (!(squares - gains.maxCoeff(&best) < squares * std::exp(-significant / (left.freedom - 1)))) {
      if (!(furthest_rig * usable.head(1 + variations).maxCoeff(&best) > squares / left.freedom)) break;
    }
    const Eigen::VectorXd direction = candidates.col(best).normalized();
    y -= direction * direction.dot(y);
    for (auto column : candidates.colwise()) column -= direction * direction.dot(column);
  }
  left.values = y * std::sqrt(static_cast<double>(y.size()) / left.freedom);
}

/// A tone, or anything smooth, makes each block of coefficients follow from the one before. Noise does not.
bool take_out_tones(Residue& left) {
  constexpr Index width = Details::a_block;
  constexpr double significant = 30;
  const Index pairs = left.values.size() / width - 2;  // The last block is of another shape.
  const auto freedom = static_cast<double>((pairs - width) * width);
  if (freedom <= 0) return false;
  const auto blocks = [&](Index first) -> Eigen::MatrixXd {
    return left.values.segment(first * width, pairs * width).reshaped(width, pairs).transpose();
  };
  const Eigen::MatrixXd before = blocks(0);
  const Eigen::MatrixXd after = blocks(1);
  const Eigen::Matrix4d rule = Eigen::Matrix4d(before.transpose().lazyProduct(before))
                                   .completeOrthogonalDecomposition()
                                   .solve(Eigen::Matrix4d(before.transpose().lazyProduct(after)));
  const Eigen::MatrixXd surprise =
      (after - before.lazyProduct(rule)).transpose() * std::sqrt(static_cast<double>(after.size()) / freedom);
  if (!(surprise.squaredNorm() < after.squaredNorm() * std::min(0.5, std::exp(-significant / freedom))))
    return false;
  // The prediction brings in the noise of the block before.
  left.values = surprise.reshaped() / std::sqrt(1 + rule.squaredNorm() / width);
  left.size = left.size.segment(width, surprise.size()).eval();
  left.slope = left.slope.segment(width, surprise.size()).eval();
  left.freedom = std::min(left.freedom, freedom);
  return true;
}

/// A misfit comes and goes with the signal.
bool keeps_its_size(const Eigen::ArrayXd& values) {
  constexpr Index parts = 4;
  constexpr Index fewest = 8;
  const Index each = values.size() / parts;
  if (each < fewest) return false;
  const Eigen::ArrayXd squares = values.head(each * parts).square().reshaped(each, parts).colwise().mean();
  const double least = 0.8 * std::exp(-3.5 * std::sqrt(2 / static_cast<double>(each)));
  return squares.minCoeff() > least * squares.mean() && trimmed_variance(values) > 0.8 * squares.mean();
}

Residue residue_of(const Details& details, Index series, Index first_candidate, Index variations,
                   double step) {
  const Residue whole{details.values.col(series), details.size, details.slope,
                      static_cast<double>(details.values.rows())};
  Residue left = whole;
  regress(left, details.values.rightCols(details.values.cols() - first_candidate), variations);
  // A regression that chases a few jumps spoils the rest.
  if (2 * trimmed_variance(whole.values, step) < trimmed_variance(left.values, step)) left = whole;
  Residue without_tones = left;
  if (take_out_tones(without_tones) &&
      trimmed_variance(without_tones.values, step) <= trimmed_variance(left.values, step))
    return without_tones;
  left.steady = keeps_its_size(left.values);
  return left;
}

/// The variance of a series, without its tones if there are blocks enough to be sure of telling them from
/// noise.
double irregular_part(const Details& details, Index series) {
  Residue whole{details.values.col(series), details.size, details.slope};
  if (whole.values.size() >= enough_for_tones) take_out_tones(whole);
  return trimmed_variance(whole.values);
}

Eigen::VectorXd lagged(const Eigen::Ref<const Eigen::VectorXd>& series, Index lag) {
  return Eigen::VectorXd::NullaryExpr(
      series.size(), [&](Index row) { return series[std::clamp<Index>(row - lag, 0, series.size() - 1)]; });
}

/// The log, the twins, the first machine, how the others differ from it, and then what may lead or lag.
Eigen::MatrixXd side_by_side(std::span<const double> logged, const Explanations& explanations) {
  const auto& [machines, twins, related] = explanations;
  const Index rows = std::ssize(logged);
  std::vector<Eigen::VectorXd> columns{Eigen::Map<const Eigen::VectorXd>(logged.data(), rows)};
  for (const auto& twin : twins.colwise()) columns.emplace_back(twin);
  const Eigen::VectorXd expected = machines.cols() > 0 ? machines.col(0).eval() : Eigen::VectorXd::Zero(rows);
  columns.push_back(expected);
  for (Index i = 1; i < machines.cols(); ++i) columns.emplace_back(machines.col(i) - expected);
  if (machines.cols() > 0) columns.insert(columns.end(), {lagged(expected, -1), lagged(expected, 1)});
  for (const auto& series : related.colwise()) {
    for (const Index lag : {-1, 0, 1, 2}) columns.push_back(lagged(series, lag));
  }
  Eigen::MatrixXd all(rows, std::ssize(columns));
  for (Index i = 0; i < all.cols(); ++i) all.col(i) = columns[i].array().isFinite().select(columns[i], 0);
  return all;
}

}  // namespace

double trimmed_variance(const Eigen::ArrayXd& values, double step) {
  constexpr Index fewest_to_trim = 16;
  constexpr Index enough_for_a_median = 500;
  constexpr double five_sds = 5 * 1.4826;  // In medians of the absolute value.
  if (values.size() < fewest_to_trim) return values.square().mean();
  const Index stride = (values.size() / enough_for_a_median) | 1;
  const Eigen::ArrayXd some = values(Eigen::seq(0, Eigen::last, stride)).abs();
  const double limit = std::max(five_sds * quantile_of(as_span(some), 0.5), 2 * step);
  return (values.abs() <= limit).select(values.square(), 0).sum() /
         static_cast<double>((values.abs() <= limit).count());
}

std::vector<Residue> residues(std::span<const double> times, std::span<const double> logged,
                              const Explanations& explanations, double step) {
  std::vector<Index> rows;
  std::vector<double> kept_times;
  for (Index row = 0; row < std::ssize(logged); ++row) {
    if (!std::isfinite(logged[row]) || (!kept_times.empty() && times[row] <= kept_times.back())) continue;
    rows.push_back(row);
    kept_times.push_back(times[row]);
  }
  const Index twins = explanations.twins.cols();
  const Index variations = std::max<Index>(explanations.machines.cols() - 1, 0);
  std::vector<Residue> all;
  for (const Details& details :
       multiwavelet_details(kept_times, side_by_side(logged, explanations)(rows, Eigen::all))) {
    Residue& left = all.emplace_back(residue_of(details, 0, 1 + twins, variations, step));
    left.expected = irregular_part(details, 1 + twins);
    for (Index twin = 1; twin <= twins; ++twin) {
      left.misfit += trimmed_variance(residue_of(details, twin, 1 + twins, variations, step).values, step) /
                     static_cast<double>(twins);
    }
  }
  return all;
}

}  // namespace uq::stats
