// Any text is a unit, a quantity or an `InputError`, and what is accepted is finite and has an SI spelling.
// Sources: units/*.cpp text/error.cpp text/suggest.cpp

#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "units/units.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace uq::units;
  const std::string_view text{reinterpret_cast<const char*>(data), size};
  try {
    const Unit unit = parse_unit(text, {});
    if (!(unit.scale > 0) || !std::isfinite(unit.scale) || unit.si().scale != 1) std::abort();
  } catch (const uq::InputError&) {
    if (find_unit(text)) std::abort();
  }
  try {
    if (!std::isfinite(parse_quantity(text, {}).value)) std::abort();
  } catch (const uq::InputError&) {
    if (find_quantity(text)) std::abort();
  }
  return 0;
}
