#include "store/results_reader.hpp"

#include <algorithm>
#include <set>
#include <sstream>

#include "store/hdf5.hpp"

namespace uq::store {
namespace {

std::vector<Column> stored_columns(const H5::Group& table, const char* kind) {
  std::vector<Column> columns;
  if (!table.nameExists(kind)) return columns;
  const H5::Group group = table.openGroup(kind);
  for (const std::string& name : members_of(group).datasets)
    columns.push_back({name, unit_text(group.openDataSet(name))});
  return columns;
}

struct TableSearch {
  void add(const H5::Group& group, const std::string& path, int depth) {
    constexpr int deepest = 6;
    const Members members = members_of(group);
    for (const std::string& name : members.groups) {
      if (depth < deepest)
        add(group.openGroup(name), (std::filesystem::path(path) / name).string(), depth + 1);
    }
    if (std::ranges::find(members.datasets, "status") == members.datasets.end() ||
        !group.nameExists("measures") || !seen.insert(address_of(group, "status")).second) {
      return;
    }
    const std::vector<double> status = read_numbers(group.openDataSet("status"), file).values;
    const StoredTable table{path, status.size(),
                            status.size() - static_cast<std::size_t>(std::ranges::count(status, 0.0)),
                            stored_columns(group, "parameters"), stored_columns(group, "measures")};
    tables.insert(path.empty() ? tables.begin() : tables.end(), table);
  }

  const std::filesystem::path& file;
  std::vector<StoredTable>& tables;
  std::set<std::uint64_t> seen;
};

Provenance stored_provenance(const H5::H5File& opened) {
  Provenance provenance{read_text(opened, "command").value_or("")};
  if (read_number(opened, "seed"))
    opened.openAttribute("seed").read(H5::PredType::NATIVE_UINT64, &provenance.seed);
  std::istringstream lines(read_text(opened, "inputs").value_or(""));
  for (Provenance::Input input; lines >> input.sha256 >> std::ws && std::getline(lines, input.file);) {
    provenance.inputs.push_back(input);
  }
  return provenance;
}

}  // namespace

StoredResults read_results_contents(const std::filesystem::path& file) try {
  const Hdf5Lock lock;
  const H5::H5File opened = open_for_reading(file);
  check_format_version(opened, file);
  StoredResults results{stored_provenance(opened), read_text(opened, "uq_version").value_or("")};
  TableSearch{file, results.tables}.add(opened.openGroup("/"), "", 0);
  return results;
} catch (const H5::Exception&) {
  refuse_damaged(file);
}

std::vector<double> read_results_column(const std::filesystem::path& file, const StoredTable& table,
                                        const std::string& path) try {
  const Hdf5Lock lock;
  return read_numbers(open_for_reading(file).openDataSet(table.group + "/" + path), file).absolute();
} catch (const H5::Exception&) {
  refuse_damaged(file);
}

}  // namespace uq::store
