#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "uq/status.hpp"

namespace uq::store {

/// What made a results file.
struct Provenance {
  struct Input {
    std::string file;
    std::string sha256;
  };
  std::string command;  // "run", "calibrate", ...
  std::uint64_t seed = 0;
  std::vector<Input> inputs;
};

struct Column {
  std::string name;
  std::string unit;  // SI, as `Dimension::text()` gives it; empty where the model has no units.
};

/// Rows of one table, in order. Every member has one row a run.
struct RowBlock {
  Eigen::Ref<const Eigen::MatrixXd> parameters;  // One column for each of the table's parameters.
  Eigen::Ref<const Eigen::MatrixXd> measures;    // Likewise. NaN is absent.
  std::span<const std::uint32_t> machines;
  std::span<const Status> status;
};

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
