#pragma once

#include <CLI/CLI.hpp>

#include "bench/import.hpp"

namespace uq::cli {

/// The flags that say how to read a log. `options` must outlive the parse.
void add_log_options(CLI::App& parser, bench::ImportOptions& options);

}  // namespace uq::cli
