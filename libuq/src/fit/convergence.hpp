#pragma once

#include "fit/problem.hpp"

namespace uq::fit {

/// How well a population knows what is worst known of any variable: its mean, its spread, or the share beyond
/// an end of its 95 % interval.
struct Convergence {
  double effective = 0;     // Independent draws that would give it as well.
  double r_hat = infinity;  // Among independent populations.

  /// The limits are those of Vehtari et al. (2021).
  [[nodiscard]] bool reached() const { return r_hat < 1.01 && effective >= 400; }
};

/// `points` are those of `islands` independent populations, one after another. `lineages` has, for each, the
/// first draw from which it descends.
Convergence convergence_of(const MatrixXd& points, const std::vector<Index>& lineages, int islands);

}  // namespace uq::fit
