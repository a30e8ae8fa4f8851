#include <sstream>

#include "spec/experiment.hpp"
#include "store/bench_file.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace uq::test {

TEST_CASE("Every example is written with all that it names") {
  const Scratch scratch;
  std::istringstream list(run_uq({"new"}).out);
  std::vector<std::string> names;
  for (std::string line; std::getline(list, line) && !line.empty();)
    std::istringstream(line) >> names.emplace_back();
  REQUIRE(names.size() > 5);
  for (const std::string& name : std::span(names).subspan(1)) {
    CAPTURE(name);
    REQUIRE(run_uq({"new", name, scratch / name}).status == 0);
    const spec::Experiment experiment = spec::load(scratch / name / (name + ".toml"));
    if (experiment.bench) CHECK(store::read_bench(experiment.bench->file).size() >= 10);
  }
}

TEST_CASE("An example can be written twice, but never over a change") {
  const Scratch scratch;
  CHECK(run_uq({"new", "catch_study", scratch.path()}).status == 0);
  CHECK(run_uq({"new", "catch_study", scratch.path()}).status == 0);
  scratch.write("swingup.toml", "mine");
  CHECK_THAT(run_uq({"new", "catch_study", scratch.path()}).err, Says("swingup.toml: exists"));
  CHECK(read(scratch / "swingup.toml") == "mine");
  CHECK_THAT(run_uq({"new", "catch_stud"}).err, Says("did you mean 'catch_study'"));
}

}  // namespace uq::test
