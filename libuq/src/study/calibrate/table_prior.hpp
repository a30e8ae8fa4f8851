#pragma once

#include "fit/problem.hpp"
#include "sampling/margin.hpp"

namespace uq::study {

/// The prior that a column of `samples` stands for, in a coordinate that is standard normal. It keeps their
/// skew and their gaps, and its tails go on as they end. If no sample is negative, no value is.
fit::Variable table_prior(const sampling::Margin& samples);

}  // namespace uq::study
