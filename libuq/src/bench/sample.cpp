#include "bench/sample.hpp"

#include <algorithm>
#include <array>

#include "bench/rows.hpp"

namespace uq::bench {
namespace {

/// In the order of preference: a file with tabs or semicolons may have commas in its numbers, but not the
/// reverse.
constexpr std::array delimiters{'\t', ';', '|', ',', ' '};

constexpr std::size_t most_sample_rows = 20000;

/// Enough to outnumber any preamble that looks like a table.
constexpr std::size_t enough_numeric_rows = 400;

/// Whether a cell is numbers that another delimiter would part.
bool is_glued(std::string_view cell, CellKind kind, char delimiter) {
  if (cell.find_first_not_of("0123456789eE+-.,;| \t") != std::string_view::npos || !has_digit(cell))
    return false;
  if (delimiter == ',')
    return kind != CellKind::stamp && cell.find_first_of(";| \t") != std::string_view::npos;
  return !is_value(kind) && cell.find_first_of(",;| \t") != std::string_view::npos;
}

/// Lines from all over the start of the log that have a digit and are no comments.
std::vector<std::string_view> lines_to_judge(std::string_view head) {
  constexpr std::size_t wanted = 40;
  std::vector<std::string_view> lines;
  for (std::size_t count = 0; !head.empty() && count < most_sample_rows; ++count) {
    const std::string_view line = head.substr(0, head.find('\n'));
    head.remove_prefix(std::min(line.size() + 1, head.size()));
    if (has_digit(line) && !line.starts_with('#') && !line.starts_with('%')) lines.push_back(line);
  }
  std::vector<std::string_view> spread;
  const std::size_t count = std::min(wanted, lines.size());
  spread.reserve(count);
  for (std::size_t i = 0; i < count; ++i) spread.push_back(lines[i * lines.size() / count]);
  return spread;
}

struct Votes {
  std::size_t tables = 0;   // Lines that it parts cleanly into several cells, with a value among them.
  std::size_t columns = 0;  // Lines that it leaves as one value.
};

Votes count_votes(const std::vector<std::string_view>& lines, char delimiter) {
  constexpr std::size_t most_cells = 50;
  Splitter splitter(delimiter);
  Votes votes;
  for (const std::string_view line : lines) {
    const Row& row = splitter.first_row(line);
    bool valued = false;
    bool glued = false;
    for (std::size_t column = 0; column < std::min(row.cells.size(), most_cells) && !glued; ++column) {
      const CellKind kind = kind_of(row.cells[column]);
      valued = valued || is_value(kind);
      glued = is_glued(row.cells[column], kind, delimiter);
    }
    if (valued && !glued) ++(row.cells.size() > 1 ? votes.tables : votes.columns);
  }
  return votes;
}

char find_delimiter(std::string_view head, std::optional<char> stated_decimal) {
  const std::vector<std::string_view> lines = lines_to_judge(head);
  std::array<Votes, delimiters.size()> votes;
  for (std::size_t i = 0; i < votes.size(); ++i) {
    // A comma can be both the delimiter and the decimal mark only where the numbers are quoted.
    const bool ruled_out = delimiters[i] == ',' && stated_decimal == ',' && !lines.empty() &&
                           lines.back().find('"') == std::string_view::npos;
    if (!ruled_out) votes[i] = count_votes(lines, delimiters[i]);
  }
  const std::size_t most = std::ranges::max(votes, {}, &Votes::tables).tables;
  const auto single = std::ranges::max_element(votes, {}, &Votes::columns);
  if (2 * most <= single->columns) return delimiters[single - votes.begin()];
  const auto chosen =
      std::ranges::find_if(votes, [&](const Votes& one) { return 3 * one.tables >= 2 * most; });
  return delimiters[chosen - votes.begin()];
}

void set_cells(SampleRow& row, std::vector<std::string> cells) {
  row.cells = std::move(cells);
  row.kinds.clear();
  for (const std::string& cell : row.cells) row.kinds.push_back(kind_of(cell));
}

std::vector<std::string> cells_of(std::string_view line, char delimiter) {
  Splitter splitter(delimiter);
  const Row& row = splitter.first_row(line);
  return {row.cells.begin(), row.cells.end()};
}

/// Joins words again where they are one label: "x (m / s)", "x / m".
std::vector<std::string> join_units(const std::vector<std::string>& words) {
  std::vector<std::string> labels;
  std::ptrdiff_t open = 0;
  for (const std::string& word : words) {
    const bool continues =
        open > 0 || word.starts_with('(') || word.starts_with('[') || word.starts_with('/');
    if (!labels.empty() && (continues || labels.back().ends_with('/'))) {
      labels.back() += ' ' + word;
    } else {
      labels.push_back(word);
    }
    open += std::ranges::count_if(word, [](char c) { return c == '(' || c == '['; }) -
            std::ranges::count_if(word, [](char c) { return c == ')' || c == ']'; });
  }
  return labels;
}

/// Parts a line at tabs and at two or more spaces, or else after each closing bracket.
std::vector<std::string> split_phrases(std::string_view line, bool at_brackets) {
  std::string marked(line);
  for (std::size_t i = 1; i < marked.size(); ++i) {
    const char before = line[i - 1];
    if (line[i] == ' ' && (at_brackets ? before == ')' || before == ']' : before == ' ')) marked[i] = '\t';
  }
  std::vector<std::string> cells = cells_of(marked, '\t');
  std::erase(cells, "");
  return cells;
}

}  // namespace

Sample take_sample(std::string_view head, std::optional<char> stated_decimal) {
  Sample sample{find_delimiter(head, stated_decimal)};
  Splitter splitter(sample.delimiter);
  std::size_t numeric_rows = 0;
  int line = 1;
  while (sample.bytes < head.size() && sample.rows.size() < most_sample_rows &&
         numeric_rows < enough_numeric_rows) {
    const Row& row = splitter.first_row(head.substr(sample.bytes));
    if (!row.cells.empty()) {
      SampleRow& kept = sample.rows.emplace_back(
          SampleRow{.text = row.text, .offset = sample.bytes, .line = line, .comment = row.comment});
      set_cells(kept, {row.cells.begin(), row.cells.end()});
      const auto values = std::ranges::count_if(kept.kinds, is_value);
      const bool setting = kept.kind(0) == CellKind::text && values < 2;  // "Gain, 2"
      if (!row.comment && values > 0 && !setting) ++numeric_rows;
    }
    sample.bytes += row.bytes;
    line += row.lines;
  }
  return sample;
}

SampleRow as_header(const SampleRow& row, char delimiter, std::size_t width) {
  if (row.cells.size() == width || (delimiter != ' ' && !row.comment && row.cells.size() > 1)) return row;
  std::string_view line = row.text;
  if (const std::size_t colon = line.find(": "); row.comment && colon < trimmed(line).find(' ') + 2) {
    line.remove_prefix(colon + 2);  // "# Columns: t x"
  }
  std::vector<std::vector<std::string>> ways{cells_of(line, delimiter)};
  if (delimiter == ' ' || row.comment) {
    ways.insert(ways.end(), {split_phrases(line, false), cells_of(line, ','), cells_of(line, ';'),
                             join_units(cells_of(line, ' ')), split_phrases(line, true)});
  }
  SampleRow header = row;
  const auto fitting = std::ranges::find(ways, width, &std::vector<std::string>::size);
  if (fitting != ways.end()) set_cells(header, std::move(*fitting));
  return header;
}

}  // namespace uq::bench
