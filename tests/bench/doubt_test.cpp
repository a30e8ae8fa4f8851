#include <fmt/format.h>

#include <cmath>
#include <random>

#include "bench/logs.hpp"
#include "support/catch.hpp"
#include "text/hash.hpp"

namespace uq::test {

TEST_CASE("A comma that could mark thousands stops the import until a flag settles it") {
  const std::string text =
      GENERATE(as<std::string>(), "t;x\n0;1,234\n1;2,500\n", "t,x\n0.0,\"1,234\"\n0.5,\"2,500\"\n");
  CHECK_THROWS_WITH(import_one(text), Says("log.csv:2") && Says("'1,234'") && Says("`decimal = "));
  CHECK(import_one(text, {.decimal = '.'}).run.channels[0].values == Values{1234, 2500});
}

TEST_CASE("The other numbers of a log can settle its decimal mark") {
  CHECK(import_one("t;x\n0;1,234\n1;2,500\n", {.decimal = ','}).run.channels[0].values == Values{1.234, 2.5});
  CHECK(import_one("t;x\n0,5;1,234\n1;2,500\n").run.channels[0].values == Values{1.234, 2.5});
  CHECK(import_one("t;x\n0;1.234,5\n1;2.500\n").run.channels[0].values == Values{1234.5, 2500});
  CHECK(import_one("t;x\n0;1\u00A0234,5\n1;2,5\n").run.channels[0].values == Values{1234.5, 2.5});
  CHECK_THROWS_WITH(import_one("t;x\n0,5;1.234\n1;2.500\n"), Says("ambiguous"));
  CHECK_THROWS_WITH(import_one("t,x\n" + ramp(0, 900) + "900,\"1,800\"\n"),
                    Says("log.csv:902") && Says("ambiguous"));
}

TEST_CASE("A later header must agree with the first") {
  const auto joined = [](const std::string& first, const std::string& second) {
    return import_one(first + ramp(0, 900) + second + ramp(900, 950));
  };
  const auto [first, second] = GENERATE(table<std::string, std::string>({{"t (s),x (V)\n", "t (s),x (mV)\n"},
                                                                         {"t,x\n", "x,t\n"},
                                                                         {"t,x\n", "t,y\n"},
                                                                         {"t,x\ns,V\n", "t,x\ns,mV\n"}}));
  CAPTURE(second);
  CHECK_THROWS_WITH(joined(first, second), Says("other names or units"));
  CHECK(joined(first, first).run.time.size() == 950);
  CHECK(joined(first, "warning,battery low\n").run.time.size() == 950);
}

TEST_CASE("What cannot be read in one way is refused, with its cause") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {"", "is empty"},
      {"time,x\n", "no rows of numbers"},
      {std::string("PK\3\4\0\0\1\2\0\0\3\0", 12), "save it from its program as CSV"},
      {"x\n1,5\n2,5\n", "decimal = \"comma\""},
      {"t,x\n0,0,1,5\n0,1,2,5\n", "semicolons"},
      {"t,x\n0.0,1,234.5\n0.1,2,345.6\n", "2 names above rows of 3 cells"},
      {"t,x\n0.0,1.5\n0.1,1.5\n0.2,2.5\n0.3,1,234.5\n0.4,2,345.6\n0.5,1.5\n0.6,1.5\n0.7,1.5\n0.8,1.5\n",
       "log.csv:5: this row has 3 cells"},
      {"t,x\n0,1\n1,(2)\n2,(3)\n3,4\n4,5\n", "'(2)' in column 2 'x' is not a number"},
      {"t,x\n0,1\n1,2-\n2,3-\n3,4\n4,5\n", "'2-'"},
      {"t,x\n01/02/2024 10:00:00,1\n01/02/2024 10:00:01,2\n", "only one way"},
      {"t,x\n12:30,1\n12:31,2\n", "only one way"},
      {"t,x\n1700000000123,1\n1700000000130,2\n", "time = \"t:ms\""},
      {"x (m),y\n1,1\n2,2\n", "cannot be the time: it is in m"},
      {"x,time\n1.5,0\n2.7,1\n", R"(`time = "x"` or `time = "time"`)"},
      {"name,x,y\na,1,5\nb,2,4\n", "time = \"x\""},
      {"t\n1\n2\n", "`rate"},
      {"t,x\n0,1\n" + std::string(1 << 20, '1') + "\n", "over 1 MiB"},
  }));
  CAPTURE(text.substr(0, 200));
  CHECK_THROWS_WITH(import_one(text), Says(cause));
}

TEST_CASE("A mistake in a flag names the remedy") {
  const auto with = [](const Names& channels) {
    return import_one("t,angle,v,v,note\n0,1,2,3,a\n1,1,2,3,b\n", {.channels = channels});
  };
  CHECK_THROWS_WITH(with({"a=angel"}), Says("did you mean 'angle'"));
  CHECK_THROWS_WITH(with({"a=9"}), Says("from 1 to 5"));
  CHECK_THROWS_WITH(with({"a=v"}), Says("column 3") && Says("column 4"));
  CHECK_THROWS_WITH(with({"a=angle:furlongs"}), Says("furlongs"));
  CHECK_THROWS_WITH(with({"a=note"}), Says("holds no numbers"));
  CHECK_THROWS_WITH(with({"a/b=angle"}), Says("cannot name a channel"));
  CHECK_THROWS_WITH(with({"a=angle", "a=3"}), Says("taken"));
}

TEST_CASE("A cell that is no number becomes a gap") {
  const std::string cell = GENERATE(as<std::string>(), "", "NaN", "n/a", "#DIV/0!", "inf", "1e999", "about 4",
                                    "4..0", "0x10", "4abc");
  CAPTURE(cell);
  const auto imported = import_one("t,x,y\n0,1.5,7\n1," + cell + ",8\n2,3.5,9\n");
  CHECK(std::isnan(imported.run.channels.at(0).values.at(1)));
  CHECK(imported.run.channels.at(1).values == Values{7, 8, 9});
  if (cell.find('4') != std::string::npos) CHECK_THAT(notes_of(imported), Says("line 3: '" + cell));
}

TEST_CASE("Two rows that ran together are dropped") {
  const auto imported = import_one("t,x\n" + ramp(0, 50) + "50,151,102\n" + ramp(52, 99));
  CHECK(imported.run.time.at(50) == 52);
  CHECK_THAT(notes_of(imported), Says("line 52"));
}

TEST_CASE("Random tables come back bit for bit in every dialect") {
  std::mt19937_64 random(7);
  for (int trial = 0; trial < 60; ++trial) {
    const std::string delimiter = Names{",", ";", "\t", " ", ", "}[random() % 5];
    const std::string end = Names{"\n", "\r\n", "\r"}[random() % 3];
    const bool comma = delimiter[0] != ',' && random() % 2 == 0;
    const std::size_t rows =
        trial == 0 ? 120000 : 2 + random() % 30;  // The first is longer than the reader's window.
    std::vector<Values> columns(trial == 0 ? 2 : 1 + random() % 4);
    std::string text;
    for (std::size_t row = 0; row < rows; ++row) {
      text += fmt::format("{:.2f}", 0.25 * static_cast<double>(row));
      for (Values& column : columns) {
        column.push_back(
            std::ldexp(std::normal_distribution<>()(random), static_cast<int>(random() % 80) - 40));
        text += delimiter + fmt::format("{}", column.back());
      }
      text += end;
    }
    if (comma) std::ranges::replace(text, '.', ',');
    CAPTURE(trial, text.substr(0, 300));
    const auto imported = import_one(text);
    REQUIRE(imported.run.channels.size() == columns.size());
    CHECK(imported.run.time.back() == 0.25 * static_cast<double>(rows - 1));
    CHECK(imported.run.source_hash == text::sha256(text));
    for (std::size_t index = 0; index < columns.size(); ++index)
      CHECK((imported.run.channels[index].values == columns[index]));
  }
}

TEST_CASE("SHA-256 gives the digest of FIPS 180") {
  CHECK(text::sha256("abc") == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

}  // namespace uq::test
