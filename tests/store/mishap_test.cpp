#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <functional>
#include <thread>

#include "bench/logs.hpp"
#include "store/bench_file.hpp"
#include "store/hdf5_files.hpp"
#include "store/results_file.hpp"
#include "store/results_folder.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

// Kills, full disks and rivals.
namespace uq::test {
namespace {

using Clock = std::chrono::steady_clock;

pid_t in_child(const std::function<int()>& work) {
  const pid_t child = fork();
  if (child == 0) _exit(work());
  return child;
}

int status_of(pid_t child) {
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

/// To a process, a limit on the size of its files is a disk that fills at that byte.
void limit_files(rlim_t bytes) {
  const rlimit limit{bytes, bytes};
  setrlimit(RLIMIT_FSIZE, &limit);
  std::signal(SIGXFSZ, SIG_IGN);
}

/// A bench file with one run, "first", and a log to add to it.
struct Rig {
  Rig() { REQUIRE(run_uq({"import", log, "--out", file, "--name", "first"}).status == 0); }

  [[nodiscard]] pid_t start_import(const std::string& name, rlim_t room = RLIM_INFINITY) const {
    return in_child([&] {
      if (room != RLIM_INFINITY) limit_files(room);
      const int nowhere = open("/dev/null", O_WRONLY);
      dup2(nowhere, 1);
      dup2(nowhere, 2);
      return execl(command().c_str(), "uq", "import", log.c_str(), "--out", file.c_str(), "--name",
                   name.c_str(), nullptr);
    });
  }

  /// How many runs there are, each of which must be whole.
  [[nodiscard]] std::size_t whole_runs() const {
    const auto runs = store::read_bench(file);
    for (const bench::Recording& run : runs) {
      REQUIRE(run.rows() == rows);
      CHECK(run.channels.at(0).values.back() == 2 * (rows - 1));
    }
    return runs.size();
  }

  static constexpr int rows = 30000;
  Scratch scratch;
  std::string log = scratch.write("log.csv", "t,x\n" + ramp(0, rows));
  std::string file = scratch / "rig.h5";
};

}  // namespace

TEST_CASE("A kill at any moment of an import leaves the earlier runs whole") {
  const Rig rig;
  const std::string before = read(rig.file);
  const auto began = Clock::now();
  REQUIRE(status_of(rig.start_import("second")) == 0);
  const auto duration = Clock::now() - began;

  constexpr int moments = 60;
  int killed = 0;
  for (int moment = 0; moment < moments; ++moment) {
    rig.scratch.write("rig.h5", before);
    const pid_t child = rig.start_import("second");
    std::this_thread::sleep_for(duration * moment / (moments - 10));
    kill(child, SIGKILL);
    const int status = status_of(child);
    killed += status == 0 ? 0 : 1;
    CHECK((rig.whole_runs() == 2 || (status != 0 && read(rig.file) == before)));
  }
  CHECK(killed > 0);
  CHECK(status_of(rig.start_import("third")) == 0);
  CHECK(listing(rig.scratch.path()) == std::set<std::string>{"log.csv", "rig.h5"});
}

TEST_CASE("A disk that fills at any byte of an import leaves the file as it was") {
  const Rig rig;
  const std::string before = read(rig.file);
  rlim_t room = 0;
  for (int status = 0; (status = status_of(rig.start_import("second", room))) != 0; room += 50021) {
    CAPTURE(room);
    REQUIRE(status == 3);
    CHECK((read(rig.file) == before));
    CHECK(listing(rig.scratch.path()) == std::set<std::string>{"log.csv", "rig.h5"});
    REQUIRE(room < 3 * before.size());
  }
  CHECK(room > before.size());
  CHECK(rig.whole_runs() == 2);
}

TEST_CASE("Imports that run at once lose nothing") {
  const Rig rig;
  std::vector<pid_t> children(6);
  for (std::size_t index = 0; index < children.size(); ++index)
    children[index] = rig.start_import(std::to_string(index));
  for (const pid_t child : children) CHECK(status_of(child) == 0);
  CHECK(rig.whole_runs() == 7);
}

TEST_CASE("A disk that fills under a results file throws, and harms nothing") {
  const Scratch scratch;
  const rlim_t room = GENERATE(0, 5000, 200000, 400000);
  const auto write_too_much = [&] {
    limit_files(room);
    try {
      store::ResultsFile file(scratch / "results.h5", {});
      const Eigen::MatrixXd ones = Eigen::MatrixXd::Ones(30000, 1);
      file.append(file.add_table({}, {{"x"}}, {{"y"}}),
                  {ones, ones, std::vector<std::uint32_t>(30000), std::vector<Status>(30000)});
      file.close();
    } catch (const std::system_error&) {
      return static_cast<int>(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE));
    }
    return 99;
  };
  CHECK(status_of(in_child(write_too_much)) == 0);
}

TEST_CASE("A kill at any moment leaves a results folder all old or all new") {
  const Scratch scratch;
  const auto write_version = [&](int version) {
    store::ResultsFolder folder(scratch / "out");
    for (const char* name : {"summary.json", "report.html"}) folder.write(name, std::to_string(version));
    folder.commit();
  };
  write_version(0);
  scratch.write("out/notes.txt", "mine");
  for (int moment = 0; moment < 40; ++moment) {
    const pid_t child = in_child([&]() -> int {
      for (int version = 1;; ++version) write_version(version);
    });
    std::this_thread::sleep_for(std::chrono::microseconds(300 * moment));
    kill(child, SIGKILL);
    status_of(child);
    CHECK(!read(scratch / "out/summary.json").empty());
    CHECK(read(scratch / "out/summary.json") == read(scratch / "out/report.html"));
    CHECK(read(scratch / "out/notes.txt") == "mine");
  }
  write_version(0);
  CHECK(listing(scratch.path()) == std::set<std::string>{"out"});
}

}  // namespace uq::test
