#include "study/common/replays.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "base/parallel.hpp"

namespace uq::study {

std::vector<Eigen::Index> inputs_behind(const spec::Model& model, const std::vector<std::string>& inputs,
                                        const std::vector<std::string>& channels) {
  std::vector<std::string> names;
  for (const spec::Signal& channel : model.channels) {
    if (std::ranges::count(channels, channel.name) > 0) collect_names(channel.is.syntax(), names);
  }
  std::vector<Eigen::Index> places;
  for (Eigen::Index i = 0; i < std::ssize(inputs); ++i) {
    if (std::ranges::count(names, inputs[i]) > 0) places.push_back(i);
  }
  return places;
}

Replays::Replays(const ensemble::Recorded& recorded, std::span<const bench::Recording> runs,
                 const ensemble::Rows& nominal, std::vector<Eigen::Index> inputs,
                 ensemble::RecordedOptions options)
    : recorded_(&recorded),
      runs_(runs),
      inputs_(std::move(inputs)),
      nominal_(nominal.values(Eigen::all, inputs_)),
      options_(std::move(options)) {
  for (Eigen::Index run = 0; run < std::ssize(runs); ++run)
    replays_.push_back(recorded.replay(runs[run], pick_rows(nominal, {run}), options_));
}

const ensemble::Replay* Replays::nominal(std::size_t run) const {
  return replays_.empty() ? nullptr : &replays_[run % replays_.size()];
}

void Replays::for_each(std::size_t run, const ensemble::Rows& rows, const Work& work, int threads) const {
  const Eigen::MatrixXd values = rows.values(Eigen::all, inputs_);
  run %= std::max<std::size_t>(runs_.size(), 1);
  if (values.size() == 0 ||
      values == nominal_.row(static_cast<Eigen::Index>(run)).replicate(values.rows(), 1))
    return work(ensemble::row_range(0, rows.values.rows()), nominal(run));
  std::map<std::vector<double>, std::size_t> places;
  std::vector<std::vector<Eigen::Index>> sets;
  for (Eigen::Index row = 0; row < values.rows(); ++row) {
    const auto [place, is_new] =
        places.try_emplace({values.row(row).begin(), values.row(row).end()}, sets.size());
    (is_new ? sets.emplace_back() : sets[place->second]).push_back(row);
  }
  parallel_for(sets.size(), threads, [&](std::size_t i) {
    const ensemble::Replay replay =
        recorded_->replay(runs_[run], pick_rows(rows, {sets[i].front()}), options_);
    work(sets[i], &replay);
  });
}

ensemble::Outputs Replays::simulate(const ensemble::Simulator& simulator, std::size_t run,
                                    const ensemble::Rows& rows, const ensemble::RunOptions& options) const {
  const Eigen::Index count = rows.values.rows();
  ensemble::Outputs all;
  std::mutex placing;
  const auto run_set = [&](const std::vector<Eigen::Index>& set, const ensemble::Replay* replay) {
    ensemble::RunOptions own = options;
    own.replay = replay;
    if (std::ssize(set) == count) {
      all = simulator.run(rows, own);
      return;
    }
    own.threads = 1;
    own.progress.report = {};
    const ensemble::Outputs part = simulator.run(pick_rows(rows, set), own);
    const std::scoped_lock lock(placing);
    place_outputs(all, count, part, set);
  };
  for_each(run, rows, run_set, options.threads);
  return all;
}

}  // namespace uq::study
