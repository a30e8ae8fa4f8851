#include "bench/rows.hpp"

#include <csv.h>

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cmath>

namespace uq::bench {

Splitter::Splitter(char delimiter) : delimiter_(delimiter), parser_(std::make_unique<csv_parser>()) {
  csv_init(parser_.get(), CSV_STRICT | CSV_STRICT_FINI | CSV_EMPTY_IS_NULL);
  csv_set_delim(parser_.get(), static_cast<unsigned char>(delimiter));
}

Splitter::~Splitter() { csv_free(parser_.get()); }

const Row& Splitter::first_row(std::string_view text) {
  const std::size_t length = text.find('\n');
  row_.ended = length != std::string_view::npos;
  row_.text = text.substr(0, length);
  row_.bytes = row_.text.size() + (row_.ended ? 1 : 0);
  row_.lines = 1;
  row_.decimal = 0;
  const std::string_view start = trimmed(row_.text);
  row_.comment = start.starts_with('#') || start.starts_with('%') || start.starts_with("//");
  if (row_.comment) row_.text = start.substr(std::min(start.find_first_not_of(start.front()), start.size()));

  // Quotes that follow no rule, such as the inch mark in 5" pipe, are ordinary characters.
  const bool quoted = row_.text.find('"') != std::string_view::npos &&
                      (split_quoted(row_.text) || (!row_.comment && split_over_lines(text)));
  if (!quoted) split_plain();
  while (!row_.cells.empty() && row_.cells.back().empty()) row_.cells.pop_back();
  return row_;
}

// Each number ends where its parser stops, so nothing has to search for delimiters.
[[gnu::flatten]] const Row* Splitter::row_of_numbers(std::string_view text, std::size_t width, char decimal) {
  const fast_float::parse_options format(fast_float::chars_format::general, decimal);
  const char* next = text.data();
  const char* const end = next + text.size();
  const auto skip_spaces = [&] {
    while (next != end && *next == ' ') ++next;
  };
  row_.cells.resize(width);
  row_.numbers.resize(width);
  for (std::size_t column = 0; column < width; ++column) {
    if (column > 0) {
      if (next == end || *next != delimiter_) return nullptr;
      ++next;
    }
    skip_spaces();
    double number = 0;
    const auto [after, error] = fast_float::from_chars_advanced(next, end, number, format);
    if (error != std::errc() || !std::isfinite(number)) return nullptr;
    row_.numbers[column] = number;
    row_.cells[column] = {next, after};
    next = after;
  }
  if (next != end && *next == delimiter_) ++next;
  if (next == end || *next != '\n') return nullptr;
  row_.text = text.substr(0, next - text.data());
  row_.bytes = row_.text.size() + 1;
  row_.lines = 1;
  row_.comment = false;
  row_.ended = true;
  row_.decimal = decimal;
  return &row_;
}

void Splitter::split_plain() {
  row_.cells.clear();
  std::string_view rest = row_.text;
  if (delimiter_ == ' ') {
    for (rest = trimmed(rest); !rest.empty(); rest = trimmed(rest.substr(row_.cells.back().size()))) {
      row_.cells.emplace_back(rest.begin(),
                              std::ranges::find_if(rest, [](char c) { return c == ' ' || c == '\t'; }));
    }
    return;
  }
  for (;;) {
    const std::size_t length = rest.find(delimiter_);
    const std::string_view cell = trimmed(rest.substr(0, length));
    row_.cells.emplace_back(cell.data(), cell.size());
    if (length == std::string_view::npos) return;
    rest.remove_prefix(length + 1);
  }
}

bool Splitter::split_quoted(std::string_view record) {
  const auto add_cell = [](void* characters, std::size_t size, void* splitter) {
    Splitter& self = *static_cast<Splitter*>(splitter);
    if (characters == nullptr && self.delimiter_ == ' ') return;
    if (size > 0) self.unquoted_.append(static_cast<const char*>(characters), size);
    self.ends_.push_back(self.unquoted_.size());
  };
  unquoted_.clear();
  ends_.clear();
  csv_set_opts(parser_.get(), CSV_STRICT | CSV_STRICT_FINI | CSV_EMPTY_IS_NULL);
  if (csv_parse(parser_.get(), record.data(), record.size(), add_cell, nullptr, this) != record.size() ||
      csv_fini(parser_.get(), add_cell, nullptr, this) != 0) {
    csv_set_opts(parser_.get(), 0);
    csv_fini(parser_.get(), nullptr, nullptr, nullptr);  // Readies it for the next row.
    return false;
  }
  row_.cells.clear();
  std::size_t begin = 0;
  for (const std::size_t end : ends_) {
    row_.cells.push_back(trimmed(std::string_view(unquoted_).substr(begin, end - begin)));
    begin = end;
  }
  return true;
}

/// A quoted cell may hold a few line ends. The limits keep a stray quote from swallowing rows.
bool Splitter::split_over_lines(std::string_view text) {
  constexpr int most_lines = 20;
  constexpr std::size_t most_bytes = 4096;
  auto quotes = std::ranges::count(row_.text, '"');
  if (quotes % 2 == 0) return false;
  std::size_t end = row_.text.size();
  const std::string_view near = text.substr(0, end + most_bytes);
  int lines = 1;
  for (; quotes % 2 != 0; ++lines) {
    if (lines == most_lines || end == near.size()) return false;
    const std::size_t next = std::min(near.find('\n', end + 1), near.size());
    quotes += std::ranges::count(near.substr(end, next - end), '"');
    end = next;
  }
  if ((end < text.size() && text[end] != '\n') || !split_quoted(text.substr(0, end))) return false;
  row_.text = text.substr(0, end);
  row_.ended = end < text.size();
  row_.bytes = end + (row_.ended ? 1 : 0);
  row_.lines = lines;
  return true;
}

}  // namespace uq::bench
