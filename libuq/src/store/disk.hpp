#pragma once

#include <filesystem>
#include <string_view>
#include <utility>

// The system calls that make a write safe from a kill, a power cut and other writers.
namespace uq::store {

/// Throws `std::system_error` for `errno`: "cannot VERB PATH: why".
[[noreturn]] void fail_to(std::string_view verb, const std::filesystem::path& path);

/// An open file or folder, or none.
class Descriptor {
 public:
  Descriptor() = default;
  /// On failure it is none, and `errno` says why.
  Descriptor(const std::filesystem::path& path, int flags);
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return number_ >= 0; }
  [[nodiscard]] int number() const { return number_; }

  /// False, with `errno` set, unless all was written.
  [[nodiscard]] bool write(std::string_view bytes) const;

 private:
  int number_ = -1;
};

enum class WhenLocked { wait, give_up };

/// Opens or creates a file, and locks it until it is closed or the process dies. The holder may rename or
/// remove it: whoever was waiting then starts on a new one. None if it cannot be had.
Descriptor open_locked(const std::filesystem::path& path, WhenLocked when_locked);

/// Waits until a file's contents, or a folder's entries, are on the disk.
void sync_to_disk(const std::filesystem::path& path);

/// Absolute, with links followed and no slash at the end. Creates the folders above it.
std::filesystem::path resolve_for_writing(const std::filesystem::path& target);

/// A hidden name, on the same file system as a resolved `target`, for work towards it: ".NAME.uq-PURPOSE". It
/// lies beside the target, or inside a target folder that cannot be renamed.
std::filesystem::path hidden_beside(const std::filesystem::path& target, std::string_view purpose);

/// The next version of a file, made under a hidden name. One exists at a time for a target, across processes.
class Replacement {
 public:
  /// Starts empty. Throws `InputError` if the target cannot be written.
  explicit Replacement(const std::filesystem::path& target);
  ~Replacement();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  void write(std::string_view bytes) const;
  void copy_target() const;
  void commit();

 private:
  std::filesystem::path target_;
  std::filesystem::path path_;
  Descriptor file_;
};

}  // namespace uq::store
