#pragma once

#include <cstdint>
#include <vector>

#include "results/requirements.hpp"
#include "study/common/prepared.hpp"

namespace uq::study {

/// The scenarios of one setup: each point of the sweep with each bench run, but for those that repeat an
/// earlier one. Points do if the setup sets what is swept. Runs do if they have the same settings, replayed
/// values and length. Scenarios are numbered with the runs fastest.
class ScenarioGrid {
 public:
  ScenarioGrid() = default;  // One scenario.
  ScenarioGrid(const spec::Experiment& experiment, const Prepared& prepared);

  [[nodiscard]] std::size_t size() const { return points_.size() * runs_.size(); }
  [[nodiscard]] std::size_t distinct_runs() const { return runs_.size(); }
  /// Which of the distinct runs a machine's run repeats.
  [[nodiscard]] std::size_t kind_of(std::size_t run) const { return kinds_[run % kinds_.size()]; }
  [[nodiscard]] std::size_t point(std::size_t scenario) const { return points_[scenario / runs_.size()]; }
  [[nodiscard]] const std::vector<results::SweepAxis>& axes() const { return axes_; }
  [[nodiscard]] std::uint32_t run(std::size_t scenario) const { return runs_[scenario % runs_.size()]; }
  [[nodiscard]] results::Scenario describe(std::size_t scenario) const;

 private:
  std::string setup_;
  std::vector<results::SweepAxis> axes_;
  std::vector<std::size_t> points_{0};  // Those that repeat no other.
  std::vector<std::uint32_t> runs_{0};  // The first bench run of each kind,
  std::vector<std::string> names_;      // and its name.
  std::vector<std::size_t> kinds_{0};   // One a bench run.
};

/// Those whose parameter the `setup` sets are marked as fixed.
std::vector<results::SweepAxis> sweep_axes(const spec::Experiment& experiment, const spec::Setup& setup = {});

/// Whether two runs of one machine in one scenario can differ: by `noise`, or a parameter drawn for each run.
bool runs_differ_by_chance(const Prepared& prepared);

}  // namespace uq::study
