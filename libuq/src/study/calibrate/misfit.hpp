#pragma once

#include "study/calibrate/fitting.hpp"

namespace uq::study {

/// `bench`, with the runs and spans of this fit among its fitted ones.
spec::Bench with_fitted(spec::Bench bench, const Fitting& fitting);

/// Every setup with runs beside the model, at the starts and at `best`, which has one column.
std::vector<results::SetupMisfit> compare_setups(const spec::Experiment& experiment, const Fitting& fitting,
                                                 const Trial& best, int threads);

/// The self-check of a fit to whole runs: a warning for each match in which the solver's error at `best` is
/// beyond the tolerance, and a tenth of the residuals or more.
std::vector<std::string> solver_warnings(const spec::Experiment& experiment, const Fitting& fitting,
                                         const Trial& best);

}  // namespace uq::study
