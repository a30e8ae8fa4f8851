#include "spec/experiment.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace {

std::string repeated(std::string_view piece, int times) {
  std::string text;
  for (int i = 0; i < times; ++i) text += piece;
  return text;
}

}  // namespace

TEST_CASE("A mistake is refused with its line and cause") {
  const std::pair<std::string, std::string> mistakes[] = {
      {"[paramters]", "did you mean 'parameters'"},
      {"ensemble.sede = 7", "did you mean 'seed'"},
      {"ensemble.machines = 1e18", "'machines'"},
      {"ensemble.machines = 2.5", "whole number"},
      {"ensemble.machines = 0", "from 1 to"},
      {"ensemble.duration = '2 m'", "must be a time"},
      {"ensemble.duration = -1", "not positive"},
      {"ensemble.sampling = 'sobel'", "did you mean 'sobol'"},
      {"ensemble.step = 0.1", "needs a 'stepper'"},
      {"parameters.b = { dist = 'normal', mean = 2, sd = -0.1 }", "'sd' is negative"},
      {"parameters.b = { dist = 'normal', mean = nan, sd = 1 }", "not a finite number"},
      {"parameters.b = { dist = 'normal', mean = 2 }", "no 'sd'"},
      {"parameters.b = { dist = 'normal', mean = 2, std = 1 }", "did you mean 'sd'"},
      {"parameters.b = { dist = 'normal', mean = '2 mm', sd = 1 }", "'sd' has no unit"},
      {"parameters.b = { dist = 'normal', mean = '20 deg', sd = 1 }", "'sd' has no unit"},
      {"parameters.b = { dist = 'normal', mean = 0, sd = '5 %' }", "centre that is 0"},
      {"parameters.b = { dist = 'uniform', min = 2, max = 1 }", "'min' of 'b' is above"},
      {"parameters.b = { dist = 'lognormal', mean = -2, sd = 1 }", "in 'b'"},
      {"parameters.b = { dist = 'gamma', mean = 2, shape = 1 }", "two ways"},
      {"parameters.b = { mean = 2, sd = 1 }", "no 'dist'"},
      {"parameters.b = { value = -1, min = 0 }", "outside"},
      {"parameters.b = { sweep = [0, 1], points = 1e12 }", "'points'"},
      {"parameters.b = 2 kg", "quote"},
      {"parameters.b = “2 kg”", "straight quotes"},
      {"parameters.b = '2 \xb5m'", "UTF-8"},
      {"parameters.b = 2 µm", "outside quotes"},
      {"parameters.b = \"2 m", "not closed"},
      {"parameters.b = { each = [1, } }", "closes"},
      {"[[=", "name must follow"},
      {"```toml", "code fence"},
      {"parameters.b = 2027-01-02", "date"},
      {"parameters.'my gain' = 1", "letters, digits"},
      {"parameters.a = 2", "once"},
      {"measures.y = 'a'", "{ is = "},
      {"marks.m = { when = 'a', crossing = 'a' }", "exactly one"},
      {"events = [{ every = '0 ms' }]", "not positive"},
      {"events = [{ every = -1 }]", "not positive"},
      {"[events]", "double brackets"},
      {"correlations = [{ between = ['a', 'aa'], pearson = 0.1 }]", "'aa'"},
      {"setups.s.parameters.a = '2 s'", "one kind"},
      {"setups.s.parameters.a = 'at(start, x)'", "no 'runs'"},
      {"setups.'a/b'.runs = 'x'", "cannot name"},
      {"variants.v.model = 'x.toml'", "unknown key 'model'"},
      {"suspects.s.fit = ['a', 'a']", "twice"},
      {"requirements.r = { holds = 'a > 0', share = 99 }", "99.9 %"},
      {"model = 'no such file.toml'", "there is no file"},
      {repeated("a.", 100000) + "a = 1", "nested"},
      {"x = " + repeated("[", 100) + repeated("]", 100), "nested"},
  };
  for (const auto& [line, words] : mistakes) {
    CAPTURE(line.substr(0, 80));
    CHECK_THROWS_WITH(uq::spec::load_text("parameters.a = '1 m'\n" + line + "\n", "x.toml"),
                      Says("x.toml:2:") && Says(words));
  }
}

TEST_CASE("Dots in text and comments are no nesting") {
  const std::string dots = repeated(".", 99);
  CHECK(uq::spec::load_text("# " + dots + "\ntitle = \"\\\"" + dots + "\"").title == "\"" + dots);
}

TEST_CASE("Empty, huge and missing files are refused by name") {
  const uq::test::Scratch folder;
  CHECK_THROWS_WITH(uq::spec::load(folder.write("empty.toml", "# Nothing\n")),
                    Says("empty.toml: the file is empty"));
  CHECK_THROWS_WITH(uq::spec::load(folder.write("huge.toml", std::string(5 << 20, '#'))), Says("over 4 MB"));
  CHECK_THROWS_WITH(uq::spec::load(folder / "emtpy.toml"), Says("did you mean 'empty.toml'"));
  CHECK_THROWS_WITH(uq::spec::load_text("a = 1\rb = 2\r"), Says("carriage return"));
  CHECK_THROWS_WITH(uq::spec::load(folder.path()), Says("is a folder"));
}

TEST_CASE("A cycle of models names every member") {
  const uq::test::Scratch folder;
  folder.write("b.toml", "model = 'c.toml'");
  folder.write("c.toml", "model = './a.toml'");
  CHECK_THROWS_WITH(uq::spec::load(folder.write("a.toml", "model = 'b.toml'")),
                    Says("a.toml -> ") && Says("b.toml -> ") && Says("c.toml -> "));
}
