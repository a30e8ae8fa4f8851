#pragma once

#include <algorithm>
#include <sstream>
#include <string>
#include <vector>

#include "bench/import.hpp"

namespace uq::test {

using Values = std::vector<double>;
using Names = std::vector<std::string>;

inline std::vector<bench::ImportedRun> import_all(const std::string& text,
                                                  const bench::ImportOptions& options = {}) {
  std::istringstream bytes(text);
  return bench::read_text_log(bytes, "log.csv", text.size(), options);
}

inline bench::ImportedRun import_one(const std::string& text, const bench::ImportOptions& options = {}) {
  auto runs = import_all(text, options);
  if (runs.size() != 1) throw std::logic_error("the log has several runs");
  return runs.front();
}

/// "angle:rad", or "angle" with no unit, for each channel.
inline Names channels_of(const bench::ImportedRun& imported) {
  Names names;
  for (const auto& channel : imported.run.channels)
    names.push_back(channel.name + (channel.unit ? ":" + channel.unit->text : ""));
  return names;
}

inline std::string notes_of(const bench::ImportedRun& imported) {
  std::string notes;
  for (const std::string& note : imported.notes) notes += note + '\n';
  return notes;
}

/// Rows "N,2N" for N in [from, to).
inline std::string ramp(int from, int to) {
  std::string text;
  for (int row = from; row < to; ++row) text += std::to_string(row) + "," + std::to_string(2 * row) + "\n";
  return text;
}

}  // namespace uq::test
