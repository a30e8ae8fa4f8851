// Times machines that are run one at a time, on one thread, by a model that is already compiled.
//
// usage: uq_one_machine FILE MACHINES TOLERANCE SECONDS
//
// The machines are the first that `uq run FILE` draws. They are gone through once, and again until SECONDS
// have passed, in which time the kernels get optimised. The first line of output has two CPU times for a
// run, in seconds: that of the second run of all, and the mean of the quickest pass. Each further line has
// the measures of a machine.

#include <algorithm>
#include <ctime>
#include <exception>
#include <iostream>
#include <limits>
#include <string>
#include <vector>

#include "ensemble/simulator.hpp"
#include "sampling/sampler.hpp"
#include "spec/experiment.hpp"

namespace uq {
namespace {

double cpu_seconds(const auto& work) {
  const std::clock_t begin = std::clock();
  work();
  return static_cast<double>(std::clock() - begin) / CLOCKS_PER_SEC;
}

void time_alone(const std::string& file, std::uint64_t machines, double tolerance, double seconds) {
  const spec::Experiment experiment = spec::load(file);
  const sampling::Sampler sampler(experiment.drawn(), experiment.correlations);
  const ensemble::Rows drawn{sampler.draw(experiment.ensemble.plan(), {.machines = machines}, 1)};
  std::vector<ensemble::Rows> rows;
  rows.reserve(machines);
  for (Eigen::Index i = 0; i < drawn.values.rows(); ++i) rows.push_back(ensemble::pick_rows(drawn, {i}));

  const ensemble::Simulator simulator(experiment.model, {.inputs = sampler.names()});
  const ensemble::RunOptions options{
      .duration = *experiment.ensemble.duration, .tolerance = tolerance, .threads = 1};
  Eigen::MatrixXd measures(std::ssize(rows), std::ssize(experiment.model.measures));
  const auto run = [&](Eigen::Index i) { measures.row(i) = simulator.run(rows.at(i), options).measures; };

  run(0);  // This compiles the model.
  const double second_run = cpu_seconds([&] { run(0); });
  double quickest = std::numeric_limits<double>::infinity();
  double spent = 0;
  do {
    const double pass = cpu_seconds([&] {
      for (Eigen::Index i = 0; i < measures.rows(); ++i) run(i);
    });
    quickest = std::min(quickest, pass);
    spent += pass;
  } while (spent < seconds);

  std::cout.precision(std::numeric_limits<double>::max_digits10);
  std::cout << second_run << ' ' << quickest / static_cast<double>(machines) << '\n' << measures << '\n';
}

}  // namespace
}  // namespace uq

int main(int count, char** words) {
  if (count != 5) {
    std::cerr << "usage: uq_one_machine FILE MACHINES TOLERANCE SECONDS\n";
    return 2;
  }
  try {
    uq::time_alone(words[1], std::stoull(words[2]), std::stod(words[3]), std::stod(words[4]));
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
