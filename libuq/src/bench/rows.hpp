#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct csv_parser;

namespace uq::bench {

/// Without spaces, tabs or the zeros that pad a file.
inline std::string_view trimmed(std::string_view text) {
  const auto blank = [](char c) { return c <= ' ' && (c == ' ' || c == '\t' || c == '\0' || c == '\x1a'); };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

/// One record of a log. It refers to the text, and to the splitter, that it came from.
struct Row {
  std::string_view text;                // Without a comment's marker.
  std::vector<std::string_view> cells;  // Trimmed and unquoted, up to the last that is not empty.
  std::vector<double> numbers;          // Of every cell, if `Splitter::row_of_numbers` made the row.
  char decimal = 0;                     // That they were read with, or 0.
  std::size_t bytes = 0;                // With the line end.
  int lines = 1;                        // More if a quoted cell holds line ends.
  bool comment = false;
  bool ended = true;  // False for a last line with no line end.

  [[nodiscard]] std::string_view cell(std::size_t column) const {
    return column < cells.size() ? cells[column] : std::string_view();
  }
};

/// Cuts text into rows and cells. The delimiter ' ' stands for any run of spaces and tabs.
class Splitter {
 public:
  explicit Splitter(char delimiter);
  ~Splitter();

  /// The row that `text` starts with. It lasts until the next call.
  const Row& first_row(std::string_view text);

  /// The same, much sooner, if the row is just `width` plain numbers. Otherwise null.
  const Row* row_of_numbers(std::string_view text, std::size_t width, char decimal);

 private:
  void split_plain();
  bool split_quoted(std::string_view record);
  bool split_over_lines(std::string_view text);

  char delimiter_;
  Row row_;
  std::unique_ptr<csv_parser> parser_;
  std::string unquoted_;           // The cells of a row with quotes, end to end.
  std::vector<std::size_t> ends_;  // Of each, in that.
};

}  // namespace uq::bench
