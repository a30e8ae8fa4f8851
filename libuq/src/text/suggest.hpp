#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace uq::text {

/// The remedy for an unknown name: "did you mean 'x'?" if one of `known` is close, else a list of the first
/// few.
std::string suggest(std::string_view name, const std::vector<std::string>& known);

}  // namespace uq::text
