#pragma once

#include <optional>
#include <string>

#include "study/common/prepared.hpp"

// A long stretch without rows, in a log that is otherwise even, says no more than blank cells would.
namespace uq::study {

/// The log with a blank row in each pause. Nothing if it has none.
std::optional<bench::Recording> with_pauses_blank(const bench::Recording& log);

std::optional<std::string> pause_warning(const Prepared& prepared);

}  // namespace uq::study
