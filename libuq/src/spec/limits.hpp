#pragma once

#include <cstddef>
#include <cstdint>

// The limits on a file. docs/files.md lists them.
namespace uq::spec {

inline constexpr std::size_t most_file_bytes = std::size_t{4} << 20;
inline constexpr std::size_t most_samples_bytes = std::size_t{256} << 20;
inline constexpr std::size_t most_files = 32;        // In one chain of `model =`.
inline constexpr int most_nesting = 16;              // Of tables and lists.
inline constexpr std::size_t most_entries = 20'000;  // In one table.
inline constexpr std::size_t most_drawn = 2'000;
inline constexpr std::size_t most_variants = 200;  // And as many suspects and setups.
inline constexpr std::int64_t most_machines = 1'000'000'000;
inline constexpr std::int64_t most_runs = 100'000;  // Of one machine.
inline constexpr std::int64_t most_grid_points = 1'000'000;

}  // namespace uq::spec
