#include "report/validate/sensor_words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/document/numbers.hpp"

namespace uq::report {
namespace {

/// Noise that is a small part of the measure is not worth a word, even where there are no margins.
bool is_notable(double part, const results::Measure& measure) {
  constexpr double least = 1e-3;
  return std::abs(part) >
         least * std::abs(measure.display.value(measure.bench->mean) * measure.display.scale);
}

bool rests_on_noise(const results::Measure& measure) {
  if (!measure.bench) return false;
  const results::Comparison& comparison = measure.bench->comparison;
  const bool widens =
      comparison.noise_from_log && 2 * comparison.noise > results::sd_of_95(comparison.low, comparison.high);
  return (widens && is_notable(comparison.noise, measure)) ||
         (moved_by_sensor(measure) && 10 * comparison.noise > std::abs(comparison.sensor_effect));
}

}  // namespace

bool moved_by_sensor(const results::Measure& measure) {
  if (!measure.bench) return false;
  const results::Comparison& comparison = measure.bench->comparison;
  const double least =
      std::max(4 * comparison.sensor_effect_error, results::sd_of_95(comparison.low, comparison.high) / 2);
  return std::abs(comparison.sensor_effect) > least && is_notable(comparison.sensor_effect, measure);
}

std::string doubt_about_noise(const results::Setup& setup) {
  std::vector<std::string> parts;
  for (const results::ChannelNoise& noise : setup.noise) {
    if (!std::isnan(noise.possible_sd))
      parts.push_back(fmt::format("{} of {}", spoken(noise.possible_sd, 0, noise.display), code(noise.name)));
  }
  if (parts.empty())
    return "the model misses, but so few readings cannot show their noise. State it in `[bench.noise]`, as 0 "
           "if they are exact";
  return fmt::format(
      "the model leaves {} unexplained, which may be noise or the rig's own doing. State the sensor's noise "
      "in `[bench.noise]`",
      listed(parts, short_list));
}

std::vector<Finding> sensor_findings(const results::Setup& setup) {
  std::vector<Finding> findings;
  std::vector<std::string> moves;
  for (const results::Measure& measure : setup.measures) {
    if (!moved_by_sensor(measure)) continue;
    const results::Comparison& comparison = measure.bench->comparison;
    moves.push_back(fmt::format(
        "{} {} {}", code(measure.name),
        spoken(std::abs(comparison.sensor_effect), comparison.sensor_effect_error, measure.display),
        comparison.sensor_effect > 0 ? (measure.instant ? "late" : "high")
                                     : (measure.instant ? "early" : "low")));
  }
  if (!moves.empty()) {
    findings.push_back(
        {fmt::format("sampling and noise make the logs read {}. The offsets have that taken out.",
                     listed(moves, short_list))});
  }
  std::vector<std::string> estimates;
  for (const results::ChannelNoise& noise : setup.noise) {
    constexpr double far = 3;
    // A log need not show noise that is slow, or finer than its counts.
    if (noise.stated && noise.sd > 0 && !noise.coloured &&
        (noise.shown_sd > far * noise.sd + noise.step || far * (noise.shown_sd + noise.step) < noise.sd)) {
      findings.push_back(
          {fmt::format(
               "the noise of {} is stated as {}, but its log shows {}. The verdicts rest on what is stated.",
               code(noise.name), spoken(noise.sd, 0, noise.display),
               spoken(noise.shown_sd, 0, noise.display)),
           Tone::doubt});
    }
    if (noise.stated || !(noise.sd > 0)) continue;
    estimates.push_back(fmt::format("{} in {}{}", spoken(noise.sd, 0, noise.display), code(noise.name),
                                    noise.coloured ? " (coloured)" : ""));
  }
  if (!estimates.empty() && std::ranges::any_of(setup.measures, rests_on_noise)) {
    findings.push_back(
        {fmt::format("the verdicts allow for noise of {}, as the logs show it. If that is the rig's own "
                     "doing, state the sensor's in `[bench.noise]`.",
                     listed(estimates, short_list))});
  }
  return findings;
}

}  // namespace uq::report
