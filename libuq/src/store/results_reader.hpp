#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "store/results_file.hpp"

namespace uq::store {

/// One table of a results file, without its numbers.
struct StoredTable {
  std::string group;  // "setups/coast"; empty for the top level.
  std::size_t runs = 0;
  std::size_t failed = 0;
  std::vector<Column> parameters;
  std::vector<Column> measures;
};

struct StoredResults {
  Provenance provenance;
  std::string uq_version;
  std::vector<StoredTable> tables;  // One that is shown under two groups is listed under the deeper.
};

/// These throw `InputError` for a file that is damaged or of a newer format.
StoredResults read_results_contents(const std::filesystem::path& file);

/// `path` is such as "measures/catch_time".
std::vector<double> read_results_column(const std::filesystem::path& file, const StoredTable& table,
                                        const std::string& path);

}  // namespace uq::store
