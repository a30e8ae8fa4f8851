#include "study/match/settle_replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/derived.hpp"
#include "study/common/bench_runs.hpp"
#include "study/common/clock.hpp"
#include "study/match/response_fit.hpp"
#include "study/match/twice_fitted.hpp"

namespace uq::study {
namespace {

std::vector<Replayed*> unsettled_in(spec::Setup& setup) {
  std::vector<Replayed*> open;
  for (Replayed& replayed : setup.replay) {
    if (replayed.ways.empty()) open.push_back(&replayed);
  }
  return open;
}

bool set_by_events(const spec::Model& model, const std::string& name) {
  return std::ranges::any_of(model.events, [&](const spec::Event& event) {
    return std::ranges::any_of(
        event.set, [&](const spec::Expression& line) { return line.assignment().target == name; });
  });
}

/// Whether nearly all of a value's movement is in jumps from or to a level on which it rests. A smooth value
/// that is rounded does that too, but by its resolution, so the least steps count only for a value of two or
/// three levels.
bool moves_in_steps(const Prepared& prepared, const std::string& name) {
  constexpr double nearly_all = 0.9;
  constexpr double few_counts = 2.5;
  double movement = 0;
  double in_steps = 0;
  for (std::uint32_t run = 0; run < prepared.bench_runs().size(); ++run) {
    ensemble::Rows row = prepared.nominal(1, run);
    prepared.apply_settings(row);
    const std::vector<double> x = prepared.recorded()->replayed_samples(name, prepared.bench_runs()[run], row,
                                                                        prepared.recorded_options());
    if (x.empty()) continue;
    double resolution = fit::infinity;
    for (std::size_t i = 1; i < x.size(); ++i) {
      if (x[i] != x[i - 1]) resolution = std::min(resolution, std::abs(x[i] - x[i - 1]));
    }
    const auto [least, most] = std::ranges::minmax(x);
    const double rounded = most - least > few_counts * resolution ? few_counts * resolution : 0;
    for (std::size_t i = 1; i < x.size(); ++i) {
      const double change = std::abs(x[i] - x[i - 1]);
      movement += change;
      if (change < rounded) continue;
      if ((i >= 2 && x[i - 1] == x[i - 2]) || (i + 1 < x.size() && x[i + 1] == x[i])) in_steps += change;
    }
  }
  return in_steps >= nearly_all * movement;
}

/// The best fit to the setup's responses, over the ways that are open. It is left with those that remain.
IntersampleCandidate search_ways(const spec::Experiment& experiment, spec::Setup& setup,
                                 const Options& options) {
  const spec::Experiment matching = matching_responses(experiment, setup);
  return search_intersample(unsettled_in(setup), [&] { return fit_responses(matching, setup, options); })
      .front();
}

/// Whether some fitted value differs by more than its sd.
bool values_differ(const IntersampleCandidate& a, const IntersampleCandidate& b) {
  constexpr double numerical_share = 1e-5;
  const Eigen::ArrayXd allowed = a.sds.array().max(b.sds.array()) + numerical_share * a.values.array().abs();
  return ((a.values - b.values).array().abs() > allowed).any();
}

/// Whether a replayed value could reach the wrong tick. A controller's own output cannot, unless it is read
/// back.
bool could_slip(const spec::Model& model, const std::string& name) {
  std::vector<std::string> read;
  for (const spec::Event& event : model.events) {
    for (const spec::Expression& line : event.set) collect_names(line.assignment().value, read);
  }
  return !set_by_events(model, name) || model::through_signals(model, read).contains(name);
}

struct StampDoubt {
  double distance = 0;  // As in `distance_from_ticks`. 0 if there is no doubt.
  bool vital = false;   // A verdict or a fitted value rests on it, and not only the misfit of a trace.
};

StampDoubt doubt_in_stamps(const spec::Experiment& experiment, const spec::Setup& setup, bool fitting) {
  if (setup.sampled != bench::Sampled::unknown || setup.runs.empty() || experiment.model.events.empty())
    return {};
  const auto slips = [&](const Replayed& replayed) { return could_slip(experiment.model, replayed.name); };
  if (!fitting && std::ranges::any_of(setup.replay, slips))
    return {distance_from_ticks(experiment, setup), true};
  if (!experiment.calibrate) return {};
  spec::Experiment matched = pared_for_traces(experiment, setup);
  const bool fitted = fitting && is_fitted(*experiment.calibrate, setup);
  // A misfit is worth the trial only where a whole sample could slip.
  std::erase_if(matched.model.channels, [&](const spec::Signal& channel) {
    return !fitted && !has_named(setup.replay, channel.name) &&
           std::ranges::count(experiment.calibrate->match, channel.name) == 0;
  });
  return {distance_from_ticks(matched, setup), fitted};
}

/// Stamps that scatter about the ticks may be true times, or jitter. Where the bench cannot tell and it makes
/// no difference, they are jitter, so that no sample slips to another tick. The setup's ways are settled too.
spec::Setup with_stamps_settled(const spec::Experiment& experiment, spec::Setup setup,
                                const StampDoubt& doubt, const Options& options) {
  spec::Setup at_stamps = setup;
  setup.sampled = bench::Sampled::on_ticks_if_near;
  at_stamps.sampled = bench::Sampled::at_stamps;
  const IntersampleCandidate moved = search_ways(experiment, setup, options);
  const IntersampleCandidate kept = search_ways(experiment, at_stamps, options);
  if (clearly_preferred(kept, moved)) return at_stamps;
  // With no response to go by, jitter is taken to be harmless, but not a drift past a whole sample.
  const bool matters = moved.misfits.empty() ? doubt.distance >= 1 : values_differ(moved, kept);
  if (!doubt.vital || !matters || clearly_preferred(moved, kept)) return setup;
  throw InputError(
      setup.where,
      fmt::format(
          "the stamps of the bench runs lie up to {:.2g} samples from the model's ticks, and the bench "
          "does not show at which of those times they were sampled",
          doubt.distance),
      fmt::format(
          R"({}, give sampled = "on_ticks" if the controller wrote the log, or sampled = "at_stamps" )"
          "if the stamps are true times",
          setup.name.empty() ? R"(in a [setups.main] with runs = "*")" : "in the setup"));
}

/// Takes over what the base's setup of this name made of the same runs and channels, if it was left to
/// decide.
void follow_base(const spec::Experiment& base, const spec::Experiment& changed, spec::Setup& setup) {
  const spec::Setup* original = find_named(base.setups, setup.name);
  if (original == nullptr || original->runs != setup.runs || !base.bench || !changed.bench ||
      base.bench->file != changed.bench->file)
    return;
  if (setup.sampled == bench::Sampled::unknown) setup.sampled = original->sampled;
  for (Replayed* replayed : unsettled_in(setup)) {
    const spec::Signal* channel = find_named(base.model.channels, replayed->name);
    const spec::Signal* own = find_named(changed.model.channels, replayed->name);
    const Replayed* same = find_named(original->replay, replayed->name);
    if (channel != nullptr && own != nullptr && own->is.text == channel->is.text && same != nullptr &&
        (same->basis == Replayed::Basis::bench || same->basis == Replayed::Basis::steps))
      *replayed = *same;
  }
}

/// Puts back one of `setups_of`. A file without [setups] gains the one that stands for them.
void keep_setup(spec::Experiment& experiment, const spec::Setup& setup) {
  experiment.setups.resize(std::max<std::size_t>(experiment.setups.size(), 1));
  *find_named(experiment.setups, setup.name) = setup;
}

void settle_in_place(spec::Experiment& experiment, const spec::Experiment* base, spec::Setup setup,
                     const Options& options) {
  if (setup.replay.empty() && !experiment.calibrate) return;
  presume_ways(experiment, setup, options);
  if (base != nullptr) follow_base(*base, experiment, setup);
  if (const StampDoubt doubt = doubt_in_stamps(experiment, setup, false); doubt.distance > 0) {
    setup = with_stamps_settled(experiment, setup, doubt, options);
  } else if (!unsettled_in(setup).empty()) {
    search_ways(experiment, setup, options);
  }
  if (!setup.replay.empty() || setup.sampled != bench::Sampled::unknown) keep_setup(experiment, setup);
}

}  // namespace

void presume_ways(const spec::Experiment& experiment, spec::Setup& setup, const Options& options) {
  for (Replayed* replayed : unsettled_in(setup)) {
    // A static model has nothing between its rows.
    if (experiment.model.is_static() || set_by_events(experiment.model, replayed->name))
      *replayed = {replayed->name, {Intersample::held}, Replayed::Basis::events};
  }
  if (unsettled_in(setup).empty()) return;
  const Prepared prepared(experiment, setup, options);
  for (Replayed* replayed : unsettled_in(setup)) {
    if (moves_in_steps(prepared, replayed->name)) replayed->basis = Replayed::Basis::steps;
  }
}

void settle_replay(const spec::Experiment& experiment, spec::Setup& setup, const Options& options) {
  presume_ways(experiment, setup, options);
  if (!unsettled_in(setup).empty()) search_ways(experiment, setup, options);
}

spec::Experiment with_chosen_replay_settled(spec::Experiment experiment, const Options& options) {
  if (const spec::Setup setup = find_setup(experiment, options.setup); !setup.replay.empty())
    settle_in_place(experiment, nullptr, setup, options);
  return experiment;
}

spec::Experiment with_replays_settled(spec::Experiment experiment, const Options& options) {
  for (const spec::Setup& setup : setups_of(experiment)) settle_in_place(experiment, nullptr, setup, options);
  for (std::vector<spec::Variant>* changes : {&experiment.variants, &experiment.suspects}) {
    for (spec::Variant& changed : *changes) {
      for (const spec::Setup& setup : setups_of(changed.experiment))
        settle_in_place(changed.experiment, &experiment, setup, options);
    }
  }
  return experiment;
}

spec::Experiment ready_to_fit(spec::Experiment experiment, const Options& options) {
  if (!experiment.calibrate || !experiment.bench) return experiment;
  refuse_twice_fitted(experiment);
  for (spec::Setup& setup : setups_of(experiment)) {
    const StampDoubt doubt = doubt_in_stamps(experiment, setup, true);
    if (doubt.distance == 0) continue;
    spec::Setup tried = setup;
    presume_ways(experiment, tried, options);
    setup.sampled = with_stamps_settled(experiment, tried, doubt, options).sampled;
    keep_setup(experiment, setup);
  }
  return experiment;
}

}  // namespace uq::study
