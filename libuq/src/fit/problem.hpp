#pragma once

#include <Eigen/Core>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include "uq/progress.hpp"

// What is to be fitted. A matrix of points has one column a point, and so has a matrix of residuals.
namespace uq::fit {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// An unknown, in coordinates in which its prior is flat or normal between its bounds.
struct Variable {
  double start = 0;
  double low = -infinity;
  double high = infinity;
  double prior_mean = 0;
  double prior_sd = 0;                    // 0: flat.
  std::function<double(double)> meaning;  // The quantity that a coordinate stands for; increasing.

  [[nodiscard]] double quantity(double coordinate) const {
    return meaning ? meaning(coordinate) : coordinate;
  }
};

/// Something observed, with errors of one size wherever it appears.
struct Channel {
  double spread = 1;       // How much the data vary: a model that misses by this much explains nothing.
  double least_noise = 0;  // The errors are known to be at least this large.
  double noise = 0;        // The stated sd of independent errors, or 0.
  std::optional<std::size_t> noise_variable;  // Or that sd is this one of `Problem::noise_variables`.
};

/// Channels observed together. Its residuals go channel by channel, each with every sample.
struct Block {
  Index samples = 0;
  std::vector<std::size_t> channels;
  std::vector<Index> gaps;  // For each of them: samples without data, whose residuals are always 0.
  bool trace = false;       // Samples in time order, whose errors may be correlated. Else independent rows.

  /// The samples that count when only the first `span` (0 to 1) of every trace is fitted.
  [[nodiscard]] Index kept(double span) const {
    if (span >= 1) return samples;
    return trace ? static_cast<Index>(std::ceil(span * static_cast<double>(samples))) : 0;
  }
};

struct Problem {
  std::vector<Variable> variables;
  std::vector<Variable> noise_variables;  // The residuals do not depend on these.
  MatrixXd prior_correlation;             // Of `variables`; empty if they are independent.
  std::vector<Channel> channels;
  std::vector<Block> blocks;
  /// Model minus data for the samples kept in `span`, block by block. NaN where the model gives no answer.
  /// A column depends on its own point alone. Many points should cost little more than one.
  std::function<MatrixXd(const MatrixXd& points, double span)> residuals;
  double accuracy = 1e-15;  // The relative error of the model's values.
};

/// How far to look for the best minimum.
enum class Reach {
  nearest,    // Straight down from the start.
  as_needed,  // From other starts too, until a minimum plainly explains the data or is found again and again.
  thorough,   // From every other start, whatever the first gives.
};

struct Options {
  Reach reach = Reach::as_needed;
  VectorXd from;  // Where to begin, if not at the variables' starts.
  /// Gives up if the first minimum misses a trace by more than this share of its signal, noise aside.
  double give_up_above = infinity;
  bool rough = false;  // Stops near the minimum, and takes the residuals for independent.
  std::uint64_t seed = 1;
  Progress progress;
};

}  // namespace uq::fit
