#pragma once

#include <cstdint>
#include <optional>

#include "sim/blocks.hpp"

namespace uq::sim {

/// Where a tile gets its runs and leaves their results. Each tile has its own.
class Client {
 public:
  virtual ~Client() = default;

  /// The next row to run; nothing once there are no more.
  virtual std::optional<std::size_t> next() = 0;
  /// Gives a lane what every run shares. Called once for each lane, after `load`.
  virtual void set_shared(Lane lane) = 0;
  virtual void load(std::size_t row, Lane lane) = 0;
  /// After `load`, when the run is about to start. It may put the lane part of the way through the run
  /// instead.
  virtual void begin(std::size_t row, Lane lane) = 0;
  /// The run has ended; `Program::finish` and `Program::read` have run.
  virtual void store(std::size_t row, Lane lane) = 0;
  /// Called every few milliseconds with how much of the runs under way is done, in runs. False gives them all
  /// up.
  virtual bool goes_on(double under_way) = 0;

  /// Called at the start of each instant and when it has settled, after `Program::read`.
  virtual void instant(std::size_t /*row*/, Lane /*lane*/, bool /*settled*/) {}
  /// Called before each step if it `follows_steps`. It may shorten the step.
  virtual void before_step(std::size_t /*row*/, Lane /*lane*/) {}
  /// Called after each step if the program explains its steps.
  virtual void stepped(Lane /*lane*/) {}

  bool follows_instants = false;
  bool follows_steps = false;
};

/// Runs every row that the client has, up to `width` at a time, on this thread. A lane whose run ends takes
/// the next row.
LaneSteps run_tile(const Program& program, Client& client, std::size_t width);

}  // namespace uq::sim
