#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// What one cell of a log holds.
namespace uq::bench {

/// A finite number as a program prints it, with this decimal mark, and nothing else.
bool read_plain_number(std::string_view cell, char decimal, double& value);

/// The ways in which a cell reads as a number. "1,234" has two, and "12" the same one twice.
struct Spelling {
  std::optional<double> with_point;  // If '.' is the decimal mark.
  std::optional<double> with_comma;
  bool grouped = false;   // Its thousands are marked in a way that nothing else explains.
  std::string_view unit;  // Typed after it.

  [[nodiscard]] bool number() const { return with_point || with_comma; }
  [[nodiscard]] bool ambiguous() const { return with_point && with_comma && *with_point != *with_comma; }
  [[nodiscard]] const std::optional<double>& with(char decimal) const {
    return decimal == ',' ? with_comma : with_point;
  }
  /// The decimal mark that it proves, if any.
  [[nodiscard]] std::optional<char> proves() const {
    if (with_point.has_value() == with_comma.has_value()) return std::nullopt;
    return with_point ? '.' : ',';
  }
};

Spelling spelling_of(std::string_view cell);

enum class CellKind : std::uint8_t {
  empty,
  missing,  // "NaN", "n/a", "#DIV/0!"
  number,
  stamp,  // A date, a time of day, or both.
  text,
};

CellKind kind_of(std::string_view cell);

inline bool is_value(CellKind kind) { return kind == CellKind::number || kind == CellKind::stamp; }

bool has_digit(std::string_view text);

/// What some cells prove about the way that their numbers are written.
struct NumberEvidence {
  void add(const Spelling& spelling);
  /// The decimal mark that most of them prove.
  [[nodiscard]] std::optional<char> decimal() const;

  std::size_t points = 0;
  std::size_t commas = 0;
  bool grouped = false;
};

/// Reads the numbers of one column.
class NumberReader {
 public:
  enum class Outcome : std::uint8_t { number, gap, unreadable, ambiguous };

  NumberReader() = default;
  /// `unit` may follow each number.
  NumberReader(const NumberEvidence& column, const NumberEvidence& log, std::optional<char> stated_decimal,
               std::string unit);

  Outcome read(std::string_view cell, double& value) {
    if (cell.empty()) return Outcome::gap;
    return read_plain_number(cell, decimal_, value) ? Outcome::number : read_unusual(cell, value);
  }

  [[nodiscard]] char decimal() const { return decimal_; }

 private:
  Outcome read_unusual(std::string_view cell, double& value);

  char decimal_ = '.';
  bool settled_ = false;  // By the user, or by the column's own cells.
  bool grouped_ = false;  // Likewise, for whether the other mark sets off thousands.
  std::string unit_;
};

}  // namespace uq::bench
