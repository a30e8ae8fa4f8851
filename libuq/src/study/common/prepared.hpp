#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ensemble/recorded.hpp"
#include "ensemble/self_check.hpp"
#include "sampling/sampler.hpp"
#include "spec/experiment.hpp"
#include "study/common/display.hpp"
#include "study/common/replays.hpp"
#include "uq/options.hpp"

namespace uq::study {

/// What a caller adds to the model.
struct Extras {
  std::vector<std::string> inputs;      // Parameters that rows are to give, beyond the drawn and swept ones.
  std::vector<spec::Measure> measures;  // Their columns follow the model's own.
  std::vector<spec::Expression> probes;
};

/// The experiment's requirements as extra measures, in order.
Extras requirement_measures(const spec::Experiment& experiment);

/// What one call wants beyond the measures.
struct RunOptions {
  std::vector<double> sample_times;  // Where probes are read.
  bool mark_probes = false;
  std::optional<double> duration;   // Default: the setup's.
  std::optional<double> tolerance;  // Default: what the self-check settled on, or before it, the file's.
  bool profile = false;
  std::optional<int> threads;  // Default: the options'.
  Progress progress;           // Whatever this is, the options' `cancel` stops the work.
};

/// One setup of an experiment, compiled and ready to turn rows of parameters into results, for the model and
/// for the bench. Its const members are safe to call from several threads.
///
/// A row has a column for each of `inputs()`. Run `r` of a machine (`RunId::run`) repeats bench run
/// `r % bench_runs().size()`: it takes that run's measured settings, replayed values and length.
/// For a static model each row of a table is one bench run, and its input channels are measured settings.
class Prepared {
 public:
  /// `setup` is from the experiment's `setups_of`, and the bench is read only if it names runs. Nothing
  /// refers to the arguments afterwards. Throws `InputError`.
  Prepared(const spec::Experiment& experiment, const spec::Setup& setup, const Options& options,
           const Extras& extras = {});

  /// With the setup's fixed settings and the extra measures.
  [[nodiscard]] const spec::Model& model() const;
  [[nodiscard]] const spec::Setup& setup() const;
  [[nodiscard]] const spec::Ensemble& ensemble() const;
  [[nodiscard]] const ensemble::Request& request() const;
  [[nodiscard]] const sampling::Sampler& sampler() const;
  [[nodiscard]] const ensemble::Simulator& simulator() const;
  /// Null if the setup has no bench runs.
  [[nodiscard]] const ensemble::Recorded* recorded() const;
  [[nodiscard]] const std::vector<bench::Recording>& bench_runs() const;
  [[nodiscard]] const Replays& replays() const;

  /// The drawn parameters in the sampler's order, then the swept ones, `Extras::inputs` and measured
  /// settings.
  [[nodiscard]] const std::vector<std::string>& inputs() const;
  /// The column of one of `inputs()`.
  [[nodiscard]] std::optional<Eigen::Index> input(std::string_view name) const;
  /// The columns of `Outputs::measures` that the setup lists.
  [[nodiscard]] const std::vector<std::size_t>& measures() const;
  /// Whether the bench runs give a measure from something that the rig did.
  [[nodiscard]] bool is_tested(std::size_t measure) const;
  [[nodiscard]] results::Display measure_display(std::size_t measure) const;

  /// Of each machine: `ensemble.runs`, else one for each bench run, else 1.
  [[nodiscard]] std::uint32_t runs() const;
  /// The points of the sweep's grid, the last swept parameter running fastest; 1 without a sweep.
  [[nodiscard]] std::size_t points() const;
  /// The values of the swept parameters at a point of the grid.
  [[nodiscard]] std::vector<double> point(std::size_t index) const;
  /// Whether simulated runs differ by their bench run.
  [[nodiscard]] bool paired() const;
  /// Whether two runs of one machine can differ at all.
  [[nodiscard]] bool runs_differ() const;
  /// Whether they differ by chance.
  [[nodiscard]] bool runs_random() const;
  /// Whether anything is drawn, be it a parameter or `noise`.
  [[nodiscard]] bool random() const;
  [[nodiscard]] double duration(std::uint32_t run = 0) const;
  /// The times, as `t`, of the samples that count in a bench run.
  [[nodiscard]] std::vector<double> sample_times(std::size_t run) const;

  /// The tolerance self-check, on the first machines. Later calls run at the tolerance that it settles on.
  ensemble::Accuracy check_accuracy();
  /// The same on these rows as they are, with samples at these times.
  ensemble::Accuracy check_accuracy(const ensemble::Rows& rows, const std::vector<double>& sample_times = {});
  /// The rest of the self-check, once a study has made its runs. True if it must make them again, at the
  /// tolerance that this has then settled on. `accuracy` is from `check_accuracy`, and is brought up to date.
  [[nodiscard]] bool needs_rerun(const ensemble::NotableRows& notable, ensemble::Accuracy& accuracy);
  /// For about so many rows. The extra measures are taken as distances from a limit.
  [[nodiscard]] ensemble::NotableRows notable_rows(std::uint64_t expected) const;
  /// Whether rare machines miss the tolerance in an extra measure.
  [[nodiscard]] bool extras_miss(const ensemble::Accuracy& accuracy) const;
  /// For settled rows. It refers to this object.
  [[nodiscard]] ensemble::Repeater repeater(const std::vector<double>& sample_times = {}) const;
  [[nodiscard]] double tolerance() const;

  /// Machines by number, machine then run. With a sweep, numbers count on through the grid: number
  /// `point * ensemble().machines + machine`.
  [[nodiscard]] ensemble::Rows draw(const sampling::Block& block) const;
  /// Rows in which every parameter has its nominal value, for the caller to change. All are this `run` of
  /// machine 0.
  [[nodiscard]] ensemble::Rows nominal(Eigen::Index count = 1, std::uint32_t run = 0) const;

  /// A settled nominal row for each bench run.
  [[nodiscard]] ensemble::Rows nominal_on_bench() const;

  /// Gives one of the rows the swept parameters of a point of the grid.
  void move_to_point(ensemble::Rows& rows, Eigen::Index row, std::size_t index) const;

  /// Puts the setup's settings into the rows, where they win over what the rows gave.
  void apply_settings(ensemble::Rows& rows) const;
  /// Settles the rows and runs them.
  [[nodiscard]] ensemble::Outputs simulate(ensemble::Rows rows, const RunOptions& wanted = {}) const;
  /// Runs rows as they are.
  [[nodiscard]] ensemble::Outputs simulate_as_given(const ensemble::Rows& rows,
                                                    const RunOptions& wanted = {}) const;
  /// The first row, as it is, as `Simulator::trace` gives it.
  [[nodiscard]] std::vector<ensemble::Moment> trace(const ensemble::Rows& rows, const RunOptions& wanted,
                                                    ensemble::Outputs& outputs) const;

  /// Settles the rows for one bench run, and evaluates each of them on it.
  [[nodiscard]] ensemble::Outputs measure_bench(std::size_t run, ensemble::Rows rows,
                                                const RunOptions& wanted = {}) const;
  /// Every bench run at the nominal parameters: one `Outputs` of one row each.
  [[nodiscard]] std::vector<ensemble::Outputs> measure_bench(const RunOptions& wanted = {}) const;

  /// What the simulator needs to repeat a bench run, with the nominal machine's replayed values.
  [[nodiscard]] ensemble::RunOptions run_options(const RunOptions& wanted, std::uint32_t run) const;
  [[nodiscard]] ensemble::RecordedOptions recorded_options(const RunOptions& wanted = {}) const;

 private:
  struct Parts;

  [[nodiscard]] ensemble::NumberedRows not_yet_checked(const ensemble::NumberedRows& notable) const;

  std::shared_ptr<const Parts> parts_;
  ensemble::Rows sample_;  // What `check_accuracy` last ran on.
  std::vector<double> sample_times_;
  double tolerance_ = 0;
};

/// Checks what `Prepared` would of the model's names and dimensions, without compiling or reading the bench.
ensemble::Checked check_setup(const spec::Experiment& experiment, const spec::Setup& setup,
                              const Extras& extras = {});

}  // namespace uq::study
