#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "uq/error.hpp"

namespace uq::spec {

struct Node;
using NodePointer = std::shared_ptr<const Node>;

/// One value of a TOML file. Nodes never change, so a merged file shares most of them with its sources.
struct Node {
  struct List {};
  struct Keyed {};

  std::string key;
  Location where;
  std::variant<Keyed, List, std::string, double, std::int64_t, bool> value;
  std::vector<NodePointer> children;  // In file order.

  [[nodiscard]] bool is_table() const { return std::holds_alternative<Keyed>(value); }
  [[nodiscard]] bool is_list() const { return std::holds_alternative<List>(value); }
  /// Null if this is no table or has no such key.
  [[nodiscard]] NodePointer find(std::string_view name) const;
};

/// Throws `InputError`.
NodePointer parse_toml(std::string_view text, const std::string& file);

/// `change` laid over `base` by the rules of `model =`.
NodePointer merge(const NodePointer& base, const NodePointer& change);

NodePointer without(const NodePointer& table, const std::vector<std::string>& keys);

}  // namespace uq::spec
