#include "sampling/group.hpp"

#include <fmt/format.h>

#include <Eigen/Cholesky>
#include <algorithm>
#include <tuple>

namespace uq::sampling {
namespace {

bool share_a_table(const Variable& a, const Variable& b) {
  return a.distribution.family == Family::samples && b.distribution.family == Family::samples &&
         a.distribution.table == b.distribution.table && a.per_run == b.per_run;
}

[[noreturn]] void refuse_correlations(const Group& group, const std::vector<Variable>& variables,
                                      const std::vector<Correlation>& correlations) {
  constexpr std::size_t most_listed = 12;
  std::vector<std::string> pairs;
  Location where;
  for (const Correlation& stated : correlations) {
    if (std::ranges::none_of(group.members,
                             [&](Eigen::Index i) { return variables[i].name == stated.first; })) {
      continue;
    }
    where = stated.where;
    pairs.push_back(fmt::format("'{}' and '{}' ({})", stated.first, stated.second, stated.value));
  }
  if (pairs.size() > most_listed) {
    pairs.resize(most_listed);
    pairs.emplace_back("...");
  }
  throw InputError(
      where,
      fmt::format("these correlations cannot all hold, as their matrix is not positive definite: {}",
                  fmt::join(pairs, ", ")),
      "weaken one or check its sign; a pair that is not stated counts as 0");
}

}  // namespace

std::vector<Group> find_groups(const std::vector<Variable>& variables, const Eigen::MatrixXd& copula,
                               const std::vector<Correlation>& correlations) {
  std::vector<Group> groups;
  std::vector<bool> placed(variables.size());
  for (Eigen::Index first = 0; first < copula.rows(); ++first) {
    if (placed[first]) continue;
    Group& group = groups.emplace_back();
    group.table = variables[first].distribution.family == Family::samples;
    group.members = {first};
    for (std::size_t reached = 0; reached < group.members.size(); ++reached) {
      const Eigen::Index i = group.members[reached];
      group.per_run = group.per_run || variables[i].per_run;
      for (Eigen::Index j = first + 1; j < copula.rows(); ++j) {
        if (placed[j] || (copula(j, i) == 0 && !share_a_table(variables[i], variables[j]))) continue;
        placed[j] = true;
        group.members.push_back(j);
      }
    }
    if (group.table) continue;
    std::ranges::sort(group.members, {},
                      [&](Eigen::Index i) { return std::tie(variables[i].per_run, variables[i].name); });
    const Eigen::LLT<Eigen::MatrixXd> cholesky{Eigen::MatrixXd(copula(group.members, group.members))};
    if (cholesky.info() != Eigen::Success) refuse_correlations(group, variables, correlations);
    group.root = cholesky.matrixL();
  }
  return groups;
}

}  // namespace uq::sampling
