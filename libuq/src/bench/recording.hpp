#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "units/units.hpp"

namespace uq::bench {

struct Channel {
  std::string name;
  std::vector<double> values;       // SI, one a row; NaN is a gap.
  std::optional<units::Unit> unit;  // An SI unit; nothing if the log gave none.
  double offset = 0;                // What was added to make it SI: 273.15 for a log in Celsius.
};

/// When a log's rows were sampled, in a model that has ticks. A file can state the first two.
enum class Sampled : std::uint8_t {
  on_ticks,
  at_stamps,
  on_ticks_if_near,  // On the ticks if its stamps scatter about them.
  unknown,           // On the ticks only if that hardly moves a stamp.
};

/// Another of the bench's logs that has the same numbers.
struct Copy {
  std::string name;
  double later = 0;  // By how much its time is ahead, in seconds.
};

/// One run of a rig.
struct Recording {
  std::string name;
  std::vector<double> time;  // Seconds, increasing. Empty for the table of a static model.
  std::vector<Channel> channels;
  std::string source;       // The log's file name, if known.
  std::string source_hash;  // Its SHA-256, in hex.
  std::string table;        // If it is one row of a static model's table: that table's name.
  // These two are set once a setup has chosen it.
  std::vector<Copy> copies;
  Sampled sampled = Sampled::unknown;

  /// The name by which the bench knows it.
  [[nodiscard]] const std::string& stored_name() const { return table.empty() ? name : table; }
  /// If `other` names this log or a copy of it: by how much that one's time is ahead.
  [[nodiscard]] std::optional<double> time_ahead_in(const std::string& other) const {
    if (other == name || other == stored_name()) return 0;
    const auto copy = std::ranges::find(copies, other, &Copy::name);
    return copy == copies.end() ? std::nullopt : std::optional(copy->later);
  }

  /// Every `stride`th sample from number `phase`, and both ends.
  [[nodiscard]] Recording thinned(std::size_t stride, std::size_t phase) const {
    const auto thin = [=](std::vector<double>& values) {
      std::size_t kept = 0;
      for (std::size_t i = 0; i < values.size(); ++i) {
        if (i % stride == phase || i == 0 || i + 1 == values.size()) values[kept++] = values[i];
      }
      values.resize(kept);
    };
    Recording thinner = *this;
    thin(thinner.time);
    for (Channel& channel : thinner.channels) thin(channel.values);
    return thinner;
  }

  [[nodiscard]] std::size_t rows() const {
    std::size_t most = time.size();
    for (const Channel& channel : channels) {
      if (time.empty() && channel.values.size() > most) most = channel.values.size();
    }
    return most;
  }
};

}  // namespace uq::bench
