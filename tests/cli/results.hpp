#pragma once

#include <H5Cpp.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <vector>

#include "support/files.hpp"

namespace uq::test {

inline nlohmann::json summary_in(const std::filesystem::path& folder) {
  return nlohmann::json::parse(read(folder / "summary.json"));
}

inline std::vector<double> column_in(const std::filesystem::path& folder, const std::string& path) {
  const H5::DataSet data = H5::H5File((folder / "results.h5").string(), H5F_ACC_RDONLY).openDataSet(path);
  std::vector<double> values(data.getSpace().getSimpleExtentNpoints());
  data.read(values.data(), H5::PredType::NATIVE_DOUBLE);
  return values;
}

}  // namespace uq::test
