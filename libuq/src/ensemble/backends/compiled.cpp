// The back end for equations. Errors are controlled relative to each state's size, which a coarse run of the
// nominal machine estimates beforehand. The self-check repeats runs a hundred times tighter, and checks a
// fixed step against an adaptive one.

#include <algorithm>

#include "ensemble/backend.hpp"
#include "ensemble/backends/methods.hpp"
#include "ensemble/course.hpp"
#include "ensemble/engine.hpp"
#include "model/lower.hpp"

namespace uq::ensemble {
namespace {

/// Errors add up over a run's steps, so each step aims lower than the results do.
double step_tolerance(double tolerance) { return std::max(0.3 * tolerance, 1e-15); }

std::vector<double> table_of(const Replay* replay) {
  std::vector<double> table;
  if (replay == nullptr) return table;
  for (Eigen::Index row = 0; row < std::ssize(replay->time); ++row) {
    table.push_back(replay->time[row]);
    for (const double value : replay->terms.row(row)) table.push_back(value);
  }
  table.insert(table.end(), model::table_padding * (replay->terms.cols() + 1), expr::infinity);
  return table;
}

class CompiledBackend final : public Backend {
 public:
  CompiledBackend(spec::Model model, Request request, const Checked& checked)
      : model_(std::move(model)),
        request_(std::move(request)),
        engine_([this] { return lower(); }, chosen_methods(model_, request_, checked), request_.step),
        adaptive_([this] { return lower(); }, automatic_methods(model_, request_, checked), 0) {}

  [[nodiscard]] Outputs run(const Rows& rows, const RunOptions& options) const override {
    return run_on(engine_, rows, options);
  }

  [[nodiscard]] std::optional<Refinement> refine(const Rows& rows, const RunOptions& options) const override {
    constexpr double tighter_by = 100;
    if (model_.is_static()) return std::nullopt;
    const bool fixed = request_.step > 0;
    Refinement found{.usual = run(rows, options), .most_tightenings = fixed ? 0 : 2};
    found.scales.setZero(rows.values.rows(), found.usual.measures.cols());
    RunOptions tight = options;
    tight.tolerance /= tighter_by;
    found.better = run_on(fixed ? adaptive_ : engine_, rows, tight, &found.scales);
    return found;
  }

 private:
  struct Nominal {
    std::vector<double> assumed_sizes;  // A small share of how large the states get.
    double steps = 0;
    double depth = 1;  // To which its states had to be followed.
    bool failed_audit = false;
    bool begins_stiff = false;
  };

  [[nodiscard]] model::System lower() const {
    return model::lower(model_, {request_.inputs, request_.probes, request_.replay});
  }

  Outputs run_on(const Engine& engine, const Rows& rows, const RunOptions& options,
                 Eigen::MatrixXd* scales = nullptr) const {
    const std::vector<double> table = table_of(options.replay);
    const bool adapts = !model_.is_static() && (&engine == &adaptive_ || request_.step == 0);
    const Nominal nominal = adapts ? nominal_run(engine, options, table) : Nominal{};
    const bool is_repeat = scales != nullptr;
    constexpr double tight = 2e-8;  // So a tighter tolerance mends the runs whose repeats fail an audit.
    const Audits audits = is_repeat || nominal.failed_audit ? Audits::throughout
                          : options.tolerance < tight       ? Audits::at_end
                                                            : Audits::never;
    static constexpr double once[] = {0};
    Outputs outputs;
    Job job{.rows = &rows,
            .batches = {{&outputs, 0, options.duration, table.data()}},
            .rows_each = rows.values.rows(),
            .step_tolerance = step_tolerance(options.tolerance),
            .depth = nominal.depth,
            .splits_steps = is_repeat,
            .dithers = is_repeat,
            .audits = audits,
            .begins_stiff = nominal.begins_stiff,
            .seed = options.seed,
            .threads = options.threads,
            .sample_times = model_.is_static() ? std::span<const double>(once) : options.sample_times,
            .mark_probes = options.mark_probes,
            .profile = options.profile,
            .progress = options.progress,
            .assumed_sizes = nominal.assumed_sizes,
            .scales = scales,
            .moments = options.instants};
    if (options.impatient) job.step_limit = std::clamp(1000 * nominal.steps, 1e5, sim::most_steps);
    engine.shape(outputs, job.rows_each, job);
    engine.run(job);
    return outputs;
  }

  /// The model's own values, run coarsely. The rows have no say in it, so a row's results do not depend on
  /// the others.
  Nominal nominal_run(const Engine& engine, const RunOptions& options,
                      const std::vector<double>& table) const {
    constexpr double share = 1e-2;
    constexpr double coarse_tolerance = 1e-3;
    const auto key = std::pair{
        options.duration, std::hash<std::string_view>()(
                              {reinterpret_cast<const char*>(table.data()), table.size() * sizeof(double)})};
    const std::scoped_lock lock(mutex_);
    if (const auto found = nominals_.find(key); found != nominals_.end()) return found->second;
    const Rows nominal = nominal_row(model_, request_);
    Outputs outputs;
    Nominal found;
    Course course;
    const Job job{.rows = &nominal,
                  .batches = {{&outputs, 0, options.duration, table.data()}},
                  .rows_each = 1,
                  .step_tolerance = coarse_tolerance,
                  .audits = Audits::throughout,
                  .threads = options.threads,
                  .progress = options.progress.part("simulating", 0, 0),
                  .sizes = &found.assumed_sizes,
                  .last_course = &course};
    engine.shape(outputs, 1, job);
    engine.run(job);
    for (double& size : found.assumed_sizes) size *= share;
    found.depth = course.depth;
    found.failed_audit = course.escort.audit.has_failed();
    found.begins_stiff = engine.suits_stiff_beginning(course, job);
    found.steps = static_cast<double>(outputs.effort.steps);
    return nominals_[key] = found;
  }

  const spec::Model model_;
  const Request request_;
  const Engine engine_;
  const Engine adaptive_;  // What a fixed step is checked against.
  mutable std::mutex mutex_;
  mutable std::map<std::pair<double, std::size_t>, Nominal> nominals_;  // By duration and replayed log.
};

}  // namespace

std::unique_ptr<const Backend> compiled_backend(const spec::Model& model, const Request& request,
                                                const Checked& checked) {
  return std::make_unique<CompiledBackend>(model, request, checked);
}

}  // namespace uq::ensemble
