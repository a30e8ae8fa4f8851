#include "bench/cells.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "bench/labels.hpp"
#include "bench/rows.hpp"
#include "bench/stamps.hpp"

namespace uq::bench {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool marks_a_gap(std::string_view cell) {
  constexpr std::array<std::string_view, 14> words{
      "nan", "na", "n/a", "n.a.", "null", "none", "nil", "inf", "ovf", "infinity", "?", "", "nan(ind)", "--"};
  if (cell.starts_with('#'))
    return cell.ends_with('!') || cell.ends_with('?') || cell == "#N/A";  // A spreadsheet's
  if (cell.starts_with('-') || cell.starts_with('+')) cell.remove_prefix(1);
  return cell == "-" || std::ranges::any_of(words, [&](std::string_view word) {
           return std::ranges::equal(cell, word, {},
                                     [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; });
         });
}

/// The length of the mark between thousands that `text` starts with, or 0.
std::size_t group_mark(std::string_view text, char decimal) {
  const std::string_view other = decimal == '.' ? "," : ".";
  for (const std::string_view mark : std::array<std::string_view, 5>{other, " ", "'", "\u00A0", "\u202F"}) {
    const std::string_view after = text.substr(std::min(mark.size(), text.size()), 4);
    if (text.starts_with(mark) && std::ranges::find_if_not(after, is_digit) - after.begin() == 3)
      return mark.size();
  }
  return 0;
}

/// In UTF-8, the full-width forms of ' ' to '_' are these two bytes, then the character plus 0x60.
constexpr std::string_view full_width_lead = "\xEF\xBC";

std::string narrowed(std::string_view cell) {
  std::string narrow;
  while (!cell.empty()) {
    const bool wide = cell.size() > 2 && cell.starts_with(full_width_lead);
    narrow += wide ? static_cast<char>(cell[2] - 0x60) : cell[0];
    cell.remove_prefix(wide ? 3 : 1);
  }
  return narrow;
}

struct Reading {
  std::optional<double> value;
  bool grouped = false;
  std::string_view unit;
};

/// Reads what people type and Fortran prints, by writing it again as a plain number.
Reading read_typed(std::string_view cell, char decimal) {
  std::string plain;
  const auto take_digits = [&] {
    const auto count = static_cast<std::size_t>(std::ranges::find_if_not(cell, is_digit) - cell.begin());
    plain += cell.substr(0, count);
    cell.remove_prefix(count);
    return count;
  };
  for (const std::string_view sign : {"-", "\u2212", "+"}) {
    if (!cell.starts_with(sign)) continue;
    plain = sign == "+" ? "" : "-";
    cell.remove_prefix(sign.size());
    break;
  }
  Reading reading;
  const bool leading_zero = cell.starts_with('0');
  if (const std::size_t count = take_digits(); count >= 1 && count <= 3 && !leading_zero) {
    while (const std::size_t mark = group_mark(cell, decimal)) {
      cell.remove_prefix(mark);
      take_digits();
      reading.grouped = true;
    }
  }
  if (cell.starts_with(decimal)) {
    plain += '.';
    cell.remove_prefix(1);
    if (take_digits() == 0 && decimal == ',') return {};
  }
  const std::size_t exponent = cell.size() > 2 && (cell[1] == '-' || cell[1] == '+') ? 2 : 1;
  if (cell.size() > exponent && std::string_view("eEdD").find(cell[0]) != std::string_view::npos &&
      is_digit(cell[exponent])) {
    plain += cell[1] == '-' ? "e-" : "e";
    cell.remove_prefix(exponent);
    take_digits();
  }
  double value = 0;
  reading.unit = trimmed(cell);
  if (!read_plain_number(plain, '.', value) || (!reading.unit.empty() && !is_unit_after_number(reading.unit)))
    return {};
  reading.value = value;
  return reading;
}

}  // namespace

bool read_plain_number(std::string_view cell, char decimal, double& value) {
  const char* end = cell.data() + cell.size();
  const char* begin = cell.data() + (cell.size() > 1 && cell[0] == '+' && cell[1] != '-' ? 1 : 0);
  const auto result = fast_float::from_chars_advanced(
      begin, end, value, fast_float::parse_options(fast_float::chars_format::general, decimal));
  return result.ec == std::errc() && result.ptr == end && std::isfinite(value);
}

bool has_digit(std::string_view text) { return std::ranges::any_of(text, is_digit); }

Spelling spelling_of(std::string_view cell) {
  constexpr std::size_t longest_number = 400;
  if (cell.starts_with(full_width_lead) && cell.size() <= longest_number) {
    const std::string narrow = narrowed(cell);
    const Spelling spelling = narrow.starts_with(full_width_lead) ? Spelling() : spelling_of(narrow);
    return spelling.unit.empty() ? Spelling{spelling.with_point, spelling.with_comma, spelling.grouped}
                                 : Spelling();
  }
  if (cell.size() > longest_number || !has_digit(cell)) return {};
  // Nearly every cell is a plain number whose point cannot be a mark between thousands.
  if (double value = 0; read_plain_number(cell, '.', value)) {
    const std::size_t point = cell.find('.');
    if (point == std::string_view::npos) return {value, value};
    if (point + 4 != cell.size()) return {value};
  }
  const Reading point = read_typed(cell, '.');
  const Reading comma = read_typed(cell, ',');
  return {point.value, comma.value,
          (point.grouped || !point.value) && (comma.grouped || !comma.value) && (point.value || comma.value),
          point.value ? point.unit : comma.unit};
}

CellKind kind_of(std::string_view cell) {
  if (cell.empty()) return CellKind::empty;
  if (looks_like_stamp(cell)) return CellKind::stamp;
  if (spelling_of(cell).number()) return CellKind::number;
  return marks_a_gap(cell) ? CellKind::missing : CellKind::text;
}

void NumberEvidence::add(const Spelling& spelling) {
  if (const auto mark = spelling.proves()) ++(*mark == '.' ? points : commas);
  grouped = grouped || spelling.grouped;
}

std::optional<char> NumberEvidence::decimal() const {
  if (points + commas == 0) return std::nullopt;
  return points >= commas ? '.' : ',';
}

NumberReader::NumberReader(const NumberEvidence& column, const NumberEvidence& log,
                           std::optional<char> stated_decimal, std::string unit)
    : decimal_(stated_decimal.value_or(column.decimal().value_or(log.decimal().value_or('.')))),
      settled_(stated_decimal || column.decimal()),
      grouped_(stated_decimal || column.grouped),
      unit_(std::move(unit)) {}

NumberReader::Outcome NumberReader::read_unusual(std::string_view cell, double& value) {
  if (marks_a_gap(cell)) return Outcome::gap;
  const Spelling spelling = spelling_of(cell);
  if (!spelling.number() || (!spelling.unit.empty() && spelling.unit != unit_)) return Outcome::unreadable;
  if (const auto mark = spelling.proves(); mark && !settled_) {
    decimal_ = *mark;
    settled_ = true;
  }
  if (!spelling.with(decimal_)) return Outcome::unreadable;
  if (spelling.ambiguous() && cell.find(decimal_) == std::string_view::npos && !grouped_)
    return Outcome::ambiguous;
  grouped_ = grouped_ || spelling.grouped;
  value = *spelling.with(decimal_);
  return Outcome::number;
}

}  // namespace uq::bench
