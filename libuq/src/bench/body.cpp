#include "bench/body.hpp"

#include <algorithm>
#include <map>

#include "bench/labels.hpp"

// The longest stretch of rows that have their values in the same columns is surely data. The table is that
// stretch and whatever continues it upwards, through gaps and a logger's stray messages, as far as a header.
namespace uq::bench {
namespace {

std::vector<std::size_t> value_columns(const SampleRow& row) {
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < row.kinds.size(); ++column) {
    if (is_value(row.kinds[column]) || row.kinds[column] == CellKind::missing) columns.push_back(column);
  }
  if (row.comment || std::ranges::none_of(row.kinds, is_value)) columns.clear();
  return columns;
}

Body longest_stretch(const Sample& sample) {
  Body best;
  Body stretch;
  std::size_t best_weight = 0;
  std::size_t weight = 0;
  for (std::size_t index = 0; index < sample.rows.size(); ++index) {
    const SampleRow& row = sample.rows[index];
    if (row.comment) continue;
    if (auto columns = value_columns(row); columns != stretch.numeric) {
      stretch = {index, std::move(columns), row.cells.size()};
      weight = 0;
    }
    // A row that starts with a word is more likely a setting than a sample.
    weight += stretch.numeric.size() * (row.kind(0) == CellKind::text ? 1 : 20);
    if (weight > 0 && weight >= best_weight) {
      best_weight = weight;
      if (best.first != stretch.first || best.numeric.empty()) best = stretch;
    }
  }
  return best;
}

/// Whether the rows above one that interrupts the table are more of the same table.
bool continues_above(const Sample& sample, const Body& body, std::size_t interruption) {
  constexpr std::size_t longest_interruption = 8;
  const auto& rows = sample.rows;
  for (std::size_t back = 1; back <= std::min(interruption, longest_interruption); ++back) {
    const std::size_t index = interruption - back;
    if (value_columns(rows[index]) != body.numeric || rows[index].cells.size() != body.width) continue;
    if (index > 0 && (value_columns(rows[index - 1]) == body.numeric || body.is_named_by(rows[index - 1])))
      return true;
    const auto above = spelling_of(rows[index].cell(body.numeric.front())).with_point;
    const auto below = spelling_of(rows[body.first].cell(body.numeric.front())).with_point;
    return above && below && *above < *below;
  }
  return false;
}

/// A logger that restarts, or LabVIEW at each segment, writes its header again. Gives the first such row.
std::size_t first_copy(const Sample& sample, const Body& body, std::size_t header) {
  for (std::size_t index = 0; index + 1 < header; ++index) {
    if (sample.rows[index].cells == sample.rows[header].cells && body.holds(sample.rows[index + 1]))
      return index;
  }
  return header;
}

/// Moves the start of the table up, and says whether it met a header.
bool extend_upwards(const Sample& sample, Body& body) {
  for (std::size_t index = body.first; index-- > 0;) {
    const SampleRow& row = sample.rows[index];
    if (row.comment) continue;
    if (body.holds(row)) {
      body.first = index;
    } else if (body.is_named_by(row) && (sample.delimiter != ' ' || row.cells.size() == body.width)) {
      if (const std::size_t copy = first_copy(sample, body, index); copy != index) body.first = copy + 1;
      return true;
    } else if (!continues_above(sample, body, index)) {
      return false;
    }
  }
  return false;
}

/// Rows that are wider than nearly all the others are damaged, and do not count.
std::size_t usual_width(const Sample& sample, const Body& body) {
  std::map<std::size_t, std::size_t, std::greater<>> counts;
  std::size_t rows = 0;
  for (std::size_t index = body.first; index < sample.rows.size(); ++index) {
    if (!body.holds(sample.rows[index])) continue;
    ++counts[value_columns(sample.rows[index]).back() + 1];
    ++rows;
  }
  for (const auto& [width, count] : counts) {
    if (2 * count > rows) return std::max(width, sample.delimiter == ' ' ? width : body.width);
  }
  return body.width;
}

}  // namespace

bool Body::holds(const SampleRow& row) const {
  return !row.comment && row.kind(numeric.front()) != CellKind::text &&
         std::ranges::any_of(row.kinds, is_value) &&
         (numeric.front() == 0 || row.kind(0) != CellKind::text ||
          value_columns(row).back() >= numeric.front());
}

bool Body::is_named_by(const SampleRow& row) const {
  const auto count = [&](CellKind kind) {
    return std::ranges::count_if(numeric, [&](std::size_t column) { return row.kind(column) == kind; });
  };
  const auto named = count(CellKind::text);
  if (2 * named > std::ssize(numeric)) return true;
  if (named == 1 && numeric.size() == 2 && row.kind(numeric.front()) == CellKind::empty) return true;  // ",x"
  // Channels that are named by their numbers: "time,1,2,3".
  const std::size_t first = numeric.front();
  return count(CellKind::empty) == 0 && row.kind(first) == CellKind::text &&
         names_time(read_label(row.cell(first))) &&
         std::ranges::all_of(numeric,
                             [&](std::size_t column) {
                               return row.kind(column) == CellKind::text ||
                                      row.cell(column).find_first_not_of("0123456789") == std::string::npos;
                             }) &&
         numeric.size() > 2;
}

std::optional<Body> find_body(const Sample& sample) {
  Body body = longest_stretch(sample);
  if (body.numeric.empty()) return std::nullopt;
  const std::size_t sure = body.first;
  if (!extend_upwards(sample, body)) {
    // With no header, narrower rows of numbers at the top are counts and settings.
    while (body.first < sure &&
           (!body.holds(sample.rows[body.first]) || sample.rows[body.first].cells.size() < body.width)) {
      ++body.first;
    }
  }
  body.width = usual_width(sample, body);
  return body;
}

}  // namespace uq::bench
