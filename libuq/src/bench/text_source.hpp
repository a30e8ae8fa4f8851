#pragma once

#include <iconv.h>

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>

#include "text/hash.hpp"

namespace uq::bench {

/// A window that slides over a log's text, in UTF-8 with "\n" for every kind of line end.
class TextSource {
 public:
  static constexpr std::size_t longest_line = std::size_t{1} << 20;

  /// Throws `InputError` for bytes that are not text.
  TextSource(std::istream& bytes, std::string file);

  /// What has not been consumed: at least `longest_line` bytes of it, or else all that is left.
  [[nodiscard]] std::string_view text() const { return std::string_view(window_).substr(consumed_); }

  /// Whether `text` reaches the end of the log.
  [[nodiscard]] bool complete() const { return complete_; }

  /// Ends the life of what `text` gave.
  void consume(std::size_t bytes) {
    consumed_ += bytes;
    if (!complete_ && window_.size() - consumed_ < longest_line) refill();
  }

  [[nodiscard]] std::uintmax_t bytes_read() const { return bytes_read_; }

  /// Of the bytes as they were read. Call once, at the end.
  [[nodiscard]] std::string sha256() { return hash_.hex(); }

 private:
  void read_piece();
  void choose_decoder();
  void decode_piece();
  void append(std::string_view decoded);
  void refill();

  std::istream& bytes_;
  std::string file_;
  text::Sha256 hash_;
  std::unique_ptr<void, int (*)(iconv_t)> decoder_{nullptr, iconv_close};  // None for UTF-8.
  std::string piece_;                                                      // Read, and not yet decoded.
  std::string window_;
  std::size_t consumed_ = 0;
  std::uintmax_t bytes_read_ = 0;
  bool after_return_ = false;
  bool complete_ = false;
};

}  // namespace uq::bench
