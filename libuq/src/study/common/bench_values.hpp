#pragma once

#include <vector>

#include "study/common/prepared.hpp"

// The bench's side of a verdict.
namespace uq::study {

/// How the other ways of replaying that remain would change the mean offset.
struct IntersampleShift {
  double low = 0;
  double high = 0;
  double by_run = 0;             // The rms of how much more, or less, they would change single runs.
  bool changes_absence = false;  // Under some way, other runs have the measure.
};

/// One of a setup's measures on its bench runs, at the nominal parameters.
struct BenchValues {
  bool recorded = false;      // Whether any run can say. If not, the measure is for the model alone.
  bool follows_rows = false;  // Whether a drawn or swept parameter changes it.
  Eigen::MatrixXd values;     // Runs by grid points; one column unless it follows a sweep.
  std::vector<bool> unrecorded;
  IntersampleShift intersample;  // Left to `cover_intersample`.
};

/// One for each of `prepared.measures()`.
std::vector<BenchValues> bench_values(const Prepared& prepared);

/// Works out, with each machine's own draws, the bench values that follow them. `rows` has `prepared.runs()`
/// rows a machine. The result has a matrix of bench runs by machines for each such measure, and an empty one
/// for others.
std::vector<Eigen::MatrixXd> bench_values_for(const Prepared& prepared,
                                              const std::vector<BenchValues>& nominal,
                                              const ensemble::Rows& rows);

}  // namespace uq::study
