#include "bench/text_source.hpp"

#include <magic.h>

#include <algorithm>
#include <cerrno>
#include <istream>
#include <system_error>
#include <utility>

#include "uq/error.hpp"

namespace uq::bench {
namespace {

constexpr std::size_t piece_size = std::size_t{1} << 17;

/// As `file --mime-encoding` names it. This test needs no patterns, so it loads an empty list.
std::string encoding_of(std::string_view bytes) {
  const std::unique_ptr<magic_set, void (*)(magic_t)> magic(
      magic_open(MAGIC_MIME_ENCODING | MAGIC_NO_CHECK_COMPRESS | MAGIC_NO_CHECK_TAR | MAGIC_NO_CHECK_SOFT |
                 MAGIC_NO_CHECK_ELF | MAGIC_NO_CHECK_TEXT | MAGIC_NO_CHECK_CDF | MAGIC_NO_CHECK_CSV |
                 MAGIC_NO_CHECK_JSON),
      magic_close);
  const bool ready = magic && magic_load(magic.get(), "/dev/null") == 0;
  const char* name = ready ? magic_buffer(magic.get(), bytes.data(), bytes.size()) : nullptr;
  if (name == nullptr) throw std::runtime_error("libmagic could not examine the log");
  return name;
}

}  // namespace

TextSource::TextSource(std::istream& bytes, std::string file) : bytes_(bytes), file_(std::move(file)) {
  read_piece();
  choose_decoder();
  decode_piece();
  refill();
  if (window_.starts_with("\uFEFF")) consume(3);
}

void TextSource::read_piece() {
  const std::size_t kept = piece_.size();
  piece_.resize(kept + piece_size);
  bytes_.read(piece_.data() + kept, piece_size);
  if (bytes_.bad()) {
    throw InputError({file_}, "cannot be read: " + std::generic_category().message(errno), "check the file");
  }
  piece_.resize(kept + static_cast<std::size_t>(bytes_.gcount()));
  hash_.add(std::string_view(piece_).substr(kept));
  bytes_read_ += piece_.size() - kept;
  complete_ = !bytes_;
}

void TextSource::choose_decoder() {
  std::string encoding = encoding_of(piece_);
  if (encoding == "iso-8859-1" || encoding == "unknown-8bit") encoding = "windows-1252";  // As browsers do.
  if (encoding == "windows-1252" || encoding.starts_with("utf-16") || encoding.starts_with("utf-32")) {
    iconv_t decoder = iconv_open("UTF-8", encoding.c_str());
    if (reinterpret_cast<std::intptr_t>(decoder) == -1) throw std::runtime_error("iconv lacks " + encoding);
    decoder_.reset(decoder);
  } else if (encoding == "binary") {
    // A serial log may have a few stray bytes, and a memory card pads one with zeros.
    const std::string_view start =
        std::string_view(piece_).substr(0, piece_.find_last_not_of('\0') + 1).substr(0, 4096);
    const auto controls = std::ranges::count_if(start, [](unsigned char byte) { return byte < '\t'; });
    if (controls > std::ssize(start) / 50 + 2) {
      throw InputError({file_}, "is neither text nor a MATLAB or HDF5 file",
                       "unpack it, or save it from its program as CSV");
    }
  }
}

void TextSource::decode_piece() {
  if (!decoder_) {
    append(piece_);
    piece_.clear();
    return;
  }
  std::string decoded(3 * piece_.size(), '\0');
  char* from = piece_.data();
  char* to = decoded.data();
  std::size_t unread = piece_.size();
  std::size_t room = decoded.size();
  // A character that the piece cuts in two waits for the next one.
  if (iconv(decoder_.get(), &from, &unread, &to, &room) == static_cast<std::size_t>(-1) && errno != EINVAL) {
    throw InputError({file_}, "has bytes that are no text in its encoding", "save it as UTF-8");
  }
  append({decoded.data(), to});
  piece_.erase(0, piece_.size() - unread);
}

void TextSource::append(std::string_view decoded) {
  while (!decoded.empty()) {
    if (std::exchange(after_return_, false) && decoded.front() == '\n') decoded.remove_prefix(1);
    const std::size_t length = decoded.find('\r');
    window_.append(decoded.substr(0, length));
    if (length == std::string_view::npos) return;
    window_.push_back('\n');
    after_return_ = true;
    decoded.remove_prefix(length + 1);
  }
}

void TextSource::refill() {
  window_.erase(0, std::exchange(consumed_, 0));
  while (!complete_ && window_.size() < 4 * longest_line) {
    read_piece();
    decode_piece();
  }
}

}  // namespace uq::bench
