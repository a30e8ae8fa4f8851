// Any bytes are a log or an `InputError`. What is accepted has increasing times, full channels with names of
// their own, and no infinity. The first byte picks the flags.
// Sources: bench/*.cpp units/*.cpp text/error.cpp text/hash.cpp text/suggest.cpp
// Libraries: -lcsv -lmagic -lnettle
// Seeds: tests/fuzz/logs/*

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <set>
#include <sstream>

#include "bench/import.hpp"
#include "bench/overview.hpp"

namespace {

uq::bench::ImportOptions options_from(std::uint8_t flags) {
  uq::bench::ImportOptions options;
  if ((flags & 3U) == 1) options.rate = 100;
  if ((flags & 3U) == 2) options.table = true;
  if ((flags & 3U) == 3) options.time = "2:ms";
  if ((flags & 4U) != 0) options.channels = {"a=x", "3:deg"};
  if ((flags & 8U) != 0) options.decimal = (flags & 16U) != 0 ? ',' : '.';
  return options;
}

bool is_sound(const uq::bench::Recording& run) {
  std::set<std::string> names{"time"};
  const auto sound = [&](const uq::bench::Channel& channel) {
    return names.insert(channel.name).second && channel.values.size() == run.rows() &&
           std::ranges::none_of(channel.values, [](double value) { return std::isinf(value); });
  };
  return run.rows() > 0 && !run.channels.empty() && std::ranges::all_of(run.channels, sound) &&
         std::ranges::all_of(run.time, [](double time) { return std::isfinite(time); }) &&
         std::ranges::adjacent_find(run.time, std::greater_equal()) == run.time.end() &&
         uq::bench::sampling_of(run.time).interval >= 0;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  std::istringstream bytes(std::string(reinterpret_cast<const char*>(data) + 1, size - 1));
  try {
    for (const auto& imported : uq::bench::read_text_log(bytes, "log.csv", size, options_from(data[0]))) {
      if (!is_sound(imported.run)) std::abort();
    }
  } catch (const uq::InputError& error) {
    if (error.remedy.empty()) std::abort();
  }
  return 0;
}
