#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bench/recording.hpp"

// Synthetic rigs whose truth is known, made without any of uq's solver, measures or noise.
namespace uq::test {

enum class Plant : std::uint8_t { spring, lag, growth };
enum class Sensor : std::uint8_t { clean, white, coloured, rounded, coarse, jittered };
enum class Pairing : std::uint8_t { unpaired, paired, replayed };

inline constexpr std::array plant_names{"spring", "lag", "growth"};
inline constexpr std::array sensor_names{"clean", "white", "coloured", "rounded", "coarse", "jittered"};
inline constexpr std::array pairing_names{"unpaired", "paired", "replayed"};
inline constexpr std::array measure_names{"average", "power",     "peak",     "trough",
                                          "last",    "rise_time", "crossings"};

using Measures = std::array<double, measure_names.size()>;

struct Cell {
  Plant plant = Plant::spring;
  Sensor sensor = Sensor::clean;
  int runs = 1;
  Pairing pairing = Pairing::unpaired;

  [[nodiscard]] std::string name() const;
};

/// Every combination, with 1, 3 and 10 runs.
std::vector<Cell> all_cells();

/// The file that a user would write, with every setting left to uq.
std::string study_of(const Cell& cell, std::uint64_t seed);

/// By what factors a rig's parameters differ from the model's, beyond its margins.
struct Fault {
  double gain = 1;
  double rate = 1;
};

/// The logs of one rig, which is drawn from the model's margins.
std::vector<bench::Recording> logs_of(const Cell& cell, std::uint64_t seed, const Fault& fault = {});

/// Over sound rigs, of the mean of their logs less what the nominal machine predicts.
Measures offset_sds(const Cell& cell);

/// The least fault that moves the offset of this rig by six times `sd`, in the given
/// direction if that can be done. Nothing if no fault of up to 50 % does. It is sized for the one rig, as a
/// count or a minimum responds in some rigs and not in others.
std::optional<Fault> six_sds_off(const Cell& cell, std::uint64_t seed, std::size_t measure, double sd,
                                 bool upward);

}  // namespace uq::test
