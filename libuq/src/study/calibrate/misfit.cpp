#include "study/calibrate/misfit.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "study/common/clock.hpp"
#include "study/common/warn_once.hpp"
#include "study/match/misfit.hpp"

namespace uq::study {
namespace {

/// Adds what a setup matches to what [bench] says was fitted. A run that was fitted whole stays so.
void add_fitted(spec::Bench& bench, const Matcher& matcher) {
  const Prepared& prepared = matcher.prepared();
  for (std::size_t run = 0; run < prepared.bench_runs().size(); ++run) {
    const std::string& name = prepared.bench_runs()[run].stored_name();
    const bool known = std::ranges::count(bench.fitted, name) > 0;
    if (!known) bench.fitted.push_back(name);
    if (prepared.model().is_static() ||
        (known && std::ranges::count(bench.fitted_spans, name, &LogSpan::run) == 0))
      continue;
    const LogSpan span = span_of(prepared, run, matcher.matched_from());
    if (std::ranges::count(bench.fitted_spans, span) == 0) bench.fitted_spans.push_back(span);
  }
}

Eigen::VectorXd misses_in_pieces(const spec::Calibrate& calibrate, const Fitting& fitting,
                                 const Matcher& matcher, const Trial& best, int threads) {
  if (!fitting.piece() || !MultipleShooting::possible(matcher, calibrate)) return {};
  MultipleShooting pieces{matcher, calibrate, threads};
  pieces.cut(*fitting.piece(), best);
  pieces.refit_starts(best, fitting.piece_noise());
  Eigen::VectorXd misses(matcher.size(1));
  pieces.residuals(best, misses);
  return misses;
}

}  // namespace

spec::Bench with_fitted(spec::Bench bench, const Fitting& fitting) {
  for (const Matcher* matcher : fitting.fitted()) add_fitted(bench, *matcher);
  std::ranges::sort(bench.fitted);
  return bench;
}

std::vector<results::SetupMisfit> compare_setups(const spec::Experiment& experiment, const Fitting& fitting,
                                                 const Trial& best, int threads) {
  const spec::Calibrate& calibrate = *experiment.calibrate;
  const spec::Bench seen = with_fitted({}, fitting);
  std::vector<results::SetupMisfit> setups;
  for (const Matcher& matcher : fitting.matchers()) {
    const BothSides before{matcher, {}};
    setups.push_back(setup_misfit(calibrate, matcher, {matcher, best}, &before,
                                  misses_in_pieces(calibrate, fitting, matcher, best, threads)));
    setups.back().unseen = !covers_fitted(seen, matcher.prepared(), matcher.matched_from());
  }
  return setups;
}

std::vector<std::string> solver_warnings(const spec::Experiment& experiment, const Fitting& fitting,
                                         const Trial& best) {
  constexpr double noticeable = 0.1;
  std::vector<std::string> warnings;
  if (fitting.piece() || !ensemble::capabilities(experiment.model).has_rates || experiment.ensemble.step > 0)
    return warnings;
  for (const Matcher* matcher : fitting.fitted()) {
    const BothSides usual{*matcher, best};
    const auto rms_of = [&](Eigen::VectorXd values) {
      BothSides sides = usual;
      sides.misses = std::move(values);
      return setup_misfit(*experiment.calibrate, *matcher, sides, nullptr, {}).matched;
    };
    const auto errors = rms_of(BothSides{matcher->tightened(), best}.misses - usual.misses);
    const auto residuals = rms_of(usual.misses);
    const auto sizes = rms_of(usual.bench.array().isNaN().select(0, usual.bench));
    for (std::size_t i = 0; i < errors.size(); ++i) {
      if (!(errors[i].rms >
            std::max(noticeable * residuals[i].rms, experiment.ensemble.tolerance * sizes[i].rms)))
        continue;
      warn_once(warnings,
                fmt::format("At the fitted values, tighter steps move `{}` by a tenth of its residuals or "
                            "more, so the fit may be following the solver's error. Fit again with a "
                            "`tolerance` of 1e-10, or to shorter runs.",
                            errors[i].name));
    }
  }
  return warnings;
}

}  // namespace uq::study
