// How often a verdict is wrong, over synthetic rigs of known truth (docs/method.md).

#include <fmt/format.h>

#include <chrono>
#include <cstdlib>
#include <iostream>
#include <map>
#include <regex>

#include "base/parallel.hpp"
#include "grid/rigs.hpp"
#include "study/studies.hpp"
#include "support/catch.hpp"

namespace {

using namespace uq::test;
using uq::results::Verdict;

struct Counts {
  double correct = 0;
  double false_alarms = 0;
  double undecided = 0;
  double faulty = 0;
  double caught = 0;

  void operator+=(const Counts& more) {
    correct += more.correct;
    false_alarms += more.false_alarms;
    undecided += more.undecided;
    faulty += more.faulty;
    caught += more.caught;
  }
};
using ByMeasure = std::array<Counts, measure_names.size()>;

std::vector<uq::results::Measure> judged(const Cell& cell, std::uint64_t seed, const Fault& fault = {}) {
  return validated(study_of(cell, seed), logs_of(cell, seed, fault), {.threads = 1}).setups[0].measures;
}

/// `correct` rigs that the model describes, and `faulty` ones that are each off in one measure.
ByMeasure tried(const Cell& cell, std::uint64_t first_seed, std::size_t correct, std::size_t faulty) {
  ByMeasure counts;
  for (std::uint64_t seed = first_seed; seed < first_seed + correct; ++seed) {
    const auto measures = judged(cell, seed);
    for (std::size_t i = 0; i < counts.size(); ++i) {
      const Verdict verdict = measures[i].bench.value().comparison.verdict;
      counts.at(i) +=
          {1, verdict == Verdict::disagrees ? 1.0 : 0.0, verdict == Verdict::undecided ? 1.0 : 0.0};
      if (std::getenv("DBG") && verdict != Verdict::agrees) {
        const auto& c = measures[i].bench->comparison;
        std::cerr << fmt::format(
            "FA {} | {} seed {} v{} g{} p={:.3g} off={:.3g} [{:.3g},{:.3g}] eff={:.3g} noise={:.3g} "
            "sp={:.2g}\n",
            cell.name(), measure_names[i], seed, int(verdict), int(c.ground), c.p_value, c.offset, c.low,
            c.high, c.sensor_effect, c.noise, c.spread_p_value);
      }
    }
  }
  for (std::uint64_t seed = first_seed + correct; seed < first_seed + correct + faulty; ++seed) {
    const std::size_t i = seed % counts.size();
    const std::optional<Fault> fault = six_sds_off(cell, i, seed % 2 == 0);
    if (!fault || !shows_fault(cell, seed, *fault, i)) continue;
    const auto c = judged(cell, seed, *fault)[i].bench.value().comparison;
    const bool caught = c.verdict == Verdict::disagrees;
    if (std::getenv("DBG") && !caught)
      std::cerr << fmt::format(
          "MISS {} | {} seed {} fault {:.3} {:.3} v{} g{} p={:.3g} off={:.3g} [{:.3g},{:.3g}] eff={:.3g} "
          "noise={:.3g}\n",
          cell.name(), measure_names[i], seed, fault->gain, fault->rate, int(c.verdict), int(c.ground),
          c.p_value, c.offset, c.low, c.high, c.sensor_effect, c.noise);
    counts.at(i) += {.faulty = 1, .caught = caught ? 1.0 : 0.0};
  }
  return counts;
}

std::vector<ByMeasure> tried(const std::vector<Cell>& cells, std::size_t correct, std::size_t faulty) {
  std::vector<ByMeasure> counts(cells.size());
  uq::parallel_for(cells.size(), 0, [&](std::size_t i) {
    const auto t0 = std::chrono::steady_clock::now();
    counts[i] = tried(cells[i], 1000 * (i + 1), correct, faulty);
    if (std::getenv("DBG"))
      std::cerr << fmt::format("TIME {} {:.2f}\n", cells[i].name(),
                               std::chrono::duration<double>(std::chrono::steady_clock::now() - t0).count());
  });
  return counts;
}

std::string row(std::string_view name, const Counts& counts) {
  return fmt::format("| {} | {:.1f} % | {:.1f} % | {:.1f} % of {} |\n", name,
                     100 * counts.false_alarms / counts.correct, 100 * counts.undecided / counts.correct,
                     100 * counts.caught / counts.faulty, counts.faulty);
}

}  // namespace

TEST_CASE("dev", "[.dev]") {
  std::vector<Cell> cells = all_cells();
  const char* only = std::getenv("ONLY");
  std::erase_if(cells,
                [&](const Cell& cell) { return only && !std::regex_search(cell.name(), std::regex(only)); });
  const auto counts = tried(cells, std::atoi(std::getenv("N")), std::atoi(std::getenv("F")));
  std::map<std::string, Counts> by;
  for (std::size_t i = 0; i < cells.size(); ++i)
    for (std::size_t m = 0; m < measure_names.size(); ++m) {
      const Cell& c = cells[i];
      const std::string s = sensor_names[int(c.sensor)];
      for (const std::string& key :
           {std::string("all"), std::string("m ") + measure_names[m], "s " + s, fmt::format("r {}", c.runs),
            "sm " + s + " " + measure_names[m], "sp " + s + " " + pairing_names[int(c.pairing)],
            std::string("p ") + plant_names[int(c.plant)]})
        by[key] += counts[i][m];
    }
  for (const auto& [name, c] : by) std::cout << row(name, c);
}
