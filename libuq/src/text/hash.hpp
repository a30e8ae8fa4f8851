#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

struct sha256_ctx;

namespace uq::text {

/// SHA-256 of bytes that come in pieces.
class Sha256 {
 public:
  Sha256();
  ~Sha256();
  void add(std::string_view bytes);
  /// Ends the sum.
  [[nodiscard]] std::string hex();

 private:
  std::unique_ptr<sha256_ctx> state_;
};

/// SHA-256 in lower-case hex, as `sha256sum` prints it.
std::string sha256(std::string_view bytes);

/// The same of a file's contents, read in pieces. Throws `InputError` if the file cannot be read.
std::string sha256_of_file(const std::filesystem::path& file);

}  // namespace uq::text
