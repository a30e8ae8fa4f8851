#include <cmath>

#include "results.hpp"
#include "store/bench_file.hpp"
#include "support/catch.hpp"

namespace {

using uq::test::run_uq;

const std::string ball = R"toml([parameters]
g = "10 m/s^2"
height = { dist = "uniform", min = "4 m", max = "6 m" }

[states]
h = { unit = "m", start = "height", rate = "v" }
v = { unit = "m/s", rate = "-g" }

[[events]]
name = "bounce"
when = "h <= 0 and v < 0"
set = ["v = -v"]

[measures]
top_speed = { is = "maximum(start, end, v)", unit = "km/h" }

[ensemble]
duration = "2 s"
machines = 300
)toml";

std::string replaced(std::string text, const std::string& old, const std::string& by) {
  return text.replace(text.find(old), old.size(), by);
}

}  // namespace

TEST_CASE("A run writes its rows in SI, and says nothing on standard error") {
  const uq::test::Scratch scratch;
  const auto run = run_uq({"run", scratch.write("ball.toml", ball), "--out", scratch / "out", "--machines",
                           "1e2", "--seed", "5"});
  REQUIRE(run.status == 0);
  CHECK(run.err.empty());
  CHECK_THAT(run.out, Says("km/h") && Says((scratch / "out/report.html").string()) && !Says("\x1b"));
  const auto heights = uq::test::column_in(scratch / "out", "/parameters/height");
  const auto speeds = uq::test::column_in(scratch / "out", "/measures/top_speed");
  REQUIRE(heights.size() == 100);
  CHECK(speeds[99] == Approx(std::sqrt(20 * heights[99])));
  const auto summary = uq::test::summary_in(scratch / "out");
  CHECK(summary["seed"] == 5);
  CHECK(summary["inputs"][0]["sha256"].get<std::string>().size() == 64);
}

TEST_CASE("The exit status tells a requirement from a mistake from a failure") {
  const uq::test::Scratch scratch;
  const auto status_of = [&](const std::string& text) {
    return run_uq({"run", scratch.write("ball.toml", text), "--out", scratch / "out", "--no-report"}).status;
  };
  const std::string requirement = "[requirements.slow]\nholds = 'top_speed < 11[m/s]'\nshare = ";
  CHECK(status_of(ball + requirement + "'99 %'") == 0);
  CHECK(status_of(ball + requirement + "'99.9 %'") == 1);
  CHECK(status_of(replaced(ball, "duration = \"2 s\"", "")) == 2);
  CHECK(status_of(replaced(ball, "\"-g\"", "\"g * sqrt(-h / height)\"")) == 3);
}

TEST_CASE("A mistake gets its line, its cause and the nearest right name") {
  const uq::test::Scratch scratch;
  const auto file = scratch.write("ball.toml", replaced(ball, "start = \"height\"", "start = \"hieght\""));
  for (const auto& failed : {run_uq({"check", file}), run_uq({"run", file, "--out", scratch / "out"})}) {
    CHECK(failed.status == 2);
    CHECK_THAT(failed.err, Says("ball.toml:6") && Says("hieght") && Says("did you mean 'height'"));
  }
  CHECK_FALSE(std::filesystem::exists(scratch / "out"));
  CHECK(run_uq({"check", scratch.write("ball.toml", ball)}).status == 0);
  CHECK_THAT(run_uq({"chekc", file}).err, Says("did you mean 'check'"));
  CHECK(run_uq({"run", file, "--machines", "2.5"}).status == 2);
}

TEST_CASE("A trace shows both sides of an event, and imports with every row") {
  const uq::test::Scratch scratch;
  const auto file = scratch.write("ball.toml", ball);
  const auto traced = run_uq({"trace", file, "--machine", "3", "--set", "height=180 cm", "--every", "70 ms"});
  REQUIRE(traced.status == 0);
  CHECK_THAT(traced.out, Says("time [s],h [m],v [m/s],event\n") && Says(",bounce\n"));
  REQUIRE(run_uq({"import", scratch.write("ball.csv", traced.out), "--out", scratch / "ball.h5"}).status ==
          0);
  const auto log = uq::store::read_bench(scratch / "ball.h5").at(0);
  CHECK(std::ssize(log.time) == std::ranges::count(traced.out, '\n') - 1);
  const auto& speed = std::ranges::find(log.channels, "v", &uq::bench::Channel::name)->values;
  CHECK(std::ranges::min(speed) == Approx(-6));
  CHECK(std::ranges::max(speed) == Approx(6));
  CHECK_THAT(run_uq({"trace", file, "--set", "height=3 s"}).err, Says("wrong dimension"));
}

TEST_CASE("A profile names what forces short steps") {
  const uq::test::Scratch scratch;
  const auto profiled = run_uq({"profile", "--threads", "1", scratch.write("two.toml", R"toml([states]
slow = { start = "1", rate = "-0.01 * slow" }
quick = { rate = "cos(40 * t) - quick" }
[measures]
y = { is = "at(end, slow + quick)" }
[ensemble]
duration = 5
)toml")});
  REQUIRE(profiled.status == 0);
  CHECK_THAT(profiled.out,
             Says("machines a second") && Says("lanes busy") && Says("quick") && Says("two.toml:3"));
}
