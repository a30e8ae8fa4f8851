#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "uq/error.hpp"
#include "uq/experiment.hpp"
#include "uq/progress.hpp"
#include "uq/status.hpp"
#include "uq/table.hpp"

// The studies of the `uq` command, as functions; see docs/embedding.md. They write no file and print nothing,
// and any number may run at once. They throw `InputError` for bad input and `Cancelled` when told to stop.
// Numbers are SI, and NaN is undefined.
namespace uq {

struct Options {
  std::optional<std::uint64_t> machines;  // These three replace the experiment's values.
  std::optional<std::uint64_t> seed;
  std::optional<double> tolerance;
  int threads = 0;      // 0 uses every core. Never changes the results.
  std::string setup;    // The one whose results are wanted. Default: the first.
  bool report = false;  // Whether to make `Findings::report_html`.
  Progress progress;
};

/// What every study gives.
struct Findings {
  std::string text;          // What the command prints.
  std::string summary_json;  // Everything that was found, in every setup and variant.
  std::string report_html;
  std::vector<std::string> warnings;
};

/// A value with its 95 % interval.
struct Estimate {
  double value = std::numeric_limits<double>::quiet_NaN();
  double low = std::numeric_limits<double>::quiet_NaN();
  double high = std::numeric_limits<double>::quiet_NaN();
};

enum class Verdict : std::uint8_t { no_bench, undecided, agrees, disagrees };

struct MeasureResult {
  Estimate model;  // The median, and the range of 95 % of the runs.
  std::uint64_t absent = 0;
  std::vector<double> bench;  // One a bench run.
  Estimate offset;            // Model minus bench.
  Verdict verdict = Verdict::no_bench;
  bool centred = false;
};

struct RequirementResult {
  enum class Outcome : std::uint8_t { undecided, met, failed };
  Outcome outcome = Outcome::undecided;
  Estimate failure;  // The share of machines in which it does not hold.
};

struct RunResult : Findings {
  Table parameters;  // A row for each run: by grid point, then machine, then run.
  Table measures;
  std::vector<std::uint32_t> machines;  // Likewise.
  std::vector<Status> status;
  std::map<std::string, MeasureResult> summary;
  std::map<std::string, RequirementResult> requirements;
};

struct CalibrationResult : Findings {
  bool converged = false;
  std::map<std::string, Estimate> parameters;
  Table draws;  // From the fit's joint distribution, of the parameters that all runs share.
};

struct DiagnosisResult : Findings {
  struct Suspect {
    std::string name;
    bool explains = false;
    std::map<std::string, Estimate> values;  // That best close the disagreements.
  };
  std::vector<Suspect> suspects;  // Best first. None if nothing disagrees.
};

struct SensitivityResult : Findings {
  /// Shares of a measure's variance, by parameter. Sobol's take correlated ones together, as "a+b". All are
  /// empty for a measure that does not vary.
  struct Indices {
    std::map<std::string, Estimate> shapley;
    std::map<std::string, Estimate> first;
    std::map<std::string, Estimate> total;
    bool of_absence = false;  // The measure is sometimes absent, and these share out that instead.
  };
  std::map<std::string, Indices> measures;
};

struct RiskResult : Findings {
  std::map<std::string, RequirementResult> requirements;
};

/// Simulates the ensemble, and judges it against the bench.
[[nodiscard]] RunResult run(const Experiment& experiment, const Options& options = {});

/// Fits the parameters that [calibrate] names.
[[nodiscard]] CalibrationResult calibrate(const Experiment& experiment, const Options& options = {});

/// Says which parameter or suspect would explain the disagreements.
[[nodiscard]] DiagnosisResult diagnose(const Experiment& experiment, const Options& options = {});

/// Says which margins the spread of each measure comes from.
[[nodiscard]] SensitivityResult sensitivity(const Experiment& experiment, const Options& options = {});

/// Estimates how often each requirement fails, however rarely.
[[nodiscard]] RiskResult risk(const Experiment& experiment, const Options& options = {});

}  // namespace uq
