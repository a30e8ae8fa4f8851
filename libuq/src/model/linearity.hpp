#pragma once

#include "model/system.hpp"

namespace uq::model {

/// Whether the rates and events are affine in the states, with coefficients and switches that may follow
/// time.
bool is_linear(const System& system);

}  // namespace uq::model
