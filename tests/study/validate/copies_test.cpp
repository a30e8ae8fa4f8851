#include <cmath>

#include "sampling/random.hpp"
#include "study/calibrate/rigs.hpp"
#include "study/studies.hpp"
#include "support/catch.hpp"

namespace {

const std::string copied_decay = R"toml(
parameters.k = 1
states.x = { start = "1", rate = "-k * x" }
measures.last.is = "at(end, x)"
[bench]
file = "unused.h5"
channels.x = "x"
)toml";

uq::bench::Recording noisy_decay_log(const std::string& name, std::uint64_t seed) {
  uq::sampling::Stream random{seed, "sensor"};
  auto log = uq::test::log_of(name, 1, [&](double t) { return std::exp(-t) + 0.01 * random.normal(); });
  log.channels[0].values[40] = std::nan("");
  return log;
}

/// Without `front` rows at its start and `back` at its end, and stamped `later`.
uq::bench::Recording altered(uq::bench::Recording log, int front, int back, double later) {
  log.name = "altered";
  for (std::vector<double>* values : {&log.time, &log.channels[0].values})
    *values = {values->begin() + front, values->end() - back};
  for (double& time : log.time) time += later;
  return log;
}

}  // namespace

TEST_CASE("Copies of a log give the verdict of that log alone") {
  const auto alone =
      uq::test::validated(copied_decay, std::vector{noisy_decay_log("a", 1), noisy_decay_log("b", 2)});
  const auto copied =
      uq::test::validated(copied_decay, std::vector{noisy_decay_log("a", 1), noisy_decay_log("a2", 1),
                                                    noisy_decay_log("b", 2), noisy_decay_log("a3", 1)});
  CHECK(copied.setups[0].bench_runs == std::vector<std::string>{"a", "b"});
  CHECK(copied.setups[0].measures[0].bench->comparison.low ==
        alone.setups[0].measures[0].bench->comparison.low);
  CHECK(alone.warnings.empty());
  CHECK_THAT(copied.warnings.at(0), Says("`a` has the same numbers as `a2` and `a3`"));
}

TEST_CASE("A copy that is shifted in time or cut short is still a copy, and another span is not") {
  const auto counted = [](const uq::bench::Recording& first, const uq::bench::Recording& second) {
    return uq::test::validated(copied_decay + "clock = 'first_sample'", std::vector{first, second})
        .setups[0]
        .bench_runs;
  };
  const uq::bench::Recording log = noisy_decay_log("a", 1);
  for (const auto& [front, back, later] :
       {std::tuple{0, 0, 1e4 / 3}, {1, 0, 0}, {0, 1, 0}, {2, 1, -0.02}, {30, 0, -0.3}, {20, 20, 0}}) {
    CAPTURE(front, back, later);
    CHECK(counted(log, altered(log, front, back, later)) == std::vector<std::string>{"a"});
  }
  CHECK(counted(altered(log, 0, 1, 0), log) == std::vector<std::string>{"a"});
  const auto early = [&](int back) {
    uq::bench::Recording part = altered(log, 0, back, 0);
    part.name = "early";
    return part;
  };
  CHECK(counted(early(1), altered(log, 1, 0, 0)).size() == 1);
  CHECK(counted(early(50), altered(log, 50, 0, 0)).size() == 2);
}

TEST_CASE("Two setups may not fit the same samples") {
  const auto fit = [](const std::string& second) {
    const uq::bench::Recording log = noisy_decay_log("a", 1);
    return uq::test::calibrated(
        "calibrate = { fit = 'k', match = 'x' }\nsetups.one = { runs = 'a', duration = 0.5 }\nsetups.two = " +
            second + copied_decay,
        {log, altered(log, 0, 1, 100)});
  };
  CHECK_THROWS_WITH(fit("{ runs = 'a' }"), Says("count twice") && Says("`setups`"));
  CHECK_THROWS_WITH(fit("{ runs = 'altered', skip = 0.3 }"), Says("its copy 'altered'"));
  CHECK(fit("{ runs = 'altered', skip = 0.5 }").parameters[0].value == Approx(1).margin(0.02));
}

TEST_CASE("A copy of a fitted log is not unseen data") {
  const std::string file = copied_decay + "fitted = ['a']\n[setups.unseen]\nruns = 'b'\n";
  CHECK(uq::test::validated(file, std::vector{noisy_decay_log("a", 1), noisy_decay_log("b", 1)})
            .setups[0]
            .fitted);
  CHECK_FALSE(uq::test::validated(file, std::vector{noisy_decay_log("a", 1), noisy_decay_log("b", 2)})
                  .setups[0]
                  .fitted);
}

TEST_CASE("The spans that were fitted are those of a log's copies too") {
  const auto fitted = [](const std::string& from) {
    const std::string file = copied_decay +
                             "fitted = ['a']\nfitted_spans = [{ run = 'a', from = 0, to = 0.5 }]\n" +
                             "[setups.unseen]\nruns = 'altered'\nfrom = " + from;
    const uq::bench::Recording log = noisy_decay_log("a", 1);
    return uq::test::validated(file, std::vector{log, altered(log, 0, 0, 100)}).setups[0].fitted;
  };
  CHECK(fitted("0.2"));
  CHECK_FALSE(fitted("0.6"));
}

TEST_CASE("Runs in which a switch did the same are still several runs") {
  const auto switched = [](const std::string& name) {
    return uq::test::log_of(name, 1, [](double t) { return t > 0.5 ? 1.0 : 0.0; });
  };
  CHECK(uq::test::validated(copied_decay, std::vector{switched("a"), switched("b")})
            .setups[0]
            .bench_runs.size() == 2);
}
