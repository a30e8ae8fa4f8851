#include "store/journal.hpp"

#include <unistd.h>

#include <array>
#include <cstdint>

#include "store/disk.hpp"
#include "text/hash.hpp"

// The file is the SHA-256 of the key, then for each block: rows and columns as two int64, the numbers by
// columns, and the SHA-256 of both. Hashes are in hex, and numbers in this machine's byte order.
namespace uq::store {
namespace {

constexpr std::size_t digest_size = 64;

using BlockShape = std::array<std::int64_t, 2>;

template <class Value>
std::string_view bytes_of(const Value* values, std::size_t count) {
  return {reinterpret_cast<const char*>(values), count * sizeof(Value)};
}

std::string block_digest(const BlockShape& shape, const Eigen::MatrixXd& block) {
  text::Sha256 hash;
  hash.add(bytes_of(shape.data(), shape.size()));
  hash.add(bytes_of(block.data(), block.size()));
  return hash.hex();
}

}  // namespace

struct Journal::Open {
  bool read(void* into, std::size_t size, off_t offset) const {
    return pread(file.number(), into, size, offset) == static_cast<ssize_t>(size);
  }

  std::filesystem::path path;
  Descriptor file;
  off_t end = digest_size;  // Of the blocks read or appended.
  off_t size = 0;           // Of what an earlier command left, while some of that is unread.
  bool stale = false;
  bool appending = false;
  bool broken = false;  // A write failed, so later blocks could not be read back.
};

Journal::Journal(const std::filesystem::path& results_folder, const std::string& key)
    : open_(std::make_unique<Open>()) {
  Open& open = *open_;
  open.path = hidden_beside(resolve_for_writing(results_folder), "journal");
  open.file = open_locked(open.path, WhenLocked::give_up);
  if (!open.file) return;
  const std::string wanted = text::sha256(key);
  std::string found(digest_size, ' ');
  const bool earlier = open.read(found.data(), digest_size, 0);
  if (earlier && found == wanted) {
    open.size = lseek(open.file.number(), 0, SEEK_END);
  } else {
    open.stale = earlier;
    open.broken = ftruncate(open.file.number(), 0) != 0 || !open.file.write(wanted);
  }
}

Journal::~Journal() {
  if (std::max(open_->end, open_->size) <= static_cast<off_t>(digest_size)) remove();
}

bool Journal::stale() const { return open_->stale; }

std::optional<Eigen::MatrixXd> Journal::next() {
  Open& open = *open_;
  BlockShape shape{};
  const off_t left = open.size - open.end - static_cast<off_t>(sizeof shape + digest_size);
  if (left < 0 || !open.read(&shape, sizeof shape, open.end)) return std::nullopt;
  const auto [rows, columns] = shape;
  const off_t room = left / static_cast<off_t>(sizeof(double));
  if (rows < 0 || columns < 0 || (columns > 0 && rows > room / columns)) return std::nullopt;

  Eigen::MatrixXd block(rows, columns);
  const off_t numbers = open.end + static_cast<off_t>(sizeof shape);
  const off_t bytes = block.size() * static_cast<off_t>(sizeof(double));
  std::string digest(digest_size, ' ');
  if (!open.read(block.data(), bytes, numbers) || !open.read(digest.data(), digest_size, numbers + bytes) ||
      digest != block_digest(shape, block)) {
    return std::nullopt;
  }
  open.end = numbers + bytes + static_cast<off_t>(digest_size);
  return block;
}

// A journal that cannot be written costs only the chance to resume, so it never stops the study.
void Journal::append(const Eigen::Ref<const Eigen::MatrixXd>& block) {
  Open& open = *open_;
  if (!open.file || open.broken) return;
  if (!std::exchange(open.appending, true)) {
    open.size = 0;
    open.broken = ftruncate(open.file.number(), open.end) != 0 || lseek(open.file.number(), 0, SEEK_END) < 0;
  }
  const Eigen::MatrixXd packed = block;
  const BlockShape shape{packed.rows(), packed.cols()};
  open.broken = open.broken || !open.file.write(bytes_of(shape.data(), shape.size())) ||
                !open.file.write(bytes_of(packed.data(), packed.size())) ||
                !open.file.write(block_digest(shape, packed));
  if (!open.broken) open.end = lseek(open.file.number(), 0, SEEK_CUR);
}

void Journal::remove() {
  if (open_->file) unlink(open_->path.c_str());
  open_->file = {};
}

}  // namespace uq::store
