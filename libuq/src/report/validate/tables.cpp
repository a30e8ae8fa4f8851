#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/document/numbers.hpp"
#include "report/validate/sensor_words.hpp"
#include "report/validate/validation.hpp"
#include "report/validate/verdict_words.hpp"

namespace uq::report {
namespace {

/// The errors that decide the digits in a measure's row, in its display unit.
class RowDigits {
 public:
  explicit RowDigits(const results::Measure& measure) : measure_(measure) {
    if (!measure.levels.empty()) return;
    // Digits far below the offset or its interval would say nothing, however exact they are.
    if (measure.bench) {
      const results::Comparison& comparison = measure.bench->comparison;
      floor_ = std::max((comparison.high - comparison.low) / 200, std::abs(comparison.offset) / 1000);
    }
    floor_ = std::fmax(floor_, measure.numerical_error);
    if (measure.model.min == measure.model.max)
      floor_ = std::fmax(floor_, finest_error * std::abs(measure.model.median));
  }

  [[nodiscard]] std::string value(double si, double error) const {
    return text(measure_.display.value(si), error);
  }

  [[nodiscard]] std::string difference(double si, double error) const {
    const std::string number = text(measure_.display.difference(si), error);
    return si > 0 && number.find_first_of("123456789") != std::string::npos ? "+" + number : number;
  }

  [[nodiscard]] std::string median() const {
    if (measure_.yes_or_no)
      return percent(measure_.levels.empty() ? measure_.model.mean : measure_.levels.back().share.value);
    return value(measure_.model.median, measure_.model.median_error);
  }

  [[nodiscard]] std::string range() const {
    const results::Spread& model = measure_.model;
    if (measure_.yes_or_no || !(model.min < model.max)) return "";
    // One end may lie in a gap between two modes. Its large error should not blank out the other.
    const double error = std::fmax(model.median_error, std::fmin(model.low_error, model.high_error));
    const std::string low = value(model.low, error);
    const std::string high = value(model.high, error);
    return low == high ? "" : low + " to " + high;
  }

 private:
  [[nodiscard]] std::string text(double shown, double error) const {
    if (!measure_.levels.empty()) return significant(shown, shown == std::round(shown) ? 15 : 3);
    return earned(shown, std::abs(measure_.display.difference(std::fmax(error, floor_))));
  }

  const results::Measure& measure_;
  double floor_ = 0;
};

Cell verdict_cell(const results::BenchSide& side) {
  const results::Comparison& comparison = side.comparison;
  Cell cell{std::string(name(comparison.verdict)), Tone::doubt};
  if (comparison.verdict == results::Verdict::disagrees) cell.tone = Tone::bad;
  if (comparison.ground == results::Ground::spread) cell.text += " in spread";
  if (comparison.ground == results::Ground::pattern) cell.text += " in pattern";
  if (comparison.verdict == results::Verdict::agrees) {
    if (!comparison.centred) cell.text += ", off centre";
    if (comparison.centred && side.adequate.value_or(true)) cell.tone = Tone::good;
  }
  if (side.adequate) cell.text += *side.adequate ? "; adequate" : "; not adequate";
  return cell;
}

std::vector<Cell> bench_cells(const results::Measure& measure, const RowDigits& digits) {
  const results::BenchSide& side = *measure.bench;
  const results::Comparison& comparison = side.comparison;
  std::string mean =
      digits.value(side.mean, std::fmax(comparison.noise, comparison.bench_scatter / std::sqrt(side.count)));
  if (measure.yes_or_no) mean = fmt::format("{} of {}", std::ranges::count(side.values, 1.0), side.count);
  if (measure.yes_or_no || std::isnan(comparison.offset)) return {mean, "", "", verdict_cell(side)};
  const double error = comparison.offset_error;
  const std::string low = digits.difference(comparison.low, 2 * error);
  const std::string high = digits.difference(comparison.high, 2 * error);
  return {mean, digits.difference(comparison.offset, error), low == high ? "" : low + " to " + high,
          verdict_cell(side)};
}

}  // namespace

Table measures_table(const results::Setup& setup) {
  Table table{.title = "Predictions", .columns = {"measure", "unit", "model", "95 % of runs"}};
  table.caption =
      "The model's value is the median of its runs, or for a condition, the share of machines in which it is "
      "true.";
  const bool any_absent =
      std::ranges::any_of(setup.measures, [](const auto& measure) { return measure.missing.count > 0; });
  if (any_absent) table.columns.emplace_back("absent");
  const bool any_moved = std::ranges::any_of(setup.measures, moved_by_sensor);
  if (any_moved) table.columns.emplace_back("sensor adds");
  if (setup.joint) {
    table.title = "Verdicts";
    table.columns.insert(table.columns.end(), {"bench", "offset", "95 % interval", "verdict"});
    table.caption +=
        " The bench's is the mean of its runs. An offset is the model less the bench, with what the sensor "
        "adds to the bench taken out.";
  }
  for (const results::Measure& measure : setup.measures) {
    const RowDigits digits(measure);
    std::vector<Cell> row{measure.name, measure.display.unit, digits.median(), digits.range()};
    if (any_absent) row.emplace_back(measure.missing.count > 0 ? percent(measure.missing.value) : "");
    if (any_moved) {
      row.emplace_back(moved_by_sensor(measure)
                           ? digits.difference(measure.bench->comparison.sensor_effect,
                                               measure.bench->comparison.sensor_effect_error)
                           : "");
    }
    if (measure.bench) {
      std::ranges::move(bench_cells(measure, digits), std::back_inserter(row));
    } else if (setup.joint) {
      row.insert(row.end(), {"", "", "", "not recorded"});
    }
    table.rows.push_back(std::move(row));
  }
  return table;
}

Table evidence_table(const results::Setup& setup) {
  Table table{
      .title = "Beside each verdict",
      .columns = {"measure", "unit", "runs inside", "area metric", "CRPS", "bench scatter", "model scatter",
                  "bench noise", "numerical error"},
      .caption =
          "Runs inside: bench runs within the model's 95 % range. The area metric and CRPS are distances "
          "between the model's distribution and the bench's; lower is better. Scatter is the sd from run "
          "to run of one machine. Bench noise is the standard error that the offset's interval includes."};
  for (const results::Measure& measure : setup.measures) {
    if (!measure.bench) continue;
    const results::BenchSide& side = *measure.bench;
    std::vector<Cell> row{measure.name, measure.display.unit,
                          fmt::format("{} of {}", side.inside, side.count)};
    for (const double value :
         {side.area, side.crps, side.comparison.bench_scatter, side.comparison.model_scatter,
          side.comparison.noise, measure.numerical_error}) {
      row.emplace_back(significant(measure.display.difference(value), 2));
    }
    table.rows.push_back(std::move(row));
  }
  return table;
}

Table differences_table(const results::Setup& setup) {
  Table table{.title = "Differences from the base",
              .columns = {"measure", "unit", "model", "mean change", "95 % confidence", "95 % of runs"},
              .caption = "The variant less the base, run by run on the same draws."};
  for (const results::Difference& difference : setup.differences) {
    const auto measure = std::ranges::find(setup.measures, difference.measure, &results::Measure::name);
    const results::Spread& spread = difference.spread;
    const results::Measure change{.display = difference.display,
                                  .model = spread,
                                  .numerical_error = setup.numerics.step > 0 ? 0 : measure->numerical_error};
    const RowDigits digits(change);
    const auto between = [&](double low, double high, double error) {
      return low < high ? digits.difference(low, error) + " to " + digits.difference(high, error) : "";
    };
    const Tone tone = difference.low > 0 || difference.high < 0 ? Tone::doubt : Tone::plain;
    table.rows.push_back({difference.measure,
                          difference.display.unit,
                          RowDigits(*measure).median(),
                          {digits.difference(spread.mean, spread.mean_error), tone},
                          between(difference.low, difference.high, spread.mean_error),
                          between(spread.low, spread.high, std::fmin(spread.low_error, spread.high_error))});
  }
  return table;
}

std::vector<const results::Sweep::Point*> distinct_points(const results::Sweep& sweep) {
  std::vector<const results::Sweep::Point*> distinct;
  for (std::size_t i = 0; i < sweep.points.size(); ++i) {
    if (results::first_alike(sweep.axes, i) == i) distinct.push_back(&sweep.points[i]);
  }
  return distinct;
}

Table sweep_table(const results::Setup& setup, std::size_t most_points) {
  Table table{.title = "Along the sweep",
              .caption = "Medians, or for a condition, the share of machines in which it is true."};
  const results::Sweep& sweep = setup.sweep;
  for (const results::Sweep::Axis& axis : sweep.axes) {
    if (!axis.fixed) table.columns.push_back(column_name(axis.name, axis.display.unit));
  }
  for (const results::Requirement& requirement : setup.requirements)
    table.columns.push_back(requirement.name);
  for (const results::Measure& measure : setup.measures)
    table.columns.push_back(column_name(measure.name, measure.display.unit));
  for (const results::Sweep::Point* point : distinct_points(sweep)) {
    if (table.rows.size() == most_points) break;
    std::vector<Cell>& row = table.rows.emplace_back();
    for (std::size_t i = 0; i < point->at.size(); ++i) {
      if (!sweep.axes[i].fixed) row.emplace_back(significant(sweep.axes[i].display.value(point->at[i]), 5));
    }
    for (const results::Requirement& requirement : point->requirements)
      row.emplace_back(std::string(results::name(requirement.outcome)), tone_of(requirement.outcome));
    for (const results::Measure& measure : point->measures) {
      Cell cell = measure.bench ? verdict_cell(*measure.bench) : Cell();
      cell.text = RowDigits(measure).median() + (measure.bench ? " (" + cell.text + ")" : "");
      row.push_back(std::move(cell));
    }
  }
  return table;
}

}  // namespace uq::report
