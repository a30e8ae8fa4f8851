#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bench/recording.hpp"

// Names and units as people write them above a column.
namespace uq::bench {

/// A unit, perhaps in brackets or spelt out. The column's `name` tells what "g" and "C" mean.
std::optional<units::Unit> find_log_unit(std::string_view text, std::string_view name = {});

/// Whether this can be the end of a cell such as "12.5 V".
bool is_unit_after_number(std::string_view text);

struct Label {
  std::string name;
  std::optional<units::Unit> unit;
};

/// Parts "x (m)", "x [m]" and "x/m". Brackets that hold no unit stay in the name.
Label read_label(std::string_view label);

/// Whether a column with this label holds the time, as far as the label says.
bool names_time(const Label& label);

/// The unit that a name such as "time_ms" or "millis" ends with.
std::optional<units::Unit> time_unit_in_name(std::string_view name);

/// A name that an expression can use: letters, digits and underscores. Empty if there are none.
std::string identifier(std::string_view name);

/// A name's letters and digits in lower case, for matching it however it is spaced.
std::string folded(std::string_view name);

inline constexpr std::string_view damaged_character = "\uFFFD";

/// Valid UTF-8 without control characters, and so safe to print or store.
std::string printable(std::string_view text);

/// In single quotes, and cut short if long.
std::string in_quotes(std::string_view text);

/// Converts values that are in `unit`, and gives the channel the SI unit. Infinities become gaps.
void convert_to_si(Channel& channel, const std::optional<units::Unit>& unit);

}  // namespace uq::bench
