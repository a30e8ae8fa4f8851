#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace uq::text {

/// SHA-256 in lower-case hex, as `sha256sum` prints it.
std::string sha256(std::string_view bytes);

/// The same of a file's contents, read in pieces. Throws `InputError` if the file cannot be read.
std::string sha256_of_file(const std::filesystem::path& file);

}  // namespace uq::text
