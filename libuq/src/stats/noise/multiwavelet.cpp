// Discrete multiwavelets (Alpert, Beylkin, Coifman and Rokhlin, 1993). A block of samples is rotated into its
// best cubic and the rest. The rest are its details, and the cubics of two neighbours make the next block.

#include "stats/noise/multiwavelet.hpp"

#include <Eigen/QR>
#include <algorithm>

namespace uq::stats {
namespace {

using Eigen::Index;

constexpr Index most_rows = 4 * Details::a_block - 1;
using Small = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, most_rows, most_rows>;

/// A stretch of samples, and where it stands in the rows of its level.
struct Stretch {
  double from = 0;
  double to = 0;
  double samples = 1;
  double size = 0;
  double slope = 0;
};

/// The powers of time in `stretch`, in which it runs from 0 to 1, as sums of those in a `part` of it.
Small change_of_clock(const Stretch& part, const Stretch& stretch, Index terms) {
  const double scale = (part.to - part.from) / (stretch.to - stretch.from);
  const double shift = (part.from - stretch.from) / (stretch.to - stretch.from);
  Small change = Small::Zero(terms, terms);
  change(0, 0) = 1;
  for (Index power = 1; power < terms; ++power) {
    change.col(power) = shift * change.col(power - 1);
    change.col(power).tail(terms - 1) += scale * change.col(power - 1).head(terms - 1);
  }
  return change;
}

/// Turns a block's rows so that only the first few hold any polynomial. Even samples give the same block over
/// and over.
class Rotation {
 public:
  void fit(const Small& powers) {
    constexpr double rounding = 1e-10;
    if (powers.rows() == powers_.rows() && powers.isApprox(powers_, rounding)) return;
    powers_ = powers;
    turn = Small(Eigen::HouseholderQR<Small>(powers).householderQ()).transpose();
    polynomials = turn.topRows(powers.cols()).lazyProduct(powers);
  }

  Small turn;
  Small polynomials;

 private:
  Small powers_;
};

/// Stretches, each with `rows_each` rows of the powers of time and of the series.
struct Level {
  std::vector<Stretch> stretches;
  Index rows_each = 1;
  Eigen::MatrixXd powers;
  Eigen::MatrixXd series;
};

Stretch joined(std::span<const Stretch> parts) {
  Stretch whole{.from = parts.front().from, .to = parts.back().to, .samples = 0};
  for (const Stretch& part : parts) {
    whole.samples += part.samples;
    whole.size += part.samples * part.size;
    whole.slope += part.samples * part.slope;
  }
  whole.size /= whole.samples;
  whole.slope /= whole.samples;
  return whole;
}

/// Joins the stretches `a_time` by `a_time`. The last block also takes what is left over.
Level coarser(const Level& fine, Index a_time, Details& details) {
  const Index terms = fine.powers.cols();
  const Index count = std::max<Index>(std::ssize(fine.stretches) / a_time, 1);
  Level coarse{.rows_each = terms,
               .powers = Eigen::MatrixXd(count * terms, terms),
               .series = Eigen::MatrixXd(count * terms, fine.series.cols())};
  details.values.resize(fine.series.rows() - count * terms, fine.series.cols());
  details.size.resize(details.values.rows());
  details.slope.resize(details.values.rows());
  Rotation rotation;
  for (Index block = 0; block < count; ++block) {
    const Index parts = block + 1 < count ? a_time : std::ssize(fine.stretches) - block * a_time;
    const auto own = std::span(fine.stretches).subspan(block * a_time, parts);
    const Index first = block * a_time * fine.rows_each;
    const Index rows = parts * fine.rows_each;
    Stretch whole = joined(own);
    Small powers(rows, terms);
    for (Index row = 0; row < rows; row += fine.rows_each) {
      powers.middleRows(row, fine.rows_each) =
          fine.powers.middleRows(first + row, fine.rows_each)
              .lazyProduct(change_of_clock(own[row / fine.rows_each], whole, terms));
    }
    rotation.fit(powers);
    auto smooth = coarse.series.middleRows(block * terms, terms);
    smooth = rotation.turn.topRows(terms).lazyProduct(fine.series.middleRows(first, rows));
    coarse.powers.middleRows(block * terms, terms) = rotation.polynomials;
    if (fine.rows_each == 1) {
      whole.size = smooth.col(0).squaredNorm() / whole.samples;
      whole.slope = 12 * smooth(1, 0) * smooth(1, 0) / (whole.samples * (whole.samples * whole.samples - 1));
    }
    const Index at = first - block * terms;
    details.values.middleRows(at, rows - terms) =
        rotation.turn.bottomRows(rows - terms).lazyProduct(fine.series.middleRows(first, rows));
    details.size.segment(at, rows - terms) = whole.size;
    details.slope.segment(at, rows - terms) = whole.slope;
    coarse.stretches.push_back(whole);
  }
  return coarse;
}

}  // namespace

std::vector<Details> multiwavelet_details(std::span<const double> times, const Eigen::MatrixXd& series) {
  const Index terms = std::min(Details::a_block, (series.rows() + 1) / 2);
  std::vector<Details> octaves;
  if (terms < 2) return octaves;
  Level level{.powers = Eigen::MatrixXd::Zero(series.rows(), terms), .series = series};
  level.powers.col(0).setOnes();
  for (const double time : times) level.stretches.push_back({time, time});
  for (Index a_time = 2 * Details::a_block; level.stretches.size() > 1; a_time = 2)
    level = coarser(level, a_time, octaves.emplace_back());
  if (octaves.size() > 1) {
    const Stretch& whole = level.stretches[0];
    octaves.push_back({level.series.bottomRows(terms - 1), Eigen::ArrayXd::Constant(terms - 1, whole.size),
                       Eigen::ArrayXd::Constant(terms - 1, whole.slope)});
  }
  return octaves;
}

}  // namespace uq::stats
