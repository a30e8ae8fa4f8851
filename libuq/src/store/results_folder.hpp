#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace uq::store {

/// A results folder in the making. Its files are staged out of sight and appear at `commit`; until then, and
/// if that never comes, earlier results stay whole. Only files that uq wrote are ever replaced or removed.
class ResultsFolder {
 public:
  /// Make it before the long work: it throws `InputError` at once if `target` cannot be written, if a file of
  /// the user's is in the way, or if one of `inputs` is among the earlier results that would be replaced.
  explicit ResultsFolder(const std::filesystem::path& target,
                         const std::vector<std::filesystem::path>& inputs = {});

  /// Without `commit`, removes what was staged.
  ~ResultsFolder();

  /// Where to write a file of this name, such as "results.h5", for now.
  [[nodiscard]] std::filesystem::path stage(const std::string& name) const;

  /// Stages a whole file.
  void write(const std::string& name, std::string_view bytes) const;

  /// Syncs the staged files and puts them in place.
  void commit();

  [[nodiscard]] const std::filesystem::path& target() const { return target_; }

 private:
  struct Staging;
  std::filesystem::path target_;
  std::unique_ptr<Staging> staging_;
};

/// Writes one file that stands alone, such as a page: all of it or none, whenever the process dies.
void write_file(const std::filesystem::path& file, std::string_view bytes);

}  // namespace uq::store
