#include "study/validate/accumulator.hpp"

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "stats/describe.hpp"
#include "stats/shares.hpp"
#include "stats/verdict/joint.hpp"

namespace uq::study {
namespace {

/// Going by the first of them.
bool all_whole(std::span<const double> values) {
  values = values.first(std::min<std::size_t>(values.size(), 1 << 16));
  return std::ranges::none_of(values, [](double value) { return value > std::floor(value); });
}

bool within_range(double value, double low, double high, double allowance) {
  return value >= low - allowance && value <= high + allowance;
}

/// Where simulated runs were set up after bench runs, each bench run is scored against its own counterparts.
void score_run_by_run(results::BenchSide& side, std::span<const double> rows, std::size_t runs,
                      double allowance) {
  constexpr std::size_t enough_machines = 2000;
  std::vector<double> scores;
  std::vector<double> own;
  for (std::size_t run = 0; run < side.values.size(); ++run) {
    own.clear();
    for (std::size_t row = run; row < rows.size() && own.size() < enough_machines; row += runs)
      own.push_back(rows[row]);
    own = stats::sorted_values(own);
    const double value = side.corrected[run];
    if (within_range(value, stats::quantile(own, 0.025), stats::quantile(own, 0.975), allowance))
      ++side.inside;
    scores.push_back(stats::fair_crps(own, static_cast<double>(own.size()), {&value, 1}));
  }
  side.crps = stats::mean(scores);
}

/// The bench's values, less what the sensor typically adds to each. Noise alone moves none, so a median that
/// chance could give counts as 0.
std::vector<double> without_sensor_effect(std::vector<double> values, const stats::SensorErrors& sensor) {
  for (Eigen::Index run = 0; run < sensor.truth.rows(); ++run) {
    const Eigen::ArrayXd errors = sensor.logged.row(run) - sensor.predicted.row(run);
    const std::span<const double> own(errors.data(), errors.size());
    const double effect = stats::quantile_of(own, 0.5);
    if (std::abs(effect) * std::sqrt(errors.size()) > 3 * stats::sd(own)) values[run] -= effect;
  }
  return values;
}

bool is_adequate(const results::Comparison& comparison, double within) {
  using enum results::Ground;
  const results::Ground ground = comparison.ground;
  return comparison.low >= -within && comparison.high <= within && !(comparison.worst_run > within) &&
         ground != absence && ground != intersample && ground != failures && ground != noise;
}

}  // namespace

stats::Layout layout_of(const Prepared& prepared) {
  const bool designed = prepared.ensemble().sampling != sampling::Design::random;
  return {.runs = prepared.runs(),
          .replicates = designed ? sampling::replicates : 0,
          .random = prepared.random()};
}

void Levels::add(double value) {
  constexpr std::size_t most_levels = 12;
  if (std::isnan(value)) return;
  ++counts_[value + 0.0];  // Adding 0 turns -0 into 0.
  few_ = std::isfinite(value) && value == std::floor(value) && counts_.size() <= most_levels;
}

Accumulator::Accumulator(const AccumulatorPlan& plan, std::optional<std::size_t> point)
    : plan_(plan), point_(point) {
  const Prepared& prepared = plan.prepared;
  const std::uint64_t rows = (point ? 1 : prepared.points()) * prepared.ensemble().machines * prepared.runs();
  for (std::size_t i = 0; i < plan.bench.size(); ++i) {
    entries_.push_back({.tally = {layout_of(prepared), rows, plan.most_kept}});
    if (point && plan.bench[i].recorded) {
      entries_.back().campaigns.emplace(bench_at_point(i), plan.bench[i].unrecorded, prepared.paired());
    }
  }
}

Eigen::VectorXd Accumulator::bench_at_point(std::size_t index) const {
  const Eigen::MatrixXd& values = plan_.bench[index].values;
  return values.col(values.cols() > 1 ? static_cast<Eigen::Index>(*point_) : 0);
}

void Accumulator::add(const Batch& batch, Eigen::Index first, Eigen::Index machines) {
  const Eigen::Index runs = plan_.prepared.runs();
  const auto runs_of = [&](Eigen::Index column) {
    return Eigen::Map<const Eigen::MatrixXd>(batch.measures.col(column).data() + first * runs, runs,
                                             machines);
  };
  std::vector<bool> failed;
  for (Eigen::Index row = 0; row < machines * runs; ++row) {
    if (batch.status[first * runs + row] == Status::finished) continue;
    ++failed_runs_;
    if (row % runs == 0) ++failed_first_runs_;
    failed.resize(machines);
    failed[row / runs] = true;
  }
  const std::uint64_t room = plan_.compared_machines - std::min(plan_.compared_machines, machines_);
  const auto compared = static_cast<Eigen::Index>(std::min<std::uint64_t>(machines, room));

  for (std::size_t i = 0; i < entries_.size(); ++i) {
    Entry& entry = entries_[i];
    const auto values = runs_of(static_cast<Eigen::Index>(plan_.prepared.measures()[i]));
    entry.tally.add({values.data(), static_cast<std::size_t>(values.size())});
    entry.present += (!values.row(0).array().isNaN()).count();
    for (Eigen::Index machine = 0; machine < machines && entry.levels.few(); ++machine) {
      entry.levels.add(values(0, machine));
    }
    if (!entry.campaigns || compared == 0) continue;
    const Eigen::MatrixXd& bench = batch.bench[i];
    entry.campaigns->add(values.leftCols(compared),
                         bench.size() > 0 ? bench.middleCols(first, compared) : bench.middleCols(0, 0),
                         failed);
  }
  machines_ += machines;
}

results::Share Accumulator::machine_share(std::uint64_t count) const {
  return plan_.prepared.random() ? stats::share(count, machines_) : stats::exact_share(count, machines_);
}

const stats::SensorErrors& Accumulator::sensor_errors(std::size_t index) const {
  return plan_.sensor->at(point_.value()).measures[plan_.prepared.measures()[index]];
}

stats::Campaigns::Allowances Accumulator::allowances(std::size_t index,
                                                     const results::Measure& measure) const {
  const Prepared& prepared = plan_.prepared;
  const double size = std::isfinite(measure.model.median) ? std::abs(measure.model.median) : 0;
  const double numerical =
      std::max({std::fmax(2 * measure.numerical_error, prepared.ensemble().tolerance * size),
                sensor_errors(index).numerical});
  const IntersampleShift& shift = plan_.bench[index].intersample;
  const Eigen::ArrayXd bench = bench_at_point(index);
  const Eigen::ArrayXXd errors = sensor_errors(index).logged - sensor_errors(index).predicted;
  const bool counts =
      !measure.levels.empty() && !(bench > bench.floor()).any() && !(errors > errors.floor()).any();
  return {.numerical = counts ? 0 : numerical,
          .below = -shift.low,
          .above = shift.high,
          .by_run = shift.by_run,
          .random = prepared.random(),
          .runs_random = prepared.runs_random()};
}

/// Goes on making copies of the campaign for as long as more could change a verdict.
void Accumulator::judge(std::vector<results::Measure>& measures, int threads) const {
  using Judgement = stats::Campaigns::Judgement;
  if (!point_ || plan_.sensor == nullptr) return;
  plan_.sensor->at(*point_);
  std::vector<Judgement> judged(measures.size());
  const auto most = [&](Eigen::Index Judgement::* wanted) {
    return std::ranges::max(judged, {}, wanted).*wanted;
  };
  for (bool again = true; again;
       again = plan_.sensor->grow(most(&Judgement::copies_needed), most(&Judgement::copies_liked))) {
    parallel_for(measures.size(), threads, [&](std::size_t i) {
      const auto& campaigns = entries_[i].campaigns;
      if (!campaigns) return;
      const auto with = [&](const Copies& copies) {
        return campaigns->judge(allowances(i, measures[i]), copies.measures[plan_.prepared.measures()[i]],
                                plan_.sensor->settings());
      };
      judged[i] = with(plan_.sensor->at(*point_));
      if (const Copies* doubtful = plan_.sensor->doubtful()) judged[i].cover(with(*doubtful));
    });
  }
  parallel_for(measures.size(), threads, [&](std::size_t i) {
    if (entries_[i].campaigns)
      measures[i].bench = bench_side(i, measures[i], std::move(judged[i].comparison));
  });
}

results::BenchSide Accumulator::bench_side(std::size_t index, const results::Measure& measure,
                                           results::Comparison comparison) const {
  const Prepared& prepared = plan_.prepared;
  const BenchValues& bench = plan_.bench[index];
  const stats::Campaigns& campaigns = *entries_[index].campaigns;
  const Eigen::VectorXd values = bench_at_point(index);
  results::BenchSide side{.values = {values.begin(), values.end()}, .unrecorded = bench.unrecorded};
  const std::vector<double>& corrected = side.corrected =
      without_sensor_effect(side.values, sensor_errors(index));
  const std::vector<double> sorted = stats::sorted_values(corrected);
  side.count = sorted.size();
  side.mean = stats::mean(side.values);
  side.sd = stats::sd(side.values);
  const std::size_t recorded = std::ranges::count(bench.unrecorded, false);
  side.absent = stats::share(recorded - side.count, recorded);

  const results::Spread& model = measure.model;
  const double allowance = allowances(index, measure).numerical;
  side.ranks = campaigns.ranks(corrected);
  side.area = stats::area_between(model.quantiles, sorted);
  if (prepared.paired()) {
    score_run_by_run(side, kept(index), prepared.runs(), allowance);
  } else {
    side.crps = stats::fair_crps(model.quantiles, static_cast<double>(model.count) / prepared.runs(), sorted);
    side.inside = std::ranges::count_if(
        sorted, [&](double value) { return within_range(value, model.low, model.high, allowance); });
  }
  if (bench.intersample.changes_absence && comparison.ground == results::Ground::absence) {
    comparison.verdict = results::Verdict::undecided;
    comparison.ground = results::Ground::intersample;
  }
  if (measure.within) side.adequate = is_adequate(comparison, *measure.within);
  side.comparison = std::move(comparison);
  return side;
}

results::Measure Accumulator::measure(std::size_t index, bool in_full) {
  const Prepared& prepared = plan_.prepared;
  const std::size_t column = prepared.measures()[index];
  const spec::Measure& stated = prepared.model().measures[column];
  Entry& entry = entries_[index];
  results::Measure measure{
      .name = stated.name,
      .expression = stated.is.text,
      .display = prepared.measure_display(column),
      .yes_or_no = prepared.simulator().checked().yes_or_no[column],
      .model = entry.tally.finish(in_full || entry.campaigns),
      .failed = failed_runs_,
      .missing = machine_share(machines_ - std::min(machines_, entry.present + failed_first_runs_)),
      .present = machine_share(entry.present),
      .numerical_error = plan_.accuracy.median[static_cast<Eigen::Index>(column)],
      .worst_numerical_error = plan_.accuracy.worst[static_cast<Eigen::Index>(column)]};
  if (stated.within) measure.within = stated.within->value;
  measure.absent = machines_ * prepared.runs() - measure.model.count;
  if (entry.levels.few() && measure.display.unit.empty() && all_whole(entry.tally.kept())) {
    std::map<double, std::uint64_t> counts = entry.levels.counts();
    if (measure.yes_or_no) counts.insert({{0, 0}, {1, 0}});
    for (const auto& [value, count] : counts) measure.levels.push_back({value, machine_share(count)});
  }
  return measure;
}

std::vector<results::Measure> Accumulator::measures(bool in_full) {
  std::vector<results::Measure> all(entries_.size());
  constexpr std::uint64_t worth_threads = 1000;  // Machines
  const int threads = in_full && machines_ > worth_threads ? plan_.threads : 1;
  parallel_for(all.size(), threads, [&](std::size_t i) { all[i] = measure(i, in_full); });
  judge(all, threads);
  for (std::size_t i = 0; i < all.size() && !in_full; ++i) all[i].model.quantiles = std::vector<double>();
  return all;
}

std::optional<results::Joint> Accumulator::joint(const std::vector<results::Measure>& measures) const {
  if (std::ranges::none_of(measures, [](const auto& measure) { return measure.bench.has_value(); }))
    return std::nullopt;
  std::vector<stats::Judged> judged(measures.size());
  for (std::size_t i = 0; i < measures.size(); ++i) {
    if (!measures[i].bench) continue;
    const stats::Campaigns& campaigns = entries_[i].campaigns.value();
    const stats::Campaigns::Allowances allowed = allowances(i, measures[i]);
    judged[i] = {.campaigns = &campaigns,
                 .comparison = measures[i].bench->comparison,
                 .numerical = allowed.numerical + std::max(allowed.below, allowed.above),
                 .random = allowed.random,
                 .noisy = campaigns.campaign_means(sensor_errors(i).logged - sensor_errors(i).predicted)};
  }
  results::Joint joint = stats::judge_jointly(judged, plan_.prepared.ensemble().seed);
  const auto in_doubt = [](const stats::Judged& measure) {
    return measure.comparison.ground == results::Ground::noise;
  };
  if (joint.facts.empty() && std::ranges::any_of(judged, in_doubt))
    joint.verdict = results::Verdict::undecided;
  return joint;
}

}  // namespace uq::study
