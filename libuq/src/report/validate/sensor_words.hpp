#pragma once

#include <string>
#include <vector>

#include "report/document/document.hpp"
#include "results/validation.hpp"

// What the bench's sensor does to a setup's measures.
namespace uq::report {

/// Whether the sensor moves a measure by enough to show beside its offset.
bool moved_by_sensor(const results::Measure& measure);

/// Why noise leaves a verdict undecided, and what would settle it.
std::string doubt_about_noise(const results::Setup& setup);

/// The measures that it moves, and the estimated noise that verdicts rest on.
std::vector<Finding> sensor_findings(const results::Setup& setup);

}  // namespace uq::report
