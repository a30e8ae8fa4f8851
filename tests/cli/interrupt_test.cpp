#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <functional>

#include "results.hpp"
#include "support/catch.hpp"

namespace {

/// Runs `uq` with its standard error on a terminal of ours, and sends it `signal` once it shows the time
/// left and `ready` holds. The bar appears only after a second, by when there is work to lose. Returns what
/// the terminal showed.
std::string interrupt_uq(
    std::vector<std::string> words, int signal, const std::function<bool()>& ready = [] { return true; }) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  REQUIRE(terminal >= 0);
  REQUIRE(unlockpt(terminal) == 0);
  words.insert(words.begin(), uq::test::command());
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 1, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, 2, ptsname(terminal), O_WRONLY | O_NOCTTY, 0);
  pid_t child = 0;
  REQUIRE(posix_spawn(&child, argv[0], &actions, nullptr, argv.data(), environ) == 0);
  posix_spawn_file_actions_destroy(&actions);

  std::string shown;
  std::array<char, 1024> bytes{};
  bool sent = false;
  for (ssize_t count = 0; (count = read(terminal, bytes.data(), bytes.size())) > 0;) {
    shown.append(bytes.data(), count);
    if (!sent && shown.find(" left") != std::string::npos && ready()) sent = kill(child, signal) == 0;
  }
  waitpid(child, nullptr, 0);
  close(terminal);
  return shown;
}

/// Whether a run has saved more than its first batch. A kill may lose a second of work, so the bar is no
/// proof.
bool has_saved_work(const std::filesystem::path& folder) {
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    std::error_code gone;
    const auto size = entry.file_size(gone);
    if (!gone && entry.path().filename().string().find("journal") != std::string::npos && size > 20000)
      return true;
  }
  return false;
}

const std::string slow_model = R"toml([parameters]
lag = { dist = "uniform", min = 1, max = 2 }
[states]
x = { rate = "(push - x) / lag" }
[held]
push = 0
[[events]]
every = 0.001
set = ["push = noise(1)"]
[measures]
final_x = { is = "at(end, x)" }
[ensemble]
duration = 5
)toml";

}  // namespace

TEST_CASE("Long work shows the time left, and Ctrl-C leaves earlier results whole") {
  const uq::test::Scratch scratch;
  const std::vector<std::string> run{
      "run", scratch.write("slow.toml", slow_model), "--out", scratch / "out", "--no-report", "--machines"};
  const auto with = [&](const std::string& machines) {
    std::vector<std::string> words = run;
    words.push_back(machines);
    return words;
  };
  CHECK(uq::test::run_uq(with("10")).status == 0);
  const std::string before = uq::test::read(scratch / "out/summary.json");
  CHECK_THAT(interrupt_uq(with("1e8"), SIGINT), Says("simulating") && Says(" left") && Says("interrupted"));
  CHECK(uq::test::read(scratch / "out/summary.json") == before);
  CHECK(uq::test::column_in(scratch / "out", "/measures/final_x").size() == 10);

  CHECK_THAT(uq::test::run_uq(with("20")).err, Says("Starting afresh"));
}

TEST_CASE("A killed run carries on to the same rows") {
  const uq::test::Scratch scratch;
  const auto file = scratch.write("slow.toml", slow_model);
  // The ensemble grows until it outlasts the second before the bar, however fast this computer is.
  std::vector<std::string> run{"run",       file, "--no-report", "--machines", "", "--out", scratch / "out",
                               "--threads", "1"};
  for (int machines = 4000; machines < 10'000'000; machines *= 2) {
    run[4] = std::to_string(machines);
    std::filesystem::remove_all(scratch / "out");
    interrupt_uq(run, SIGKILL, [&] { return has_saved_work(scratch.path()); });
    if (!std::filesystem::exists(scratch / "out")) break;
  }
  run.resize(run.size() - 2);
  CHECK_THAT(uq::test::run_uq(run).err, Says("Resumed"));
  run.back() = scratch / "whole";
  CHECK(uq::test::run_uq(run).err.empty());
  CHECK((uq::test::column_in(scratch / "out", "/measures/final_x") ==
         uq::test::column_in(scratch / "whole", "/measures/final_x")));
  CHECK(uq::test::read(scratch / "out/summary.json") == uq::test::read(scratch / "whole/summary.json"));
  CHECK(std::distance(std::filesystem::directory_iterator(scratch.path()), {}) == 3);  // No journal is left.
}
