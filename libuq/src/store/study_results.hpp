#pragma once

#include <deque>

#include "base/stopwatch.hpp"
#include "results/calibration.hpp"
#include "results/diagnosis.hpp"
#include "results/risk.hpp"
#include "results/sensitivity.hpp"
#include "store/journal.hpp"
#include "store/results_file.hpp"

// What each study puts in results.h5, as docs/storage.md lays it out.
namespace uq::store {

void add_results(ResultsFile& file, const results::Calibration& calibration);
void add_results(ResultsFile& file, const results::Diagnosis& diagnosis);
void add_results(ResultsFile& file, const results::Sensitivity& sensitivity);
void add_results(ResultsFile& file, const results::Risk& risk);

/// The rows of a validation. The base's first setup is at the top level, and a variant's under
/// /variants/NAME.
class StoredRows : public results::RowSink {
 public:
  explicit StoredRows(ResultsFile& file) : file_(file) {}

  void begin(const results::RowTable& table) override;
  void write(const results::RowBlock& block) override { file_.append(table_, block); }
  void rewind() override { file_.rewind(table_); }

 private:
  ResultsFile& file_;
  ResultsFile::Table table_ = 0;
};

/// Keeps checkpoints in a journal. A run too short to be worth resuming writes none.
class JournalCheckpoints : public results::Checkpoints {
 public:
  explicit JournalCheckpoints(Journal& journal) : journal_(journal) {}

  std::optional<Eigen::MatrixXd> restore() override;
  void save(const Eigen::MatrixXd& block) override;

 private:
  Journal& journal_;
  bool restoring_ = true;
  std::deque<Eigen::MatrixXd> waiting_;
  Stopwatch age_;
};

}  // namespace uq::store
