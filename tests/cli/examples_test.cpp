// Every example works as its opening comment says. There, a line that starts with "uq " is a command to give
// in the example's folder. A backslash continues it, and a remark may follow it after three spaces.

#include <algorithm>
#include <sstream>

#include "support/catch.hpp"
#include "support/files.hpp"

namespace examples_test {
namespace {

namespace fs = std::filesystem;
using namespace uq::test;

/// The examples in this folder need logs that are not ours: those in ../shared/data/NAME.
const fs::path real_rigs = "experiments/real_rigs";

/// As paths from the top of the repository. What a user's own studies have left among them is no example.
std::vector<fs::path> examples() {
  std::vector<fs::path> files;
  for (const char* folder : {"experiments", "models"}) {
    for (const auto& entry : fs::recursive_directory_iterator(source(folder))) {
      if (entry.path().extension() == ".toml" && !fs::exists(entry.path().parent_path() / ".uq-results"))
        files.push_back(folder / entry.path().lexically_relative(source(folder)));
    }
  }
  std::ranges::sort(files);
  REQUIRE(files.size() > 20);
  return files;
}

/// The examples and logs of a fresh clone, with no bench file.
void copy_examples(const Scratch& clone) {
  for (const fs::path& file : examples()) clone.write(file.string(), read(source(file.string())));
  fs::copy(source("bench_data"), clone / "bench_data", fs::copy_options::recursive);
}

std::vector<std::string> commands_in_comment(const fs::path& file) {
  std::vector<std::string> commands;
  std::istringstream lines(read(file));
  for (std::string line; std::getline(lines, line) && line.starts_with('#');) {
    line.erase(0, line.find_first_not_of("# "));
    line = line.substr(0, line.find("   "));
    if (!commands.empty() && commands.back().ends_with('\\')) {
      commands.back() += '\n' + line;
    } else if (line.starts_with("uq ")) {
      commands.push_back(line);
    }
  }
  return commands;
}

void check_succeeds(const fs::path& folder, const std::string& line) {
  const Finished finished = run_shell(folder, line);
  INFO(line << '\n' << finished.err);
  REQUIRE(finished.status == 0);
}

void check_study(const fs::path& folder, const std::string& line) {
  const Finished finished = run_shell(folder, line + " --machines 32");
  INFO(line << '\n' << finished.err);
  REQUIRE((finished.status == 0 || finished.status == 1));  // So few machines leave a requirement undecided.
  CHECK_THAT(finished.out, Says("report.html"));
}

void follow_comment(const fs::path& file) {
  const fs::path folder = file.parent_path();
  const std::string name = file.filename();
  std::vector<std::string> commands = commands_in_comment(file);
  if (!commands.empty() && commands.front().starts_with("uq import ")) {
    check_succeeds(folder, commands.front());
    check_succeeds(folder, "uq check " + name);  // It can now check the channels and the runs too.
    commands.erase(commands.begin());
  }
  if (commands.empty()) commands.push_back("uq run " + name);
  CHECK_THAT(commands.front(), Says(name));
  for (const std::string& line : commands) check_study(folder, line);
}

TEST_CASE("Every example passes uq check in a fresh clone") {
  const Scratch clone;
  copy_examples(clone);
  for (const fs::path& file : examples()) {
    const Finished finished = run_uq({"check", clone.path() / file});
    INFO(file << '\n' << finished.err);
    CHECK(finished.status == 0);
  }
}

TEST_CASE("Every example runs, after at most the one import that its comment gives", "[.slow]") {
  for (const fs::path& file : examples()) {
    if (file.parent_path() == real_rigs) continue;
    DYNAMIC_SECTION(file.string()) {
      const Scratch clone;
      copy_examples(clone);
      follow_comment(clone.path() / file);
    }
  }
}

TEST_CASE("Every example of a real rig runs on that rig's logs", "[long]") {
  const Scratch clone;
  copy_examples(clone);
  REQUIRE(fs::exists(clone.path() / real_rigs));
  for (const fs::path& file : examples()) {
    if (file.parent_path() != real_rigs) continue;
    const auto logs = shared("data/" + file.stem().string());
    if (!logs) continue;
    fs::copy(*logs, clone.path() / real_rigs,
             fs::copy_options::overwrite_existing | fs::copy_options::recursive);
    follow_comment(clone.path() / file);
  }
}

TEST_CASE("Every example that uq new lists gives a folder in which its next command works", "[long]") {
  std::istringstream list(run_uq({"new"}).out);
  std::vector<std::string> names;
  std::string line;
  std::getline(list, line);  // The table's heading.
  while (std::getline(list, line) && !line.empty()) std::istringstream(line) >> names.emplace_back();
  REQUIRE(names.size() > 15);
  for (const std::string& name : names) {
    DYNAMIC_SECTION(name) {
      const Scratch scratch;
      const Finished written = run_shell(scratch.path(), "uq new " + name);
      REQUIRE(written.status == 0);
      check_succeeds(scratch / name, "uq check " + name + ".toml");
      constexpr std::string_view lead = "Next: ";
      REQUIRE_THAT(written.out, Says(std::string(lead)));
      std::getline(std::istringstream(written.out.substr(written.out.find(lead) + lead.size())), line);
      check_study(scratch.path(), line);
    }
  }
}

}  // namespace
}  // namespace examples_test
