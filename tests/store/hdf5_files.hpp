#pragma once

#include <H5Cpp.h>

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace uq::test {

using Values = std::vector<double>;

/// Writes a dataset, and the groups above it, as another program would. Its unit is a string of fixed length.
inline void put(const H5::H5File& file, const std::string& path, const H5::DataType& type,
                const std::vector<hsize_t>& shape, const void* numbers, const std::string& unit = {}) {
  const H5::LinkCreatPropList links;
  H5Pset_create_intermediate_group(links.getId(), 1);
  const H5::DataSet data =
      file.createDataSet(path, type, H5::DataSpace(static_cast<int>(shape.size()), shape.data()),
                         H5::DSetCreatPropList::DEFAULT, H5::DSetAccPropList::DEFAULT, links);
  data.write(numbers, type);
  if (unit.empty()) return;
  const H5::StrType text(H5::PredType::C_S1, unit.size());
  data.createAttribute("units", text, H5::DataSpace()).write(text, unit.data());
}

inline void put(const H5::H5File& file, const std::string& path, const Values& values,
                const std::string& unit = {}) {
  put(file, path, H5::PredType::NATIVE_DOUBLE, {values.size()}, values.data(), unit);
}

inline Values get(const std::filesystem::path& file, const std::string& path) {
  const H5::DataSet data = H5::H5File(file.string(), H5F_ACC_RDONLY).openDataSet(path);
  Values values(data.getSpace().getSimpleExtentNpoints());
  data.read(values.data(), H5::PredType::NATIVE_DOUBLE);
  return values;
}

inline std::set<std::string> listing(const std::filesystem::path& folder) {
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) names.insert(entry.path().filename());
  return names;
}

}  // namespace uq::test
