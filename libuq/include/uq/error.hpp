#pragma once

#include <stdexcept>
#include <string>

namespace uq {

/// A place in a user's file. Line 0 means the file as a whole, and no file means the command line.
struct Location {
  std::string file;
  int line = 0;
};

/// A mistake in what the user gave. `what()` reads "file:line: cause", then the remedy on a line of its own.
class InputError : public std::runtime_error {
 public:
  InputError(Location where, std::string cause, std::string remedy);

  Location where;
  std::string cause;
  std::string remedy;
};

/// Thrown out of a study that was asked to stop.
class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("cancelled") {}
};

}  // namespace uq
