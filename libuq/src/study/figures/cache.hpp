#pragma once

#include <deque>
#include <functional>
#include <map>
#include <tuple>

#include "results/validation.hpp"
#include "study/common/prepared.hpp"
#include "study/figures/plan.hpp"
#include "study/figures/state_space.hpp"

namespace uq::study::figures {

/// The base or a variant in one setup, compiled once with the probes of all of that setup's figures.
struct CompiledCase {
  std::string variant;
  const spec::Experiment* experiment = nullptr;
  std::vector<spec::Expression> probes;
  std::map<std::string, std::size_t> mirrors;  // Their columns among the measures, by their text.
  Prepared prepared;
  double tolerance = 0;  // What the study settled on.

  [[nodiscard]] std::size_t probe(const spec::Expression& expression) const;
  [[nodiscard]] results::Scale scale(const spec::Plotted& plotted) const;
  /// A unit that suits a span of time.
  [[nodiscard]] results::Display time_display(double span) const;
  /// How much of a run a figure shows.
  [[nodiscard]] double duration(const spec::Figure& figure) const;
  [[nodiscard]] ensemble::Outputs simulate(const ensemble::Rows& rows, const results::Series& times) const;
  /// Even times over `duration`, as few as let straight lines follow the first machine.
  [[nodiscard]] results::Series times(double duration) const;
  /// For each probe, whether the first machine swings between those times, where a figure would show an
  /// alias.
  [[nodiscard]] std::vector<bool> too_fast_for(const results::Series& times) const;
  /// About `count` runs of the first machines at a point of the sweep; one if nothing is random.
  [[nodiscard]] ensemble::Rows first_runs(std::size_t point, std::size_t count) const;
};

/// Runs sampled at the same times, and kept for every figure that shows them.
struct SampledRuns {
  struct Machines {
    std::size_t point = 0;
    ensemble::Rows rows;
    ensemble::Outputs outputs;
  };
  results::Series time;
  std::vector<bool> too_fast;                   // One a probe.
  std::vector<std::vector<Machines>> machines;  // For some points of any sweep, for each case.
  std::vector<ensemble::Outputs> bench;         // Of the first bench runs.
};

/// What the figures of one report share.
class FigureCache {
 public:
  FigureCache(const spec::Experiment& experiment, const Options& options,
              const results::Validation& validation);

  /// The base, then the variants that have this setup. They are compiled when first asked for.
  const std::deque<CompiledCase>& cases(const std::string& setup);
  const SampledRuns& sampled_runs(const std::string& setup, double duration);
  const StateSpace& space(const CompiledCase& compiled);

  /// The place among `realisations` of the run in one of `rows`, whose columns are `inputs`.
  /// `realisation` gives its variant, setup and point.
  int realisation(results::Realisation realisation, const std::vector<std::string>& inputs,
                  const ensemble::Rows& rows, Eigen::Index row);

  const spec::Experiment& experiment;
  const Options& options;
  const spec::Figures plan;
  std::vector<results::Realisation> realisations;

 private:
  [[nodiscard]] CompiledCase compile(const std::string& variant, const std::string& setup) const;
  [[nodiscard]] const spec::Experiment& experiment_of(const std::string& variant) const;

  const results::Validation& validation_;
  std::map<std::string, std::deque<CompiledCase>> cases_;
  std::map<std::pair<std::string, double>, SampledRuns> sampled_runs_;
  std::map<const CompiledCase*, StateSpace> spaces_;
  std::map<std::tuple<std::string, std::string, std::size_t, std::uint32_t, std::uint32_t>, int> places_;
};

results::Series evenly(double first, double last, std::size_t count);
results::Series series_of(const Eigen::Ref<const Eigen::VectorXd>& values);

/// The drawing in a series of poses, given the values of each expression. What never changes is kept once.
std::vector<results::Part> parts_of(const std::vector<spec::Part>& drawing,
                                    const std::function<results::Series(const spec::Expression&)>& values);

/// The least and greatest finite values that it has been shown.
struct Extent {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;

  void add(const results::Series& values);
  /// The scale's own limits where it has them, and otherwise these with a share of their span to spare.
  [[nodiscard]] Interval view(const results::Scale& scale, double spare) const;
};

}  // namespace uq::study::figures
