// Runs the experiment in a file, and reads its verdicts and its rows.
//
//     uq new catch_study catch && run_study catch/catch_study.toml

#include <iostream>
#include <uq/uq.hpp>

int main(int argc, char** argv) try {
  if (argc != 2) throw uq::InputError({}, "no file", "usage: run_study FILE");
  const auto experiment = uq::Experiment::load(argv[1]);
  const uq::RunResult result = uq::run(experiment, {.machines = 500});

  for (const auto& [name, measure] : result.summary) {
    const Eigen::ArrayXd values = result.measures[name];  // One a run; NaN where absent.
    std::cout << name << ": median " << measure.model.value << " over " << values.isFinite().count()
              << " runs"
              << (measure.verdict == uq::Verdict::disagrees ? ", disagrees with the bench\n" : "\n");
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
