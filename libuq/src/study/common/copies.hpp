#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bench/recording.hpp"

// Logs with the same numbers are one run, however often they were imported.
namespace uq::study {

/// The `wanted` ones of the runs, but only the longest of those with the same numbers, and the first if they
/// are as long. It has the others, wanted or not, as its `copies`.
std::vector<bench::Recording> without_copies(std::span<const bench::Recording> runs,
                                             const std::vector<bool>& wanted);

/// A warning, if any of these runs has copies.
std::optional<std::string> copies_warning(std::span<const bench::Recording> runs);

}  // namespace uq::study
