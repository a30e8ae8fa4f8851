#include "sim/tile.hpp"

#include <utility>

#include "sim/bursts.hpp"

namespace uq::sim {
namespace {

constexpr int most_lanes = 8;

/// One bit for each phase that a lane of a block is in.
using Phases = unsigned;
constexpr Phases bit(Phase phase) { return 1U << static_cast<unsigned>(phase); }

class Tile {
 public:
  Tile(const Program& program, Client& client, std::size_t width)
      : program_(program),
        client_(client),
        blocks_(program, width),
        states_(blocks_.count()),
        rings_(states_.size() * program.lanes * program.plan.system.memory_size) {
    if (program.fast_paths != nullptr && !client.follows_steps) bursts_.emplace(program, blocks_);
  }

  LaneSteps run() {
    first_row_ = client_.next();
    if (!first_row_) return {};
    set_shared();
    busy_ = blocks_.take_cache_group(reserve_);
    exchange_due();

    constexpr std::uint64_t work_between_checks = 30000000;  // Numbers stepped: some milliseconds.
    const std::uint64_t patience = 1 + work_between_checks / blocks_.numbers();
    for (std::uint64_t next_check = patience; busy_ != 0;) {
      advance();
      if (round_ >= next_due_) exchange_due();
      if (round_ < next_check) continue;
      if (!client_.goes_on(under_way())) break;
      blocks_.report_calls();
      next_check = round_ + patience;
    }
    blocks_.report_calls();
    return blocks_.lane_steps();
  }

 private:
  static constexpr std::uint64_t never = ~0ULL;

  struct Block {
    std::array<std::size_t, most_lanes> rows{};
    std::uint64_t due = 0;     // The round by which its ended runs are to be exchanged.
    std::uint64_t filled = 0;  // The round of the last exchange.
  };

  /// Lanes with nothing to do are stepped with the rest, so each needs addresses that can be read.
  void set_shared() {
    const model::System& system = program_.plan.system;
    double* ring = rings_.data();
    for (int block = 0; block < blocks_.count(); ++block) {
      for (int i = 0; i < blocks_.lanes(); ++i, ring += system.memory_size) {
        const Lane lane = blocks_.lane(block, i);
        client_.load(*first_row_, lane);
        client_.set_shared(lane);
        lane[system.memory] = kernel::address(ring);
        blocks_.set_phase(block, i, Phase::idle);
      }
      reserve_ |= only(block);
    }
  }

  Phases phases_in(int block) {
    Phases present = 0;
    for (int i = 0; i < blocks_.lanes(); ++i) present |= bit(blocks_.phase(block, i));
    return present;
  }

  double under_way() {
    double sum = 0;
    for_each_block(busy_, [&](int block) {
      for (int i = 0; i < blocks_.lanes(); ++i) {
        const Lane lane = blocks_.lane(block, i);
        if (blocks_.phase(block, i) == Phase::stepping)
          sum += lane[program_.plan.system.time] / lane[program_.plan.frame.duration];
      }
    });
    return sum;
  }

  /// Gives the blocks whose lanes needed more.
  BlockSet full_step(BlockSet blocks) {
    for_each_block(client_.follows_steps ? blocks : 0, [&](int block) {
      for (int i = 0; i < blocks_.lanes(); ++i) {
        if (blocks_.phase(block, i) == Phase::stepping)
          client_.before_step(states_[block].rows[i], blocks_.lane(block, i));
      }
    });
    const BlockSet signals = blocks_.step(blocks);
    for_each_block(program_.plan.settings.explains ? blocks : 0, [&](int block) {
      for (int i = 0; i < blocks_.lanes(); ++i) client_.stepped(blocks_.lane(block, i));
    });
    for_each_block(signals, [&](int block) { run_phases(block); });
    return signals;
  }

  void advance() {
    if (!bursts_ || (bursts_->on_fast_path() == 0 && std::popcount(busy_) <= blocks_.group_size())) {
      const BlockSet signals = full_step(busy_);
      if (bursts_) bursts_->calm(busy_ & ~signals);
      ++round_;
      return;
    }
    for (BlockSet left = busy_ & ~bursts_->on_fast_path(); left != 0;) {
      BlockSet group = blocks_.take_cache_group(left);
      for (int round = 0; round < Bursts::burst && group != 0; ++round) {
        bursts_->calm(group & ~full_step(group) & ~finished_);
        group &= ~bursts_->on_fast_path() & ~finished_;
      }
    }
    bursts_->run();
    round_ += Bursts::burst;
    if (reserve_ != 0 && bursts_->on_fast_path() == busy_) {
      busy_ |= std::exchange(reserve_, 0);
      next_due_ = 0;
    }
  }

  /// Runs the kernels that a block's lanes need until each is stepping or done. Gives the phases that are
  /// left.
  Phases run_phases(int block) {
    constexpr Phases at_rest = bit(Phase::stepping) | bit(Phase::ended) | bit(Phase::idle);
    Phases present = phases_in(block);
    if (client_.follows_instants) report_instant(block, program_.plan.first_of_instant(), false);
    for (; (present & ~at_rest) != 0; present = phases_in(block)) {
      const int phase = std::countr_zero(present & ~at_rest);
      if (client_.follows_instants && phase == static_cast<int>(Phase::resuming))
        report_instant(block, Phase::resuming, true);
      blocks_.call(program_.phases[phase], only(block));
    }
    // Starting runs costs as much for one lane as for a block, so an ended lane waits for its neighbours: 8
    // rounds, and a sixteenth of the time since the block was filled.
    Block& own = states_[block];
    if ((present & bit(Phase::stepping)) == 0) {
      own.due = round_;
      finished_ |= only(block);
    } else if ((present & bit(Phase::ended)) != 0 && own.due == never) {
      own.due = round_ + 8 + (round_ - own.filled) / 16;
    }
    next_due_ = std::min(next_due_, own.due);
    return present;
  }

  void report_instant(int block, Phase phase, bool settled) {
    if (program_.read) blocks_.call(*program_.read, only(block));
    for (int i = 0; i < blocks_.lanes(); ++i) {
      if (blocks_.phase(block, i) == phase)
        client_.instant(states_[block].rows[i], blocks_.lane(block, i), settled);
    }
  }

  void exchange_due() {
    for_each_block(busy_, [&](int block) {
      if (states_[block].due <= round_ && !exchange(block)) busy_ &= ~only(block);
    });
    next_due_ = never;
    for_each_block(busy_, [&](int block) { next_due_ = std::min(next_due_, states_[block].due); });
  }

  /// Hands over a block's ended runs and starts new ones. False if it has nothing left to step.
  bool exchange(int block) {
    if (bursts_) bursts_->leave(block);
    Block& own = states_[block];
    for (Phases present = phases_in(block);;) {
      if ((present & bit(Phase::ended)) != 0) {
        blocks_.call(program_.finish, only(block));
        if (program_.read) blocks_.call(*program_.read, only(block));
      }
      for (int i = 0; i < blocks_.lanes(); ++i) {
        const Phase phase = blocks_.phase(block, i);
        if (phase == Phase::stepping) continue;
        const Lane lane = blocks_.lane(block, i);
        if (phase == Phase::ended) client_.store(own.rows[i], lane);
        const std::optional<std::size_t> row =
            first_row_ ? std::exchange(first_row_, std::nullopt) : client_.next();
        blocks_.set_phase(block, i, row ? Phase::starting : Phase::idle);
        if (!row) continue;
        client_.load(own.rows[i] = *row, lane);
        client_.begin(*row, lane);
      }
      own.due = never;
      finished_ &= ~only(block);
      own.filled = round_;
      present = run_phases(block);
      if ((present & bit(Phase::stepping)) != 0) return true;
      if ((present & bit(Phase::ended)) == 0) return false;
    }
  }

  const Program& program_;
  Client& client_;
  Blocks blocks_;
  std::vector<Block> states_;
  std::vector<double> rings_;
  std::optional<Bursts> bursts_;
  std::optional<std::size_t> first_row_;
  BlockSet busy_ = 0;
  BlockSet reserve_ = 0;   // Put to work once every busy block is on a fast path.
  BlockSet finished_ = 0;  // None of their lanes is stepping.
  std::uint64_t round_ = 0;
  std::uint64_t next_due_ = never;
};

}  // namespace

LaneSteps run_tile(const Program& program, Client& client, std::size_t width) {
  return Tile(program, client, width).run();
}

}  // namespace uq::sim
