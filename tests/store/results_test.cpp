#include <numeric>

#include "store/hdf5_files.hpp"
#include "store/journal.hpp"
#include "store/results_file.hpp"
#include "store/results_folder.hpp"
#include "store/results_reader.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace uq::test {
namespace {

using FileSet = std::set<std::string>;

void write_results(const std::filesystem::path& folder, const FileSet& names, const std::string& text) {
  store::ResultsFolder results(folder);
  for (const std::string& name : names) results.write(name, text);
  results.commit();
}

}  // namespace

TEST_CASE("Rows are stored in order, whatever the size of their blocks") {
  const std::size_t rows = GENERATE(0, 5, 8192, 20001);
  const Scratch scratch;
  Eigen::MatrixXd numbers(rows, 2);
  std::iota(numbers.data(), numbers.data() + numbers.size(), 0);
  std::vector<std::uint32_t> machines(rows);
  std::iota(machines.begin(), machines.end(), 0);
  std::vector<Status> status(rows, Status::finished);
  if (rows > 0) status.back() = Status::blew_up;

  store::ResultsFile file(scratch / "results.h5",
                          {"run", "", 18446744073709551615U, {{"my model.toml", "abc"}}});
  const auto table = file.add_table({"setups", "coast"}, {{"mass", "kg"}}, {{"y", ""}});
  file.repeat_table(table, {});
  if (GENERATE(false, true)) {
    file.append(table, {numbers.col(1), numbers.col(0), machines, status});
    file.rewind(table);
  }
  for (std::size_t first = 0; first < rows; first += 3000) {
    const std::size_t count = std::min<std::size_t>(3000, rows - first);
    file.append(table, {numbers.block(first, 0, count, 1), numbers.block(first, 1, count, 1),
                        std::span(machines).subspan(first, count), std::span(status).subspan(first, count)});
  }
  file.add_array({"fit", "matrix"}, Eigen::MatrixXd{{1, 2}, {3, 4}});
  file.close();

  const Values counted(machines.begin(), machines.end());
  CHECK((get(scratch / "results.h5", "setups/coast/parameters/mass") == counted));
  CHECK((get(scratch / "results.h5", "machine") == counted));
  CHECK((get(scratch / "results.h5", "measures/y") ==
         Values(numbers.data() + rows, numbers.data() + 2 * rows)));
  CHECK(get(scratch / "results.h5", "fit/matrix") == Values{1, 2, 3, 4});
  const auto stored = store::read_results_contents(scratch / "results.h5");
  CHECK(stored.provenance.seed == 18446744073709551615U);
  CHECK(stored.provenance.inputs.at(0).file == "my model.toml");
  REQUIRE(stored.tables.size() == 1);
  CHECK(stored.tables[0].group == "setups/coast");
  CHECK(stored.tables[0].failed == (rows > 0 ? 1 : 0));
  CHECK(stored.tables[0].parameters.at(0).unit == "kg");
}

TEST_CASE("New results replace all of the old, and none of the user's files") {
  const Scratch scratch;
  const std::string own = GENERATE(as<std::string>(), "notes.txt", "plots/a.png");
  write_results(scratch / "out", {"summary.json", "report.html"}, "old");
  scratch.write("out/" + own, "mine");
  write_results(scratch / "out/", {"summary.json", "results.h5"}, "new");
  CHECK(listing(scratch / "out") ==
        FileSet{".uq-results", "summary.json", "results.h5", own.substr(0, own.find('/'))});
  CHECK(read(scratch / "out/summary.json") == "new");
  CHECK(read(scratch / "out" / own) == "mine");
  CHECK(listing(scratch.path()) == FileSet{"out"});
}

TEST_CASE("Results that are not committed leave no trace") {
  const Scratch scratch;
  write_results(scratch / "out", {"summary.json"}, "old");
  scratch.write(".out.uq-staging-1-0/results.h5", "left by a kill");
  {
    const store::ResultsFolder unfinished(scratch / "out");
    unfinished.write("summary.json", "new");
    const store::ResultsFolder another(scratch / "out");
    CHECK(read(unfinished.stage("summary.json")) == "new");
  }
  CHECK(read(scratch / "out/summary.json") == "old");
  CHECK(listing(scratch.path()) == FileSet{"out"});
}

TEST_CASE("Results never take the place of a user's file, or of their own input") {
  const Scratch scratch;
  scratch.write("mine/report.html", "mine");
  CHECK_THROWS_WITH(store::ResultsFolder(scratch / "mine"), Says("uq did not write it"));
  CHECK_THROWS_WITH(store::ResultsFolder(scratch / "mine/report.html"), Says("not a folder"));
  scratch.write("late/calibrated.toml", "mine");
  CHECK_THROWS_WITH(write_results(scratch / "late", {"calibrated.toml"}, "new"), Says("uq did not write it"));
  CHECK(read(scratch / "late/calibrated.toml") == "mine");
  write_results(scratch / "fit", {"calibrated.toml"}, "fit");
  CHECK_THROWS_WITH(store::ResultsFolder(scratch / "fit", {scratch / "fit/calibrated.toml"}),
                    Says("would replace"));
}

TEST_CASE("A journal gives back the blocks that were written whole, for the same key") {
  const Scratch scratch;
  const Eigen::MatrixXd block{{1, 2, 3}, {4, 5, 6}};
  const auto blocks_in = [&](const std::string& key) {
    store::Journal journal(scratch / "out", key);
    int count = 0;
    while (const auto next = journal.next()) CHECK(*next == block * ++count);
    journal.append(block * (count + 1));
    return journal.stale() ? -1 : count;
  };
  CHECK(blocks_in("a") == 0);
  CHECK(blocks_in("a") == 1);
  CHECK(blocks_in("a") == 2);
  const auto file = scratch / ".out.uq-journal";
  std::filesystem::resize_file(file, std::filesystem::file_size(file) - 1);
  CHECK(blocks_in("a") == 2);
  CHECK(blocks_in("a") == 3);
  CHECK(blocks_in("b") == -1);
  store::Journal holder(scratch / "out", "b");
  CHECK(!store::Journal(scratch / "out", "b").next());
  holder.remove();
  CHECK(listing(scratch.path()).empty());
}

}  // namespace uq::test
