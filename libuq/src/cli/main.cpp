#include <algorithm>
#include <iostream>
#include <map>

#include "cli/command.hpp"
#include "uq/error.hpp"

namespace uq::cli {
namespace {

int dispatch(int argc, char** argv) {
  CLI::App app{"Says whether a model predicts a rig, how surely, and if not, why.", "uq"};
  app.set_version_flag("--version", "uq " UQ_VERSION);
  app.require_subcommand(1);
  std::ranges::sort(Command::all(), {}, &Command::order);
  std::map<const CLI::App*, Action> actions;
  for (const Command* command : Command::all()) {
    CLI::App* parser = app.add_subcommand(command->name, command->summary);
    parser->footer(std::string("Example:\n  ") + command->example);
    actions[parser] = command->declare(*parser);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return actions.at(app.get_subcommands().front())();
}

}  // namespace
}  // namespace uq::cli

int main(int argc, char** argv) {
  try {
    return uq::cli::dispatch(argc, argv);
  } catch (const uq::InputError& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 2;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 3;
  }
}
