#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "units/units.hpp"

namespace uq::units {

/// One symbol or word, with any prefix: "mN", "Volts", "kOhm". The result has no `text`.
std::optional<Unit> find_name(std::string_view name);

/// For two units run together, as in "mNm" or "kgm", where the second starts; else 0.
/// A power that follows belongs to the second alone.
std::size_t seam(std::string_view name);

/// Candidates for a misspelt name.
std::vector<std::string> common_names();

}  // namespace uq::units
