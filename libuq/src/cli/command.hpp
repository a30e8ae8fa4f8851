#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <vector>

namespace uq::cli {

/// What a command does once its arguments are parsed. Returns the exit status.
using Action = std::function<int()>;

/// Each command's file defines one of these at namespace scope, which puts it in `uq --help`.
struct Command {
  /// `declare` adds the options to the command's own parser.
  Command(int order, const char* name, const char* summary, const char* example, Action (*declare)(CLI::App&))
      : order(order), name(name), summary(summary), example(example), declare(declare) {
    all().push_back(this);
  }

  static std::vector<const Command*>& all() {
    static std::vector<const Command*> commands;
    return commands;
  }

  int order;  // Its place in the help.
  const char* name;
  const char* summary;
  const char* example;
  Action (*declare)(CLI::App&);
};

}  // namespace uq::cli
