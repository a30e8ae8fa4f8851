#pragma once

#include <atomic>
#include <map>

#include "base/stopwatch.hpp"
#include "ensemble/course.hpp"
#include "ensemble/job.hpp"
#include "sampling/random.hpp"
#include "sim/tile.hpp"

namespace uq::ensemble {

/// Some runs of a job, made with one program. Its workers share it.
struct Round {
  const Job& job;
  const sim::Program& program;
  const Course& usual;  // What its runs share; with no `courses`, that of each from `usual.run` on.
  std::span<Course> courses;
  std::size_t count = 0;
  bool is_only_method = false;
  const double* sample_times = nullptr;
  std::atomic<std::size_t>& done;  // Of the job.
  std::size_t chunk = 1;           // Runs that a worker claims at a time.
  std::atomic<std::size_t> claimed = 0;
  std::atomic<bool> abandoned = false;
};

/// What workers found, besides the results of runs.
struct Tally {
  Effort effort;
  std::optional<Failure> failure;
  std::vector<Course> halted;

  void add(Tally&& other);
};

/// Feeds one tile, and files what comes out of it.
class Worker final : public sim::Client {
 public:
  Worker(Round& round, bool reports);

  std::optional<std::size_t> next() override;
  void set_shared(sim::Lane lane) override;
  void load(std::size_t place, sim::Lane lane) override;
  void begin(std::size_t place, sim::Lane lane) override;
  void store(std::size_t place, sim::Lane lane) override;
  bool goes_on(double under_way) override;
  void instant(std::size_t place, sim::Lane lane, bool settled) override;
  void before_step(std::size_t place, sim::Lane lane) override;
  void stepped(sim::Lane lane) override;

  Tally tally;

 private:
  /// The batch of the run at a place in the round, and its row in the job's rows and in the batch's outputs.
  [[nodiscard]] std::pair<const Batch&, Eigen::Index> locate(std::size_t place) const;
  [[nodiscard]] const Course& course(std::size_t place) const;
  [[nodiscard]] std::size_t run_at(std::size_t place) const;
  void set_course(const Course& course, sim::Lane lane) const;
  [[nodiscard]] std::span<double> remembered(sim::Lane lane) const;
  [[nodiscard]] bool is_audited(const Escort& escort) const;
  Escort take_escort(std::size_t place);
  void halt(std::size_t place, sim::Lane lane, Escort escort);
  void count_effort(sim::Lane lane);
  void store_failure(Eigen::Index row, Status status, sim::Lane lane);
  void store_extras(Outputs& outputs, Eigen::Index row, sim::Lane lane) const;
  [[nodiscard]] Moment moment(sim::Lane lane) const;
  std::vector<std::string> changes(sim::Lane lane);

  Round& round_;
  const Job& job_ = round_.job;
  const sim::Program& program_ = round_.program;
  const sim::Plan& plan_ = program_.plan;
  const bool reports_;
  std::vector<sampling::Key> noise_keys_;
  std::vector<int> kept_;  // The variables that a run carries, in an order that all its programs share.
  std::map<std::size_t, Escort> escorts_;  // By the places of the runs under way.
  std::size_t next_ = 0;                   // Of the claimed runs.
  std::size_t end_ = 0;
  std::size_t unreported_ = 0;
  Stopwatch since_report_;
  // When tracing:
  std::optional<Moment> before_;
  std::vector<double> seen_;  // Each event's count, then whether each contact is stuck.
};

}  // namespace uq::ensemble
