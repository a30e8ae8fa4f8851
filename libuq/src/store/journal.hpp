#pragma once

#include <Eigen/Core>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

namespace uq::store {

/// Blocks of numbers kept on disk, hidden beside a results folder, so that a killed command can carry on.
/// Read back what an earlier command left with `next`, then `append` what follows. A block that was cut short
/// or damaged is dropped with all after it. If another live command holds the journal, this one keeps
/// nothing.
class Journal {
 public:
  /// `key` stands for everything that the numbers depend on. A journal with another key is discarded.
  Journal(const std::filesystem::path& results_folder, const std::string& key);

  /// Leaves the journal on disk, if it has any blocks.
  ~Journal();

  /// Whether an earlier journal was discarded because its key differed.
  [[nodiscard]] bool stale() const;

  /// The next block that an earlier command appended, or nothing once all are read.
  std::optional<Eigen::MatrixXd> next();

  /// Goes after the blocks read or appended so far. Safe from a kill once it returns.
  void append(const Eigen::Ref<const Eigen::MatrixXd>& block);

  /// Call once the results are committed.
  void remove();

 private:
  struct Open;
  std::unique_ptr<Open> open_;
};

}  // namespace uq::store
