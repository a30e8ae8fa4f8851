#pragma once

#include <Eigen/Core>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "results/provenance.hpp"
#include "results/sinks.hpp"

namespace uq::store {

using results::Column;
using results::Provenance;
using results::RowBlock;

/// Writes `results.h5` as the rows arrive, in bounded memory. One object serves one thread at a time; any
/// number may be open in a process. A failure to write, such as a full disk, throws `std::runtime_error`.
class ResultsFile {
 public:
  using Table = std::size_t;

  ResultsFile(const std::filesystem::path& file, const Provenance& provenance);
  ~ResultsFile();

  /// Starts GROUP/parameters/*, GROUP/measures/*, GROUP/machine and GROUP/status. `group` is a path, one name
  /// an element: {} for the top level, {"setups", "coast"}, {"variants", "euler"}. Tables may be filled in
  /// any order.
  Table add_table(const std::vector<std::string>& group, const std::vector<Column>& parameters,
                  const std::vector<Column>& measures);

  /// Shows the same table under a second group, such as the first setup at the top level. It takes no space.
  void repeat_table(Table table, const std::vector<std::string>& group);

  /// Blocks may be of any size.
  void append(Table table, const RowBlock& block);

  /// The rows that follow overwrite the table from its start. They must be at least as many as it has.
  void rewind(Table table);

  /// Any other numbers, such as {"posterior", "alpha"}. One column is stored as a vector.
  void add_array(const std::vector<std::string>& path, const Eigen::Ref<const Eigen::MatrixXd>& values,
                 const std::string& unit = {});

  /// The file is complete only once this returns.
  void close();

 private:
  struct Open;
  std::unique_ptr<Open> open_;
};

}  // namespace uq::store
