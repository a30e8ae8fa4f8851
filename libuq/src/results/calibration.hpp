#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/log_span.hpp"
#include "base/replayed.hpp"
#include "results/estimates.hpp"
#include "results/provenance.hpp"

// What `uq calibrate` finds. Everything is SI, and NaN is undefined.
namespace uq::results {

/// A fitted parameter. Least squares gives the best value; a Bayesian fit gives the posterior mean.
struct Fitted {
  struct OfRun {
    std::string run;
    double value = undefined;
    double sd = undefined;
  };
  enum class Bound : std::uint8_t { none, min, max };

  std::string name;
  Display display;
  double start = undefined;
  double value = undefined;  // If fitted for each run: the mean over the runs,
  double sd = undefined;     // and their scatter.
  double low = undefined;    // The 95 % interval.
  double high = undefined;
  double independent_sd = undefined;  // What the sd would be if all residuals were independent.
  Bound bound = Bound::none;          // The one that the fit ends on.
  double min = undefined;             // Its bounds, infinite if it has none.
  double max = undefined;
  std::vector<OfRun> runs;    // For `per = "run"`.
  std::vector<double> draws;  // Of one length for all parameters, row by row jointly. None for `per = "run"`.

  std::string prior;             // As `dist` spells it; empty for a flat one.
  double prior_low = undefined;  // Its central 95 %.
  double prior_high = undefined;
  std::vector<double> prior_values;  // Its density, as a curve.
  std::vector<double> prior_density;
};

/// A drawn parameter that was held at its median, and whose margin has been carried into the fit's.
struct NuisanceParameter {
  std::string name;
  Display display;
  std::string widens;         // The fitted parameter in whose variance it has the largest share,
  double share = 0;           // and that share.
  std::vector<double> draws;  // Row by row with the fitted ones. None for `per = "run"`.
};

/// Parameters that can change together with little effect on the fit, or with none.
struct Inseparable {
  std::vector<std::string> parameters;
  bool exactly = false;
};

/// Another minimum that the data do not rule out.
struct OtherMinimum {
  std::vector<double> values;  // One a parameter; NaN for those fitted for each run.
  double excess = 0;           // Of chi-squared.
};

/// A refit on part of the data that moved a value by more than chance would.
struct Drift {
  std::string without;  // "the last 25 % of each trace", "run07"
  std::size_t parameter = 0;
  double shift = 0;
  double surprise = 0;  // In standard deviations.
};

/// A matched channel or measure in one setup.
struct Matched {
  /// A trace, a static model's table, or a measure's value in each run.
  struct Series {
    std::string run;
    std::vector<double> along;  // Time; for a table or a measure, its first input or a count from 1.
    std::vector<double> bench;
    std::vector<double> before;
    std::vector<double> after;
    double rms = undefined;
  };
  enum class Kind : std::uint8_t { trace, table, measure };

  std::string name;
  Kind kind = Kind::trace;
  Display display;
  std::string along;  // What `Series::along` holds.
  Display along_display;
  std::size_t samples = 0;
  double rms = undefined;  // Of model less bench, over all runs.
  double rms_before = undefined;
  double rms_in_pieces = undefined;  // If the fit was made in pieces. `Series::after` is then in pieces too.
  std::vector<Series> series;
};

struct SetupMisfit {
  std::string name;  // Empty without [setups].
  bool fitted = false;
  bool unseen = false;  // None of its samples were fitted, in any setup.
  std::vector<std::string> runs;
  std::vector<Matched> matched;
  std::vector<Replayed> replay;  // In a fit.
};

struct Sampling {
  std::size_t draws = 0;
  double effective = 0;
  double r_hat = undefined;
  int stages = 0;
  double log_evidence = undefined;
  double log_evidence_error = undefined;
};

struct Calibration {
  /// Why a fit has not converged, if not for want of iterations or of draws.
  enum class Obstacle : std::uint8_t {
    none,
    failed_runs,  // The model fails at values that may fit as well, or better.
    no_slope,     // The search could not move.
    open_end,     // The posterior has no end.
  };
  struct Noise {
    std::string match;
    Display display;
    double sd = undefined;  // Of the residuals.
    bool stated = false;
  };

  std::string title;
  Provenance provenance;
  bool converged = false;
  std::vector<Fitted> parameters;
  std::vector<std::vector<double>> correlation;  // NaN for parameters fitted for each run.
  bool normal = false;  // Whether the values, sds and correlations say all that the draws do.
  std::vector<NuisanceParameter> nuisances;
  std::vector<Inseparable> inseparable;
  std::vector<OtherMinimum> other_minima;
  std::vector<Noise> noise;
  bool correlated_residuals = false;
  std::optional<Drift> drift;
  std::optional<double> piece;       // Seconds between restarts from the log, if the fit needed them.
  std::optional<Sampling> sampling;  // For a Bayesian fit.
  Obstacle obstacle = Obstacle::none;
  std::vector<SetupMisfit> setups;  // Those with bench runs.
  std::vector<std::string> fitted_runs;
  std::vector<LogSpan> fitted_spans;  // Of those runs. One that has none here was fitted whole.
  std::size_t observations = 0;
  int starts = 0;
  std::uint64_t evaluations = 0;      // Points at which the model was compared with the data.
  double seconds = 0;                 // Of fitting and sampling, without compiling or reporting.
  std::vector<std::string> warnings;  // Whole sentences.
};

}  // namespace uq::results
