#include "study/match/twice_fitted.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "study/common/bench_runs.hpp"
#include "study/common/clock.hpp"

namespace uq::study {
namespace {

struct FittedSetup {
  const spec::Setup* setup;
  std::vector<bench::Recording> logs;
};

/// `ahead` is by how much the time of the second log leads.
bool share_samples(const LogSpan& first, const LogSpan& second, double ahead) {
  constexpr double slight_share = 0.05;  // Of the shorter span. It narrows a margin by about half as much.
  const double shared = std::min(first.to, second.to - ahead) - std::max(first.from, second.from - ahead);
  return shared > slight_share * std::min(first.to - first.from, second.to - second.from);
}

void refuse_shared(const spec::Experiment& experiment, const FittedSetup& a, const FittedSetup& b,
                   const std::string& match) {
  const bool trace = has_named(experiment.model.channels, match);
  const auto matches = [&](const spec::Setup* setup) {
    return trace ? !has_named(setup->replay, match) : std::ranges::count(setup->measures, match) > 0;
  };
  if (!matches(a.setup) || !matches(b.setup)) return;
  const auto span = [&](const FittedSetup& fitted, const bench::Recording& log) {
    return span_of(*fitted.setup, log, trace ? fitted.setup->skip : 0);
  };
  for (const bench::Recording& log : a.logs) {
    for (const bench::Recording& other : b.logs) {
      const std::optional<double> ahead = log.time_ahead_in(other.name);
      if (!ahead) continue;
      const bool timed = !experiment.model.is_static() && !log.time.empty();
      if (timed && !share_samples(span(a, log), span(b, other), *ahead)) continue;
      throw InputError(
          b.setup->where,
          fmt::format("the setups '{}' and '{}' both fit '{}' to the same samples of the bench run '{}'{}, "
                      "which would count twice",
                      a.setup->name, b.setup->name, match, log.name,
                      log.name == other.name ? "" : fmt::format(" and its copy '{}'", other.name)),
          "name only one of them in [calibrate] `setups`, or part them by `runs`, `from` or `skip`");
    }
  }
}

}  // namespace

void refuse_twice_fitted(const spec::Experiment& experiment) {
  std::vector<spec::Setup> setups = setups_of(experiment);
  std::erase_if(setups, [&](const spec::Setup& setup) { return !is_fitted(*experiment.calibrate, setup); });
  if (setups.size() < 2) return;
  std::vector<FittedSetup> earlier;
  for (const spec::Setup& setup : setups) {
    FittedSetup next{&setup, choose_runs(setup, experiment.bench_runs())};
    for (const FittedSetup& other : earlier) {
      for (const std::string& match : experiment.calibrate->match)
        refuse_shared(experiment, other, next, match);
    }
    earlier.push_back(std::move(next));
  }
}

}  // namespace uq::study
