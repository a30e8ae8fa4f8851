#include "ensemble/repeater.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ensemble/backend.hpp"

namespace uq::ensemble {
namespace {

constexpr double unbounded = std::numeric_limits<double>::infinity();

RunOptions repeat_options(RunOptions options, double tolerance) {
  options.tolerance = tolerance;
  options.mark_probes = options.profile = false;
  return options;
}

/// Counts and conditions are exact. A value far below the rounding of its terms is no difference of them: its
/// states have fallen, and kept their digits.
double rounding_of(double value, double terms) {
  if (value != 0 && std::abs(value) < 0.1 * std::numeric_limits<double>::epsilon() * terms)
    terms = std::abs(value);
  const bool whole = value == std::floor(value) && terms == std::floor(terms);
  return whole || !std::isfinite(terms) ? 0 : std::numeric_limits<double>::epsilon() * terms;
}

double difference_of_samples(const Outputs& first, const Outputs& second, Eigen::Index row) {
  const auto largest = [](const auto& values) {
    return values.cwiseAbs().template maxCoeff<Eigen::PropagateNumbers>();
  };
  double found = 0;
  for (std::size_t probe = 0; probe < first.samples.size(); ++probe) {
    if (second.samples[probe].rows() == 0) continue;
    const auto reference = second.samples[probe].col(row);
    found = std::fmax(found, largest(first.samples[probe].col(row) - reference) / largest(reference));
  }
  return found;
}

/// A repeat beyond the tolerances that the solver serves may fail for that reason alone. A looser run then
/// takes its place, which overstates the error.
void replace_overstrained(Backend::Refinement& runs, const Simulator& simulator, const Rows& rows,
                          RunOptions options) {
  constexpr double least_repeated = 1e-10;  // Its repeat is at 1e-12.
  constexpr double looser_by = 10;
  if (options.tolerance >= least_repeated || runs.most_tightenings == 0) return;
  std::vector<Eigen::Index> failed;
  for (Eigen::Index row = 0; row < rows.values.rows(); ++row) {
    if (runs.usual.status[row] == Status::finished && runs.better.status[row] != Status::finished)
      failed.push_back(row);
  }
  if (failed.empty()) return;
  options.tolerance *= looser_by;
  place_outputs(runs.better, rows.values.rows(), simulator.run(pick_rows(rows, failed), options), failed);
}

}  // namespace

Differences differences(const Outputs& first, const Outputs& second, const Eigen::MatrixXd& scales) {
  const Eigen::Index rows = std::ssize(first.status);
  const Eigen::Index measures = first.measures.cols();
  Differences found{.measures = first.measures,
                    .absolute = Eigen::ArrayXXd(rows, measures),
                    .relative = Eigen::ArrayXXd::Zero(rows, measures + 1),
                    .scales = Eigen::MatrixXd(rows, measures),
                    .one_failed = Eigen::ArrayX<bool>(rows),
                    .out_of_steps = std::ranges::count(first.status, Status::step_limit)};
  for (Eigen::Index row = 0; row < rows; ++row) {
    found.one_failed[row] =
        (first.status[row] == Status::finished) != (second.status[row] == Status::finished);
    found.relative(row, measures) =
        found.one_failed[row] ? unbounded : difference_of_samples(first, second, row);
    for (Eigen::Index i = 0; i < measures; ++i) {
      const double value = first.measures(row, i);
      const double reference = second.measures(row, i);
      const double difference = std::abs(value - reference);
      const double terms = scales.size() > 0 ? scales(row, i) : 0;
      found.scales(row, i) = std::fmax(terms, std::abs(reference));
      found.absolute(row, i) = std::max(difference, rounding_of(value, terms));
      if (std::isnan(value) != std::isnan(reference) || std::isinf(difference)) {
        found.relative(row, i) = unbounded;
      } else if (difference > 0) {
        found.relative(row, i) = difference / found.scales(row, i);
      }
    }
  }
  return found;
}

Outputs Repeater::run(const Rows& rows, double tolerance) const {
  Outputs all;
  split(rows, [&](const std::vector<Eigen::Index>& set, const RunOptions& options) {
    place_outputs(all, rows.values.rows(),
                  simulator->run(pick_rows(rows, set), repeat_options(options, tolerance)), set);
  });
  return all;
}

std::optional<Differences> Repeater::errors(const Rows& rows, double tolerance) const {
  const Eigen::Index count = rows.values.rows();
  // Below the finest tolerance a run and its repeat would take the same steps, and agree whatever their
  // error.
  if (!simulator->model().external) tolerance = std::max(tolerance, finest_tolerance);
  std::optional<Backend::Refinement> all;
  split(rows, [&](const std::vector<Eigen::Index>& set, const RunOptions& given) {
    const Rows some = pick_rows(rows, set);
    const RunOptions options = repeat_options(given, tolerance);
    std::optional<Backend::Refinement> runs = simulator->backend().refine(some, options);
    if (!runs) return;
    replace_overstrained(*runs, *simulator, some, options);
    if (!all) all = Backend::Refinement{.scales = Eigen::MatrixXd::Zero(count, runs->usual.measures.cols())};
    place_outputs(all->usual, count, runs->usual, set);
    place_outputs(all->better, count, runs->better, set);
    if (runs->scales.size() > 0) all->scales(set, Eigen::all) = runs->scales;
    all->most_tightenings = std::max(all->most_tightenings, runs->most_tightenings);
  });
  if (!all) return std::nullopt;
  Differences found = differences(all->usual, all->better, all->scales);
  found.most_tightenings = all->most_tightenings;
  return found;
}

std::vector<Eigen::Index> rows_where(const Eigen::ArrayX<bool>& condition) {
  std::vector<Eigen::Index> rows;
  for (Eigen::Index row = 0; row < condition.size(); ++row) {
    if (condition[row]) rows.push_back(row);
  }
  return rows;
}

}  // namespace uq::ensemble
