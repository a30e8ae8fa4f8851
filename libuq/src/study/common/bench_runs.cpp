#include "study/common/bench_runs.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

#include "study/common/clock.hpp"
#include "study/common/copies.hpp"
#include "study/common/settings.hpp"
#include "uq/text.hpp"

namespace uq::study {

std::vector<spec::Setup> setups_of(const spec::Experiment& experiment) {
  std::vector<spec::Setup> setups = experiment.setups;
  for (spec::Setup& setup : setups) {
    if (!setup.clock && takes_start_from_log(experiment.model, setup))
      setup.clock = spec::Clock::first_sample;
  }
  if (!setups.empty()) return setups;
  spec::Setup all{.duration = experiment.ensemble.duration,
                  .where = experiment.bench ? experiment.bench->where : experiment.ensemble.where};
  if (experiment.bench) {
    all.runs = {"*"};
    all.clock = experiment.bench->clock;
  }
  all.measures = names_of(experiment.model.measures);
  return {all};
}

spec::Setup find_setup(const spec::Experiment& experiment, const std::string& name) {
  std::vector<std::string> names;
  for (const spec::Setup& setup : setups_of(experiment)) {
    if (name.empty() || setup.name == name) return setup;
    names.push_back(setup.name);
  }
  throw InputError({experiment.model.where.file}, fmt::format("there is no setup '{}'", name),
                   experiment.setups.empty() ? "the file has no [setups]" : suggest(name, names));
}

bool needs_bench(const spec::Setup& setup, const spec::Model& model) {
  const auto measured = [](const spec::Setting& setting) { return setting.measured.has_value(); };
  return (!setup.duration && !model.is_static()) || !setup.replay.empty() ||
         std::ranges::any_of(settings_of(model, setup), measured);
}

std::vector<bench::Recording> choose_runs(const spec::Setup& setup, std::span<const bench::Recording> runs) {
  const std::vector<std::string> names = names_of(runs);
  std::vector<bool> wanted(runs.size());
  for (const std::string& pattern : setup.runs) {
    bool found = false;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (names[i] == pattern || fnmatch(pattern.c_str(), names[i].c_str(), 0) == 0) wanted[i] = found = true;
    }
    if (found) continue;
    throw InputError(setup.where, fmt::format("no bench run matches '{}'", pattern),
                     runs.empty() ? "name a file of runs in [bench]" : suggest(pattern, names));
  }
  std::vector<bench::Recording> chosen = without_copies(runs, wanted);
  for (bench::Recording& log : chosen) log.sampled = setup.sampled;
  return chosen;
}

std::vector<bench::Recording> observations(std::span<const bench::Recording> tables) {
  std::vector<bench::Recording> rows;
  for (const bench::Recording& table : tables) {
    const std::size_t count = table.channels.empty() ? 0 : table.channels.front().values.size();
    for (std::size_t row = 0; row < count; ++row) {
      rows.push_back(
          {.name = fmt::format("{}:{}", table.name, row + 1), .table = table.name, .copies = table.copies});
      for (const bench::Channel& channel : table.channels) {
        rows.back().channels.push_back({channel.name, {channel.values[row]}, channel.unit, channel.offset});
      }
    }
  }
  return rows;
}

}  // namespace uq::study
