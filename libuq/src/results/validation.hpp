#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/inaccuracy.hpp"
#include "results/calibration.hpp"
#include "results/estimates.hpp"
#include "results/provenance.hpp"
#include "results/ranking.hpp"
#include "results/requirements.hpp"
#include "uq/error.hpp"
#include "uq/status.hpp"

// What `uq run` finds. Everything is SI, and NaN is undefined.
namespace uq::results {

/// A measure on the bench runs of a setup.
struct BenchSide {
  std::vector<double> values;     // One a run, at the parameters' medians. NaN is absent or unrecorded.
  std::vector<double> corrected;  // Without the sensor's effect, where that stands out of its noise.
  std::vector<bool> unrecorded;   // The log cannot say.
  std::vector<double> ranks;      // One a run: the share of the model's runs below it.
  double mean = undefined;
  double sd = undefined;
  std::size_t count = 0;    // Runs with a value.
  std::size_t inside = 0;   // Those within the model's 95 % range.
  Share absent;             // Of the runs that recorded it.
  double area = undefined;  // Between the model's and the bench's distribution functions.
  double crps = undefined;  // Fair, and averaged over the runs.
  Comparison comparison;
  std::optional<bool> adequate;  // If the measure states `within`.
};

/// What the bench's sensor was taken to do to a channel, in the median run.
struct ChannelNoise {
  std::string name;
  Display display;
  bool stated = false;
  double sd = undefined;           // NaN if the logs are too short to show it.
  double possible_sd = undefined;  // With what may be the rig's own doing, if that is much more.
  double shown_sd = undefined;     // What the logs show, if they can.
  bool coloured = false;
  double step = 0;  // Of its rounding.
};

struct Measure {
  struct Level {
    double value = 0;
    Share share;
  };
  std::string name;
  std::string expression;
  std::vector<std::string> marks;  // Those at or between which it is read, also through other measures.
  bool instant = false;            // It is the time of a mark.
  Display display;
  bool yes_or_no = false;
  std::optional<double> within;

  Spread model;              // Over all runs of all machines.
  std::uint64_t absent = 0;  // Runs without a value.
  std::uint64_t failed = 0;  // Those of them that the solver failed.
  Share missing;             // Machines whose first run finished without a value.
  Share present;             // Machines whose first run has a value.
  /// If it takes only a few whole values, as counts and conditions do: machines by their first run,
  /// ascending.
  std::vector<Level> levels;
  double numerical_error = undefined;        // The median difference from a repeat a hundred times tighter.
  double worst_numerical_error = undefined;  // The largest, in the extreme runs too.

  std::optional<BenchSide> bench;  // Nothing if it is for the model alone.
};

/// The runs that the solver failed.
struct Failures {
  struct Example {
    std::uint64_t machine = 0;
    std::uint32_t run = 0;
    std::size_t point = 0;  // Of a sweep.
    Status status = Status::not_run;
    double time = 0;
    std::string culprit;
    Location where;
  };
  std::uint64_t runs = 0;
  std::vector<std::pair<Status, std::uint64_t>> causes;
  std::optional<Example> example;  // The first.
};

struct Requirement {
  std::string name;
  std::string holds;
  double share = 0;
  Outcome outcome = Outcome::undecided;
  Share failure;  // In the worst scenario. Each end is a one-sided 95 % bound; `low` allows for their number.
  std::uint64_t machines = 0;
  bool of_runs = false;  // The runs of a machine differ by chance, so `failure` is a share of runs.
  Scenarios scenarios;
  std::uint64_t machines_needed = 0;  // If undecided: about how many would settle it; 0 if unknown.
};

/// The grid of swept parameters. The last axis runs fastest.
struct Sweep {
  using Axis = SweepAxis;
  struct Point {
    std::vector<double> at;  // One an axis.
    std::vector<Measure> measures;
    std::vector<Requirement> requirements;
  };
  std::vector<Axis> axes;     // None: no sweep.
  std::vector<Point> points;  // None if points times measures is over `most_summaries`.
  static constexpr std::size_t most_summaries = 200'000;
};

/// The runs that the self-check repeated after the ensemble, because its tails rest on them.
struct RareRuns {
  std::size_t repeated = 0;
  std::size_t grazed = 0;        // Those that differ only by lying next to a jump.
  std::size_t missed = 0;        // Those far off otherwise, though ordinary machines are accurate.
  bool in_requirements = false;  // They miss in something that a requirement reads.
  std::uint64_t machine = 0;     // The worst of them.
  std::uint32_t run = 0;
  std::size_t point = 0;
};

/// What the self-check found.
struct Numerics {
  double asked = 0;  // The tolerance asked for.
  double used = 0;
  bool met = true;
  std::string stepper;
  double step = 0;           // A fixed step, or 0.
  double order = undefined;  // With a fixed step: the order of convergence, measured by halving it.
  /// With a fixed step: the largest error of a state of the nominal machine, relative to its size over the
  /// run.
  double step_error = undefined;
  bool too_coarse = false;
  bool is_function = false;  // A function is the model.
  Inaccuracy cause = Inaccuracy::none;
  int reruns = 0;  // How often the ensemble was run again, with tighter steps, for its rare machines.
  RareRuns rare;
};

/// A variant's measure minus the base's, run by run.
struct Difference {
  std::string measure;
  Display display;
  Spread spread;           // Over the runs where both have a value.
  double low = undefined;  // The 95 % confidence interval of the mean.
  double high = undefined;
};

struct Setup {
  std::string name;  // Empty without [setups].
  std::vector<std::string> bench_runs;
  bool fitted = false;     // Some of these runs were used for fitting, so the verdicts are not validation.
  bool paired = false;     // Each simulated run takes settings or replayed values from its bench run.
  std::uint32_t runs = 1;  // Of each machine.
  std::uint64_t rows = 0;  // Grid points by machines by runs.
  double duration = 0;
  std::vector<Measure> measures;  // In a sweep these pool the grid, and only its points have verdicts.
  std::vector<Requirement> requirements;
  Failures failures;
  Numerics numerics;
  Sweep sweep;

  std::optional<Joint> joint;        // Its indices are into `measures`.
  std::vector<double> pooled_ranks;  // u-pooling: every bench value's rank, ascending.
  double pooled_area = undefined;    // Between their distribution function and the uniform one; 0 to 0.5.

  Ranking drivers;  // Which drawn parameters move each measure. Not in a variant or a sweep.
  std::optional<SetupMisfit> misfit;  // Of what [calibrate] matches. Not in a variant.

  std::vector<Difference> differences;  // In a variant.
  std::vector<Replayed> replay;
  std::vector<ChannelNoise> noise;
};

struct Parameter {
  std::string name;
  Display display;
  double value = 0;          // The median, if drawn.
  std::string distribution;  // As `dist` spells it; empty if it is not drawn.
  bool per_run = false;
  bool swept = false;
  double mean = undefined;
  double sd = undefined;
  double low = undefined;  // The central 95 %.
  double high = undefined;
  std::optional<std::string> tuned;  // Why.
};

struct Correlation {
  std::string first;
  std::string second;
  double value = 0;
  bool spearman = false;
};

struct Variant {
  std::string name;
  std::vector<Setup> setups;
  std::vector<Requirement> requirements;  // Each where it does worst.
};

/// The place of the base or a variant against the bench.
struct Rank {
  std::string variant;  // Empty for the base.
  std::size_t disagreements = 0;
  double score =
      undefined;  // Mean CRPS, each measure's relative to the mean of all contenders. Lower is better.
};

/// Seconds spent in each stage.
struct Timing {
  double compile = 0;
  double check = 0;
  double draw = 0;
  double integrate = 0;
  double bench = 0;
  double statistics = 0;
  double write = 0;
};

struct Validation {
  std::string title;
  Provenance provenance;
  std::uint64_t machines = 0;
  std::string sampling;
  bool random = false;  // Whether anything is drawn.
  std::vector<Parameter> parameters;
  std::vector<Correlation> correlations;
  std::vector<Setup> setups;              // At least one.
  std::vector<Requirement> requirements;  // The base's, each where it does worst.
  std::vector<Variant> variants;
  std::vector<Rank> ranking;          // With variants and a bench. Best first.
  std::vector<std::string> warnings;  // Whole sentences.
  std::uint64_t resumed_rows = 0;     // Taken over from an interrupted command.
  Timing timing;
};

}  // namespace uq::results
