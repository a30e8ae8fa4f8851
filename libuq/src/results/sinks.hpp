#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "uq/status.hpp"

// Where a study puts what is too large, or too early, to be in its result.
namespace uq::results {

struct Column {
  std::string name;
  std::string unit;  // SI; empty for a plain number.
};

/// The runs of one setup of the base or a variant.
struct RowTable {
  std::string variant;  // Empty for the base.
  std::string setup;    // Empty without [setups].
  bool first_setup = true;
  std::uint64_t rows = 0;
  std::vector<Column> parameters;
  std::vector<Column> measures;
};

/// Some rows of a table. Every member has one row a run, and NaN is absent.
struct RowBlock {
  Eigen::Ref<const Eigen::MatrixXd> parameters;
  Eigen::Ref<const Eigen::MatrixXd> measures;
  std::span<const std::uint32_t> machines;
  std::span<const Status> status;
};

/// Takes the rows of a study as they are made. It is called from one thread at a time.
class RowSink {
 public:
  virtual ~RowSink() = default;
  /// The blocks that follow belong to this table.
  virtual void begin(const RowTable& table) = 0;
  /// Rows go by grid point, then machine, then run.
  virtual void write(const RowBlock& block) = 0;
  /// Drops the rows of the present table, which are about to come again.
  virtual void rewind() = 0;
};

/// Keeps finished work, so that an interrupted study can carry on.
class Checkpoints {
 public:
  virtual ~Checkpoints() = default;
  /// What an earlier study with the same inputs saved, in order; then nothing.
  virtual std::optional<Eigen::MatrixXd> restore() = 0;
  virtual void save(const Eigen::MatrixXd& block) = 0;
};

struct Sinks {
  std::vector<RowSink*> rows;
  Checkpoints* checkpoints = nullptr;
};

}  // namespace uq::results
