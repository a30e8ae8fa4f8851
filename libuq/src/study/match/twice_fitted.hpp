#pragma once

#include "study/match/matcher.hpp"

namespace uq::study {

/// Throws `InputError` if two fitted setups match the same thing on the same stretch of a log, or of its
/// copy. Its errors would count as independent, and narrow the margins.
void refuse_twice_fitted(const spec::Experiment& experiment);

}  // namespace uq::study
