#include "bench/stamps.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <ctime>

#include "bench/cells.hpp"
#include "bench/rows.hpp"

namespace uq::bench {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

std::size_t digits_at(std::string_view text, std::size_t from) {
  return from >= text.size() ? 0 : std::min(text.find_first_not_of(decimal_digits, from), text.size()) - from;
}

bool read_seconds(std::string_view text, double& seconds) {
  return (read_plain_number(text, '.', seconds) || read_plain_number(text, ',', seconds)) && seconds < 61;
}

bool parse_whole(const std::string& text, const char* format, std::tm& fields) {
  fields = {};
  const char* end = strptime(text.c_str(), format, &fields);
  return end == text.c_str() + text.size();
}

std::optional<std::int64_t> seconds_at_date(const std::string& date) {
  std::tm fields{};
  const bool year_first = digits_at(date, 0) == 4;
  const bool known = year_first
                         ? parse_whole(date, "%Y-%m-%d", fields) || parse_whole(date, "%Y/%m/%d", fields)
                         : parse_whole(date, "%d.%m.%Y", fields);
  const auto day = std::chrono::year(fields.tm_year + 1900) / (fields.tm_mon + 1) / fields.tm_mday;
  if (!known || !day.ok()) return std::nullopt;
  return std::chrono::sys_seconds(std::chrono::sys_days(day)).time_since_epoch().count();
}

}  // namespace

bool looks_like_stamp(std::string_view cell) {
  const std::size_t first = digits_at(cell, 0);
  if (first == 0 || first > 4 || first == cell.size()) return false;
  const char mark = cell[first];
  const std::size_t second = digits_at(cell, first + 1);
  if (mark == ':') return second == 2;
  const std::size_t end = first + 1 + second;
  if ((mark != '-' && mark != '/' && mark != '.') || second == 0 || second > 2 || end >= cell.size())
    return false;
  const std::size_t third = digits_at(cell, end + 1);
  return cell[end] == mark && (first == 4 ? third > 0 : third == 4 || (third == 2 && mark != '.'));
}

Stamp split_number(std::string_view cell, char decimal, double value) {
  Stamp stamp;
  const char* end = cell.data() + cell.size();
  const auto [rest, error] = std::from_chars(cell.data(), cell.data() + cell.size(), stamp.whole);
  if (error == std::errc() && value > 0) {
    const std::string_view fraction(rest, end);
    if (fraction.empty()) return stamp;
    const bool digits_only = fraction.front() == decimal && digits_at(fraction, 1) + 1 == fraction.size();
    if (digits_only && read_plain_number(fraction, decimal, stamp.fraction)) return stamp;
  }
  constexpr double largest = 9e18;
  const double whole = std::trunc(std::clamp(value, -largest, largest));
  return {static_cast<std::int64_t>(whole), value - whole};
}

std::optional<Stamp> DateReader::read(std::string_view cell) {
  const std::size_t colon = cell.find(':');
  const std::size_t minute_end =
      colon == std::string_view::npos ? cell.size() : std::min(colon + 3, cell.size());
  std::string_view zone = cell.substr(minute_end);
  double seconds = 0;
  if (zone.starts_with(':')) {
    const std::size_t end = std::min(zone.find_first_not_of("0123456789.,", 1), zone.size());
    if (!read_seconds(zone.substr(1, end - 1), seconds)) return std::nullopt;
    zone.remove_prefix(end);
  } else if (colon <= 2) {
    // Only a fraction tells minutes and seconds from hours and minutes.
    double minutes = 0;
    if (zone.empty() || !read_plain_number(cell.substr(0, colon), '.', minutes) ||
        !read_seconds(cell.substr(colon + 1), seconds)) {
      return std::nullopt;
    }
    return Stamp{60 * static_cast<std::int64_t>(minutes), seconds};
  }
  if (cell.substr(0, minute_end) != minute_text_ || zone != zone_text_) {
    minute_text_ = cell.substr(0, minute_end);
    zone_text_ = zone;
    minute_ = read_minute(minute_text_, trimmed(zone));
  }
  if (!minute_) return std::nullopt;
  return Stamp{*minute_, seconds};
}

std::optional<std::int64_t> DateReader::read_minute(std::string_view minute, std::string_view zone) {
  constexpr std::int64_t day = std::int64_t{24} * 3600;
  if (minute.find(':') == std::string_view::npos) return seconds_at_date(std::string(minute));
  const std::size_t split = minute.find_last_of("T ");
  const bool dated = split != std::string_view::npos;
  const bool twelve_hours = zone == "AM" || zone == "PM";
  std::string clock(minute.substr(dated ? split + 1 : 0));
  if (zone != "UTC") clock += zone;
  std::tm fields{};
  if (!parse_whole(clock,
                   twelve_hours                    ? "%I:%M%p"
                   : zone.empty() || zone == "UTC" ? "%H:%M"
                                                   : "%H:%M%z",
                   fields)) {
    return std::nullopt;
  }
  if (!dated && hour_ == 23 && fields.tm_hour == 0) ++midnights_;
  hour_ = fields.tm_hour;
  const auto midnight =
      dated ? seconds_at_date(std::string(trimmed(minute.substr(0, split)))) : midnights_ * day;
  if (!midnight) return std::nullopt;
  return *midnight + fields.tm_hour * 3600 + fields.tm_min * 60 - fields.tm_gmtoff;
}

}  // namespace uq::bench
