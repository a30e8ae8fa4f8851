#pragma once

#include <Eigen/Core>

namespace uq::ensemble {

/// The modes of a linear system that grow, and that steps of some length would damp instead.
struct HiddenGrowth {
  double rate = 0;          // The largest real part among them; 0 if there are none.
  double longest_step = 0;  // That lets them all grow.
};

/// Modes that grow no faster than `least_rate` do not count.
HiddenGrowth hidden_growth(Eigen::MatrixXd jacobian, double step, double least_rate);

}  // namespace uq::ensemble
