#pragma once

#include "ensemble/repeater.hpp"

// Why runs differ from their tighter repeats. Each function takes rows that do so at `tolerance`.
namespace uq::ensemble {

/// For each row: it lies so near a jump of the true results that an error within the tolerance takes it
/// across. Its run is then right for a machine that hardly differs from it, and no statistic is the worse.
Eigen::ArrayX<bool> find_grazes(const Repeater& repeater, const Rows& rows, double tolerance);

/// The cause in most of the rows. It compiles the model again, so keep it for a warning.
Inaccuracy find_cause(const Repeater& repeater, const Rows& rows, double tolerance);

}  // namespace uq::ensemble
