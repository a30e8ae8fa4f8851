#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace uq::bench {

/// A time in two parts, so that the difference of two is exact however many digits they have.
struct Stamp {
  std::int64_t whole = 0;
  double fraction = 0;

  [[nodiscard]] double since(const Stamp& origin) const {
    // Unsigned, so that absurd stamps cannot overflow.
    const auto wholes = static_cast<std::uint64_t>(whole) - static_cast<std::uint64_t>(origin.whole);
    return static_cast<double>(static_cast<std::int64_t>(wholes)) + (fraction - origin.fraction);
  }
};

/// Whether it starts as a date or a time of day does, in any country's order.
bool looks_like_stamp(std::string_view cell);

/// A number's digits before and after its decimal mark. `value` is the number, and serves if it has an
/// exponent.
Stamp split_number(std::string_view cell, char decimal, double value);

/// Reads dates and times of day as seconds, without regard to this machine's time zone. The date may be
/// 2024-01-31, 2024/01/31 or 31.01.2024, and the time is 12:00, 12:00:00 or 12:00:00.5 with an optional
/// offset from UTC. A time with no date needs its seconds.
class DateReader {
 public:
  std::optional<Stamp> read(std::string_view cell);

 private:
  std::optional<std::int64_t> read_minute(std::string_view minute, std::string_view zone);

  // Many rows in turn share all but their seconds.
  std::string minute_text_;
  std::string zone_text_;
  std::optional<std::int64_t> minute_;
  std::int64_t midnights_ = 0;  // Passed, by times with no date.
  int hour_ = 0;
};

}  // namespace uq::bench
