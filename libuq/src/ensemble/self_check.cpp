// The global error of a run is estimated by repeating it with a hundredth of the tolerance. A fair sample
// sets the tolerance of a study. It says nothing of the tails, so the rows that turn out to lie there are
// repeated too. Where those miss, unseen rows may miss as well, so the whole study is made again and no row
// is replaced alone.

#include "ensemble/self_check.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "ensemble/error_cause.hpp"

namespace uq::ensemble {
namespace {

/// The value that nine in ten stay within.
double ninth_decile(Eigen::ArrayXd values) {
  std::sort(values.begin(), values.end());
  return values[(9 * values.size() - 1) / 10];
}

/// Ascending, without those that are absent.
std::vector<double> differences_of(const Differences& errors, Eigen::Index measure) {
  std::vector<double> found;
  for (const double difference : errors.absolute.col(measure)) {
    if (!std::isnan(difference)) found.push_back(difference);
  }
  std::ranges::sort(found);
  return found;
}

void describe_sample(const Differences& errors, double asked, Accuracy& accuracy) {
  for (Eigen::Index measure = 0; measure < errors.absolute.cols(); ++measure) {
    const std::vector<double> found = differences_of(errors, measure);
    accuracy.median[measure] = found.empty() ? 0 : found[found.size() / 2];
    accuracy.worst[measure] = found.empty() ? 0 : found.back();
  }
  accuracy.reached = ninth_decile(errors.by_row());
  accuracy.met = accuracy.reached <= asked;
}

/// Whether tighter steps have at least halved the error of some measure that missed, at no loss of runs.
bool gains(const Differences& tighter, const Differences& before, double asked) {
  if (tighter.out_of_steps > before.out_of_steps) return false;
  for (Eigen::Index column = 0; column < before.relative.cols(); ++column) {
    const double was = ninth_decile(before.relative.col(column));
    if (was > asked && ninth_decile(tighter.relative.col(column)) < was / 2) return true;
  }
  return ninth_decile(tighter.by_row()) <= asked;
}

/// Some of the rows, from the worst to the least bad.
std::vector<Eigen::Index> spread_by_error(std::vector<Eigen::Index> rows, const Eigen::ArrayXd& error) {
  constexpr std::size_t most_examined = 16;
  std::ranges::stable_sort(rows, std::greater{}, [&](Eigen::Index row) { return error[row]; });
  if (rows.size() <= most_examined) return rows;
  std::vector<Eigen::Index> some(most_examined);
  for (std::size_t i = 0; i < most_examined; ++i) some[i] = rows[i * (rows.size() - 1) / (most_examined - 1)];
  return some;
}

/// The loosest tolerance that mends all of the rows that any can. Nothing if none is mended.
std::optional<double> mending_tolerance(const Repeater& repeater, const Rows& rows, double asked,
                                        double used) {
  constexpr std::array tightenings{1e-1, 1e-2, 1e-4, 1e-6};
  constexpr double tightest = 10 * finest_tolerance;
  constexpr double mended_within =
      10;  // Tolerances. Well inside `rare_allowance`, for rows that were not seen.
  std::vector<std::optional<double>> mended_from(rows.values.rows());
  double tolerance = used;
  for (const double tightening : tightenings) {
    const bool all_mended =
        std::ranges::all_of(mended_from, [](const auto& from) { return from.has_value(); });
    if (all_mended || tolerance < 2 * tightest) break;
    tolerance = std::max(used * tightening, tightest);
    const Differences errors = repeater.errors(rows, tolerance).value();
    if (errors.out_of_steps > 0) break;
    const Eigen::ArrayXd error = errors.by_row();
    // A row that misses again agreed by chance.
    for (Eigen::Index row = 0; row < error.size(); ++row) {
      if (error[row] > mended_within * asked) {
        mended_from[row].reset();
      } else if (!mended_from[row]) {
        mended_from[row] = tolerance;
      }
    }
  }
  std::erase(mended_from, std::nullopt);
  return mended_from.empty() ? std::nullopt : std::ranges::min(mended_from);
}

}  // namespace

Accuracy check_sample(const Repeater& repeater, const Rows& rows, double asked, double start) {
  constexpr double deepest_tightening = 0.01;
  const spec::Model& model = repeater.simulator->model();
  const Eigen::VectorXd none = Eigen::VectorXd::Zero(std::ssize(model.measures));
  Accuracy accuracy{.tolerance = start, .met = true, .median = none, .worst = none};
  if (rows.values.rows() == 0) return accuracy;
  std::optional<Differences> best = repeater.errors(rows, start);
  if (!best) return accuracy;
  describe_sample(*best, asked, accuracy);

  // Runs that have parted may come together only at the second tightening, so one that gains nothing is not
  // the last to be tried. The study never pays for it.
  const double finest = model.external ? 0 : finest_tolerance;
  double tolerance = start;
  double reached = accuracy.reached;
  for (int tried = 0, most = best->most_tightenings; !accuracy.met && tried < most && tolerance > finest;) {
    // Aims at half the error allowed.
    tolerance = std::max(tolerance * std::max(0.5 * asked / reached, deepest_tightening), finest);
    Differences tighter = repeater.errors(rows, tolerance).value();
    ++tried;
    most = tighter.most_tightenings;
    reached = std::max(ninth_decile(tighter.by_row()), asked);
    if (!model.external && !gains(tighter, *best, asked)) continue;
    best = std::move(tighter);
    accuracy.tolerance = tolerance;
    accuracy.tightenings = tried;
    describe_sample(*best, asked, accuracy);
  }
  if (!accuracy.met) {
    const Eigen::ArrayXd error = best->by_row();
    const Rows missing = pick_rows(rows, spread_by_error(rows_where(error > asked), error));
    accuracy.cause = find_cause(repeater, missing, accuracy.tolerance);
  }
  return accuracy;
}

std::optional<double> check_notable(const Repeater& repeater, const NumberedRows& notable, double asked,
                                    bool may_tighten, Accuracy& accuracy) {
  accuracy.rare = {};
  if (notable.numbers.empty()) return std::nullopt;
  const std::optional<Differences> errors = repeater.errors(notable.rows, accuracy.tolerance);
  if (!errors) return std::nullopt;
  for (Eigen::Index measure = 0; measure < accuracy.worst.size(); ++measure) {
    const std::vector<double> found = differences_of(*errors, measure);
    if (!found.empty()) accuracy.worst[measure] = std::max(accuracy.worst[measure], found.back());
  }
  RareAccuracy& rare = accuracy.rare;
  rare.repeated = notable.numbers.size();
  const Eigen::ArrayXd error = errors->by_row();
  const std::vector<Eigen::Index> off = rows_where(error > rare_allowance * asked);
  // Where ordinary machines miss, tighter steps have been tried, and the cause is known.
  if (off.empty() || !accuracy.met) return std::nullopt;

  const Eigen::ArrayX<bool> grazes = find_grazes(repeater, pick_rows(notable.rows, off), accuracy.tolerance);
  rare.grazed = grazes.count();
  std::vector<Eigen::Index> missing;
  for (const Eigen::Index place : rows_where(!grazes)) missing.push_back(off[place]);
  if (missing.empty()) return std::nullopt;

  const std::vector<Eigen::Index> examined = spread_by_error(missing, error);
  const Rows rows = pick_rows(notable.rows, examined);
  if (may_tighten && errors->most_tightenings > 0) {
    if (const auto tolerance = mending_tolerance(repeater, rows, asked, accuracy.tolerance)) return tolerance;
  }
  rare.missed = missing.size();
  rare.reached = error[examined.front()];
  rare.worst_row = notable.numbers[examined.front()];
  rare.measures = (errors->relative(missing, Eigen::seqN(0, accuracy.worst.size())) > rare_allowance * asked)
                      .colwise()
                      .any()
                      .transpose();
  accuracy.cause = find_cause(repeater, rows, accuracy.tolerance);
  return std::nullopt;
}

}  // namespace uq::ensemble
