// A requirement is met if its upper bound is low enough in every scenario. That is an intersection-union test
// (Berger, 1982), and needs no allowance for their number. It fails if any lower bound is too high, so those
// bounds share their 5 % out among the setups, and within each among its scenarios (Bonferroni).

#include "study/validate/requirements.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "study/common/bench_runs.hpp"
#include "study/common/doubts.hpp"
#include "study/common/limit_state.hpp"

namespace uq::study {
namespace {

/// Short of failure, the worst is the one with the highest bound, which then holds for all.
std::pair<int, double> badness(const results::Requirement& requirement) {
  const bool failed = requirement.outcome == results::Outcome::failed;
  return {results::severity(requirement.outcome),
          failed ? requirement.failure.value : requirement.failure.high};
}

/// Makes `worst` stand for the scenarios of `next` too.
void take_in(results::Requirement& worst, results::Requirement next) {
  if (worst.scenarios.count() == 0) {
    worst = std::move(next);
    return;
  }
  if (badness(next) > badness(worst)) std::swap(worst, next);
  worst.scenarios.add(next.scenarios);
}

/// A setup that is run for its requirements alone.
class Recount {
 public:
  Recount(const spec::Experiment& experiment, const spec::Setup& setup, const Options& options)
      : experiment_(experiment),
        limits_(limit_states(experiment, extras_.measures)),
        prepared_(experiment, setup, options, extras_),
        accuracy_(prepared_.check_accuracy()) {}

  /// False, with nothing changed, for a way of replaying under which no run finishes: that is not the rig's.
  bool cover(results::Setup& own, results::Doubt doubt) {
    results::Setup other;
    if (!count_checked(other, own) && doubt == results::Doubt::replay) return false;
    cover(own, other, doubt);
    return true;
  }

  /// For the setup that `own` is of.
  void cover_own_error(results::Setup& own) {
    results::Setup unused;
    if (accuracy_.met) count_checked(unused, own);
    cover_error(own);
  }

  void cover_error(results::Setup& own) const {
    for (const ErrorTrial& trial : error_trials(prepared_, accuracy_)) {
      results::Setup other;
      count(other, own, trial, nullptr);
      cover(own, other, results::Doubt::solver);
    }
  }

 private:
  static void cover(results::Setup& own, const results::Setup& other, results::Doubt doubt) {
    for (std::size_t i = 0; i < own.requirements.size(); ++i) {
      results::cover(own.requirements[i], other.requirements[i], doubt);
      for (std::size_t point = 0; point < own.sweep.points.size(); ++point)
        results::cover(own.sweep.points[point].requirements[i], other.sweep.points[point].requirements[i],
                       doubt);
    }
  }

  /// With the self-check of its notable rows.
  bool count_checked(results::Setup& setup, const results::Setup& like) {
    for (;;) {
      ensemble::NotableRows notable = prepared_.notable_rows(like.rows);
      const bool finished = count(setup, like, {}, &notable);
      if (!prepared_.needs_rerun(notable, accuracy_)) return finished;
    }
  }

  /// Whether any run finished, unless the trial repeats them.
  bool count(results::Setup& setup, const results::Setup& like, const ErrorTrial& trial,
             ensemble::NotableRows* notable) const {
    constexpr std::uint64_t most_rows = 1 << 15;
    const std::uint64_t total = prepared_.points() * prepared_.ensemble().machines;
    const std::uint64_t together = std::max<std::uint64_t>(most_rows / prepared_.runs(), 1);
    RequirementCount count(experiment_, prepared_);
    bool finished = false;
    for (std::uint64_t first = 0; first < total; first += together) {
      ensemble::Rows rows = prepared_.draw({first, std::min(together, total - first), prepared_.runs()});
      prepared_.apply_settings(rows);
      Eigen::MatrixXd margins(rows.values.rows(), std::ssize(limits_));
      if (trial.own_errors != 0) {
        const ensemble::Differences runs = prepared_.repeater().errors(rows, prepared_.tolerance()).value();
        for (Eigen::Index i = 0; i < margins.cols(); ++i)
          margins.col(i) = margins_with_own_errors(prepared_, limits_[i], runs, trial);
      } else {
        const ensemble::Outputs outputs = prepared_.simulate_as_given(rows, {.tolerance = trial.tolerance});
        for (Eigen::Index i = 0; i < margins.cols(); ++i)
          margins.col(i) = limits_[i].margins(outputs.measures, trial.errors);
        if (notable != nullptr) notable->add(rows, outputs.measures, outputs.status);
        finished = finished || std::ranges::count(outputs.status, Status::finished) > 0;
      }
      count.add(first, (margins.array() > stats::failing).cast<double>());
    }
    setup.sweep.points.resize(like.sweep.points.size());
    count.finish(setup);
    return finished;
  }

  const spec::Experiment& experiment_;
  Extras extras_;
  std::vector<LimitState> limits_;
  Prepared prepared_;
  ensemble::Accuracy accuracy_;
};

}  // namespace

RequirementCount::RequirementCount(const spec::Experiment& experiment, const Prepared& prepared)
    : prepared_(prepared),
      stated_(experiment.requirements),
      of_runs_(runs_differ_by_chance(prepared)),
      grid_(stated_.empty() ? ScenarioGrid() : ScenarioGrid(experiment, prepared)),
      lower_tail_(stats::verdict_tail / static_cast<double>(setups_of(experiment).size() * grid_.size())),
      counted_(grid_.distinct_runs()),
      misses_(stated_.size(), std::vector<stats::Clusters>(grid_.distinct_runs())),
      worst_(stated_.size()) {
  for (std::uint32_t run = 0; run < prepared.runs(); ++run) {
    std::vector<Eigen::Index>& runs = counted_[grid_.kind_of(run)];
    if (of_runs_ || runs.empty()) runs.push_back(run);
  }
}

void RequirementCount::add(std::uint64_t first, const Eigen::MatrixXd& measures) {
  if (stated_.empty()) return;
  const std::uint64_t a_point = prepared_.ensemble().machines;
  const Eigen::Index runs = prepared_.runs();
  const Eigen::Index first_column = measures.cols() - std::ssize(stated_);
  for (Eigen::Index machine = 0; machine < measures.rows() / runs; ++machine) {
    for (std::size_t i = 0; i < stated_.size(); ++i) {
      const double* holds = &measures(machine * runs, first_column + static_cast<Eigen::Index>(i));
      const auto misses = [&](Eigen::Index run) { return !(std::abs(holds[run]) > 0); };
      for (std::size_t kind = 0; kind < counted_.size(); ++kind)
        misses_[i][kind].add(std::ranges::count_if(counted_[kind], misses), counted_[kind].size());
    }
    const std::uint64_t done = first + machine + 1;
    if (done % a_point == 0) close(done / a_point - 1);
  }
}

results::Requirement RequirementCount::judge(std::size_t requirement, const stats::Clusters& misses) {
  const auto [known, fresh] = shares_.try_emplace(misses);
  if (fresh) {
    known->second = prepared_.random() ? stats::clustered_share(misses, lower_tail_, stats::verdict_tail)
                                       : stats::exact_share(misses.count, misses.clusters * misses.size);
  }
  const spec::Requirement& stated = stated_[requirement];
  results::Requirement judged{.name = stated.name,
                              .holds = stated.holds.text,
                              .share = stated.share,
                              .outcome = stats::judge_requirement(known->second, stated.share),
                              .failure = known->second,
                              .machines = misses.clusters,
                              .of_runs = of_runs_};
  if (judged.outcome == results::Outcome::undecided)
    judged.machines_needed = stats::machines_to_decide(misses, stated.share, lower_tail_);
  judged.scenarios.add(judged.outcome);
  return judged;
}

results::Requirement RequirementCount::judge_point(std::size_t requirement) {
  results::Requirement worst;
  for (std::size_t kind = 0; kind < counted_.size(); ++kind) {
    results::Requirement judged = judge(requirement, misses_[requirement][kind]);
    judged.scenarios.worst = grid_.describe(judged_ + kind);
    take_in(worst, std::move(judged));
  }
  return worst;
}

void RequirementCount::close(std::size_t point) {
  const bool swept = !grid_.axes().empty();
  const std::size_t alike = results::first_alike(grid_.axes(), point);
  std::vector<results::Requirement> here;
  for (std::size_t i = 0; i < stated_.size(); ++i) {
    std::vector<results::Outcome> points = std::move(worst_[i].scenarios.points);
    if (alike == point) take_in(worst_[i], here.emplace_back(judge_point(i)));
    if (swept) points.push_back(alike == point ? here[i].outcome : points[alike]);
    worst_[i].scenarios.points = std::move(points);
    std::ranges::fill(misses_[i], stats::Clusters{});
  }
  if (alike == point) judged_ += counted_.size();
  if (swept && prepared_.points() * prepared_.measures().size() <= results::Sweep::most_summaries)
    at_points_.push_back(alike == point ? std::move(here) : at_points_[alike]);
}

void RequirementCount::finish(results::Setup& setup) {
  setup.requirements = std::move(worst_);
  for (std::size_t i = 0; i < std::min(at_points_.size(), setup.sweep.points.size()); ++i)
    setup.sweep.points[i].requirements = std::move(at_points_[i]);
}

void cover_doubts(results::Setup& own, const spec::Experiment& experiment, const spec::Setup& setup,
                  const Options& options) {
  if (own.requirements.empty()) return;
  const results::Numerics& numerics = own.numerics;
  if (!numerics.met && (numerics.rare.missed == 0 || numerics.rare.in_requirements))
    Recount(experiment, setup, options).cover_own_error(own);
  for (const Alternative& other : alternatives(experiment, setup)) {
    Recount recount(other.experiment, other.setup, options);
    if (recount.cover(own, other.doubt)) recount.cover_error(own);
  }
}

std::vector<results::Requirement> worst_requirements(const std::vector<results::Setup>& setups) {
  std::vector<results::Requirement> worst(setups.front().requirements.size());
  for (const results::Setup& setup : setups) {
    for (std::size_t i = 0; i < worst.size(); ++i) take_in(worst[i], setup.requirements[i]);
  }
  return worst;
}

}  // namespace uq::study
