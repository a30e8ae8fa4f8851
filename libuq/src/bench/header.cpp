#include "bench/header.hpp"

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "bench/rows.hpp"

namespace uq::bench {
namespace {

using Keys = std::initializer_list<std::string_view>;

bool is_key(std::string_view text, Keys keys) {
  constexpr std::size_t longest_key = 40;
  return text.size() <= longest_key && std::ranges::find(keys, folded(read_label(text).name)) != keys.end();
}

bool is_placeholder(std::string_view cell) {
  return folded(cell).empty() && cell.find('%') == std::string_view::npos;
}

bool names_a_time(const SampleRow& row, const Body& body) {
  return names_time(read_label(row.cell(0))) || names_time(read_label(row.cell(body.numeric.front())));
}

bool is_row_of_units(const SampleRow& row, const Body& body) {
  std::size_t units = 0;
  std::size_t others = 0;
  for (const std::size_t column : body.numeric) {
    const std::string_view cell = row.cell(column);
    if (is_placeholder(cell)) continue;
    const std::optional<units::Unit> unit = find_log_unit(cell);
    const bool first = column == body.numeric.front();
    if (first && unit && unit->dimension == units::Dimension::time()) return true;
    if (first && !is_key(cell, {"sequence"}) && names_time(read_label(cell))) return false;
    ++(unit || cell.starts_with('[') || cell.starts_with('(') ? units : others);
  }
  return units > 0 && units >= others;
}

/// The last few rows above the table that have any words, nearest first.
std::vector<SampleRow> rows_above(const Sample& sample, const Body& body, bool comments) {
  constexpr std::size_t most = 6;
  std::vector<SampleRow> rows;
  for (std::size_t index = body.first; index-- > 0 && rows.size() < most;) {
    const SampleRow& row = sample.rows[index];
    if (row.comment != comments || is_placeholder(row.text)) continue;
    rows.push_back(as_header(row, sample.delimiter, body.width));
    // Prose has a word above every column too, so it must have just as many as there are columns.
    if ((comments || sample.delimiter == ' ') && rows.back().cells.size() != body.width) {
      rows.pop_back();
      if (comments || !rows.empty()) break;
    }
  }
  return rows;
}

struct HeaderRows {
  const SampleRow* names = nullptr;
  const SampleRow* units = nullptr;
};

/// Units need names above them. Below them may come short names, or remarks.
HeaderRows pick_rows(const std::vector<SampleRow>& above, const Body& body) {
  const auto names = [&](const SampleRow& row) { return body.is_named_by(row); };
  const auto nearest = std::ranges::find_if(above, names);
  if (nearest == above.end()) return {};
  // Oscilloscopes name their channels by number.
  if (above.size() > 1 && above[1].cells.size() == body.width && above[1].kind(0) == CellKind::text &&
      std::ranges::all_of(above[0].cells,
                          [](const std::string& cell) { return find_log_unit(cell).has_value(); }) &&
      find_log_unit(above[0].cell(0))->dimension == units::Dimension::time()) {
    return {&above[1], above.data()};
  }
  for (auto row = above.begin(); row + 1 != above.end() && row - above.begin() < 3; ++row) {
    if (!names(row[1]) || !is_row_of_units(*row, body)) continue;
    const bool short_names = nearest < row && (names_a_time(*nearest, body) || !names_a_time(row[1], body));
    return {short_names ? &*nearest : &row[1], &*row};
  }
  return {&*nearest};
}

void take_units(std::vector<LogColumn>& columns, const SampleRow& row, std::size_t first) {
  for (std::size_t index = first; index < columns.size(); ++index) {
    LogColumn& column = columns[index];
    if (column.label.unit || is_placeholder(row.cell(index))) continue;
    column.label.unit = find_log_unit(row.cell(index), column.label.name);
    if (!column.label.unit) column.unknown_unit = row.cell(index);
  }
}

std::vector<LogColumn> name_columns(const std::vector<SampleRow>& above, const HeaderRows& rows,
                                    const Body& body) {
  std::vector<LogColumn> columns;
  columns.reserve(rows.names->cells.size());
  for (const std::string& cell : rows.names->cells) columns.push_back({printable(cell), read_label(cell)});
  if (rows.units != nullptr) take_units(columns, *rows.units, 0);
  for (const SampleRow& row : above) {
    if (&row == rows.names || &row == rows.units || !body.is_named_by(row)) continue;
    for (std::size_t index = 0; index < columns.size(); ++index) {
      if (row.kind(index) != CellKind::text) continue;
      columns[index].aliases.push_back(printable(row.cell(index)));
      columns[index].aliases.push_back(read_label(row.cell(index)).name);
    }
  }
  return columns;
}

struct Setting {
  std::string key;
  double value = 0;
  std::optional<units::Unit> unit;
};

std::optional<Setting> as_setting(std::string_view key, std::string_view value, std::string_view after) {
  const Spelling spelling = spelling_of(trimmed(value));
  if (!spelling.number()) return std::nullopt;
  const Label label = read_label(key);
  const auto unit =
      spelling.unit.empty() ? (label.unit ? label.unit : find_log_unit(after)) : find_log_unit(spelling.unit);
  return Setting{label.name, spelling.with_point ? *spelling.with_point : *spelling.with_comma, unit};
}

/// Finds "KEY: VALUE" or "KEY = VALUE", or a cell KEY with its value beside or below it.
std::optional<Setting> find_setting(const Sample& sample, const Body& body, Keys keys) {
  constexpr std::size_t most_cells = 32;
  for (std::size_t index = body.first; index-- > 0;) {
    const SampleRow& row = sample.rows[index];
    const std::string_view line = row.cells.size() == 1 ? row.cell(0) : row.text;
    if (const std::size_t sign = line.find_first_of(":=");
        sign != std::string_view::npos && is_key(line.substr(0, sign), keys)) {
      if (auto setting = as_setting(line.substr(0, sign), line.substr(sign + 1), {})) return setting;
    }
    for (std::size_t column = 0; column < std::min(row.cells.size(), most_cells); ++column) {
      if (row.kind(column) != CellKind::text || !is_key(row.cell(column), keys)) continue;
      if (auto setting = as_setting(row.cell(column), row.cell(column + 1), row.cell(column + 2)))
        return setting;
      if (index + 1 == body.first) continue;
      if (auto setting = as_setting(row.cell(column), sample.rows[index + 1].cell(column), {}))
        return setting;
    }
  }
  return std::nullopt;
}

std::optional<double> in_si(const std::optional<Setting>& setting, const units::Dimension& dimension) {
  if (!setting || (setting->unit && setting->unit->dimension != dimension)) return std::nullopt;
  return setting->value * (setting->unit ? setting->unit->scale : 1);
}

std::optional<Interval> find_interval(const Sample& sample, const Body& body) {
  const units::Dimension time = units::Dimension::time();
  const auto step =
      find_setting(sample, body,
                   {"deltax", "deltat", "dt", "increment", "xincrement", "interval", "sampleinterval",
                    "samplinginterval", "sampleperiod", "samplingperiod", "timestep"});
  const auto rate =
      find_setting(sample, body, {"samplerate", "samplingrate", "samplefrequency", "samplingfrequency"});
  Interval interval;
  if (const auto seconds = in_si(step, time); seconds > 0) {
    interval = {.step = *seconds, .key = step->key};
  } else if (const auto hertz = in_si(rate, time.pow(-1)); hertz > 0) {
    interval = {.step = 1 / *hertz, .key = rate->key};
  } else {
    return std::nullopt;
  }
  // A start far from zero is a date, and would cost the times their digits.
  constexpr double most_steps = 1e9;
  const double start = in_si(find_setting(sample, body, {"x0", "start", "xorigin"}), time).value_or(0);
  if (std::abs(start) < most_steps * interval.step) interval.start = start;
  return interval;
}

}  // namespace

Header read_header(const Sample& sample, const Body& body) {
  Header header{.interval = find_interval(sample, body)};
  for (const bool comments : {false, true}) {
    const std::vector<SampleRow> above = rows_above(sample, body, comments);
    const HeaderRows rows = pick_rows(above, body);
    const bool in_text = !comments && !above.empty() && sample.delimiter != ' ';
    if (rows.names != nullptr && rows.names->cells.size() > body.numeric.back()) {
      header.columns = name_columns(above, rows, body);
      header.line = rows.names->line;
      header.too_short.reset();
      break;
    }
    const SampleRow* nearest = rows.names != nullptr ? rows.names : above.data();
    if (in_text && std::ranges::none_of(nearest->kinds, is_value)) header.too_short = *nearest;
  }
  for (std::size_t index = 0; index < body.first; ++index) {
    if (is_key(sample.rows[index].cell(0), {"yunitlabel", "unit", "units", "verticalunits"})) {
      take_units(header.columns, sample.rows[index], 1);
    }
  }
  return header;
}

}  // namespace uq::bench
