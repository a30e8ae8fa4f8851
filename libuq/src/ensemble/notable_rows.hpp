#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "ensemble/rows.hpp"

namespace uq::ensemble {

/// Some rows of a study, with their places among all of its rows.
struct NumberedRows {
  Rows rows;
  std::vector<std::uint64_t> numbers;
};

/// Remembers, in bounded memory, the rows on which a study's tails rest: the lowest and highest of each
/// measure and each parameter, those nearest to a limit, those that lack a measure, and those that failed.
/// Which they are depends on the order of the rows, and not on how they are cut into batches.
class NotableRows {
 public:
  /// `expected` is about how many rows will come. Measures from `first_gap` on are distances from a limit.
  NotableRows(std::uint64_t expected, Eigen::Index first_gap);

  void add(const Rows& rows, const Eigen::MatrixXd& measures, std::span<const Status> status);

  /// The first of each kind, and as many from further into the tails as cost a study next to nothing.
  [[nodiscard]] NumberedRows chosen() const;

 private:
  /// The rows with the least keys. The earlier row wins a tie.
  class Least {
   public:
    explicit Least(std::size_t depth) : depth_(depth) {}
    /// Only a key below this gets in.
    [[nodiscard]] double bar() const { return bar_; }
    void take(double key, const Rows& rows, Eigen::Index row, std::uint64_t number);

    struct Entry {
      double key = 0;
      std::uint64_t number = 0;
      RunId id;
      std::vector<double> values;
    };
    [[nodiscard]] std::vector<const Entry*> in_order() const;

   private:
    std::size_t depth_;
    double bar_ = std::numeric_limits<double>::infinity();
    std::vector<Entry> heap_;
  };

  Eigen::Index first_gap_;
  std::size_t depth_;
  std::uint64_t seen_ = 0;
  std::vector<Least> lists_;
};

}  // namespace uq::ensemble
