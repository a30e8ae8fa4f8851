#pragma once

#include <optional>
#include <string>

#include "study/common/prepared.hpp"

// Where a setup's runs lie on their logs.
namespace uq::study {

/// Whether the start of a state rests on a setting that is measured on the log. The model then begins
/// wherever the log does.
bool takes_start_from_log(const spec::Model& model, const spec::Setup& setup);

/// Throws `InputError` if the log leaves the setup's clock in doubt, or if the two have no time in common.
void check_clock(const spec::Setup& setup, const bench::Recording& log);

/// How far a stamp of the setup's logs would move at most, in intervals of its log, if those that scatter
/// about the model's ticks were put on them.
double distance_from_ticks(const spec::Experiment& experiment, const spec::Setup& setup);

/// The stretch of a bench run that the setup covers from `t` = `after`. The model is not static.
LogSpan span_of(const spec::Setup& setup, const bench::Recording& log, double after);
LogSpan span_of(const Prepared& prepared, std::size_t run, double after = 0);

/// Whether [bench] says that some of what the setup covers was fitted.
bool covers_fitted(const spec::Bench& bench, const Prepared& prepared, double after = 0);

/// A warning, if something is to be replayed from before a log begins.
std::optional<std::string> lead_in_warning(const Prepared& prepared);

}  // namespace uq::study
