#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "spec/node.hpp"

// A malformed entry is carried along as it is, for the readers to refuse.
namespace uq::spec {
namespace {

using Combine = std::function<NodePointer(const NodePointer& base, const NodePointer& change)>;

std::string text_of(const NodePointer& node) {
  const auto* text = node ? std::get_if<std::string>(&node->value) : nullptr;
  return text != nullptr ? *text : std::string{};
}

/// Lays each child of `change` over the child of `base` with the same identity, or else adds it.
/// An empty identity matches nothing.
NodePointer overlay(const NodePointer& base, const NodePointer& change,
                    const std::function<std::string(const Node&)>& identity, const Combine& combine) {
  auto merged = std::make_shared<Node>(Node{change->key, change->where, change->value, base->children});
  std::map<std::string, std::size_t> places;
  for (std::size_t i = 0; i < base->children.size(); ++i) places.emplace(identity(*base->children[i]), i);
  places.erase("");
  for (const NodePointer& child : change->children) {
    if (const auto place = places.extract(identity(*child))) {
      merged->children[place.mapped()] = combine(base->children[place.mapped()], child);
    } else {
      merged->children.push_back(child);
    }
  }
  return merged;
}

NodePointer replace_whole(const NodePointer& /*base*/, const NodePointer& change) { return change; }

NodePointer by_key(const NodePointer& base, const NodePointer& change, const Combine& combine) {
  return base->is_table() && change->is_table() ? overlay(base, change, &Node::key, combine) : change;
}

NodePointer merge_deeply(const NodePointer& base, const NodePointer& change) {
  return by_key(base, change, merge_deeply);
}

/// A mark is a `when` or a `crossing`, so stating one ends the other.
NodePointer merge_mark(const NodePointer& base, const NodePointer& change) {
  if (change->find("when")) return merge_deeply(without(base, {"crossing", "deadband"}), change);
  return merge_deeply(change->find("crossing") ? without(base, {"when"}) : base, change);
}

std::vector<std::string> correlated_pair(const Node& correlation) {
  std::vector<std::string> names;
  if (const NodePointer between = correlation.find("between")) {
    std::ranges::transform(between->children, std::back_inserter(names), text_of);
  }
  std::ranges::sort(names);
  return names;
}

std::string item_identity(const Node& item) {
  std::string identity = text_of(item.find("name"));
  for (const std::string& name : correlated_pair(item)) identity += name + " ";
  return identity;
}

NodePointer merge_top_entry(const NodePointer& base, const NodePointer& change) {
  const std::string& key = change->key;
  if (key == "parameters") return by_key(base, change, replace_whole);
  if (key == "marks") return by_key(base, change, merge_mark);
  if (key == "variants" || key == "suspects") return by_key(base, change, merge);
  if (key == "ensemble" && text_of(change->find("stepper")) == "auto") {
    return merge_deeply(without(base, {"step"}), change);
  }
  if (base->is_list() && change->is_list() &&
      (key == "events" || key == "correlations" || key == "figures")) {
    return overlay(base, change, item_identity, replace_whole);
  }
  return merge_deeply(base, change);
}

/// `base` without the correlations of the parameters that `change` fixes, sweeps or takes from a table.
NodePointer drop_correlations(const NodePointer& base, const Node& change) {
  const NodePointer correlations = base->find("correlations");
  const NodePointer parameters = change.find("parameters");
  if (!correlations || !parameters) return base;
  std::set<std::string> released;
  for (const NodePointer& parameter : parameters->children) {
    const NodePointer family = parameter->find("dist");
    if (!family || text_of(family) == "samples") released.insert(parameter->key);
  }
  auto kept = std::make_shared<Node>(*correlations);
  std::erase_if(kept->children, [&](const NodePointer& correlation) {
    return std::ranges::any_of(correlated_pair(*correlation),
                               [&](const auto& name) { return released.contains(name); });
  });
  auto result = std::make_shared<Node>(*base);
  std::ranges::replace(result->children, correlations, NodePointer{kept});
  return result;
}

}  // namespace

NodePointer Node::find(std::string_view name) const {
  if (!is_table()) return nullptr;
  const auto found = std::ranges::find(children, name, &Node::key);
  return found == children.end() ? nullptr : *found;
}

NodePointer without(const NodePointer& table, const std::vector<std::string>& keys) {
  auto rest = std::make_shared<Node>(*table);
  std::erase_if(rest->children,
                [&](const NodePointer& child) { return std::ranges::count(keys, child->key) > 0; });
  return rest;
}

NodePointer merge(const NodePointer& base, const NodePointer& change) {
  return by_key(drop_correlations(base, *change), change, merge_top_entry);
}

}  // namespace uq::spec
