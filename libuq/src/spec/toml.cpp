#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>

#include "spec/limits.hpp"
#include "spec/node.hpp"
#include "spec/screen.hpp"

// The only code that sees toml++.
namespace uq::spec {
namespace {

std::string syntax_remedy(std::string_view problem) {
  const auto says = [&](std::string_view words) { return problem.find(words) != std::string_view::npos; };
  if (says("utf-8")) return "save the file as UTF-8";
  if (says("escape sequence")) return "write a path with '/', or put it in single quotes";
  if (says("redefine")) return "state each key and table once in a file";
  if (says("inline table"))
    return "keep { ... } on one line, with commas between its entries, and quote a quantity: \"2 kg\"";
  return "quote text, expressions and quantities, as in mass = \"2 kg\", and write numbers like 0.5";
}

NodePointer convert(const toml::node& source, std::string_view key, const Location& where, int depth) {
  if (depth > most_nesting) refuse_nesting(where);
  auto node = std::make_shared<Node>(Node{std::string(key), where});
  const auto on_line = [&](const toml::source_region& region) {
    return Location{where.file, static_cast<int>(region.begin.line)};
  };
  if (const toml::table* table = source.as_table()) {
    if (table->size() > most_entries) {
      throw InputError(where, fmt::format("'{}' has over {} entries", key, most_entries), "split the model");
    }
    std::vector<std::pair<const toml::key*, const toml::node*>> entries;
    for (const auto& [name, value] : *table) entries.emplace_back(&name, &value);
    std::ranges::sort(entries, [](const auto& a, const auto& b) {
      return a.first->source().begin < b.first->source().begin;
    });
    for (const auto& [name, value] : entries) {
      node->children.push_back(convert(*value, name->str(), on_line(name->source()), depth + 1));
    }
  } else if (const toml::array* array = source.as_array()) {
    node->value = Node::List{};
    for (const toml::node& item : *array)
      node->children.push_back(convert(item, key, on_line(item.source()), depth + 1));
  } else if (const auto* text = source.as_string()) {
    node->value = text->get();
  } else if (const auto* number = source.as_floating_point()) {
    node->value = number->get();
  } else if (const auto* whole = source.as_integer()) {
    node->value = whole->get();
  } else if (const auto* flag = source.as_boolean()) {
    node->value = flag->get();
  } else {
    throw InputError(where, fmt::format("'{}' is a date or a time of day", key),
                     "put it in quotes if it is text");
  }
  return node;
}

}  // namespace

NodePointer parse_toml(std::string_view text, const std::string& file) {
  screen_toml(text, file);
  try {
    return convert(toml::parse(text), {}, {file, 0}, 0);
  } catch (const toml::parse_error& error) {
    const std::size_t line = error.source().begin.line;
    std::string_view problem = error.description();
    if (problem.starts_with("Error ")) problem.remove_prefix(6);
    throw InputError({file, static_cast<int>(line)}, fmt::format("this is not valid TOML ({})", problem),
                     syntax_remedy(problem));
  }
}

}  // namespace uq::spec
