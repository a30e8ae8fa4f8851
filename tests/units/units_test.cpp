#include "units/units.hpp"

#include <numbers>
#include <random>

#include "support/catch.hpp"

namespace {

using namespace uq::units;
constexpr double pi = std::numbers::pi;

Unit unit(std::string_view text) { return parse_unit(text, {"file.toml", 3}); }
double si(std::string_view text) { return parse_quantity(text, {"file.toml", 3}).value; }

}  // namespace

TEST_CASE("Units have their defined sizes") {
  struct Known {
    const char* text;
    double scale;
    const char* base;
  };
  // From the SI brochure and NIST SP 811, which gives seven digits.
  const Known known[] = {
      {"mN*m*s/rad", 1e-3, "kg*m^2/s"},
      {"N m", 1, "kg*m^2/s^2"},
      {"N·m", 1, "J"},
      {"Nm", 1, "J"},
      {"mNm", 1e-3, "J"},
      {"N-m", 1, "J"},
      {"N.m", 1, "J"},
      {"Nms/rad", 1, "J*s"},
      {"kgm^2", 1, "kg*m*m"},
      {"gcm2", 1e-7, "kg*m*m"},
      {"m/s²", 1, "N/kg"},
      {"m s⁻²", 1, "N/kg"},
      {"m s-2", 1, "N/kg"},
      {"m/s2", 1, "N/kg"},
      {"m/s**2", 1, "N/kg"},
      {"m^2.s", 1, "m*m*s"},
      {"1/A", 1, "A^-1"},
      {"/min", 1 / 60.0, "Hz"},
      {"µm", 1e-6, "m"},
      {"μm", 1e-6, "m"},
      {"um", 1e-6, "m"},
      {"kΩ", 1e3, "V/A"},
      {"MOhm", 1e6, "V/A"},
      {"Volt", 1, "W/A"},
      {"Newtons", 1, "kg*m/s^2"},
      {"milliseconds", 1e-3, "s"},
      {"msec", 1e-3, "s"},
      {"meters per second", 1, "m/s"},
      {"°", pi / 180, "1"},
      {"deg/s", pi / 180, "1/s"},
      {"rev/s", 2 * pi, "1/s"},
      {"RPM", pi / 30, "1/s"},
      {"kHz", 1e3, "1/s"},
      {"bar", 1e5, "N/m^2"},
      {"hPa", 100, "N/m^2"},
      {"psi", 6894.757, "Pa"},
      {"mL", 1e-6, "m^3"},
      {"day", 86400, "s"},
      {"year", 31557600, "s"},
      {"mph", 0.44704, "m/s"},
      {"lbf*ft", 1.355818, "J"},
      {"ft-lb", 1.355818, "J"},
      {"ft-lbf", 1.355818, "J"},
      {"oz-in", 7.061552e-3, "J"},
      {"hp", 745.6999, "W"},
      {"kWh", 3.6e6, "J"},
      {"mAh", 3.6, "A*s"},
      {"gal", 3.785412e-3, "m^3"},
      {"V/Hz^(1/2)", 1, "V*s^0.5"},
      {"W/(m*K)", 1, "W/m/K"},
      {"mg", 1e-6, "kg"},
      {"g0", 9.80665, "m/s^2"},
      {"%", 0.01, "1"},
  };
  for (const auto& [text, scale, base] : known) {
    CAPTURE(text);
    CHECK(unit(text).scale == Approx(scale).epsilon(5e-7));
    CHECK(unit(text).dimension == unit(base).dimension);
  }
}

TEST_CASE("Celsius is a temperature alone and a difference in a compound") {
  CHECK(si("37 °C") == Approx(310.15));
  CHECK(si("37 deg C") == Approx(310.15));
  CHECK(si("37 degrees Celsius") == Approx(310.15));
  CHECK(si("212 degF") == Approx(373.15));
  CHECK(si("2 degC/min") == Approx(2 / 60.0));
  CHECK(si("3 W/°C") == 3);
  CHECK(si("9 1/degF") == Approx(16.2));
}

TEST_CASE("Labels in a log's header are not taken for units") {
  for (const char* label :
       {"CH1", "ch1", "a",   "t",   "x",   "A0", "A1", "V2",  "T1",       "pH", "TC", "raw",
        "2",   "",    "avg", "max", "rms", "dB", "DC", "in2", "left arm", "m/", "(m", "1 m"}) {
    CAPTURE(label);
    CHECK_FALSE(find_unit(label));
  }
}

TEST_CASE("Quantities are read as people type them") {
  CHECK(si("2.5mm") == 0.0025);
  CHECK(si(" +1e3  g ") == 1);
  CHECK(si("\u22125\u00a0m") == -5);
  CHECK(si("5eV") == Approx(8.01088317e-19));
  CHECK(si(".5") == 0.5);
  CHECK_FALSE(parse_quantity("2 %", {}).unit.stated());
  CHECK(parse_quantity("2 rad", {}).unit.stated());
}

TEST_CASE("A bad quantity gets its place, cause and remedy") {
  CHECK_THROWS_WITH(si("2 newtn"), Says("file.toml:3") && Says("did you mean 'newton'"));
  CHECK_THROWS_WITH(si("2,5 m"), Says("decimal point"));
  CHECK_THROWS_WITH(si("1 000 m"), Says("no grouping"));
  CHECK_THROWS_WITH(si("5 ± 1 m"), Says("dist"));
  CHECK_THROWS_WITH(si("4 J/kg K"), Says("brackets"));
  for (const char* text : {"nan", "inf m", "1e999 m", "1e308 km", "m", "", "1/3", "1 m^", "1 km^100^100"}) {
    CAPTURE(text);
    CHECK_THROWS_AS(si(text), uq::InputError);
  }
  CHECK_THROWS_WITH(unit(std::string(100000, '(')), Says("characters long"));
}

TEST_CASE("A dimension's text reads back as itself") {
  CHECK(unit("J").dimension.text() == "N*m");
  CHECK(unit("ft/s^2").dimension.text() == "m/s^2");
  CHECK(unit("rpm").si().text == "rad/s");
  CHECK(unit("mJ").si().text == "J");
  CHECK(unit("degC").si().text == "K");
  std::mt19937 random{1};
  for (int trial = 0; trial < 300; ++trial) {
    Dimension dimension;
    for (double& power : dimension.powers) power = (static_cast<int>(random() % 13) - 6) / (1.0 + trial % 3);
    CAPTURE(dimension.text());
    const Unit read = unit(dimension.text());
    CHECK((read.dimension == dimension && read.scale == 1));
  }
}
