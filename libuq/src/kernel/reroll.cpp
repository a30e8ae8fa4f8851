#include "kernel/reroll.hpp"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "expr/arithmetic.hpp"
#include "expr/fold.hpp"
#include "kernel/trees.hpp"

namespace uq::kernel {
namespace {

using expr::Expr;
using expr::Op;
using Tree = Forest::Tree;

/// Moves signs into constant factors, which is exact, so that the terms of a sum look alike.
Expr with_signs_in_constants(Expr node, expr::Rewriter::Args args) {
  const auto scaled = [](Expr x) {
    return x.op() == Op::mul && (x.arg(0).is_constant() || x.arg(1).is_constant());
  };
  const auto negated = [](Expr x) {
    return x.arg(0).is_constant() ? -x.arg(0) * x.arg(1) : x.arg(0) * -x.arg(1);
  };
  auto& [a, b, c] = args;
  if (node.op() == Op::neg && scaled(a)) return negated(a);
  if (node.op() == Op::sub && scaled(b)) return a + negated(b);
  if ((node.op() == Op::mul || node.op() == Op::fma) &&
      ((a.is_constant() && b.op() == Op::neg) || (b.is_constant() && a.op() == Op::neg))) {
    a = -a;
    b = -b;
  }
  return node.with(args);
}

std::vector<Expr> outputs_of(Source& source) {
  std::vector<Expr> outputs;
  source.for_each_value([&](Expr x) { outputs.push_back(x); });
  return outputs;
}

/// Trees that make one source: a loop, or whatever lies between two.
struct Piece {
  std::vector<int> trees;
  bool is_loop = false;
};

/// The last is no loop.
std::vector<Piece> pieces_of(const Forest& forest) {
  constexpr std::size_t least_rows = 6;
  std::map<int, std::map<int, std::vector<int>>> by_level_and_shape;
  for (int i = 0; i < std::ssize(forest.trees()); ++i)
    by_level_and_shape[forest.trees()[i].level][forest.trees()[i].shape].push_back(i);
  std::vector<Piece> pieces(1);
  for (const auto& [level, by_shape] : by_level_and_shape) {
    std::vector<int> rest;
    for (const auto& [shape, alike] : by_shape) {
      if (alike.size() < least_rows) {
        rest.insert(rest.end(), alike.begin(), alike.end());
      } else {
        if (pieces.back().trees.empty()) pieces.pop_back();
        pieces.insert(pieces.end(), {{alike, true}, {}});
      }
    }
    pieces.back().trees.insert(pieces.back().trees.end(), rest.begin(), rest.end());
  }
  return pieces;
}

/// The stores that wait until the end: to variables that the source reads or sets twice, or in some lanes
/// only.
std::vector<bool> late_stores(const Source& source, std::span<const Expr> nodes) {
  std::unordered_map<int, int> mentions;
  for (const Expr node : nodes) {
    if (node.op() == Op::variable) ++mentions[node.id];
  }
  for (const Store& store : source.stores) ++mentions[store.variable.id];
  std::vector<bool> late;
  late.reserve(source.stores.size());
  for (const Store& store : source.stores)
    late.push_back(!store.when.empty() || mentions[store.variable.id] > 1);
  return late;
}

/// How many times less there is to compile.
std::size_t shrinkage(const Forest& forest, const std::vector<Piece>& pieces, const std::vector<bool>& late) {
  constexpr std::size_t per_loop = 8;
  std::size_t unrolled = 2 * std::ranges::count(late, true);
  std::size_t rerolled = unrolled + 1;
  for (const Piece& piece : pieces) {
    std::size_t operands = 0;
    for (const int tree : piece.trees) operands += forest.trees()[tree].operands.size();
    unrolled += operands;
    rerolled += piece.is_loop ? per_loop + operands / piece.trees.size() : operands;
  }
  return unrolled / rerolled;
}

/// Writes the pieces as sources. A root that a later one reads is kept in a variable, its *home*.
class Writer {
 public:
  Writer(expr::Graph& graph, const Forest& forest, const std::vector<Piece>& pieces, Source& whole,
         const std::vector<bool>& late)
      : graph_(graph), forest_(forest), homes_(forest.trees().size()), last_read_(homes_.size()) {
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      for (const int tree : pieces[i].trees) {
        for (const Expr operand : forest.trees()[tree].operands) note_read(operand, i);
      }
    }
    const std::vector<Expr> outputs = outputs_of(whole);
    for (const Expr output : outputs) note_read(output, pieces.size() - 1);
    for (std::size_t i = 0; i < late.size(); ++i) {
      const int tree = forest.tree_of(whole.stores[i].value);
      if (tree >= 0 && !late[i]) homes_[tree] = whole.stores[i].variable;
    }

    std::vector<std::vector<Expr>> freed_after(pieces.size());
    for (std::size_t i = 0; i + 1 < pieces.size(); ++i) {
      for (const int tree : pieces[i].trees) {
        if (homes_[tree].empty() && last_read_[tree] > i)
          freed_after[last_read_[tree]].push_back(homes_[tree] = scratch());
      }
      result_.sources.push_back(pieces[i].is_loop ? loop(pieces[i]) : stretch(pieces[i]));
      free_.insert(free_.end(), freed_after[i].rbegin(), freed_after[i].rend());
    }
    expr::Substitution fetching = reading_homes(pieces.back(), outputs);
    whole.for_each_value([&](Expr& x) { x = fetching(x); });
    result_.sources.push_back(std::move(whole));
  }

  Rerolled result() && { return std::move(result_); }

 private:
  void note_read(Expr node, std::size_t piece) {
    if (const int tree = forest_.tree_of(node); tree >= 0) last_read_[tree] = piece;
  }

  Expr scratch() {
    if (free_.empty()) return graph_.variable_at(result_.slots++, expr::Pace::continuous);
    const Expr variable = free_.back();
    free_.pop_back();
    return variable;
  }

  [[nodiscard]] Expr home_of(Expr node) const {
    const int tree = forest_.tree_of(node);
    return tree < 0 ? node : homes_[tree];
  }
  static Expr fetched(Expr node, Expr home) {
    return node.is_condition() && !node.is_leaf() ? holds(home) : home;
  }
  static Expr stored(Expr root, Expr value) { return root.is_condition() ? number(value) : value; }

  /// Takes the roots of earlier pieces from their homes.
  [[nodiscard]] expr::Substitution reading_homes(const Piece& piece, std::vector<Expr> read = {}) const {
    const std::unordered_set<int> own(piece.trees.begin(), piece.trees.end());
    for (const int tree : piece.trees)
      read.insert(read.end(), forest_.trees()[tree].operands.begin(), forest_.trees()[tree].operands.end());
    expr::Substitution fetching;
    for (const Expr node : read) {
      if (!own.contains(forest_.tree_of(node))) fetching.set(node, fetched(node, home_of(node)));
    }
    return fetching;
  }

  [[nodiscard]] Source stretch(const Piece& piece) const {
    expr::Substitution fetching = reading_homes(piece);
    Source source;
    for (const int tree : piece.trees) {
      const Expr root = forest_.trees()[tree].root;
      if (!homes_[tree].empty()) source.stores.push_back({homes_[tree], stored(root, fetching(root))});
    }
    return source;
  }

  /// What is the same in every row stays out of the table.
  [[nodiscard]] Source loop(const Piece& piece) const {
    const auto table = std::make_shared<Table>();
    std::map<std::vector<int>, Expr> columns;
    const auto column = [&](const auto& cell_of) {
      std::vector<int> cells;
      cells.reserve(piece.trees.size());
      for (const int tree : piece.trees) cells.push_back(home_of(cell_of(forest_.trees()[tree])).id);
      if (std::ranges::count(cells, cells[0]) == std::ssize(cells)) return Expr{&graph_, cells[0]};
      const auto [found, is_new] = columns.try_emplace(cells);
      if (is_new) found->second = table->add_column(graph_, cells);
      return found->second;
    };
    const Tree& first = forest_.trees()[piece.trees.front()];
    std::vector<Expr> operands = first.operands;
    for (std::size_t i = 0; i < operands.size(); ++i)
      operands[i] = fetched(operands[i], column([i](const Tree& tree) { return tree.operands[i]; }));
    const Expr result = column([](const Tree& tree) { return tree.root; });
    return {.stores = {{result, stored(first.root, forest_.applied(first, operands))}},
            .repeats = static_cast<int>(piece.trees.size()),
            .table = table};
  }

  expr::Graph& graph_;
  const Forest& forest_;
  std::vector<Expr> homes_;             // Of each tree.
  std::vector<std::size_t> last_read_;  // By which piece.
  std::vector<Expr> free_;
  Rerolled result_{.slots = graph_.variable_count()};
};

}  // namespace

Rerolled reroll(expr::Graph& graph, Source source) {
  constexpr std::size_t most_cached = 10000;  // Operations. The processor keeps up with such unrolled code.
  constexpr std::size_t slow_to_compile = 40000;  // A second or more.
  const std::size_t size = nodes_under(outputs_of(source)).size();
  if (source.repeats == 1 && size > most_cached) {
    Source whole = source;
    expr::Rewriter regular(with_signs_in_constants);
    whole.for_each_value([&](Expr& x) { x = regular(x); });
    const std::vector<Expr> outputs = outputs_of(whole);
    const std::vector<bool> late = late_stores(whole, nodes_under(outputs));
    // Large trees keep more in registers. Small ones are more often alike.
    for (const int most_operations : {24, 9, 3}) {
      const Forest forest(outputs, most_operations);
      const std::vector<Piece> pieces = pieces_of(forest);
      // Many short loops run a little slower than the code that they replace.
      if (shrinkage(forest, pieces, late) >= (size > slow_to_compile ? 3 : 6))
        return Writer(graph, forest, pieces, whole, late).result();
    }
  }
  return {{std::move(source)}, graph.variable_count()};
}

}  // namespace uq::kernel
