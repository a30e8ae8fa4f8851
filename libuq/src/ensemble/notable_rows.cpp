#include "ensemble/notable_rows.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace uq::ensemble {
namespace {

// A repeat costs about four runs, so one row in 400 adds 1 % to a study.
constexpr std::uint64_t rows_a_repeat = 400;
constexpr std::uint64_t fewest_chosen = 16;
constexpr std::uint64_t most_chosen = 512;

constexpr auto comes_before = [](const auto& a, const auto& b) {
  return a.key < b.key || (a.key == b.key && a.number < b.number);
};

}  // namespace

void NotableRows::Least::take(double key, const Rows& rows, Eigen::Index row, std::uint64_t number) {
  if (!(key < bar_)) return;
  if (heap_.size() < depth_) {
    heap_.emplace_back();
  } else {
    std::ranges::pop_heap(heap_, comes_before);
  }
  Entry& entry = heap_.back();
  entry.key = key;
  entry.number = number;
  entry.id = rows.ids.empty() ? RunId{static_cast<std::uint32_t>(row), 0} : rows.ids[row];
  entry.values.assign(rows.values.row(row).begin(), rows.values.row(row).end());
  std::ranges::push_heap(heap_, comes_before);
  if (heap_.size() == depth_) bar_ = heap_.front().key;
}

std::vector<const NotableRows::Least::Entry*> NotableRows::Least::in_order() const {
  std::vector<const Entry*> entries;
  entries.reserve(heap_.size());
  for (const Entry& entry : heap_) entries.push_back(&entry);
  std::ranges::sort(entries, [](const Entry* a, const Entry* b) { return comes_before(*a, *b); });
  return entries;
}

NotableRows::NotableRows(std::uint64_t expected, Eigen::Index first_gap)
    : first_gap_(first_gap), depth_(std::clamp<std::uint64_t>(expected / rows_a_repeat, 8, 256)) {}

void NotableRows::add(const Rows& rows, const Eigen::MatrixXd& measures, std::span<const Status> status) {
  const Eigen::Index count = std::ssize(status);
  if (count == 0) return;
  const Eigen::Index gaps = std::max<Eigen::Index>(measures.cols() - first_gap_, 0);
  lists_.resize(1 + 3 * (measures.cols() + rows.values.cols()) + 2 * gaps, Least(depth_));
  auto next = lists_.begin();
  const auto offer = [&](Least& list, double key, Eigen::Index row) {
    list.take(key, rows, row, seen_ + row);
  };

  Least& failed = *next++;
  for (Eigen::Index row = 0; row < count; ++row) {
    if (status[row] != Status::finished) offer(failed, 0, row);
  }
  const auto scan_ends = [&](const double* values) {
    Least& lowest = *next++;
    Least& highest = *next++;
    Least& absent = *next++;
    for (Eigen::Index row = 0; row < count; ++row) {
      const double low = lowest.bar();
      const double high = -highest.bar();
      while (row < count && values[row] >= low && values[row] <= high) ++row;
      if (row == count) break;
      offer(lowest, values[row], row);
      offer(highest, -values[row], row);
      if (std::isnan(values[row]) && status[row] == Status::finished) offer(absent, 0, row);
    }
  };
  for (Eigen::Index column = first_gap_; column < measures.cols(); ++column) {
    Least& above = *next++;
    Least& below = *next++;
    for (Eigen::Index row = 0; row < count; ++row) {
      const double gap = measures(row, column);
      offer(gap > 0 ? above : below, std::abs(gap), row);
    }
  }
  for (Eigen::Index column = 0; column < measures.cols(); ++column) scan_ends(measures.col(column).data());
  for (Eigen::Index column = 0; column < rows.values.cols(); ++column)
    scan_ends(rows.values.col(column).data());
  seen_ += count;
}

NumberedRows NotableRows::chosen() const {
  std::vector<std::vector<const Least::Entry*>> lists;
  lists.reserve(lists_.size());
  for (const Least& list : lists_) lists.push_back(list.in_order());

  // Ranks 1, 2, 4, 8, ... come first, so that a small budget still reaches along each tail.
  std::vector<std::size_t> ranks;
  for (std::size_t rank = 1; rank <= depth_; rank *= 2) ranks.push_back(rank);
  for (std::size_t rank = 3; rank <= depth_; ++rank) {
    if ((rank & (rank - 1)) != 0) ranks.push_back(rank);
  }
  const std::uint64_t budget = std::clamp(seen_ / rows_a_repeat, fewest_chosen, most_chosen);
  std::map<std::uint64_t, const Least::Entry*> entries;
  for (const std::size_t rank : ranks) {
    for (const auto& list : lists) {
      if (rank <= list.size() && (rank == 1 || entries.size() < budget))
        entries.emplace(list[rank - 1]->number, list[rank - 1]);
    }
  }

  NumberedRows all;
  if (entries.empty()) return all;
  all.rows.values.resize(std::ssize(entries), std::ssize(entries.begin()->second->values));
  for (const auto& [number, entry] : entries) {
    all.rows.values.row(std::ssize(all.numbers)) =
        Eigen::RowVectorXd::Map(entry->values.data(), std::ssize(entry->values));
    all.rows.ids.push_back(entry->id);
    all.numbers.push_back(number);
  }
  return all;
}

}  // namespace uq::ensemble
