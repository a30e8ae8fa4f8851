#pragma once

#include <cstdint>
#include <filesystem>
#include <future>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/log_span.hpp"
#include "bench/recording.hpp"
#include "sampling/plan.hpp"
#include "spec/model.hpp"
#include "spec/table.hpp"

// Everything that a file states, in file order and in SI. Names that refer to parameters, held values,
// measures and setups have been checked; expressions are left for `model` to check.
namespace uq::spec {

/// How a parameter varies. Its unit and nominal value are in the `Constant` at the same place in the model.
struct Parameter {
  std::string name;
  std::optional<sampling::Distribution> distribution;
  bool per_run = false;
  std::optional<std::string> tuned;   // Why it has this value.
  double min = -sampling::unbounded;  // Bounds for fitting; for a drawn parameter, the ends of its range.
  double max = sampling::unbounded;
  std::optional<units::Quantity> affine;  // The first of its values that is in Celsius or Fahrenheit.
  std::vector<double> sweep;              // Its grid points, from `sweep` or `each`.
  Location where;
};

struct Ensemble {
  std::uint64_t machines = 1000;  // 1 by default if nothing is random.
  std::optional<double> duration;
  std::uint64_t seed = 1;
  std::optional<std::uint32_t> runs;  // Of each machine, if stated.
  sampling::Design sampling = sampling::Design::random;
  double tolerance = 1e-6;
  std::string stepper = "auto";  // Not checked: `ensemble` knows the names.
  double step = 0;               // A fixed step; 0 if none.
  Location where;
  Location stepper_where;

  [[nodiscard]] sampling::Plan plan() const { return {sampling, seed, machines}; }
};

/// Runs that may be read only when they are first asked for.
using BenchRuns = std::shared_future<std::vector<bench::Recording>>;
BenchRuns ready(std::vector<bench::Recording> runs);

/// Its channels are in the model.
struct Bench {
  std::filesystem::path file;  // Ready to open. It may not exist yet. Empty if the runs come from memory.
  std::vector<std::string> fitted;    // Runs that the parameters were fitted to, which cannot validate them.
  std::vector<LogSpan> fitted_spans;  // Of those runs. One that has none here was fitted whole.
  std::optional<Clock> clock;
  Location where;
  BenchRuns runs;  // Whoever starts a study provides them.
};

/// A parameter's value in one setup: one of the two is given.
struct Setting {
  std::string name;
  std::optional<units::Quantity> quantity;
  std::optional<Expression> measured;  // A measure expression, to evaluate on each bench run.
  Location where;
};

struct Setup {
  std::string name;
  std::vector<std::string> runs;  // Names or globs. None: a planned experiment.
  std::vector<Setting> parameters;
  std::vector<Replayed> replay;
  std::vector<std::string> measures;  // All of the model's, unless the file lists some.
  std::optional<Clock> clock;         // Nothing: `first_sample`, unless a log leaves that in doubt.
  double from = 0;                    // The time on that clock at which `t` is 0.
  double skip = 0;                    // Samples before this `t` are left out of matches.
  std::optional<double> duration;     // Its own, else the ensemble's; nothing means the log's length.
  bench::Sampled sampled = bench::Sampled::unknown;
  Location where;
};

struct Calibrate {
  enum class Method { least_squares, bayes };
  /// The sd of the independent errors in a matched channel or measure: a parameter, or else a quantity.
  struct Noise {
    std::string match;
    std::string parameter;
    std::optional<units::Quantity> quantity;
  };
  std::vector<std::string> fit;
  std::vector<std::string> match;   // Measures, or variables of the model.
  std::vector<std::string> setups;  // Empty: all.
  Method method = Method::least_squares;
  std::vector<Noise> noise;
  std::optional<double> piece;  // Restart the model from the log this often.
  Location where;
};

struct Requirement {
  std::string name;
  Expression holds;  // A measure expression.
  double share = 0;  // Above 0 and below 1.
  Location where;
};

struct Risk {
  double precision = 0.1;                    // The coefficient of variation aimed at.
  std::optional<std::uint64_t> evaluations;  // The most runs to spend on one requirement.
};

struct InputFile {
  std::filesystem::path path;
  std::string sha256;  // Hex
};

struct Variant;

struct Experiment {
  std::string title;  // The file's name, if it has no title.
  /// `model.parameters[i].quantity` is nominal: the median if drawn, and the first grid point if swept.
  Model model;
  std::vector<Parameter> parameters;  // One for each of `model.parameters`.
  std::vector<sampling::Correlation> correlations;
  Ensemble ensemble;
  std::optional<Bench> bench;
  std::vector<Setup> setups;  // Empty without [setups].
  std::vector<Variant> variants;
  std::vector<Variant> suspects;
  std::optional<Calibrate> calibrate;
  std::vector<Requirement> requirements;
  Risk risk;
  std::vector<InputFile>
      inputs;      // The named file first, then models and `samples` tables. Not the bench file.
  Table document;  // The merged file, for the readers of [[figures]] and [drawing].

  /// The parameter's place in `parameters` and `model.parameters`.
  [[nodiscard]] std::optional<std::size_t> find_parameter(std::string_view name) const;

  /// The drawn parameters, in order. `sampling::Sampler{drawn(), correlations}` draws them.
  [[nodiscard]] std::vector<sampling::Variable> drawn() const;

  /// None without a [bench]. Throws `InputError` if they cannot be read.
  [[nodiscard]] std::span<const bench::Recording> bench_runs() const;
  /// In place of any bench file.
  void use_bench(BenchRuns runs);
};

/// A variant or a suspect.
struct Variant {
  std::string name;
  Experiment experiment;         // The whole file with this change made. It has no variants or suspects.
  std::vector<std::string> fit;  // Suspects only.
  Location where;
};

/// TOML that is laid over an experiment as a file is over its `model`, or else one of its variants or
/// suspects.
struct Change {
  std::string text;
  std::filesystem::path file;  // Whose content the text is taken to be.
  std::optional<std::string> variant;
};

/// All that an experiment is made from.
struct Source {
  std::string text;
  std::filesystem::path file =
      "experiment.toml";  // Whose content the text is taken to be. It need not exist.
  std::vector<Change> changes;
  std::map<std::filesystem::path, std::string>
      tables;  // For `samples`, in place of the files at these paths.
  std::shared_ptr<const External> external;
};

/// These throw `InputError`.
Experiment load(const Source& source);
Experiment load(const std::filesystem::path& file);
inline Experiment load_text(std::string_view text, const std::filesystem::path& file = "experiment.toml") {
  return load(Source{std::string(text), file});
}

}  // namespace uq::spec
