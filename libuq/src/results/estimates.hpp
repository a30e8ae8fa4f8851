#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "uq/estimate.hpp"

// The figures that statistics give. Everything is SI, and NaN is undefined.
namespace uq::results {

inline constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

/// The central 95 % of a normal distribution reaches this many standard deviations each way.
inline constexpr double z_95 = 1.959963984540054;

/// The sd of the normal distribution whose central 95 % is this interval.
constexpr double sd_of_95(double low, double high) { return (high - low) / (2 * z_95); }

/// How to show a quantity.
struct Display {
  std::string unit;  // As the user wrote it, else the SI unit; empty for a plain number.
  double scale = 1;
  double offset = 0;
  std::string si;  // The unit of the stored values; empty for a plain number.

  [[nodiscard]] double value(double si_value) const { return (si_value - offset) / scale; }
  [[nodiscard]] double difference(double si_difference) const { return si_difference / scale; }
};

/// `count` of `total`, with an exact 95 % interval.
struct Share {
  std::uint64_t count = 0;
  std::uint64_t total = 0;
  double value = undefined;
  double low = undefined;
  double high = undefined;
};

/// The distribution of the runs that have a value.
struct Spread {
  std::uint64_t count = 0;
  double mean = undefined;
  double sd = undefined;
  double median = undefined;
  double low = undefined;   // 2.5 %
  double high = undefined;  // 97.5 %
  double min = undefined;
  double max = undefined;
  // Monte Carlo standard errors.
  double mean_error = undefined;
  double sd_error = undefined;
  double median_error = undefined;
  double low_error = undefined;
  double high_error = undefined;
  /// Stands for the values: element i of n is their quantile at (i + 0.5) / n. Up to 1,000 values are their
  /// own grid. Empty at the points of a sweep.
  std::vector<double> quantiles;
};

enum class Verdict : std::uint8_t { undecided, agrees, disagrees };

constexpr std::string_view name(Verdict verdict) {
  if (verdict == Verdict::undecided) return "undecided";
  return verdict == Verdict::agrees ? "agrees" : "disagrees";
}

/// The share of correct models that each of `Ground::spread` and `Ground::pattern` calls wrong.
inline constexpr double run_check_level = 0.005;

/// What a verdict rests on.
enum class Ground : std::uint8_t {
  interval,  // Whether the offset's interval holds 0.
  absence,   // Disagrees: the measure is absent from many more, or fewer, bench runs than the model allows.
  spread,    // Disagrees: the runs lie further apart than the margins and the noise allow.
  pattern,   // Disagrees: the runs miss in a way that follows a setting, or the prediction.
  noise,     // Undecided: the answer turns on noise that the bench cannot show.
  monte_carlo,  // Undecided: other draws could turn the answer over.
  few_runs,     // Undecided: too few runs have the measure.
  failures,     // Undecided: the solver failed on enough machines to matter.
  intersample,  // Undecided: whether runs have the measure depends on how an input is replayed.
};

/// One measure of the model against the bench. D is the mean that a simulated campaign would have logged,
/// minus the bench's.
struct Comparison {
  Verdict verdict = Verdict::undecided;
  Ground ground = Ground::few_runs;
  double offset = undefined;  // The median of D.
  double offset_error = undefined;
  double low = undefined;  // Its central 95 %.
  double high = undefined;
  double inner_low = undefined;  // Its central 68 %.
  double inner_high = undefined;
  bool centred = false;
  double p_value = undefined;          // Twice the smaller share of D on one side of 0.
  double absence_p_value = undefined;  // The same for the number of runs without the measure.
  double spread_p_value = undefined;   // The share of campaigns whose runs lie as far apart.
  double pattern_p_value = undefined;  // The same for the plainest pattern, allowing for the number tried.
  std::string pattern_follows;         // The setting of that pattern. Empty for the prediction.
  std::uint64_t machines = 0;          // Those with a value of D.
  /// With `Ground::monte_carlo`: about how many would settle it; 0 if unknown.
  std::uint64_t machines_needed = 0;
  double sensor_effect = 0;  // Logged less true, in the median campaign.
  double sensor_effect_error = 0;
  double noise = 0;                  // The standard error of the bench's mean that D includes.
  bool noise_from_log = false;       // Most of it came from the sensor's noise, not from the runs' scatter.
  double noise_freedom = 0;          // Its degrees of freedom, as Student's t.
  double model_scatter = undefined;  // The sd from run to run of a typical machine.
  double bench_scatter = undefined;
  double allowed_scatter = undefined;  // What the bench's would be in a typical campaign, noise included.
  double worst_run = undefined;        // If runs are paired: the furthest that the offset of one can reach.
};

/// All measures at once.
struct Joint {
  Verdict verdict = Verdict::undecided;
  double p_value = undefined;         // The share of simulated campaigns at least as far out as the bench.
  double distance = undefined;        // The bench's Mahalanobis distance.
  std::vector<std::size_t> measures;  // Those that took part.
  /// The measures that disagree, in sets that are each one fact: given one of a set, the others are no
  /// surprise.
  std::vector<std::vector<std::size_t>> facts;
};

using Outcome = uq::Outcome;

constexpr std::string_view name(Outcome outcome) {
  if (outcome == Outcome::undecided) return "undecided";
  return outcome == Outcome::met ? "met" : "failed";
}

}  // namespace uq::results
