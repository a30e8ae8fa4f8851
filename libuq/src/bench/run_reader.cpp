#include "bench/run_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "text/option.hpp"

namespace uq::bench {
namespace {

constexpr double no_number = std::numeric_limits<double>::quiet_NaN();

/// The label of a spreadsheet's last rows.
bool labels_a_summary(std::string_view cell) {
  const std::string word = folded(cell);
  return word == "total" || word == "sum" || word == "mean" || word == "average" || word == "min" ||
         word == "max";
}

bool names(std::string_view cell, const LogColumn& column) {
  return !column.heading.empty() && folded(read_label(cell).name) == folded(read_label(column.heading).name);
}

/// A unit that either header leaves out is taken to be the other's.
bool same_unit(const std::optional<units::Unit>& a, const std::optional<units::Unit>& b) {
  return !a || !b || (a->dimension == b->dimension && a->scale == b->scale && a->offset == b->offset);
}

}  // namespace

RunReader::RunReader(const Layout& layout, RunPlan plan, const ImportOptions& options,
                     std::size_t expected_rows)
    : layout_(layout), options_(options), plan_(std::move(plan)) {
  timeline_.reserve(expected_rows);
  for (const PlannedChannel& channel : plan_.channels) {
    const std::size_t column = channel.source.column;
    channels_.push_back({column, layout.readers[column]});
    reserve_column(channels_.back().values, expected_rows);
  }
  if (!plan_.time) {
    if (options.rate) timeline_.set_unit(1 / *options.rate);
    time_origin_ = text::option("rate");
    return;
  }
  clock_ = {plan_.time->column, layout.readers[plan_.time->column]};
  const LogColumn& column = layout.columns.all[clock_.column];
  time_from_ = column.content == Content::stamps ? TimeFrom::dates : TimeFrom::numbers;
  const bool only_counts = column.counts && !plan_.time->unit && !time_unit_in_name(column.label.name);
  if (layout.interval && (column.content == Content::empty || only_counts)) {
    if (!only_counts) time_from_ = TimeFrom::interval_only;
    timeline_.set_unit(layout.interval->step, layout.interval->start);
    time_origin_ = fmt::format("{}, {:g} s a row", in_quotes(layout.interval->key), layout.interval->step);
  } else if (only_counts && options.time.empty() && !names_time(column.label)) {
    plan_.notes.push_back(layout.columns.describe(clock_.column) +
                          " goes up by one and was taken for seconds; if it counts samples, give " +
                          text::option("rate"));
  }
}

void RunReader::take(const Row& row, std::int64_t line) {
  const double time = read_time(row, line);
  if (std::isnan(time)) {
    // Where runs stand side by side, those that have ended leave their cells empty.
    const bool ended =
        plan_.time && row.cell(clock_.column).empty() &&
        std::ranges::all_of(channels_, [&](const ColumnReader& one) { return row.cell(one.column).empty(); });
    if (ended) return;
    check_same_header(row, line);
    timeline_.add_timeless(line);
    return;
  }
  if (!timeline_.add(time, line)) return;
  for (ColumnReader& channel : channels_) {
    channel.values.push_back(read_number(channel, row, line));
  }
}

double RunReader::read_cell(ColumnReader& reader, std::string_view cell, std::int64_t line) const {
  double value = 0;
  switch (reader.numbers.read(cell, value)) {
    case NumberReader::Outcome::number:
      return value;
    case NumberReader::Outcome::gap:
      break;
    case NumberReader::Outcome::unreadable:
      if (reader.unreadable.count == 0) reader.example = cell;
      reader.unreadable.add(line);
      reader.garbled += has_digit(&reader == &clock_ ? cell.substr(0, 2) : cell) ? 1 : 0;
      break;
    case NumberReader::Outcome::ambiguous: {
      const Spelling spelling = spelling_of(cell);
      throw InputError(
          {layout_.columns.file, static_cast<int>(line)},
          fmt::format(
              "{} in {} is ambiguous: it could be {} or {}, as a decimal mark or a mark between thousands",
              in_quotes(cell), layout_.columns.describe(reader.column), *spelling.with_comma,
              *spelling.with_point),
          "give " + text::option("decimal", "comma") + " for the first, or " +
              text::option("decimal", "point") + " for the second");
    }
  }
  return no_number;
}

bool RunReader::is_sample(const Row& row) const {
  if (double value = 0; row.decimal != 0 || read_plain_number(row.cell(0), '.', value)) return true;
  if (labels_a_summary(row.cell(0)) && layout_.numeric.front() == 0) return false;
  // A lone cell of text stands for a sample, so that those after it keep their times.
  return layout_.columns.all.size() == 1 || std::ranges::any_of(layout_.numeric, [&](std::size_t column) {
           const CellKind kind = kind_of(row.cell(column));
           return is_value(kind) || kind == CellKind::missing;
         });
}

double RunReader::read_time(const Row& row, std::int64_t line) {
  const auto count = static_cast<double>(timeline_.rows());
  const std::string_view cell = row.cell(clock_.column);
  switch (time_from_) {
    case TimeFrom::row_count:
      return is_sample(row) ? count : no_number;
    case TimeFrom::interval_only:
      if (cell == layout_.interval->key) check_same_interval(row, line);
      return cell.empty() ? count : no_number;
    case TimeFrom::dates:
      return read_date(row, line).value_or(no_number);
    case TimeFrom::numbers:
      break;
  }
  const double value = read_number(clock_, row, line);
  if (std::isnan(value)) return value;
  if (time_origin_.empty()) start_clock(value, cell);
  return origin_ ? split_number(cell, clock_.numbers.decimal(), value).since(*origin_) : value;
}

void RunReader::check_same_header(const Row& row, std::int64_t line) const {
  const std::vector<LogColumn>& columns = layout_.columns.all;
  const auto in_all = [&](const auto& holds) {
    return std::ranges::all_of(layout_.numeric,
                               [&](std::size_t i) { return holds(row.cell(i), columns[i]); });
  };
  if (!in_all([](std::string_view cell, const LogColumn&) { return kind_of(cell) == CellKind::text; }))
    return;
  const LogColumn& first = columns[layout_.numeric.front()];
  const bool of_names =
      std::ranges::any_of(row.cells, [&](std::string_view cell) { return names(cell, first); });
  const bool of_units =
      layout_.numeric.size() > 1 && first.label.unit &&
      in_all([](std::string_view cell, const LogColumn&) { return find_log_unit(cell).has_value(); });
  const auto as_before = [&](std::string_view cell, const LogColumn& column) {
    return (names(cell, column) && same_unit(read_label(cell).unit, read_label(column.heading).unit)) ||
           std::ranges::count(column.aliases, printable(cell)) > 0 ||
           (of_units && same_unit(find_log_unit(cell, column.label.name), column.label.unit));
  };
  if (!(of_names || of_units) || in_all(as_before)) return;
  throw InputError({layout_.columns.file, static_cast<int>(line)},
                   "a header here gives the columns other names or units than the first did",
                   "split the log at this line, or correct the header");
}

void RunReader::check_same_interval(const Row& row, std::int64_t line) const {
  const Spelling step = spelling_of(row.cell(clock_.column + 1));
  if (step.with_point == layout_.interval->step || step.with_comma == layout_.interval->step) return;
  throw InputError({layout_.columns.file, static_cast<int>(line)},
                   "the interval between samples changes here",
                   "split the log at this segment, or save it with a time column");
}

void RunReader::start_clock(double first, std::string_view cell) {
  const units::Unit unit = time_unit(layout_.columns, *plan_.time, first);
  timeline_.set_unit(unit.scale);
  if (first >= smallest_epoch_stamp) origin_ = split_number(cell, clock_.numbers.decimal(), first);
  time_origin_ = fmt::format("{}, in {}{}", layout_.columns.describe(clock_.column), unit.text,
                             origin_ ? " from the first row" : "");
}

std::optional<double> RunReader::read_date(const Row& row, std::int64_t line) {
  std::string_view cell = row.cell(clock_.column);
  if (!looks_like_stamp(cell)) return std::nullopt;
  // A date in the column before belongs to a time of day.
  if (const std::string_view date = row.cell(clock_.column - 1); cell.find(':') <= 2 && date.find('-') == 4) {
    date_and_time_.assign(date).append(" ").append(cell);
    cell = date_and_time_;
  }
  const std::optional<Stamp> stamp = dates_.read(cell);
  if (!stamp) {
    if (clock_.garbled++ == 0) clock_.example = cell;
    clock_.unreadable.add(line);
    return std::nullopt;
  }
  if (!origin_) {
    origin_ = stamp;
    time_origin_ = fmt::format("{}, from {}", layout_.columns.describe(clock_.column), printable(cell));
  }
  return stamp->since(*origin_);
}

void RunReader::check_unreadable(const ColumnReader& reader, const std::string& remedy) const {
  if (rows() > 0 && (reader.garbled < 2 || 100 * reader.garbled <= rows())) return;
  if (reader.garbled == 0) return;
  const bool dates = &reader == &clock_ && time_from_ == TimeFrom::dates;
  throw InputError({layout_.columns.file, static_cast<int>(reader.unreadable.first)},
                   fmt::format("{} in {} is not {}; the column has {} such as this",
                               in_quotes(reader.example), layout_.columns.describe(reader.column),
                               dates ? "a date or time that can be read in only one way" : "a number",
                               reader.unreadable.of("cell")),
                   dates ? "write them as 2024-01-31 12:00:00.5, or give " + text::option("time") +
                               " another column, or " + text::option("rate")
                         : remedy);
}

ImportedRun RunReader::finish() {
  const LogColumns& columns = layout_.columns;
  ImportedRun imported{.run = {plan_.name}, .time_origin = time_origin_, .notes = plan_.notes};
  check_unreadable(clock_, "correct those cells, or give " + text::option("time") + " another column, or " +
                               text::option("rate"));
  for (const ColumnReader& channel : channels_) {
    if (columns.all[channel.column].content == Content::empty && options_.channels.empty()) continue;
    check_unreadable(channel,
                     "correct those cells, or take only other columns with " + text::option("channels"));
  }
  timeline_.finish(columns, plan_.time, imported);
  if (options_.table) imported.run.time = {};
  for (std::size_t index = 0; index < channels_.size(); ++index) {
    ColumnReader& channel = channels_[index];
    if (std::ranges::all_of(channel.values, [](double value) { return std::isnan(value); })) {
      if (!options_.channels.empty()) {
        throw InputError({columns.file}, columns.describe(channel.column) + " holds no numbers",
                         "choose another column");
      }
      if (!columns.all[channel.column].heading.empty() &&
          columns.all[channel.column].content == Content::empty && !layout_.interval) {
        imported.notes.push_back("skipped " + columns.describe(channel.column) + ", which holds no numbers");
      }
      continue;
    }
    add_channel(imported, columns, plan_.channels[index], std::move(channel.values));
    if (channel.unreadable.count == 0) continue;
    imported.notes.push_back(fmt::format("{} has {} for what is not a number (first on line {}: {})",
                                         plan_.channels[index].name, channel.unreadable.of("gap"),
                                         channel.unreadable.first, in_quotes(channel.example)));
  }
  if (imported.run.channels.empty()) {
    throw InputError({columns.file}, "has no column of numbers besides its time",
                     "if that column is a channel, give " + text::option("rate"));
  }
  return imported;
}

}  // namespace uq::bench
