#pragma once

#include "study/calibrate/fitting.hpp"

namespace uq::study {

/// What the margins of the drawn parameters that are not fitted do to those that are, to first order.
struct Nuisance {
  Eigen::MatrixXd shifts;  // Of the fit's variables, one column for each draw of the others. Empty if slight.
  Eigen::MatrixXd covariance;  // Of those shifts.
  std::vector<results::NuisanceParameter>
      parameters;  // Those that matter, and those that are drawn with them.
};

Nuisance propagate_nuisance(const spec::Experiment& experiment, const Fitting& fitting,
                            const fit::Estimate& estimate, Eigen::Index draws);

/// If a function gives the traces: how far lines between its samples move the minimum. Where that matters
/// beside the margins, it is added to `nuisance` as an sd, and the result is true.
bool add_interpolation_error(Nuisance& nuisance, const spec::Experiment& experiment, const Fitting& fitting,
                             const fit::Estimate& estimate, Eigen::Index draws);

/// If the model has `noise`: how far the minimum would lie from the truth on rigs that met other draws of it.
/// Where that matters beside the margins, it is added to `nuisance`, and the result is true. Throws
/// `InputError` if the fit follows its own draw too closely for any margin to hold.
bool add_process_noise(Nuisance& nuisance, const spec::Experiment& experiment, const Fitting& fitting,
                       const fit::Estimate& estimate, Eigen::Index draws);

}  // namespace uq::study
