#pragma once

#include <span>
#include <vector>

#include "expr/graph.hpp"

namespace uq::kernel {

/// Expressions cut into small trees, so that parts which do the same to different operands can be found.
class Forest {
 public:
  struct Tree {
    expr::Expr root;
    std::vector<expr::Expr> operands;  // Constants, variables and roots, in an order that the shape sets.
    int shape = 0;                     // Alike where only the operands differ.
    int level = 0;                     // Above those of the trees that it reads.
  };

  /// Each output that is not a leaf is a root.
  Forest(std::span<const expr::Expr> outputs, int most_operations);

  /// Each comes after those that it reads.
  [[nodiscard]] const std::vector<Tree>& trees() const { return trees_; }
  /// The place in `trees` of the one with this root, or -1.
  [[nodiscard]] int tree_of(expr::Expr node) const { return facts_[node.id].tree; }
  /// What a tree gives with other operands.
  [[nodiscard]] expr::Expr applied(const Tree& tree, std::span<const expr::Expr> operands) const;

 private:
  struct Facts {
    bool is_root = false;
    bool swaps = false;  // Its first two arguments are taken in the other order.
    int shape = 0;
    int tree = -1;
  };

  void cut_where_shared(std::span<const expr::Expr> nodes);
  void cut_where_large(std::span<const expr::Expr> nodes, int most_operations);
  void find_shapes(std::span<const expr::Expr> nodes);
  void add_tree(expr::Expr root);
  [[nodiscard]] bool is_inner(expr::Expr node) const {
    return !node.empty() && !node.is_leaf() && !facts_[node.id].is_root;
  }
  /// Visits the operands in order, and gives the expression with what `visit` makes of them.
  expr::Expr rebuilt(expr::Expr node, const auto& visit) const;

  std::vector<Facts> facts_;  // By id.
  std::vector<Tree> trees_;
};

}  // namespace uq::kernel
