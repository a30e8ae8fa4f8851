#include <fmt/format.h>

#include <cmath>

#include "report/calibrate/calibration.hpp"
#include "report/document/numbers.hpp"
#include "report/document/replay_words.hpp"

namespace uq::report {
namespace {

using results::Calibration;
using results::Fitted;

constexpr double notable_share = 0.25;  // Of a fitted value's variance.

std::string rms_words(double rms, const results::Matched& matched) {
  return std::isfinite(rms) ? with_unit(significant(matched.display.difference(rms)), matched.display.unit)
                            : "no answer";
}

std::string matched_words(const results::Matched& matched) {
  if (std::isfinite(matched.rms_in_pieces))
    return fmt::format("`{}` by {} RMS within a piece", matched.name,
                       rms_words(matched.rms_in_pieces, matched));
  return fmt::format("`{}` by {} RMS (it was {})", matched.name, rms_words(matched.rms, matched),
                     rms_words(matched.rms_before, matched));
}

std::string unconverged_words(const Calibration& calibration) {
  switch (calibration.obstacle) {
    case Calibration::Obstacle::failed_runs:
      return "**The fit has not converged: it was stopped by values at which the model fails**, lacks a "
             "matched "
             "measure, or takes a thousand times the steps that it takes at the start. Better values may lie "
             "beyond. Start again from these, or give `min` and `max` where the model ends.";
    case Calibration::Obstacle::no_slope:
      return "**The fit has not converged: the search could not move**, as small changes of a value do not "
             "improve the match. Start from values at which each has an effect.";
    case Calibration::Obstacle::open_end:
      return "**The sampler has not converged: the posterior has no end**, as the data allow a value to grow "
             "for "
             "ever. Give each fitted parameter a distribution, or `min` and `max`.";
    case Calibration::Obstacle::none:
      break;
  }
  return calibration.sampling
             ? "**The sampler has not converged**, so the posterior is rough. Narrower priors, or "
               "fewer parameters, would help."
             : "**The fit ran out of iterations**, so these may not be the best values. Start it "
               "again from them.";
}

void add_fit_findings(const Calibration& calibration, std::vector<Finding>& found) {
  for (const results::SetupMisfit& setup : calibration.setups) {
    if (!setup.fitted || setup.matched.empty()) continue;
    const std::string place = setup.name.empty() ? "" : fmt::format(" to `{}`", setup.name);
    std::string text = fmt::format("After the fit{}, the model misses {}.", place,
                                   listed(worded(setup.matched, matched_words)));
    found.push_back(calibration.converged ? Finding{text, Tone::good}
                                          : caveat(FindingCode::not_converged, text));
  }
  if (!calibration.converged)
    found.insert(found.begin(),
                 caveat(FindingCode::not_converged, unconverged_words(calibration), Tone::bad));
  if (calibration.piece) {
    found.push_back(
        {fmt::format("The model was fitted in pieces of about {} s, each from a start of its own, since an "
                     "unstable model that is left to itself falls away from any log.",
                     significant(*calibration.piece, 2))});
  }
}

void add_doubt_findings(const Calibration& calibration, std::vector<Finding>& found) {
  for (const Fitted& fitted : calibration.parameters) {
    if (fitted.bound != Fitted::Bound::none) {
      const bool low = fitted.bound == Fitted::Bound::min;
      found.push_back(caveat(
          FindingCode::on_bound,
          fmt::format("`{}` {} on its {} bound, {}. The data would take it further, so the model may lack "
                      "something.",
                      fitted.name, calibration.sampling ? "is most probable" : "ends",
                      low ? "lower" : "upper",
                      quantity(low ? fitted.min : fitted.max, results::undefined, fitted.display))));
    } else if (fitted.high < fitted.prior_low || fitted.low > fitted.prior_high) {
      found.push_back(caveat(
          FindingCode::prior_conflict,
          fmt::format("`{}` lies outside the 95 % range of its prior, so the data and the prior disagree.",
                      fitted.name)));
    }
  }
  for (const results::Inseparable& set : calibration.inseparable) {
    const std::string names = listed(worded(set.parameters, code));
    std::string text;
    if (!set.exactly) {
      text = "The data can hardly separate " + names +
             ": a change in one is nearly undone by the rest. Use them together, as `calibrated.toml` does.";
    } else if (calibration.sampling && calibration.obstacle != Calibration::Obstacle::open_end) {
      text = set.parameters.size() == 1
                 ? "The data say little or nothing about " + names + ", so its prior sets its margin."
                 : "The data cannot separate " + names +
                       ": only a combination of them matters, so the priors set their margins.";
    } else if (set.parameters.size() == 1) {
      text = "The data say nothing about " + names +
             ", which stays where it started. Its margin is a placeholder.";
    } else {
      text = "The data cannot separate " + names +
             ": only a combination of them matters. These are the values nearest the start, and their "
             "margins are placeholders. Fix one, or give it a distribution.";
    }
    found.push_back(caveat(FindingCode::inseparable, text, set.exactly ? Tone::bad : Tone::doubt));
  }
  for (const results::OtherMinimum& other : calibration.other_minima) {
    std::vector<std::string> values;
    for (std::size_t i = 0; i < other.values.size(); ++i) {
      const Fitted& fitted = calibration.parameters[i];
      if (std::abs(other.values[i] - fitted.value) > (calibration.sampling ? 0 : fitted.sd)) {
        values.push_back(
            fmt::format("`{}` = {}", fitted.name,
                        with_unit(significant(fitted.display.value(other.values[i])), fitted.display.unit)));
      }
    }
    found.push_back(caveat(FindingCode::other_minima,
                           fmt::format("Other values fit about as well: {}. The margins {} them.",
                                       values.empty() ? "those of single runs differ" : listed(values),
                                       calibration.sampling ? "include" : "do not include")));
    break;
  }
}

void add_margin_findings(const Calibration& calibration, std::vector<Finding>& found) {
  if (const auto& drift = calibration.drift) {
    const Fitted& fitted = calibration.parameters[drift->parameter];
    found.push_back(caveat(
        FindingCode::drift,
        fmt::format(
            "Without {}, `{}` would move by {}, far more than noise explains. The model's structure does "
            "not quite fit, and the margins are widened for that.",
            drift->without, fitted.name,
            with_unit(significant(fitted.display.difference(std::abs(drift->shift)), 2),
                      fitted.display.unit))));
  }
  for (const results::NuisanceParameter& nuisances : calibration.nuisances) {
    if (nuisances.share < notable_share) continue;
    found.push_back(
        caveat(FindingCode::nuisance,
               fmt::format("`{}` was held at its median, and its margin makes up {} of the variance of "
                           "`{}`. Add it to `fit` to let the data narrow it.",
                           nuisances.name, percent(nuisances.share), nuisances.widens)));
  }
  if (calibration.correlated_residuals)
    found.push_back({"The residuals are correlated along the traces, and the margins allow for that."});
  if (const auto& sampling = calibration.sampling; sampling && calibration.converged) {
    found.push_back(
        {fmt::format("The sampler converged: its {} are worth {} independent ones, and R-hat is {:.3f}.",
                     counted(sampling->draws, "draw"),
                     grouped(static_cast<std::uint64_t>(sampling->effective)), sampling->r_hat)});
  }
}

std::string prior_words(const Fitted& fitted) {
  if (fitted.prior.empty()) return "";
  return fmt::format("{} to {}", significant(fitted.display.value(fitted.prior_low)),
                     significant(fitted.display.value(fitted.prior_high)));
}

}  // namespace

std::string subtitle(const Calibration& calibration) {
  return fmt::format("{} of {} to {} in {}", calibration.sampling ? "A Bayesian fit" : "A least-squares fit",
                     counted(calibration.parameters.size(), "parameter"),
                     counted(calibration.observations, "observation"),
                     counted(calibration.fitted_runs.size(), "log"));
}

std::vector<Finding> findings(const Calibration& calibration) {
  std::vector<Finding> found;
  add_fit_findings(calibration, found);
  for (const results::SetupMisfit& setup : calibration.setups)
    std::ranges::move(replay_findings(setup.replay, {.setup = setup.name}), std::back_inserter(found));
  add_doubt_findings(calibration, found);
  add_margin_findings(calibration, found);
  for (const std::string& warning : calibration.warnings)
    found.push_back(caveat(FindingCode::warning, warning));
  return found;
}

Table fitted_table(const Calibration& calibration) {
  Table table{"Fitted values",
              {"parameter", "unit", "start", "prior 95 %", calibration.sampling ? "mean" : "value", "sd",
               "95 %", "note"}};
  for (const Fitted& fitted : calibration.parameters) {
    const results::Display& display = fitted.display;
    const double sd = display.difference(fitted.sd);
    const auto shown = [&](double value) { return earned(display.value(value), sd / 3); };
    Cell note =
        fitted.runs.empty() ? Cell{} : Cell{"mean and scatter of " + counted(fitted.runs.size(), "run")};
    if (fitted.bound != Fitted::Bound::none) note = {"on a bound", Tone::doubt};
    table.rows.push_back({fitted.name, display.unit, significant(display.value(fitted.start), 4),
                          prior_words(fitted), shown(fitted.value), significant(sd, 2),
                          shown(fitted.low) + " to " + shown(fitted.high), note});
  }
  return table;
}

Table per_run_table(const Calibration& calibration) {
  Table table{"Values fitted for each run", {"parameter", "run", "unit", "value", "sd"}};
  for (const Fitted& fitted : calibration.parameters) {
    for (const Fitted::OfRun& run : fitted.runs) {
      const double sd = fitted.display.difference(run.sd);
      table.rows.push_back({fitted.name, run.run, fitted.display.unit,
                            earned(fitted.display.value(run.value), sd / 3), significant(sd, 2)});
    }
  }
  return table;
}

Table misfit_table(const Calibration& calibration) {
  Table table{"RMS of model less bench",
              {"match", "setup", "role", "unit", "samples", "before", "after", "in pieces"},
              {},
              "Only a setup that is unseen tests the fit: the others share samples with it."};
  for (const results::SetupMisfit& setup : calibration.setups) {
    for (const results::Matched& matched : setup.matched) {
      const auto shown = [&](double rms) { return significant(matched.display.difference(rms)); };
      const char* role = setup.fitted ? "fitted" : (setup.unseen ? "unseen" : "same log");
      table.rows.push_back({matched.name, setup.name, role, matched.display.unit, grouped(matched.samples),
                            shown(matched.rms_before), shown(matched.rms),
                            std::isfinite(matched.rms_in_pieces) ? shown(matched.rms_in_pieces) : ""});
    }
  }
  return table;
}

std::string terminal_text(const Calibration& calibration, const Terminal& terminal) {
  std::string text = terminal.heading(calibration.title, subtitle(calibration)) + "\n" +
                     terminal.table(fitted_table(calibration)) + "\n";
  if (const Table runs = per_run_table(calibration); !runs.rows.empty() && runs.rows.size() <= 24)
    text += terminal.table(runs) + "\n";
  if (calibration.setups.size() > 1) text += terminal.table(misfit_table(calibration)) + "\n";
  return text + terminal.findings(findings(calibration));
}

}  // namespace uq::report
