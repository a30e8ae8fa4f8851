#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "uq/error.hpp"

// What to draw, as plain data. Everything is SI.
namespace uq::sampling {

inline constexpr double unbounded = std::numeric_limits<double>::infinity();

/// Each family's comment gives `Distribution::arguments`, in order.
enum class Family {
  normal,       // mean, sd
  lognormal,    // mean, sd of the value itself
  uniform,      // None: `min` and `max` are its ends.
  loguniform,   // None: `min` and `max` are its ends.
  triangular,   // mode; `min` and `max` are its ends.
  beta,         // alpha, beta; `min` and `max` are its ends.
  gamma,        // shape, scale
  weibull,      // shape, scale
  gumbel,       // location, scale; of maxima
  exponential,  // mean
  student_t,    // centre, scale, degrees of freedom
  choice,       // None: `values`, perhaps with `weights`.
  samples,      // None: `values` is a column of `table`.
};

/// As `dist` spells it.
std::string_view name(Family family);

struct Distribution {
  Family family = Family::normal;
  std::vector<double> arguments;
  double min = -unbounded;  // For the families without ends of their own, these truncate.
  double max = unbounded;
  std::shared_ptr<const std::vector<double>> values;
  std::vector<double> weights;  // Empty: all alike.
  std::string table;  // Names the table by its content. Columns of one table are drawn by whole rows.
  Location where;
};

struct Variable {
  std::string name;
  Distribution distribution;
  bool per_run = false;  // Drawn afresh for each run of a machine.
};

/// What the draws of two variables are to show.
struct Correlation {
  std::string first;
  std::string second;
  double value = 0;
  bool spearman = false;  // Else Pearson's.
  Location where;
};

enum class Design { random, latin, sobol };

/// A latin or Sobol ensemble is this many independent designs, dealt out in turn.
inline constexpr int replicates = 16;

/// Means over replicates are independent of one another under every design, so their scatter gives the error.
constexpr int replicate_of(std::uint64_t machine) { return static_cast<int>(machine % replicates); }

struct Plan {
  Design design = Design::random;
  std::uint64_t seed = 1;
  std::uint64_t machines =
      1000;  // The whole ensemble. Only `latin` draws depend on it; later machines are random.
};

}  // namespace uq::sampling
