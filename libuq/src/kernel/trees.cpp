#include "kernel/trees.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <ranges>

#include "expr/fold.hpp"

namespace uq::kernel {
namespace {

using expr::Expr;
using expr::Op;

/// Quicker to work out again than to fetch. Sums stay alike, too, where a few of their terms coincide.
bool is_cheap(Expr node) {
  return node.op() == Op::neg ||
         (node.op() == Op::mul && (node.arg(0).is_constant() || node.arg(1).is_constant()));
}

/// A constant that belongs to the shape: `min` and `max` are inlined otherwise for one.
bool is_literal(Expr argument, Expr of) {
  return argument.op() == Op::truth || (argument.is_constant() && (of.op() == Op::min || of.op() == Op::max));
}

}  // namespace

Forest::Forest(std::span<const Expr> outputs, int most_operations) : facts_(outputs.front().graph->size()) {
  std::vector<Expr> nodes = nodes_under(outputs);
  std::erase_if(nodes, [](Expr node) { return node.is_leaf(); });
  for (const Expr output : outputs) facts_[output.id].is_root = true;
  cut_where_shared(nodes);
  cut_where_large(nodes, most_operations);
  find_shapes(nodes);
  for (const Expr node : nodes) {
    if (facts_[node.id].is_root) add_tree(node);
  }
}

void Forest::cut_where_shared(std::span<const Expr> nodes) {
  std::vector<int> readers(facts_.size());
  for (const Expr node : std::views::reverse(nodes)) {
    const bool is_shared = readers[node.id] > 1;
    if (is_shared && !is_cheap(node)) facts_[node.id].is_root = true;
    for (const int argument : node.node().args) {
      if (argument < 0) continue;
      ++readers[argument];
      if (is_shared && is_inner(node)) facts_[argument].is_root = true;
    }
  }
}

void Forest::cut_where_large(std::span<const Expr> nodes, int most_operations) {
  const int per_function = most_operations / 3;
  std::vector<int> sizes(facts_.size());
  const auto size_of = [&](Expr node) { return is_inner(node) ? sizes[node.id] : 0; };
  for (const Expr node : nodes) {
    const std::array arguments{node.arg(0), node.arg(1), node.arg(2)};
    int& size = sizes[node.id] = node.op() == Op::call || node.op() == Op::fast_sin_or_cos ? per_function : 1;
    for (const Expr argument : arguments) size += size_of(argument);
    while (size > most_operations) {
      const Expr largest = std::ranges::max(arguments, {}, size_of);
      size -= size_of(largest);
      facts_[largest.id].is_root = true;
    }
  }
}

void Forest::find_shapes(std::span<const Expr> nodes) {
  std::map<std::tuple<Op, std::uint64_t, std::array<int, 3>>, int> known;
  const auto shape = [&](Op op, double value, const std::array<int, 3>& parts) {
    return known.try_emplace({op, std::bit_cast<std::uint64_t>(value), parts}, known.size()).first->second;
  };
  constexpr int none = -1;
  constexpr int slot = -2;
  constexpr int number = -3;
  for (const Expr node : nodes) {
    std::array<int, 3> parts{none, none, none};
    for (int i = 0; i < 3 && !node.arg(i).empty(); ++i) {
      const Expr argument = node.arg(i);
      if (is_literal(argument, node)) {
        parts[i] = shape(argument.op(), argument.value(), {});
      } else {
        parts[i] = is_inner(argument) ? facts_[argument.id].shape : argument.is_constant() ? number : slot;
      }
    }
    Facts& own = facts_[node.id];
    own.swaps = commutes(node.op()) && parts[0] < parts[1];
    if (own.swaps) std::swap(parts[0], parts[1]);
    own.shape = shape(node.op(), node.value(), parts);
  }
}

// NOLINTNEXTLINE(misc-no-recursion): a tree is small.
Expr Forest::rebuilt(Expr node, const auto& visit) const {
  std::array<Expr, 3> arguments;
  for (const int i : facts_[node.id].swaps ? std::array{1, 0, 2} : std::array{0, 1, 2}) {
    const Expr argument = node.arg(i);
    if (argument.empty()) continue;
    arguments[i] = is_inner(argument) ? rebuilt(argument, visit) : visit(argument);
  }
  return node.with(arguments);
}

void Forest::add_tree(Expr root) {
  Tree tree{.root = root, .shape = facts_[root.id].shape};
  rebuilt(root, [&](Expr operand) {
    tree.operands.push_back(operand);
    if (const int read = tree_of(operand); read >= 0)
      tree.level = std::max(tree.level, trees_[read].level + 1);
    return operand;
  });
  facts_[root.id].tree = static_cast<int>(trees_.size());
  trees_.push_back(std::move(tree));
}

Expr Forest::applied(const Tree& tree, std::span<const Expr> operands) const {
  auto next = operands.begin();
  return rebuilt(tree.root, [&](Expr) { return *next++; });
}

}  // namespace uq::kernel
