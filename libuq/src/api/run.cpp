#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "api/estimates.hpp"
#include "api/session.hpp"
#include "report/document/numbers.hpp"
#include "study/common/bench_runs.hpp"
#include "study/figures/figures.hpp"
#include "study/match/settle_replay.hpp"
#include "study/validate/validate.hpp"

namespace uq {
namespace {

/// Keeps the rows that the options ask for. It has one entry for each table, in the order of the study.
class RowsInMemory : public results::RowSink {
 public:
  RowsInMemory(KeptRows kept, std::string chosen) : kept_(kept), chosen_(std::move(chosen)) {}

  void begin(const results::RowTable& table) override {
    SetupResult& setup = setups.emplace_back(SetupResult{.variant = table.variant, .setup = table.setup});
    wanted_ = kept_ == KeptRows::all || (kept_ == KeptRows::chosen && is_chosen(setup));
    if (!wanted_) return;
    setup.parameters = {names_of(table.parameters), static_cast<Eigen::Index>(table.rows)};
    setup.measures = {names_of(table.measures), static_cast<Eigen::Index>(table.rows)};
  }

  void write(const results::RowBlock& block) override {
    if (!wanted_) return;
    SetupResult& setup = setups.back();
    const auto first = std::ssize(setup.status);
    setup.parameters.matrix().middleRows(first, std::ssize(block.status)) = block.parameters;
    setup.measures.matrix().middleRows(first, std::ssize(block.status)) = block.measures;
    setup.machines.insert(setup.machines.end(), block.machines.begin(), block.machines.end());
    setup.status.insert(setup.status.end(), block.status.begin(), block.status.end());
  }

  void rewind() override {
    setups.back().machines.clear();
    setups.back().status.clear();
  }

  [[nodiscard]] bool is_chosen(const SetupResult& setup) const {
    return setup.variant.empty() && setup.setup == chosen_;
  }

  std::vector<SetupResult> setups;

 private:
  KeptRows kept_;
  std::string chosen_;
  bool wanted_ = false;
};

std::map<std::string, MeasureResult> summary_of(const std::vector<results::Measure>& measures) {
  std::map<std::string, MeasureResult> summary;
  for (const results::Measure& measure : measures) {
    MeasureResult& result = summary[measure.name];
    result = {{measure.model.median, measure.model.low, measure.model.high}, measure.absent};
    if (!measure.bench) continue;
    const results::Comparison& comparison = measure.bench->comparison;
    result.bench = measure.bench->values;
    result.offset = {comparison.offset, comparison.low, comparison.high};
    result.centred = comparison.centred;
    result.verdict = comparison.verdict == results::Verdict::agrees      ? Verdict::agrees
                     : comparison.verdict == results::Verdict::disagrees ? Verdict::disagrees
                                                                         : Verdict::undecided;
  }
  return summary;
}

void add_summaries(SetupResult& result, const results::Setup& setup) {
  result.summary = summary_of(setup.measures);
  result.requirements = api::requirements_of(setup.requirements, setup.sweep.axes);
  result.runs = setup.rows;
  result.failed_runs = setup.failures.runs;
  for (const results::Difference& change : setup.differences)
    result.differences[change.measure] = {change.spread.mean, change.low, change.high};
  for (const results::Sweep::Point& point : setup.sweep.points) {
    result.points.push_back(
        {{}, summary_of(point.measures), api::requirements_of(point.requirements, setup.sweep.axes)});
    for (std::size_t axis = 0; axis < point.at.size(); ++axis)
      result.points.back().at[setup.sweep.axes[axis].name] = point.at[axis];
  }
}

/// In the order of the study.
std::vector<const results::Setup*> every_setup(const results::Validation& validation) {
  std::vector<const results::Setup*> setups;
  const auto add = [&](const results::Setup& setup) { setups.push_back(&setup); };
  std::ranges::for_each(validation.setups, add);
  for (const results::Variant& variant : validation.variants) std::ranges::for_each(variant.setups, add);
  return setups;
}

/// Everything that the rows depend on. That includes the build, since another may round differently. A
/// variant may state its own values, which an option replaces even where it equals the base's.
std::string journal_key(const results::Provenance& provenance) {
  std::error_code unknown;
  const auto built = std::filesystem::last_write_time("/proc/self/exe", unknown).time_since_epoch().count();
  std::string key = fmt::format("{} {} {}", version(), built, fmt::join(provenance.overrides, " "));
  for (const results::Provenance::Input& input : provenance.inputs) key += " " + input.sha256;
  return key;
}

/// The figures' runs have kernels of their own to compile, so they are made beside the study if there is a
/// thread to spare. They take the file's tolerances, which the self-check may later overrule.
std::future<results::Figures> begin_figures(const spec::Experiment& experiment, Options options) {
  options.progress.report = {};
  const bool at_once = options.report && options.threads != 1 && !experiment.model.external;
  return std::async(at_once ? std::launch::async : std::launch::deferred,
                    [&experiment, options] { return study::gather_figures(experiment, options, {}); });
}

}  // namespace

RunResult run(const Experiment& experiment, const Options& options) {
  api::Session session("run", experiment, options);
  RowsInMemory rows(options.rows, study::find_setup(session.experiment, options.setup).name);
  if (options.report || session.folder) study::check_figures(session.experiment);
  const spec::Experiment settled = study::with_replays_settled(session.experiment, options);

  results::Sinks sinks{{&rows}};
  std::optional<store::StoredRows> stored;
  std::optional<store::Journal> journal;
  std::optional<store::JournalCheckpoints> checkpoints;
  if (session.file) sinks.rows.push_back(&stored.emplace(*session.file));
  // Nothing can tell whether a function is still the one that made the saved rows.
  if (session.file && !session.experiment.model.external) {
    sinks.checkpoints = &checkpoints.emplace(journal.emplace(options.out, journal_key(session.provenance)));
    if (journal->stale() && options.notify)
      options.notify("Starting afresh: an input has changed since the interrupted run.");
  }

  std::future<results::Figures> early_figures = begin_figures(settled, options);
  results::Validation found = study::validate(settled, options, sinks);
  const std::vector<const results::Setup*> setups = every_setup(found);
  const auto page = [&] {
    const bool tightened = std::ranges::any_of(
        setups, [](const auto* setup) { return setup->numerics.used != setup->numerics.asked; });
    return report::page(found,
                        tightened ? study::gather_figures(settled, options, found) : early_figures.get(),
                        session.experiment.model);
  };
  if (found.resumed_rows > 0 && options.notify)
    options.notify("Resumed: " + report::counted(found.resumed_rows, "run") +
                   " came from the interrupted command.");
  RunResult result;
  session.finish(found, page, result);
  if (journal) journal->remove();

  for (std::size_t i = 0; i < setups.size(); ++i) {
    SetupResult& setup = rows.setups[i];
    if (rows.is_chosen(setup)) {
      // The chosen rows are held once, unless every setup is to have its own.
      static_cast<SetupResult&>(result) =
          options.rows == KeptRows::all ? setup : std::exchange(setup, {.setup = setup.setup});
      add_summaries(result, *setups[i]);
    }
    add_summaries(setup, *setups[i]);
  }
  if (options.setup.empty())
    result.requirements = api::requirements_of(found.requirements, found.setups.front().sweep.axes);
  result.setups = std::move(rows.setups);
  for (const results::Rank& rank : found.ranking) result.ranking.push_back(rank.variant);
  result.resumed_runs = found.resumed_rows;
  return result;
}

}  // namespace uq
