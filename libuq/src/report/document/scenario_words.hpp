#pragma once

#include <string>
#include <vector>

#include "report/document/summary.hpp"
#include "results/requirements.hpp"

// Where a requirement does worst, and where it is met.
namespace uq::report {

/// "in `hot` at `load` = 2.2 as on the bench run `run3`". Empty if there is nothing to tell scenarios by.
std::string place_of(const results::Scenario& scenario, const std::vector<results::SweepAxis>& axes,
                     bool with_setup);

/// What a requirement's finding says of its scenarios. Each is empty if there is nothing to say.
struct ScenarioWords {
  std::string place;   // "in `hot`, ", to stand before the worst one's figures.
  std::string others;  // "That is the worst of 4 points: it is met in 2 ...", with the points that meet it.
};

/// Where all have one verdict and no failure was seen, no scenario is named as the worst.
ScenarioWords scenario_words(const results::Scenarios& scenarios, const std::vector<results::SweepAxis>& axes,
                             bool with_setup, bool failure_seen);

/// What the bounds allow for, or of a requirement that is undecided, which doubts make it so and what settles
/// them. Empty if there are none.
std::string doubt_words(const results::Doubts& doubts, results::Outcome outcome);

/// Whether it is undecided only because of its doubts, so that more runs would not settle it.
inline bool only_in_doubt(const results::Doubts& doubts) {
  return !doubts.decisive.empty() && doubts.alone != results::Outcome::undecided;
}

/// "0.45 %", or below one in a thousand, "3.7e-6". It has two digits, or as many more as keep it on its own
/// side of what `share` allows.
std::string chance(double probability, double share);

/// The chance of failure that a requirement allows, with all its digits.
std::string allowed_chance(double share);

/// The bounds that give a verdict: "under 0.3 %" if it is met, "over 2 %" if it failed, or "0.5 % to 2 %".
std::string bounds_words(double at_least, double at_most, double share);

/// Adds `worst`, `scenarios`, any `covers` and `turns_on`, and with a sweep, `points`, to a requirement's
/// JSON.
void add_scenarios(Json& requirement, const results::Scenarios& scenarios,
                   const std::vector<results::SweepAxis>& axes);

}  // namespace uq::report
