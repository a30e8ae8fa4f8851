#pragma once

#include <span>
#include <vector>

#include "ensemble/simulator.hpp"
#include "sim/frame.hpp"

namespace uq::ensemble {

struct Course;

/// Consecutive rows that follow one log and whose results go to one place.
struct Batch {
  Outputs* outputs = nullptr;
  Eigen::Index first_row = 0;
  double duration = 0;
  const double* table = nullptr;  // See `model::TableClock`.
};

/// When a stiff run gets a `StabilityAudit`. One that fails at its end is audited throughout.
enum class Audits { never, at_end, throughout };

/// Runs for an `Engine` to make: `rows_each` rows for each batch.
struct Job {
  const Rows* rows = nullptr;
  std::vector<Batch> batches;
  Eigen::Index rows_each = 0;
  double step_tolerance = 1e-7;
  double depth = 1;           // To begin with; see `sim::Frame`.
  bool splits_steps = false;  // No step may go all the way from one tick or event to the next.
  bool dithers = false;       // See `Dither`.
  Audits audits = Audits::never;
  bool begins_stiff = false;
  double step_limit = sim::most_steps;
  std::uint64_t seed = 1;
  int threads = 0;
  std::span<const double> sample_times;
  bool mark_probes = false;
  bool profile = false;
  Progress progress;

  /// For each state and integral, a size that it can be assumed to reach; see `sim::Tracked::assumed_size`.
  std::span<const double> assumed_sizes;

  // Further results, for jobs of one batch.
  std::vector<double>* sizes = nullptr;    // Of the states and integrals of a single run that finished.
  Course* last_course = nullptr;           // By which it did.
  Eigen::MatrixXd* scales = nullptr;       // Like the measures: what their numerical errors count against.
  std::vector<Moment>* moments = nullptr;  // Of a single run.

  [[nodiscard]] std::size_t runs() const { return batches.size() * static_cast<std::size_t>(rows_each); }
};

}  // namespace uq::ensemble
