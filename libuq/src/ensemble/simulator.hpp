#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/inaccuracy.hpp"
#include "ensemble/replay.hpp"
#include "ensemble/rows.hpp"
#include "spec/model.hpp"
#include "uq/progress.hpp"

namespace uq::ensemble {

/// What to compile a model for. To get another number a run, add a measure to a copy of the model.
struct Request {
  std::vector<std::string> inputs;       // Parameters that rows give. The others keep the model's values.
  std::vector<spec::Expression> probes;  // Expressions to sample along a run. In a static model, once a row.
  std::vector<Replayed> replay;          // Held values that follow `RunOptions::replay`, not the events.
  std::string stepper = "auto";          // Or "euler" or "rk4" with a fixed step; see `stepper_names`.
  double step = 0;                       // The fixed step; 0 lets the solver choose.
};

struct RunOptions {
  double duration = 0;      // With 0, probes sampled at time 0 give the vector field at the starts.
  double tolerance = 1e-6;  // Take it from `Accuracy::tolerance`.
  std::uint64_t seed = 1;
  int threads = 0;                   // 0 uses every core. Never changes the results.
  std::vector<double> sample_times;  // Where probes are read; increasing, from 0.
  bool mark_probes = false;
  bool profile = false;
  const Replay* replay = nullptr;
  Progress progress;
  /// Give up a run that takes a thousand times the steps of the nominal one: for the wild trial points of a
  /// search.
  bool impatient = false;
  std::vector<Moment>* instants = nullptr;  // Gets those at which something happened, in a single run.
  bool reconstruct = false;  // Join the samples of a function by parabolas, to see what lines cost.
};

/// What the self-check found in the notable rows of a study.
struct RareAccuracy {
  std::size_t repeated = 0;
  std::size_t grazed = 0;        // Those that differ from their repeats only by lying next to a jump.
  std::size_t missed = 0;        // Those far off otherwise, though ordinary machines are accurate.
  double reached = 0;            // The largest relative difference among those,
  std::uint64_t worst_row = 0;   // and the number of its row.
  Eigen::ArrayX<bool> measures;  // For each measure: some of them miss in it.

  [[nodiscard]] bool miss_from(Eigen::Index measure) const {
    return missed > 0 && measures.tail(measures.size() - measure).any();
  }
};

/// The outcome of the tolerance self-check.
struct Accuracy {
  double tolerance = 0;  // What to run with: the tolerance asked for, tightened if that was needed.
  int tightenings = 0;
  bool met = false;        // Whether 90 % of the sampled runs agree with their repeats.
  Eigen::VectorXd median;  // Difference from the tighter repeat, for each measure.
  Eigen::VectorXd worst;   // Over the notable rows too.
  double reached = 0;      // The relative difference that those 90 % stay within.
  RareAccuracy rare;
  int reruns = 0;  // How often the study was made again for the sake of notable rows.
  Inaccuracy cause = Inaccuracy::none;

  [[nodiscard]] bool met_by_all() const { return met && rare.missed == 0; }
};

/// Machines that the self-check wants: always the first so many, whatever the size of the ensemble.
inline constexpr int checked_machines = 32;

std::vector<std::string> stepper_names();

/// What checking a model found out.
struct Checked {
  bool has_units = false;
  bool has_noise = false;
  bool may_be_steep = false;  // A rate or an integrand is more than sums, products, sines and cosines.
  bool is_linear = false;
  std::vector<units::Dimension> measures;
  std::vector<units::Dimension> probes;
  std::vector<bool> yes_or_no;  // For each measure: it is a condition.
};

/// One row, with the model's own value for each input.
Rows nominal_row(const spec::Model& model, const Request& request);

/// Checks names and dimensions without compiling. Throws `InputError`.
Checked check(const spec::Model& model, const Request& request = {});

/// What the back end of a model can do, besides making runs. Whether those have a time is
/// `spec::Model::is_static`.
struct Capabilities {
  bool has_rates = false;      // uq integrates it, so it can take any start, stepper or direction of time.
  bool distributable = false;  // Its runs can be made by other processes, and are worth sending there.
};
Capabilities capabilities(const spec::Model& model);

class Backend;

/// A model on its back end: parameter rows in, measure rows out. Immutable and safe to share.
/// A row's results depend on that row, its address and the options alone, never on the other rows.
class Simulator {
 public:
  /// Throws `InputError`. The first run compiles it, in tens of milliseconds, so keep it for many rows.
  Simulator(const spec::Model& model, const Request& request);

  [[nodiscard]] const Checked& checked() const { return checked_; }
  [[nodiscard]] const spec::Model& model() const { return model_; }
  [[nodiscard]] const Request& request() const { return request_; }
  [[nodiscard]] const Backend& backend() const { return *backend_; }

  [[nodiscard]] Outputs run(const Rows& rows, const RunOptions& options) const;

  /// Runs `rows` at `options.tolerance` and more accurately, and tightens until their measures and samples
  /// agree.
  [[nodiscard]] Accuracy check_accuracy(const Rows& rows, const RunOptions& options) const;

  /// The first row at each of `options.sample_times` and around everything that happened in it, ticks aside.
  [[nodiscard]] std::vector<Moment> trace(const Rows& rows, const RunOptions& options,
                                          Outputs& outputs) const;

 private:
  spec::Model model_;
  Request request_;
  Checked checked_;
  std::shared_ptr<const Backend> backend_;
};

}  // namespace uq::ensemble
