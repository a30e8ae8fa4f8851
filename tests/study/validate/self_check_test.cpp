#include <fmt/format.h>

#include <cmath>
#include <deque>
#include <numbers>

#include "ensemble/notable_rows.hpp"
#include "report/validate/validation.hpp"
#include "study/studies.hpp"
#include "support/catch.hpp"
#include "uq/uq.hpp"

// The self-check on the machines that a study's tails rest on.
namespace self_check_test {
namespace {

using namespace uq;
using test::validated;

/// x comes within exp(-10 k) of 1, and then leaves it again, to end on exactly 2.
std::string passage(const std::string& k, const std::string& more = "") {
  return "parameters.k = " + k + R"toml(
    states.x = { start = 2, rate = "if(t < 10, -k, k) * (x - 1)" }
    measures.last.is = "at(end, x)"
    ensemble = { machines = 4000, duration = 20 }
  )toml" +
         more;
}

const std::string rarely_deep = "{ dist = 'choice', values = [0.1, 1.6], weights = [499, 1] }";

std::string lorenz(const std::string& rho) {
  return "parameters.rho = " + rho + R"toml(
    parameters.x0 = { dist = "uniform", min = 1, max = 2 }
    states.x = { start = "x0", rate = "10 * (y - x)" }
    states.y = { start = 1, rate = "x * (rho - z) - y" }
    states.z = { start = 1, rate = "x * y - 8 / 3 * z" }
    measures.last.is = "at(end, z)"
    ensemble = { machines = 1000, duration = 100, seed = 2 }
  )toml";
}

struct SavedBlocks : results::Checkpoints {
  std::optional<Eigen::MatrixXd> restore() override {
    if (earlier.empty()) return std::nullopt;
    Eigen::MatrixXd block = earlier.front();
    earlier.pop_front();
    return block;
  }
  void save(const Eigen::MatrixXd& block) override { saved.push_back(block); }

  std::deque<Eigen::MatrixXd> earlier;
  std::deque<Eigen::MatrixXd> saved;
};

}  // namespace

TEST_CASE(
    "The notable rows are the ends, the nearest to a limit, the absent and the failed, in any batches") {
  constexpr Eigen::Index count = 1000;
  const ensemble::Rows rows{Eigen::VectorXd::LinSpaced(count, 0, count - 1)};
  Eigen::MatrixXd measures(count, 2);
  measures.col(0).setOnes();
  measures.col(1) = rows.values.array() - 600.5;
  measures(123, 0) = 7;
  measures(234, 0) = -7;
  measures(345, 0) = std::nan("");
  std::vector<Status> status(count, Status::finished);
  status[456] = Status::blew_up;
  const auto chosen = [&](Eigen::Index batch) {
    ensemble::NotableRows notable(count, 1);
    for (Eigen::Index first = 0; first < count; first += batch) {
      notable.add(pick_rows(rows, ensemble::row_range(first, batch)), measures.middleRows(first, batch),
                  std::span(status).subspan(first, batch));
    }
    return notable.chosen();
  };
  const ensemble::NumberedRows whole = chosen(count);
  for (const std::uint64_t row : {0, 123, 234, 345, 456, 600, 601, 999})
    CHECK(std::ranges::count(whole.numbers, row) == 1);
  CHECK(whole.numbers.size() <= 16);
  for (Eigen::Index i = 0; i < std::ssize(whole.numbers); ++i) {
    CHECK(whole.rows.values(i, 0) == static_cast<double>(whole.numbers[i]));
    CHECK(whole.rows.ids[i].machine == whole.numbers[i]);
  }
  CHECK(chosen(1).numbers == whole.numbers);
  CHECK(chosen(125).numbers == whole.numbers);
}

TEST_CASE("Rare machines that tighter steps mend come out right, and the same after resuming") {
  test::SavedRows rows;
  SavedBlocks blocks;
  const results::Setup setup = validated(passage(rarely_deep), {}, {}, {{&rows}, &blocks}).setups[0];
  const results::Measure& last = setup.measures[0];
  const double error = std::max(last.model.max - 2, 2 - last.model.min);
  CHECK(setup.numerics.met);
  CHECK(setup.numerics.reruns > 0);
  CHECK(error < 6e-5);  // The 30 tolerances that a rare machine may be off by.
  CHECK(last.worst_numerical_error > error / 10);
  CHECK(rows.values.size() == 2 * 4000);

  // Interrupted before the last batch of the second pass.
  SavedBlocks resumed;
  resumed.earlier = {blocks.saved.begin(), blocks.saved.end() - 1};
  test::SavedRows again;
  validated(passage(rarely_deep), {}, {.threads = 1}, {{&again}, &resumed});
  CHECK(rows.opens(again));
}

TEST_CASE("A rare machine is repeated with its own bench run") {
  // Only the longer run lasts until x has left 1 again.
  const std::vector logs{test::log_of("brief", 1, [](double t) { return t; }),
                         test::log_of("long", 20, [](double t) { return -t; })};
  const results::Setup setup = validated("parameters.k = " + rarely_deep + R"toml(
    states.x = { start = 2, rate = "if(t < 10, -k, k) * (x - 1)" }
    states.y.rate = "1"
    measures.last.is = "at(end, if(t > 10, x, 2))"
    bench.channels.y = "x"
    ensemble.machines = 4000
    setups.main.runs = ["brief", "long"]
  )toml",
                                         logs)
                                   .setups[0];
  CHECK(setup.numerics.reruns > 0);
  CHECK(setup.measures[0].model.max - setup.measures[0].model.min < 6e-5);
}

TEST_CASE("Rare chaotic machines are owned up to, and cost no rerun") {
  const results::Validation found =
      validated(lorenz("{ dist = 'choice', values = [10, 28], weights = [199, 1] }"));
  const results::Numerics& numerics = found.setups[0].numerics;
  CHECK_FALSE(numerics.met);
  CHECK(numerics.reruns == 0);
  CHECK(numerics.cause == Inaccuracy::sensitive);
  CHECK(found.setups[0].measures[0].worst_numerical_error > 0.1);
  CHECK(found.setups[0].measures[0].numerical_error < 1e-5);
  const std::string warning = report::warnings(found).at(0);
  CHECK(warning.starts_with("A few machines"));
  CHECK(warning.find(fmt::format("{}", numerics.rare.machine), warning.find("To see")) != std::string::npos);
}

TEST_CASE("A machine that grazes a threshold causes no rerun and no warning") {
  // The peak is a. The threshold lies between the true peak of the lowest machine and the one that is
  // computed.
  const auto swing = [](double threshold) {
    return fmt::format(R"toml(
      parameters.a = {{ dist = "uniform", min = 1, max = 2 }}
      states.x.rate = "v"
      states.v = {{ start = "a", rate = "-x" }}
      measures.peak.is = "maximum(start, end, x)"
      measures.over.is = "peak > {}"
      ensemble = {{ machines = 1000, duration = 3 }}
    )toml",
                       threshold);
  };
  test::SavedRows rows;
  validated(swing(0), {}, {}, {{&rows}});
  std::size_t lowest = 0;
  for (std::size_t i = 0; i < rows.values.size(); i += 3)
    lowest = rows.values[i] < rows.values[lowest] ? i : lowest;
  const results::Validation found = validated(swing((rows.values[lowest] + rows.values[lowest + 1]) / 2));
  CHECK(found.setups[0].numerics.rare.grazed == 1);
  CHECK(found.setups[0].numerics.reruns == 0);
  CHECK(found.setups[0].measures[1].worst_numerical_error == 1);
  CHECK(report::warnings(found).empty());
}

TEST_CASE("A missed tolerance is put down to its cause") {
  const auto cause = [](const std::string& text, const Options& options = {}) {
    return validated(text, {}, options).setups[0].numerics.cause;
  };
  CHECK(cause(lorenz("28"), {.machines = 32}) == Inaccuracy::sensitive);
  CHECK(cause(passage("2.8"), {.machines = 1}) == Inaccuracy::unstable);
  const std::string swing = R"toml(
    states.x.rate = "v"
    states.v = { start = 1, rate = "-x" }
    ensemble.machines = 1
  )toml";
  CHECK(cause(swing + "ensemble.duration = 3000\nmeasures.last.is = 'at(end, x)'", {.tolerance = 1e-14}) ==
        Inaccuracy::rounding);
  // The peak is exactly 1.
  CHECK(cause(swing + "ensemble.duration = 3\nmeasures.cusp.is = 'abs(maximum(start, end, x) - 1)^0.1'") ==
        Inaccuracy::graze);
}

TEST_CASE("The numerical error is never below the rounding of a measure's terms") {
  const results::Setup setup = validated(R"toml(
    states.x = { start = 1000000.5, rate = "0.25" }
    measures.gain.is = "at(end, x) - at(start, x)"
    measures.rises.is = "gain > 0"
    ensemble = { machines = 1, duration = 1 }
  )toml")
                                   .setups[0];
  CHECK(setup.measures[0].numerical_error > 1e6 * 1.1e-16);
  CHECK(setup.measures[1].numerical_error == 0);
}

TEST_CASE("A search for failures neither takes the solver's error for one, nor hides one behind it") {
  const std::string requirement = R"toml(
    requirements.returns = { holds = "abs(last - 2) < 1e-3", share = 0.9999 }
    risk.evaluations = 1e5
  )toml";
  const auto outcome = [&, searched = GENERATE(true, false)](const std::string& k) {
    const Experiment experiment = Experiment::parse(passage(k, requirement));
    return searched ? risk(experiment).requirements.at("returns")
                    : run(experiment, {.machines = 40000}).requirements.at("returns");
  };
  const RequirementResult mended = outcome("{ dist = 'lognormal', mean = 0.2, sd = 0.15, max = 1.5 }");
  CHECK(mended.outcome == Outcome::met);
  CHECK(mended.failure.value == 0);
  // exp(-30) is 400 ulp of 1, so no tolerance gives the end to a thousandth.
  const RequirementResult beyond = outcome("{ dist = 'choice', values = [0.1, 3], weights = [499, 1] }");
  CHECK(beyond.outcome == Outcome::undecided);
  CHECK(beyond.failure.low < 1e-4);
}

TEST_CASE("The error of rare machines takes no share of a variance") {
  const SensitivityResult found = sensitivity(Experiment::parse(
      passage("{ dist = 'choice', values = [0.1, 1.5], weights = [499, 1] }",
              "parameters.a = { dist = 'normal', mean = 0, sd = 1e-3 }\nmeasures.sum.is = 'last + a'")));
  CHECK(found.measures.at("sum").total.at("k").value < 1e-3);
  CHECK(found.warnings.empty());
}

}  // namespace self_check_test
