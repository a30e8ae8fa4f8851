#pragma once

#include <algorithm>
#include <cstring>
#include <functional>
#include <stdexcept>

#include "api/session.hpp"
#include "study/match/settle_replay.hpp"
#include "study/validate/validate.hpp"

namespace uq::test {

/// Keeps the rows of the last table: parameters, then measures, row by row.
struct SavedRows : results::RowSink {
  void begin(const results::RowTable& begun) override {
    table = begun;
    values.clear();
  }
  void write(const results::RowBlock& block) override {
    for (Eigen::Index row = 0; row < block.measures.rows(); ++row) {
      for (const double value : block.parameters.row(row)) values.push_back(value);
      for (const double value : block.measures.row(row)) values.push_back(value);
    }
  }
  void rewind() override { values.clear(); }
  /// Whether these rows open `other`, bit for bit.
  [[nodiscard]] bool opens(const SavedRows& other) const {
    return !values.empty() && values.size() <= other.values.size() &&
           std::memcmp(values.data(), other.values.data(), values.size() * sizeof(double)) == 0;
  }

  results::RowTable table;
  std::vector<double> values;
};

inline spec::Experiment on_bench(spec::Experiment experiment, std::span<const bench::Recording> bench) {
  if (!experiment.bench && bench.empty()) return experiment;
  experiment.use_bench(spec::ready({bench.begin(), bench.end()}));
  for (auto* changes : {&experiment.variants, &experiment.suspects}) {
    for (spec::Variant& changed : *changes) changed.experiment.use_bench(experiment.bench->runs);
  }
  return experiment;
}

inline results::Validation validated(std::string_view text, std::span<const bench::Recording> bench = {},
                                     const Options& options = {}, const results::Sinks& sinks = {}) {
  const spec::Experiment experiment = on_bench(api::for_study(Experiment::parse(text), options), bench);
  return study::validate(study::with_replays_settled(experiment, options), options, sinks);
}

inline const results::Measure& measure(const std::vector<results::Measure>& measures,
                                       const std::string& name) {
  const auto found = std::ranges::find(measures, name, &results::Measure::name);
  if (found == measures.end()) throw std::out_of_range(name);
  return *found;
}

/// One channel "x" at 100 samples a second.
inline bench::Recording log_of(const std::string& name, double duration,
                               const std::function<double(double)>& x) {
  bench::Recording log{.name = name, .channels = {{.name = "x"}}};
  for (int i = 0; i <= duration * 100; ++i) {
    log.time.push_back(i / 100.0);
    log.channels[0].values.push_back(x(i / 100.0));
  }
  return log;
}

}  // namespace uq::test
