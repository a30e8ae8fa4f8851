#pragma once

#include "fit/levenberg_marquardt.hpp"

namespace uq::fit {

struct Search {
  /// The best first; of equally good ones, that nearest the start. None if the model never gave an answer.
  std::vector<Minimum> minima;
  Scales scales;
  int starts = 0;
  bool rugged = false;  // Few of them reached the best minimum.
  bool lost = false;    // It gave up, as `Options::give_up_above` asks.
};

/// Descends from the start over a growing span of the traces. Unless that plainly explains the data, does
/// the same from other starts. Residuals are weighted by `noise`, one a channel.
Search search(const Problem& problem, const VectorXd& noise, const Options& options);

/// Settles on a minimum to the accuracy of the model, with a Jacobian good enough for margins.
/// `count` is that of the observations.
Minimum polish(const Objective& objective, const VectorXd& start, Scales& scales, double count);

}  // namespace uq::fit
