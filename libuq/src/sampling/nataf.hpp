#pragma once

#include <Eigen/Core>
#include <vector>

#include "sampling/margin.hpp"

namespace uq::sampling {

/// The correlations of the normal scores that make the draws show the stated ones. A correlation with a
/// variable that has no spread is dropped. Throws `InputError` for a pair that cannot reach its value;
/// whether the pairs fit together is left to the caller.
Eigen::MatrixXd normal_correlations(const std::vector<Variable>& variables,
                                    const std::vector<Margin>& margins,
                                    const std::vector<Correlation>& correlations);

}  // namespace uq::sampling
