#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "bench/import.hpp"
#include "bench/timeline.hpp"

// Logs that are named arrays, as MATLAB and HDF5 files are.
namespace uq::bench {

/// `origin + values[i]`. The origin is 0 but for 64-bit stamps, whose digits a double could not hold.
struct Numbers {
  std::vector<double> values;
  double origin = 0;

  [[nodiscard]] std::vector<double> absolute() && {
    if (origin != 0) {
      for (double& value : values) value += origin;
    }
    return std::move(values);
  }
};

template <class Integer>
Numbers numbers_of(std::span<const Integer> integers) {
  const bool stamps = !integers.empty() && static_cast<double>(integers.front()) >= smallest_epoch_stamp;
  const long double origin = stamps ? integers.front() : 0;  // Holds any 64-bit integer.
  Numbers numbers{.origin = static_cast<double>(origin)};
  numbers.values.reserve(integers.size());
  for (const Integer integer : integers) numbers.values.push_back(static_cast<double>(integer - origin));
  return numbers;
}

/// A vector, or one column of a matrix or of a table.
struct ArrayColumn {
  std::string path;  // Of the array, with slashes: "angle/signals/values".
  std::string part;  // The column's number or field, if the array has several.
  std::string name;  // If the file gives one apart from the path.
  std::string unit;
  std::size_t rows = 0;
  std::function<Numbers()> read;
};

/// A matrix with more columns than this is taken for an image, and left alone.
inline constexpr std::size_t widest_matrix = 256;

/// Makes runs of the columns. The caller fills in their source. Throws `InputError`.
std::vector<ImportedRun> read_array_log(const std::vector<ArrayColumn>& arrays, const std::string& file,
                                        const ImportOptions& options);

}  // namespace uq::bench
