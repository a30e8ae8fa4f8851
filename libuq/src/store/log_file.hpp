#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "bench/array_log.hpp"
#include "bench/import.hpp"

namespace uq::store {

enum class FileKind : std::uint8_t {
  text,
  matlab,
  hdf5,
  plain_bench,  // Laid out as a bench file by another program.
  bench,
  results,
};

/// By its contents, whatever its name. A pipe is text. Throws `InputError` if it cannot be read.
FileKind kind_of_file(const std::filesystem::path& file);

/// The runs of a log in any format. Throws `InputError`.
std::vector<bench::ImportedRun> read_log(const std::filesystem::path& file,
                                         const bench::ImportOptions& options);

/// The real vectors and matrices of a MATLAB file of any version, from within its structures and cells too.
std::vector<bench::ArrayColumn> matlab_arrays(const std::filesystem::path& file);

}  // namespace uq::store
