#pragma once

#include <string>
#include <string_view>

#include "uq/error.hpp"

namespace uq::spec {

/// Throws `InputError` for the mistakes that toml++ 3.3 and 3.4 meet with undefined behaviour or unbounded
/// recursion: a sign beyond ASCII outside quotes, a header with no key, "}" in a list, a broken date, and a
/// key of many dots.
void screen_toml(std::string_view text, const std::string& file);

[[noreturn]] void refuse_nesting(const Location& where);

}  // namespace uq::spec
