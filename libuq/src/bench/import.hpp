#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "bench/recording.hpp"
#include "uq/progress.hpp"

// From a log to runs, as docs/logs.md describes.
namespace uq::bench {

/// What the flags of `uq import` say about a log.
struct ImportOptions {
  std::string time;                   // COLUMN[:UNIT]
  std::optional<double> rate;         // Hz, for a log with no time.
  bool table = false;                 // The rows are observations, with no time at all.
  std::vector<std::string> channels;  // [NAME=]COLUMN[:UNIT]. Default: every numeric column.
  std::string name;                   // Of the run. Default: the file's.
  std::optional<char> decimal;        // '.' or ','. Default: from the numbers.
  Progress progress;

  [[nodiscard]] bool timed_by_column() const { return !rate && !table; }
  [[nodiscard]] bool as_it_is() const {
    return timed_by_column() && time.empty() && channels.empty() && name.empty();
  }
};

/// A run, and how it was understood.
struct ImportedRun {
  Recording run;
  std::string time_origin;                   // Such as "column 1 'time', in ms".
  std::vector<std::string> channel_origins;  // One a channel.
  std::vector<std::string> notes;            // What was skipped, dropped or assumed.
};

/// Reads delimited text or a LabVIEW file in one pass. `file` names it in errors and gives the runs their
/// name. `size` in bytes, if known, lets memory be claimed once. Throws `InputError`.
std::vector<ImportedRun> read_text_log(std::istream& bytes, const std::string& file, std::uintmax_t size,
                                       const ImportOptions& options);

}  // namespace uq::bench
