#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "sampling/margin.hpp"
#include "sampling/plan.hpp"

namespace uq::sampling {

/// Some runs of some machines.
struct Block {
  std::uint64_t first_machine = 0;
  std::uint64_t machines = 1;
  std::uint32_t runs = 1;  // Of each machine.
  std::uint32_t first_run = 0;
};

/// Variables with their margins, joined by a Gaussian copula. Immutable, cheap to copy and safe to share.
/// Every matrix has one row a point and one column a variable, in the order given. `threads` = 0 uses every
/// core, and never changes the values.
class Sampler {
 public:
  /// Throws `InputError` for correlations that cannot be drawn. There may be no variables.
  Sampler(std::vector<Variable> variables, const std::vector<Correlation>& correlations);

  [[nodiscard]] Eigen::Index size() const;
  [[nodiscard]] const std::vector<Variable>& variables() const;
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] const Margin& margin(Eigen::Index variable) const;
  [[nodiscard]] Eigen::RowVectorXd medians() const;

  /// Rows go by machine, then run. A row is the same in whatever block it is drawn.
  [[nodiscard]] Eigen::MatrixXd draw(const Plan& plan, const Block& block, int threads = 0) const;

  /// The values that independent standard normals stand for. Zeros give the medians (but see `groups` on
  /// tables).
  [[nodiscard]] Eigen::MatrixXd from_normals(const Eigen::MatrixXd& normals, int threads = 0) const;

  /// The same from Phi of those normals, on one thread.
  [[nodiscard]] Eigen::MatrixXd from_shares(Eigen::MatrixXd shares) const;

  /// The correlated normal scores that independent standard normals stand for.
  [[nodiscard]] Eigen::MatrixXd scores(Eigen::MatrixXd normals) const;

  /// The inverse of `from_normals`. A discrete value maps to the middle of its step.
  [[nodiscard]] Eigen::MatrixXd to_normals(const Eigen::MatrixXd& values) const;

  /// The joint density of each row, copula included.
  [[nodiscard]] Eigen::VectorXd log_density(const Eigen::MatrixXd& values) const;

  /// The correlations of the normal scores `margin(i).to_normal(value)` that give the stated ones.
  [[nodiscard]] const Eigen::MatrixXd& copula() const;

  /// The variables in sets that are independent of one another, each in order. The columns of one `samples`
  /// table are a set: the first one's normal picks the row, in the table's order, and the others' are idle.
  [[nodiscard]] const std::vector<std::vector<Eigen::Index>>& groups() const;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

}  // namespace uq::sampling
