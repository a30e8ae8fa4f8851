#include "expr/syntax.hpp"

#include "support/catch.hpp"

namespace uq::expr {
namespace {

std::string bracketed(const Syntax& syntax) {
  if (syntax.kind == Syntax::Kind::number)
    return std::to_string(static_cast<int>(syntax.value)) + syntax.name;
  if (syntax.kind == Syntax::Kind::name) return syntax.name;
  std::string text = syntax.kind == Syntax::Kind::chain ? "(" : syntax.name + "(";
  for (std::size_t i = 0; i < syntax.parts.size(); ++i) {
    if (i > 0) text += syntax.kind == Syntax::Kind::chain ? " " + syntax.operators[i - 1] + " " : ", ";
    text += bracketed(syntax.parts[i]);
  }
  return text + ")";
}

TEST_CASE("Operators bind as the manual says") {
  const auto [text, meaning] = GENERATE(table<std::string, std::string>({
      {"a or b and not c < d + e * -f ^ g", "(a or (b and not((c < (d + (e * -((f ^ g))))))))"},
      {"a ^ b ^ c", "(a ^ (b ^ c))"},
      {"x^-1 * 4", "((x ^ -(1)) * 4)"},
      {"a - b + c", "(a - b + c)"},
      {"order or\n android", "(order or android)"},
      {"if(a <= 3[deg], +b, ω)", "if((a <= 3deg), b, ω)"},
  }));
  CHECK(bracketed(parse(text, {})) == meaning);
}

TEST_CASE("A part of an expression knows its own text") {
  const std::string text = " (a + b) * c  < 3[s] ";
  const Syntax whole = parse(text, {});
  const auto own = [&](const Syntax& part) { return text.substr(part.begin, part.end - part.begin); };
  CHECK(own(whole.parts[0]) == "(a + b) * c");
  CHECK(own(whole.parts[1]) == "3[s]");
}

TEST_CASE("A mistake in an expression gets its line and a remedy") {
  const auto [text, advice] = GENERATE(table<std::string, std::string>({
      {"", "empty"},
      {"x ** 2", "x^2"},
      {"a && b", "'and'"},
      {"0 < x < 1", "a < b and b < c"},
      {"3 deg", "3[deg]"},
      {"(x + 1", "missing ')'"},
      {"x = 1", "'=='"},
      {"1,5 * x", "with a point"},
      {"a − b", "write -"},
      {"1e999", "out of range"},
      {std::string(100000, '(') + "x", "nested"},
      {std::string(100000, '-') + "x", "nested"},
  }));
  CHECK_THROWS_WITH(parse(text, {"model.toml", 7}), Says("model.toml:7") && Says(advice));
}

TEST_CASE("An assignment needs a name and one equals sign") {
  CHECK(parse_assignment(" v = -v", {}).target == "v");
  CHECK_THROWS_WITH(parse_assignment("v == 0", {}), Says("assigns nothing"));
}

}  // namespace
}  // namespace uq::expr
