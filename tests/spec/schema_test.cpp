#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "spec/experiment.hpp"
#include "spec/node.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

// Keeps docs/uq.schema.json true to the loader.
namespace {

using nlohmann::json;
using uq::spec::Node;

const json& schema_at(const std::string& pointer) {
  static const json schema = json::parse(uq::test::read(uq::test::source("docs/uq.schema.json")));
  return schema.at(json::json_pointer(pointer));
}

/// The part of JSON Schema that ours uses.
bool fits(const Node& node, const json& schema) {
  if (schema.is_boolean()) return schema;
  if (schema.contains("$ref")) return fits(node, schema_at(schema["$ref"].get<std::string>().substr(1)));
  const auto fits_part = [&](const json& part) { return fits(node, part); };
  if (schema.contains("allOf")) return std::ranges::all_of(schema["allOf"], fits_part);
  if (schema.contains("anyOf")) return std::ranges::any_of(schema["anyOf"], fits_part);
  const auto among = [](const json& listed, const std::string& word) {
    return std::find(listed.begin(), listed.end(), word) != listed.end();
  };
  const auto* text = std::get_if<std::string>(&node.value);
  if (schema.contains("enum")) return text != nullptr && among(schema["enum"], *text);
  constexpr std::array types{"object", "array", "string", "number", "number", "boolean"};
  if (!among(schema.at("type"), types.at(node.value.index()))) return false;
  for (const json& key : schema.value("required", json::array())) {
    if (!node.find(key.get<std::string>())) return false;
  }
  return std::ranges::all_of(node.children, [&](const uq::spec::NodePointer& child) {
    if (node.is_list()) return fits(*child, schema.at("items"));
    const bool listed = schema.contains("properties") && schema["properties"].contains(child->key);
    return fits(*child, listed ? schema["properties"][child->key] : schema.at("additionalProperties"));
  });
}

bool fits_schema(const std::string& text) {
  return fits(*uq::spec::parse_toml(text, "x.toml"), schema_at(""));
}

/// Every quoted word in the loader's source, so that a key that it gains is tried too.
std::set<std::string> loader_words() {
  std::set<std::string> words;
  for (const auto& entry : std::filesystem::directory_iterator(uq::test::source("libuq/src/spec"))) {
    const std::string code = uq::test::read(entry.path());
    for (std::size_t open = code.find('"'); open != std::string::npos; open = code.find('"', open + 1)) {
      const std::size_t close = code.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", open + 1);
      if (close > open + 1 && close < code.size() && code[close] == '"')
        words.insert(code.substr(open + 1, close - open - 1));
    }
  }
  return words;
}

/// The words that the loader takes for keys in the place of the @.
std::set<std::string> loader_keys(const std::string& file) {
  static const std::set<std::string> words = loader_words();
  std::set<std::string> keys;
  for (const std::string& word : words) {
    try {
      uq::spec::load_text(std::string(file).replace(file.find('@'), 1, word + " = 0"));
    } catch (const uq::InputError& error) {
      if (error.cause.starts_with("unknown key")) continue;
    }
    keys.insert(word);
  }
  return keys;
}

std::set<std::string> schema_keys(const std::string& pointer) {
  std::set<std::string> keys;
  for (const auto& entry : schema_at(pointer + "/properties").items()) keys.insert(entry.key());
  return keys;
}

}  // namespace

TEST_CASE("The schema lists the keys that the loader takes, and no others") {
  std::vector<std::pair<std::string, std::string>> tables{
      {"state", "states.x.@"},      {"event", "events = [{ @ }]"},
      {"mark", "marks.x.@"},        {"measure", "measures.x.@"},
      {"ensemble", "ensemble.@"},   {"correlation", "correlations = [{ @ }]"},
      {"bench", "bench.@"},         {"setup", "setups.x.@"},
      {"calibrate", "calibrate.@"}, {"requirement", "requirements.x.@"},
      {"risk", "risk.@"},           {"variant", "variants.x.@"},
      {"suspect", "suspects.x.@"},  {"figure", "figures = [{ @ }]"},
      {"part", "drawing.x.@"},      {"axis", "figures = [{ show = 'traces', of = { @ } }]"}};
  for (int family = 0; family <= static_cast<int>(uq::sampling::Family::samples); ++family) {
    const std::string dist{name(static_cast<uq::sampling::Family>(family))};
    tables.emplace_back(dist, "parameters.x = { dist = '" + dist + "', @ }");
  }
  CHECK(loader_keys("@") == schema_keys(""));
  for (const auto& [definition, file] : tables) {
    CAPTURE(definition);
    CHECK(loader_keys(file) == schema_keys("/definitions/" + definition));
  }
}

TEST_CASE("The schema takes every model and experiment, and not a mistake") {
  for (const char* folder :
       {"models", "experiments", "tests/cases/engine", "tests/cases/sampling", "tests/cases/risk"}) {
    for (const auto& entry : std::filesystem::directory_iterator(uq::test::source(folder))) {
      CAPTURE(entry.path());
      if (entry.path().extension() == ".toml") CHECK(fits_schema(uq::test::read(entry.path())));
    }
  }
  CHECK_FALSE(fits_schema("parameters.x = { dist = 'normal', mean = 1 }"));
  CHECK_FALSE(fits_schema("variants.x.ensemble.sampling = 'sobel'"));
  CHECK_FALSE(fits_schema("events = [{ stop = 'yes' }]"));
}
