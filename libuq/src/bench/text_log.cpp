#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <utility>

#include "bench/import.hpp"
#include "bench/run_reader.hpp"
#include "bench/text_source.hpp"

namespace uq::bench {
namespace {

[[noreturn]] void refuse_long_line(const std::string& file, std::int64_t line) {
  throw InputError({file, static_cast<int>(line)}, "has a line of over 1 MiB",
                   "a log has a line for each sample");
}

std::string_view whole_lines(const TextSource& source, const std::string& file) {
  const std::string_view text = source.text();
  if (source.complete() && text.size() <= TextSource::longest_line) return text;
  const std::size_t end = text.rfind('\n', 2 * TextSource::longest_line);
  if (end == std::string_view::npos) refuse_long_line(file, 1);
  return text.substr(0, end + 1);
}

/// Spots rows whose cells cannot be matched to the columns: two that ran together, or one that was cut short.
class RowCheck {
 public:
  explicit RowCheck(const Layout& layout)
      : layout_(layout),
        width_(layout.columns.all.size()),
        ends_in_text_(layout.columns.all.back().content == Content::text) {}

  bool passes(const Row& row, std::int64_t line) {
    const std::size_t before = std::exchange(last_width_, row.cells.size());
    if (row.cells.size() == width_) return true;
    if (!row.ended && row.cells.size() < before && row.cells.size() <= layout_.numeric.back() &&
        !trimmed(row.text).ends_with(layout_.delimiter) && is_data(row)) {
      cut_short_ = line;
      return false;
    }
    // Spaces cannot show which cell is missing. Commas in a last column of remarks do no harm.
    const bool misfit = row.cells.size() < width_
                            ? layout_.delimiter == ' ' && row.cells.size() <= layout_.numeric.back()
                            : !ends_in_text_ && is_value(kind_of(row.cells[width_]));
    if (!misfit || !is_data(row)) return true;
    if (misfits_.count == 0) example_width_ = row.cells.size();
    misfits_.add(line);
    return false;
  }

  /// Throws `InputError` if too many did not fit.
  [[nodiscard]] std::vector<std::string> notes(std::size_t rows) const {
    std::vector<std::string> notes;
    if (misfits_.count > 1 && misfits_.over_one_percent_of(rows + misfits_.count)) {
      throw InputError({layout_.columns.file, static_cast<int>(misfits_.first)},
                       fmt::format("this row has {} cells, and the table has {} columns; {} do not fit",
                                   example_width_, width_, misfits_.of("row")),
                       "give every row one cell a column, and quote any number that has the delimiter in it");
    }
    if (misfits_.count > 0) {
      notes.push_back(fmt::format("dropped {} with the wrong number of cells (first on line {})",
                                  misfits_.of("row"), misfits_.first));
    }
    if (cut_short_ > 0)
      notes.push_back(fmt::format("dropped line {}, the last, which is cut short", cut_short_));
    return notes;
  }

 private:
  [[nodiscard]] bool is_data(const Row& row) const {
    return is_value(kind_of(row.cell(layout_.numeric.front())));
  }

  const Layout& layout_;
  std::size_t width_;
  bool ends_in_text_;
  std::size_t last_width_ = 0;
  std::size_t example_width_ = 0;
  std::int64_t cut_short_ = 0;
  Tally misfits_;
};

/// Generous, as memory that is never touched costs nothing, and growing a column would copy it.
std::size_t expected_rows(const Layout& layout, std::uintmax_t size) {
  const double shortest_row =
      std::max(layout.bytes_per_row / 1.5, static_cast<double>(layout.columns.all.size()));
  return static_cast<std::size_t>(static_cast<double>(size) / shortest_row) + 1;
}

/// Splits rows, the quick way for as long as that mostly works.
class RowSplitter {
 public:
  RowSplitter(const Layout& layout, std::size_t columns_wanted)
      : splitter_(layout.delimiter),
        width_(layout.columns.all.size()),
        decimal_(layout.readers.front().decimal()) {
    // To skip a cell costs a third of reading it.
    if (3 * columns_wanted < width_ || decimal_ == layout.delimiter) patience_ = 0;
  }

  const Row& first_row(std::string_view text) {
    if (patience_ > 0) {
      const Row* row = splitter_.row_of_numbers(text, width_, decimal_);
      patience_ += row != nullptr ? 1 : -2;
      if (row != nullptr) return *row;
    }
    return splitter_.first_row(text);
  }

 private:
  Splitter splitter_;
  std::size_t width_;
  char decimal_;
  std::int64_t patience_ = 200;
};

void read_rows(TextSource& source, const Layout& layout, std::uintmax_t size, const Progress& progress,
               RowCheck& check, std::deque<RunReader>& readers) {
  std::size_t columns_wanted = 0;
  for (const RunReader& reader : readers) columns_wanted += reader.channels() + 1;
  RowSplitter splitter(layout, columns_wanted);
  std::uintmax_t reported = source.bytes_read();
  source.consume(layout.offset);
  for (std::int64_t line = layout.line; !source.text().empty();) {
    const Row& row = splitter.first_row(source.text());
    if (row.bytes >= TextSource::longest_line) refuse_long_line(layout.columns.file, line);
    if (!row.comment && !row.cells.empty() && check.passes(row, line)) {
      for (RunReader& reader : readers) reader.take(row, line);
    }
    line += row.lines;
    source.consume(row.bytes);
    if (source.bytes_read() == reported) continue;
    reported = source.bytes_read();
    progress.at("reading", static_cast<double>(reported) / static_cast<double>(std::max(size, reported)));
  }
}

}  // namespace

std::vector<ImportedRun> read_text_log(std::istream& bytes, const std::string& file, std::uintmax_t size,
                                       const ImportOptions& options) {
  TextSource source(bytes, file);
  Layout layout = find_layout(whole_lines(source, file), file, options);
  const std::vector<ColumnGroup> groups = find_groups(layout, options);
  std::deque<RunReader> readers;
  for (RunPlan& plan : plan_runs(layout.columns, groups, options)) {
    readers.emplace_back(layout, std::move(plan), options, expected_rows(layout, size));
  }
  RowCheck check(layout);
  read_rows(source, layout, size, options.progress, check, readers);

  std::vector<std::string> notes =
      check.notes(std::ranges::max_element(readers, {}, &RunReader::rows)->rows());
  notes.insert(notes.begin(), layout.notes.begin(), layout.notes.end());
  const std::string hash = source.sha256();
  std::vector<ImportedRun> runs;
  for (RunReader& reader : readers) {
    ImportedRun& imported = runs.emplace_back(reader.finish());
    imported.notes.insert(imported.notes.begin(), notes.begin(), notes.end());
    imported.run.source = printable(std::filesystem::path(file).filename().string());
    imported.run.source_hash = hash;
  }
  return runs;
}

}  // namespace uq::bench
