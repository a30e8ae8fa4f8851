#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>

#include "spec/limits.hpp"
#include "spec/node.hpp"

// The only code that sees toml++.
namespace uq::spec {
namespace {

[[noreturn]] void refuse_nesting(const Location& where) {
  throw InputError(where, fmt::format("tables or lists are nested over {} deep", most_nesting),
                   "no entry of a model needs that; check the dots and brackets");
}

/// The place just after the string that opens at `start`.
std::size_t string_end(std::string_view text, std::size_t start) {
  const char quote = text[start];
  const std::string closing(text.substr(start).starts_with(std::string(3, quote)) ? 3 : 1, quote);
  std::size_t at = start + closing.size();
  while (at < text.size() && !text.substr(at).starts_with(closing))
    at += quote == '"' && text[at] == '\\' ? 2 : 1;
  at += closing.size();
  while (closing.size() == 3 && at < text.size() && text[at] == quote) ++at;
  return at;
}

/// toml++ limits brackets but not dotted keys, and recurses once for each dot.
void check_dotted_keys(std::string_view text, const std::string& file) {
  int dots = 0;
  for (std::size_t at = 0; at < text.size();) {
    const char c = text[at];
    if (c == '=' || c == ',' || c == '\n') dots = 0;
    if (c == '.' && ++dots > most_nesting) {
      refuse_nesting({file, 1 + static_cast<int>(std::ranges::count(text.substr(0, at), '\n'))});
    }
    at = c == '#' ? text.find('\n', at) : c == '"' || c == '\'' ? string_end(text, at) : at + 1;
  }
}

std::string_view line_of(std::string_view text, std::size_t line) {
  for (; line > 1; --line) text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  return text.substr(0, text.find('\n'));
}

std::string syntax_remedy(std::string_view problem, std::string_view line) {
  const auto says = [&](std::string_view words) { return problem.find(words) != std::string_view::npos; };
  const auto has = [&](std::string_view sign) { return line.find(sign) != std::string_view::npos; };
  if (says("utf-8") || has({"\0", 1})) return "save the file as UTF-8";
  if (has("“") || has("”") || has("‘") || has("’")) return "use straight quotes (\"), not curly ones";
  if (has("\u00a0")) return "the line has a no-break space; type a plain one";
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
  check_dotted_keys(text, file);
  try {
    return convert(toml::parse(text), {}, {file, 0}, 0);
  } catch (const toml::parse_error& error) {
    const std::size_t line = error.source().begin.line;
    std::string_view problem = error.description();
    if (problem.starts_with("Error ")) problem.remove_prefix(6);
    throw InputError({file, static_cast<int>(line)}, fmt::format("this is not valid TOML ({})", problem),
                     syntax_remedy(problem, line_of(text, line)));
  }
}

}  // namespace uq::spec
