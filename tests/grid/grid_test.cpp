// How often a verdict is wrong, over synthetic rigs of known truth (docs/method.md).

#include <fmt/format.h>

#include <functional>
#include <iostream>

#include "base/parallel.hpp"
#include "grid/rigs.hpp"
#include "study/studies.hpp"
#include "support/catch.hpp"

namespace {

using namespace uq::test;
using uq::results::Verdict;

/// Of verdicts.
struct Counts {
  int correct = 0;  // On rigs that the model describes.
  int false_alarms = 0;
  int undecided = 0;
  int faulty = 0;
  int caught = 0;

  void operator+=(const Counts& more) {
    correct += more.correct;
    false_alarms += more.false_alarms;
    undecided += more.undecided;
    faulty += more.faulty;
    caught += more.caught;
  }
  [[nodiscard]] double wrong_share() const { return static_cast<double>(false_alarms) / correct; }
  [[nodiscard]] double undecided_share() const { return static_cast<double>(undecided) / correct; }
  [[nodiscard]] double caught_share() const { return static_cast<double>(caught) / faulty; }
};

/// One cell of the grid, and what has come of its rigs.
struct Trials {
  Cell cell;
  std::uint64_t next_seed = 0;
  std::array<Counts, measure_names.size()> measures;

  [[nodiscard]] std::vector<uq::results::Measure> judged(std::uint64_t seed, const Fault& fault) const {
    return validated(study_of(cell, seed), logs_of(cell, seed, fault), {.threads = 1}).setups[0].measures;
  }

  void try_correct(int rigs) {
    for (int rig = 0; rig < rigs; ++rig) {
      const auto found = judged(next_seed++, {});
      for (std::size_t i = 0; i < measures.size(); ++i) {
        const Verdict verdict = found[i].bench.value().comparison.verdict;
        measures.at(i) += {1, verdict == Verdict::disagrees ? 1 : 0, verdict == Verdict::undecided ? 1 : 0};
      }
    }
  }

  void try_faulty(std::size_t measure, const Measures& sds) {
    const std::uint64_t seed = next_seed++;
    const std::optional<Fault> fault =
        six_sds_off(cell, seed, measure, sds.at(measure), (seed + seed / 1000) % 2 == 0);
    if (!fault) return;
    const Verdict verdict = judged(seed, *fault)[measure].bench.value().comparison.verdict;
    measures.at(measure) += {.faulty = 1, .caught = verdict == Verdict::disagrees ? 1 : 0};
  }

  [[nodiscard]] double most_wrong() const {
    return std::ranges::max(measures, {}, &Counts::wrong_share).wrong_share();
  }
};

/// Does the work in every `stride`th cell.
std::vector<Trials> over_cells(std::size_t stride, const std::function<void(Trials&, std::size_t)>& work) {
  const std::vector<Cell> cells = all_cells();
  std::vector<Trials> all;
  for (std::size_t i = 0; i < cells.size(); i += stride) all.push_back({cells[i], 1000 * (i + 1)});
  uq::parallel_for(all.size(), 0, [&](std::size_t i) { work(all[i], i); });
  return all;
}

Counts total(const std::vector<Trials>& all,
             const std::function<bool(const Cell&, std::size_t measure)>& counts) {
  Counts sum;
  for (const Trials& trials : all) {
    for (std::size_t i = 0; i < measure_names.size(); ++i) {
      if (counts(trials.cell, i)) sum += trials.measures.at(i);
    }
  }
  return sum;
}

void print_row(const std::vector<Trials>& all, std::string_view name,
               const std::function<bool(const Cell&)>& in_row) {
  std::cout << "| " << name;
  for (std::size_t column = 0; column < measure_names.size(); ++column) {
    const Counts counts =
        total(all, [&](const Cell& cell, std::size_t i) { return in_row(cell) && i == column; });
    std::cout << fmt::format(" | {:.1f}, {:.1f}, {:.0f}", 100 * counts.wrong_share(),
                             100 * counts.undecided_share(), 100 * counts.caught_share());
  }
  std::cout << " |\n";
}

template <typename Kind>
void print_rows(const std::vector<Trials>& all, const auto& names, Kind Cell::* member) {
  for (std::size_t i = 0; i < names.size(); ++i)
    print_row(all, names.at(i), [&](const Cell& cell) { return cell.*member == static_cast<Kind>(i); });
}

}  // namespace

TEST_CASE("Over a slice of the grid of rigs, few correct models are called wrong and few faults are missed",
          "[.slow]") {
  // The stride shares no factor with the grid's sides. The bounds leave room for the chance in 132 rigs.
  const std::vector<Trials> all = over_cells(5, [](Trials& trials, std::size_t i) {
    trials.try_correct(4);
    const Measures sds = offset_sds(trials.cell);
    trials.try_faulty(i % measure_names.size(), sds);
    trials.try_faulty((i + 3) % measure_names.size(), sds);
  });
  const Counts counts = total(all, [](const Cell&, std::size_t) { return true; });
  CHECK(counts.wrong_share() <= 0.07);
  CHECK(counts.undecided_share() <= 0.10);
  CHECK(counts.caught_share() >= 0.92);
}

TEST_CASE("The whole grid of rigs", "[.table]") {
  // Thirty rigs cannot tell 5 % from 15 %, so a cell that is over 10 % gets more.
  const std::vector<Trials> all = over_cells(1, [](Trials& trials, std::size_t) {
    const Measures sds = offset_sds(trials.cell);
    for (std::size_t i = 0; i < measure_names.size(); ++i) trials.try_faulty(i, sds);
    trials.try_correct(30);
    for (int round = 0; round < 4 && trials.most_wrong() > 0.1; ++round) trials.try_correct(30);
  });
  for (const Trials& trials : all) {
    print_row({trials}, fmt::format("{}: {} rigs", trials.cell.name(), trials.measures[0].correct),
              [](const Cell&) { return true; });
    CHECK(trials.most_wrong() <= 0.15);
  }
  print_rows(all, sensor_names, &Cell::sensor);
  print_rows(all, pairing_names, &Cell::pairing);
  for (const int runs : {1, 3, 10})
    print_row(all, fmt::format("{} runs", runs), [&](const Cell& cell) { return cell.runs == runs; });
  print_rows(all, plant_names, &Cell::plant);
  print_row(all, "all", [](const Cell&) { return true; });
  for (std::size_t measure = 0; measure < measure_names.size(); ++measure) {
    const Counts counts = total(all, [&](const Cell&, std::size_t i) { return i == measure; });
    CAPTURE(measure_names.at(measure));
    CHECK(counts.wrong_share() <= 0.07);
    CHECK(counts.undecided_share() <= 0.10);
    CHECK(counts.caught_share() >= 0.95);
  }
}
