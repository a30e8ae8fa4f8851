#include "sim/tile.hpp"

#include <algorithm>
#include <bit>
#include <boost/align/aligned_allocator.hpp>
#include <utility>

namespace uq::sim {
namespace {

constexpr int most_lanes = 8;

class Tile {
 public:
  Tile(const Program& program, Client& client, std::size_t width)
      : program_(program), client_(client), stride_(static_cast<std::int64_t>(program.slots | 1) * lanes_) {
    // Enough blocks for their chains of operations to overlap, and few enough to stay in the first-level
    // cache.
    constexpr std::size_t cached_numbers = 12000;  // Half of a block's slots are seldom touched.
    const std::size_t fitting = std::clamp<std::size_t>(cached_numbers / stride_, 1, 12);
    blocks_.resize(std::min(fitting, (width + lanes_ - 1) / lanes_));
    memory_.resize(blocks_.size() * stride_);
    rings_.resize(blocks_.size() * lanes_ * program.plan.system.memory_size);
  }

  std::uint64_t run() {
    const std::optional<std::size_t> first = client_.next();
    if (!first) return 0;
    // Lanes with nothing to do are stepped with the rest, so each needs addresses that can be read.
    for (std::size_t block = 0; block < blocks_.size(); ++block) {
      for (int i = 0; i < lanes_; ++i) {
        const Lane lane = lane_of(block, i);
        client_.load(*first, lane);
        client_.furnish(lane);
        const model::System& system = program_.plan.system;
        lane[system.memory] = kernel::address(rings_.data() + (block * lanes_ + i) * system.memory_size);
        lane.at(phase_) = Frame::code(Phase::idle);
      }
    }
    first_row_ = first;
    for (Block& block : blocks_) block.due = 0;
    exchange_due();

    std::uint64_t lane_steps = 0;
    const std::uint64_t patience = 1 + 4000000 / memory_.size();
    for (std::uint64_t next_check = patience; !blocks_.empty(); ++round_) {
      lane_steps += blocks_.size() * lanes_;
      for (std::uint64_t signals = step(); signals != 0; signals &= signals - 1)
        attend(std::countr_zero(signals));
      if (round_ >= next_due_) exchange_due();
      if (round_ < next_check) continue;
      if (!client_.goes_on(under_way())) break;
      next_check += patience;
    }
    return lane_steps;
  }

 private:
  static constexpr std::uint64_t never = ~0ULL;

  struct Block {
    std::array<std::size_t, most_lanes> rows{};
    std::uint64_t due = never;  // The round by which its ended runs are to be exchanged.
    std::uint64_t filled = 0;   // The round of the last exchange.
  };

  double* start_of(std::size_t block) { return memory_.data() + block * stride_; }
  Lane lane_of(std::size_t block, int lane) { return {start_of(block) + lane, lanes_}; }
  Phase phase_of(std::size_t block, int lane) {
    return static_cast<Phase>(static_cast<int>(lane_of(block, lane).at(phase_)));
  }

  /// One bit for each phase that a lane of the block is in.
  unsigned phases_in(std::size_t block) {
    unsigned present = 0;
    for (int i = 0; i < lanes_; ++i) present |= bit(phase_of(block, i));
    return present;
  }
  static constexpr unsigned bit(Phase phase) { return 1U << static_cast<unsigned>(phase); }

  double under_way() {
    double sum = 0;
    for (std::size_t block = 0; block < blocks_.size(); ++block) {
      for (int i = 0; i < lanes_; ++i) {
        const Lane lane = lane_of(block, i);
        if (phase_of(block, i) == Phase::stepping)
          sum += lane[program_.plan.system.time] / lane[program_.plan.frame.duration];
      }
    }
    return sum;
  }

  std::uint64_t step() {
    const auto count = static_cast<std::int64_t>(blocks_.size());
    const auto states = static_cast<std::int64_t>(program_.plan.tracked.size());
    std::uint64_t signals = 0;
    for (const Program::Call& call : program_.step) {
      if (!call.per_state) signals = call.function(memory_.data(), count, stride_);
      for (std::int64_t block = 0; call.per_state && block < count; ++block)
        call.function(start_of(block), states, lanes_);
    }
    for (std::int64_t block = 0; program_.plan.settings.explains && block < count; ++block) {
      for (int i = 0; i < lanes_; ++i) client_.stepped(lane_of(block, i));
    }
    return signals;
  }

  /// Runs the kernels that a block's lanes need until each is stepping or done. Gives the phases that are
  /// left.
  unsigned attend(std::size_t block) {
    constexpr unsigned at_rest = bit(Phase::stepping) | bit(Phase::ended) | bit(Phase::idle);
    unsigned present = phases_in(block);
    if (client_.follows_instants) tell(block, program_.plan.first_of_instant(), false);
    for (; (present & ~at_rest) != 0; present = phases_in(block)) {
      const int phase = std::countr_zero(present & ~at_rest);
      if (client_.follows_instants && phase == static_cast<int>(Phase::resuming))
        tell(block, Phase::resuming, true);
      program_.phases[phase](start_of(block), 1, 0);
    }
    // Starting runs costs as much for one lane as for a block, so an ended one waits a little for its
    // neighbours.
    Block& own = blocks_[block];
    if ((present & bit(Phase::stepping)) == 0) {
      own.due = round_;
    } else if ((present & bit(Phase::ended)) != 0 && own.due == never) {
      own.due = round_ + 8 + (round_ - own.filled) / 16;
    }
    next_due_ = std::min(next_due_, own.due);
    return present;
  }

  void tell(std::size_t block, Phase phase, bool settled) {
    if (program_.read != nullptr) program_.read(start_of(block), 1, 0);
    for (int i = 0; i < lanes_; ++i) {
      if (phase_of(block, i) == phase) client_.instant(blocks_[block].rows[i], lane_of(block, i), settled);
    }
  }

  void exchange_due() {
    for (std::size_t block = 0; block < blocks_.size();) {
      if (blocks_[block].due > round_ || exchange(block)) {
        ++block;
        continue;
      }
      std::copy_n(start_of(blocks_.size() - 1), block + 1 < blocks_.size() ? stride_ : 0, start_of(block));
      blocks_[block] = blocks_.back();
      blocks_.pop_back();
    }
    next_due_ = never;
    for (const Block& block : blocks_) next_due_ = std::min(next_due_, block.due);
  }

  /// Hands over a block's ended runs and starts new ones. False if it has nothing left to step.
  bool exchange(std::size_t block) {
    Block& own = blocks_[block];
    for (unsigned present = phases_in(block);;) {
      if ((present & bit(Phase::ended)) != 0) {
        program_.finish(start_of(block), 1, 0);
        if (program_.read != nullptr) program_.read(start_of(block), 1, 0);
      }
      for (int i = 0; i < lanes_; ++i) {
        const Phase phase = phase_of(block, i);
        if (phase == Phase::stepping) continue;
        const Lane lane = lane_of(block, i);
        if (phase == Phase::ended) client_.store(own.rows[i], lane);
        const std::optional<std::size_t> row =
            first_row_ ? std::exchange(first_row_, std::nullopt) : client_.next();
        lane.at(phase_) = Frame::code(row ? Phase::starting : Phase::idle);
        if (row) client_.load(own.rows[i] = *row, lane);
      }
      own.due = never;
      own.filled = round_;
      present = attend(block);
      if ((present & bit(Phase::stepping)) != 0) return true;
      if ((present & bit(Phase::ended)) == 0) return false;
    }
  }

  const Program& program_;
  Client& client_;
  const int lanes_ = program_.lanes;
  const int phase_ = program_.plan.frame.phase.index();
  const std::int64_t stride_;  // An odd number of slots, so that blocks do not compete for cache sets.
  std::vector<Block> blocks_;
  std::vector<double, boost::alignment::aligned_allocator<double, 64>> memory_;
  std::vector<double> rings_;
  std::optional<std::size_t> first_row_;
  std::uint64_t round_ = 0;
  std::uint64_t next_due_ = never;
};

}  // namespace

std::uint64_t run_tile(const Program& program, Client& client, std::size_t width) {
  return Tile(program, client, width).run();
}

}  // namespace uq::sim
