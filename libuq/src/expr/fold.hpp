#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <functional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "expr/graph.hpp"

namespace uq::expr {

/// Works out something for a node from the same thing for its arguments, once for each node, and remembers
/// it. It uses no recursion, so an expression may be as deep as memory allows.
template <typename Result>
class Fold {
 public:
  using Args = std::array<Result, 3>;
  using Rule = std::function<Result(Expr node, const Args& args)>;

  explicit Fold(Rule rule) : rule_(std::move(rule)) {}

  /// States the result for a node, whose arguments are then not visited.
  void set(Expr node, Result result) { known_.insert_or_assign(node.id, std::move(result)); }

  Result operator()(Expr root) {
    std::vector<int> pending{root.id};
    while (!pending.empty()) {
      const Expr next{root.graph, pending.back()};
      if (known_.contains(next.id)) {
        pending.pop_back();
        continue;
      }
      const std::size_t waiting = pending.size();
      const std::array<int, 3> ids = next.node().args;
      Args args{};
      for (int i = 2; i >= 0; --i) {
        if (ids[i] < 0) continue;
        if (const auto found = known_.find(ids[i]); found != known_.end()) {
          args[i] = found->second;
        } else {
          pending.push_back(ids[i]);
        }
      }
      if (pending.size() == waiting) set(next, rule_(next, args));
    }
    return known_.at(root.id);
  }

  std::vector<Result> operator()(std::span<const Expr> roots) {
    std::vector<Result> results;
    results.reserve(roots.size());
    for (const Expr root : roots) results.push_back((*this)(root));
    return results;
  }

 private:
  Rule rule_;
  boost::unordered_flat_map<int, Result> known_;
};

using Rewriter = Fold<Expr>;

/// Replaces the nodes that are `set`, all at once. Set them before the first use.
class Substitution : public Rewriter {
 public:
  Substitution() : Rewriter([](Expr node, const Args& args) { return node.with(args); }) {}
  Substitution(std::span<const Expr> nodes, std::span<const Expr> by) : Substitution() {
    for (std::size_t i = 0; i < nodes.size(); ++i) set(nodes[i], by[i]);
  }
};

/// Whether an expression holds a node that passes a test.
class Search : public Fold<bool> {
 public:
  explicit Search(std::function<bool(Expr)> test)
      : Fold([test = std::move(test)](Expr node, const Args& args) {
          return args[0] || args[1] || args[2] || test(node);
        }) {}
  explicit Search(std::span<const Expr> nodes) : Search([](Expr) { return false; }) {
    for (const Expr node : nodes) set(node, true);
  }
};

/// Plain evaluation, given the value of each variable by its index.
class Evaluation : public Fold<double> {
 public:
  explicit Evaluation(std::function<double(int)> variable)
      : Fold([variable = std::move(variable)](Expr node, const Args& args) {
          return node.op() == Op::variable ? variable(node.index()) : compute(node.node(), args);
        }) {}
};

/// Every node under the roots, each after its arguments, depth first.
inline std::vector<Expr> nodes_under(std::span<const Expr> roots) {
  std::vector<Expr> order;
  Search visit([&](Expr node) {
    order.push_back(node);
    return false;
  });
  for (const Expr root : roots) visit(root);
  return order;
}

}  // namespace uq::expr
