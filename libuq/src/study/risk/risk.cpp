// Each requirement is a limit state in the space of independent standard normals, where stats/rare estimates
// its probability of failure in the worst scenario of each setup.

#include "study/risk/risk.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <tuple>

#include "stats/describe.hpp"
#include "stats/rare/worst_case.hpp"
#include "study/common/bench_runs.hpp"
#include "study/common/doubts.hpp"
#include "study/common/drawn_model.hpp"
#include "study/common/limit_state.hpp"
#include "study/common/scenarios.hpp"
#include "study/common/settings.hpp"
#include "study/common/warn_once.hpp"

namespace uq::study {
namespace {

constexpr std::uint64_t ordinary_machines = 512;  // They give each comparison its scale.

std::vector<results::Trait> failure_traits(const Eigen::MatrixXd& values, const Eigen::MatrixXd& scores) {
  constexpr Eigen::Index fewest_described = 10;
  std::vector<results::Trait> traits;
  for (Eigen::Index i = 0; values.rows() >= fewest_described && i < values.cols(); ++i) {
    std::vector<double> sorted(values.col(i).begin(), values.col(i).end());
    std::ranges::sort(sorted);
    const double shift = scores.col(i).mean();
    const double variance = std::max((scores.col(i).array() - shift).square().mean(), 1e-12);
    traits.push_back({static_cast<std::size_t>(i), stats::quantile(sorted, 0.5),
                      stats::quantile(sorted, 0.05), stats::quantile(sorted, 0.95), shift,
                      std::sqrt(variance), (scores.col(i).array() < -2).cast<double>().mean(),
                      (scores.col(i).array() > 2).cast<double>().mean(),
                      (shift * shift + variance - 1 - std::log(variance)) / 2});
  }
  std::ranges::stable_sort(traits, std::greater{}, &results::Trait::strength);
  return traits;
}

constexpr int most_digits = 17;  // They give any double exactly.

/// The significant digits that give a value to a ten-thousandth of its spread, or better.
int digits_to_repeat(double value, double spread) {
  return static_cast<int>(std::fmin(15, 5 + std::fmax(0, std::ceil(std::log10(std::abs(value) / spread)))));
}

/// Makes the bounds of `own` hold under a doubt too.
void cover_risk(results::RequirementRisk& own, const results::RequirementRisk& other, results::Doubt doubt) {
  results::cover(own, other, doubt);
  own.failure.at_least = std::min(own.failure.at_least, other.failure.at_least);
  own.failure.at_most = std::max(own.failure.at_most, other.failure.at_most);
  own.checks.add(other.checks);
  own.evaluations += other.evaluations;
}

/// One setup of the base or of a variant.
class RiskStudy {
 public:
  RiskStudy(const RiskStudy&) = delete;  // `others_` refer to `alternatives_`.
  RiskStudy(RiskStudy&&) = default;
  RiskStudy(const spec::Experiment& experiment, const spec::Setup& setup, const Options& options)
      : experiment_(experiment),
        options_(options),
        margins_(limit_states(experiment, more_)),
        model_(experiment, setup, options, more_),
        grid_(experiment, model_.prepared()) {}

  /// Compiles the setup's alternatives, under which every verdict must hold too.
  void add_alternatives() {
    alternatives_ = alternatives(experiment_, model_.prepared().setup());
    for (const Alternative& other : alternatives_)
      others_.emplace_back(other.experiment, other.setup, options_);
  }

  /// Begins a result with what all setups have in common.
  [[nodiscard]] results::Risk outline() const {
    return {
        .title = experiment_.title,
        .precision = experiment_.risk.precision,
        .budget = budget(),
        .noise = model_.has_noise(),
        .parameters = model_.parameters(),
        .states = model_.states(),
        .axes = sweep_axes(experiment_),
        .time = model_.time(),
        .ordinary = model_.sampler().draw(experiment_.ensemble.plan(), {.machines = ordinary_machines}, 1)};
  }

  [[nodiscard]] const DrawnModel& model() const { return model_; }

  /// Runs some ordinary machines, spread over the scenarios, to learn each comparison's scale.
  void learn(const Eigen::MatrixXd& machines) {
    Eigen::MatrixXd ordinary(ordinary_machines, drawn() + 1);
    ordinary.leftCols(drawn()) = machines;
    ordinary.rightCols(1) = Eigen::VectorXd::LinSpaced(ordinary_machines, 0, ordinary_machines - 1);
    std::vector<std::size_t> scenarios(ordinary_machines);
    for (std::size_t i = 0; i < scenarios.size(); ++i) scenarios[i] = i * grid_.size() / ordinary_machines;
    const Eigen::MatrixXd measures = model_.run(ordinary, {}, places_of(scenarios)).measures;
    for (LimitState& margin : margins_) guidance_.push_back(margin.learn(measures));
    for (RiskStudy& other : others_) other.learn(machines);
  }

  /// Adds the setup to the result, after `learn`. `lower_tail` is its part of the chance of a wrong "failed".
  void add_to(results::Risk& result, double lower_tail) {
    results::SetupRisk setup{model_.prepared().setup().name};
    for (std::size_t i = 0; i < margins_.size(); ++i) setup.requirements.push_back(judge(i, lower_tail));
    result.setups.push_back(std::move(setup));
    result.tolerance = std::max(result.tolerance, model_.prepared().tolerance());
    for (const std::string& warning : warnings_) warn_once(result.warnings, warning);
  }

 private:
  [[nodiscard]] std::uint64_t budget() const {
    return experiment_.risk.evaluations.value_or(
        std::max(default_risk_budget, experiment_.ensemble.machines));
  }

  [[nodiscard]] std::vector<DrawnModel::Place> places_of(std::span<const std::size_t> scenarios) const {
    std::vector<DrawnModel::Place> places;
    places.reserve(scenarios.size());
    for (const std::size_t scenario : scenarios)
      places.push_back({grid_.point(scenario), grid_.run(scenario)});
    return places;
  }

  ensemble::Outputs run_in(std::size_t scenario, const Eigen::MatrixXd& values,
                           const RunOptions& wanted = {}) {
    return model_.run(values, wanted, places_of(std::vector<std::size_t>(values.rows(), scenario)));
  }

  /// Runs one point of the search.
  results::Witness witness(const stats::RiskPoints& point, std::size_t scenario,
                           const std::vector<double>& times) {
    const Eigen::MatrixXd values = values_at(point);
    const ensemble::Outputs outputs = run_in(scenario, values, {.sample_times = times});
    results::Witness made{.parameters = values.leftCols(drawn()),
                          .scores = scores_at(point),
                          .measures = outputs.measures(Eigen::all, model_.prepared().measures()),
                          .machine = static_cast<std::uint32_t>(point(0, drawn())),
                          .traces = Eigen::MatrixXd(std::ssize(times), std::ssize(model_.states()))};
    for (Eigen::Index state = 0; state < made.traces.cols(); ++state)
      made.traces.col(state) = outputs.samples[state];
    return made;
  }

  struct Estimate {
    results::RequirementRisk risk;  // With nothing of its failures but their parameters.
    stats::WorstCase found;
  };

  Estimate estimate(std::size_t index, double lower_tail, const ErrorTrial& trial = {}) {
    const spec::Requirement& requirement = experiment_.requirements[index];
    const std::string stage = "judging " + requirement.name;
    const std::uint64_t before = model_.evaluations();
    const auto margins = [&](const stats::RiskPoints& points, std::span<const std::size_t> scenarios) {
      options_.progress.at(stage, std::min(1.0, static_cast<double>(model_.evaluations() - before) /
                                                    static_cast<double>(budget())));
      if (trial.own_errors != 0) {
        return margins_with_own_errors(model_.prepared(), margins_[index],
                                       model_.run_and_repeat(values_at(points), places_of(scenarios)), trial);
      }
      const ensemble::Outputs outputs =
          model_.run(values_at(points), {.tolerance = trial.tolerance}, places_of(scenarios));
      return margins_[index].margins(outputs.measures, trial.errors);
    };
    // An error with no bound decides every run, and there is nothing to search for.
    const stats::WorstCase found =
        stats::find_worst_case(margins, grid_.size(),
                               {.dimensions = drawn(),
                                .noise = model_.has_noise(),
                                .guidance = guidance_[index],
                                .precision = experiment_.risk.precision,
                                .allowed = 1 - requirement.share,
                                .first_count = experiment_.ensemble.machines,
                                .budget = trial.errors.allFinite() ? budget() : ordinary_machines,
                                .seed = experiment_.ensemble.seed,
                                .lower_tail = lower_tail});
    const stats::RareEvent& event = found.event;
    results::RequirementRisk risk{
        .name = requirement.name,
        .holds = requirement.holds.text,
        .share = requirement.share,
        .outcome = std::ranges::max(found.outcomes, {}, results::severity),
        .failure = event.probability,
        .evaluations = model_.evaluations() - before - event.checks.draws,
        .checks = event.checks,
        .scenarios = scenarios_of(found.scenario, found.outcomes),
        .of_runs = runs_differ_by_chance(model_.prepared()),
        .yes_or_no = guidance_[index] == stats::Guidance::none &&
                     event.probability.method != results::Probability::Method::exact};
    if (event.failures.rows() > 0) risk.failures = values_at(event.failures).leftCols(drawn());
    return {risk, found};
  }

  /// Searches again, with tighter steps, if those mend the machines that the search has led to.
  Estimate checked_estimate(std::size_t index, double lower_tail) {
    for (std::uint64_t spent = 0;;) {
      Estimate found = estimate(index, lower_tail);
      spent = found.risk.evaluations += spent;
      if (!model_.needs_rerun()) return found;
    }
  }

  results::RequirementRisk judge(std::size_t index, double lower_tail) {
    Estimate own = checked_estimate(index, lower_tail);
    for (const std::string& warning : model_.warnings()) warn_once(warnings_, warning);
    results::RequirementRisk risk = described(index, std::move(own));
    const auto cover_error = [&](RiskStudy& study) {
      for (const ErrorTrial& trial : error_trials(study.model_.prepared(), study.model_.accuracy()))
        cover_risk(risk, study.estimate(index, lower_tail, trial).risk, results::Doubt::solver);
    };
    cover_error(*this);
    for (std::size_t i = 0; i < others_.size(); ++i) {
      const results::Doubt doubt = alternatives_[i].doubt;
      // A way of replaying under which no run finishes is not the rig's.
      if (doubt == results::Doubt::replay && !others_[i].model_.any_finished()) continue;
      cover_risk(risk, others_[i].checked_estimate(index, lower_tail).risk, doubt);
      cover_error(others_[i]);
    }
    return risk;
  }

  /// With what its failing machines are like.
  results::RequirementRisk described(std::size_t index, Estimate estimate) {
    constexpr int traced_times = 501;
    const auto& [worst, event, outcomes] = estimate.found;
    results::RequirementRisk risk = std::move(estimate.risk);
    const std::uint64_t before = model_.evaluations();
    risk.measures = model_.measures();
    risk.times = model_.times(traced_times, grid_.run(worst));
    if (event.failures.rows() > 0) describe_failures(event.failures, worst, margins_[index], risk);
    if (event.likeliest.rows() > 0) {
      risk.typical = witness(stats::RiskPoints::Zero(1, drawn() + 1), worst, risk.times);
      risk.likeliest = witness(event.likeliest, worst, risk.times);
      risk.assignments = assignments_that_fail(values_at(event.likeliest), worst, margins_[index]);
    }
    if (guidance_[index] == stats::Guidance::partial &&
        risk.failure.method != results::Probability::Method::count &&
        !(event.checks.at_most <= 1 - risk.share)) {
      warnings_.push_back(
          fmt::format("Part of `{}` is only yes or no. A failure of that part in a narrow range of the "
                      "parameters could go unseen.",
                      risk.name));
    }
    risk.evaluations += ordinary_machines + model_.evaluations() - before;
    return risk;
  }

  [[nodiscard]] results::Scenarios scenarios_of(std::size_t worst,
                                                const std::vector<results::Outcome>& outcomes) const {
    results::Scenarios all{.worst = grid_.describe(worst)};
    if (!grid_.axes().empty()) all.points.resize(model_.prepared().points(), results::Outcome::met);
    for (std::size_t scenario = 0; scenario < outcomes.size(); ++scenario) {
      all.add(outcomes[scenario]);
      if (all.points.empty()) continue;
      results::Outcome& point = all.points[grid_.point(scenario)];
      point = results::worse(point, outcomes[scenario]);
    }
    for (std::size_t point = 0; point < all.points.size(); ++point)
      all.points[point] = all.points[results::first_alike(grid_.axes(), point)];
    return all;
  }

  [[nodiscard]] Eigen::Index drawn() const { return model_.sampler().size(); }

  [[nodiscard]] Eigen::MatrixXd values_at(const stats::RiskPoints& points) const {
    Eigen::MatrixXd values(points.rows(), drawn() + 1);
    values.leftCols(drawn()) = model_.sampler().from_normals(points.leftCols(drawn()), options_.threads);
    values.col(drawn()) = points.col(drawn());
    return values;
  }

  /// A table's normal only picks a row, so its columns are scored by their values.
  [[nodiscard]] Eigen::MatrixXd scores_at(const stats::RiskPoints& points) const {
    const sampling::Sampler& sampler = model_.sampler();
    const Eigen::MatrixXd values = values_at(points);
    Eigen::MatrixXd scores = sampler.scores(points.leftCols(drawn()));
    for (Eigen::Index i = 0; i < drawn(); ++i) {
      if (sampler.variables()[i].distribution.family != sampling::Family::samples) continue;
      scores.col(i) =
          values.col(i).unaryExpr([&](double value) { return sampler.margin(i).to_normal(value); });
    }
    return scores;
  }

  void describe_failures(const stats::RiskPoints& points, std::size_t scenario, const LimitState& margin,
                         results::RequirementRisk& risk) {
    constexpr Eigen::Index most_repeated = 200;
    const Eigen::MatrixXd values = values_at(points);
    risk.traits = failure_traits(risk.failures, scores_at(points));
    const ensemble::Outputs outputs =
        run_in(scenario, values.topRows(std::min(values.rows(), most_repeated)));
    risk.absent = outputs.measures.col(margin.column()).array().isNaN().cast<double>().mean();
    if (!outputs.failure) return;
    const auto finished = std::ranges::count(outputs.status, Status::finished);
    warnings_.push_back(fmt::format(
        "In {} of a sample of {} failures of `{}`, it was the solver that failed: {}.",
        std::ssize(outputs.status) - finished, outputs.status.size(), risk.name, model_.first_failure()));
  }

  [[nodiscard]] double inner_range(Eigen::Index parameter) const {
    const sampling::Margin& margin = model_.sampler().margin(parameter);
    return margin.discrete() ? 0 : margin.quantile(0.75) - margin.quantile(0.25);
  }

  /// The parameters of a failing run as "name=quantity", with as many digits as it takes to fail again.
  std::vector<std::string> assignments_that_fail(const Eigen::MatrixXd& values, std::size_t scenario,
                                                 const LimitState& margin) {
    const std::vector<results::Named> parameters = model_.parameters();
    const std::vector<spec::Setting> settings = settings_of(experiment_.model, model_.prepared().setup());
    for (int extra = 0;; extra += 2) {
      std::vector<std::string> assignments;
      Eigen::MatrixXd rounded = values;
      for (Eigen::Index i = 0; i < drawn(); ++i) {
        const auto& [name, shown] = parameters[i];
        if (has_named(settings, name)) continue;
        const double value = shown.value(values(0, i));
        const int digits = digits_to_repeat(value, shown.difference(inner_range(i))) + extra;
        const std::string number = fmt::format("{:.{}g}", value, std::min(digits, most_digits));
        double read = value;
        std::from_chars(number.data(), number.data() + number.size(), read);
        rounded(0, i) = read * shown.scale + shown.offset;
        assignments.push_back(
            fmt::format("{}={}{}{}", name, number, shown.unit.empty() ? "" : " ", shown.unit));
      }
      if (extra >= most_digits || margin.margins(run_in(scenario, rounded).measures)[0] == stats::failing)
        return assignments;
    }
  }

  const spec::Experiment& experiment_;
  const Options& options_;
  std::vector<spec::Measure> more_;  // What the limit states need measured.
  std::vector<LimitState> margins_;
  std::vector<stats::Guidance> guidance_;
  DrawnModel model_;
  ScenarioGrid grid_;
  std::vector<std::string> warnings_;
  std::vector<Alternative> alternatives_;
  std::vector<RiskStudy> others_;  // One for each of those.
};

/// One requirement in the setup where it does worst. Short of a failure, its bounds are made to hold for all.
results::RequirementRisk worst_over(const std::vector<results::SetupRisk>& setups, std::size_t index) {
  const auto leading = std::ranges::max_element(setups, {}, [&](const results::SetupRisk& setup) {
    const results::RequirementRisk& one = setup.requirements[index];
    return std::tuple{results::severity(one.outcome), one.failure.value, one.failure.at_most};
  });
  results::RequirementRisk worst = leading->requirements[index];
  for (const results::SetupRisk& setup : setups) {
    if (&setup == &*leading) continue;
    const results::RequirementRisk& other = setup.requirements[index];
    worst.scenarios.add(other.scenarios);
    if (worst.outcome == results::Outcome::failed) continue;
    worst.failure.at_most = std::max(worst.failure.at_most, other.failure.at_most);
    worst.checks.add(other.checks);
  }
  return worst;
}

/// The setups that the options ask for, compiled. None if there is nothing to judge in them.
std::vector<RiskStudy> studies_of(const spec::Experiment& experiment, const Options& options) {
  std::vector<RiskStudy> studies;
  if (experiment.requirements.empty()) return studies;
  for (const spec::Setup& setup : setups_of(experiment)) {
    options.progress.at("compiling", 0);
    if (options.setup.empty() || setup.name == options.setup)
      studies.emplace_back(experiment, setup, options).add_alternatives();
  }
  return studies;
}

results::Risk risk_over(std::vector<RiskStudy>& studies, const std::string& variant) {
  results::Risk result = studies.front().outline();
  result.variant = variant;
  for (RiskStudy& study : studies) study.learn(result.ordinary);
  const auto ran = [](const RiskStudy& study) { return study.model().any_finished(); };
  if (variant.empty() && std::ranges::none_of(studies, ran)) studies.front().model().demand_a_finished_run();
  for (RiskStudy& study : studies)
    study.add_to(result, stats::verdict_tail / static_cast<double>(studies.size()));
  for (std::size_t i = 0; i < result.setups.front().requirements.size(); ++i)
    result.requirements.push_back(worst_over(result.setups, i));
  return result;
}

}  // namespace

results::Risk risk(const spec::Experiment& experiment, const Options& options) {
  if (experiment.requirements.empty()) {
    throw InputError(experiment.model.where, "there is no requirement whose risk to find",
                     "add [requirements.NAME] with holds = \"CONDITION\" and share = \"99 %\"");
  }
  find_setup(experiment, options.setup);  // Refuses a name that is none of the base's.
  // All are compiled before any is run, so that a mistake in the last costs no waiting.
  std::vector<RiskStudy> base = studies_of(experiment, options);
  std::vector<std::vector<RiskStudy>> variants;
  variants.reserve(experiment.variants.size());
  for (const spec::Variant& variant : experiment.variants)
    variants.push_back(studies_of(variant.experiment, options));

  results::Risk result = risk_over(base, "");
  for (std::size_t i = 0; i < variants.size(); ++i) {
    if (!variants[i].empty()) result.variants.push_back(risk_over(variants[i], experiment.variants[i].name));
  }
  return result;
}

}  // namespace uq::study
