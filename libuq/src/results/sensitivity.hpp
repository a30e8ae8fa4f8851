#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <string>
#include <vector>

#include "results/estimates.hpp"
#include "results/named.hpp"
#include "results/provenance.hpp"

// What `uq sensitivity` finds. Everything is SI, and NaN is undefined.
namespace uq::results {

/// Shares of a variance. All are empty if there is none to share out.
struct Indices {
  std::vector<Estimate> shapley;  // One for each source.
  std::vector<Estimate> first;    // One for each group.
  std::vector<Estimate> total;
};

struct MeasureSensitivity {
  enum class Kind : std::uint8_t {
    varies,
    constant,
    solver_error,  // It varies by little more than the solver's error.
    sometimes_absent,
    always_absent,
  };
  std::string name;
  Display display;
  bool yes_or_no = false;
  Kind kind = Kind::constant;
  double mean = undefined;
  double sd = undefined;
  double absent = 0;  // A share of the runs.
  Indices indices;    // Of its absence, if it is sometimes absent.
  /// For each parameter: the share by which the sd would fall if that parameter's spread were halved.
  std::vector<Estimate> narrowing;
};

/// The Shapley effects of one state along the run.
struct TraceShares {
  std::string name;
  Display display;
  Eigen::MatrixXd shares;  // Times by sources. NaN where the state does not vary, or a run has ended.
  Eigen::VectorXd sd;
};

struct Sensitivity {
  std::string title;
  Provenance provenance;
  std::string setup;
  std::string place;           // Where the shares hold, as a phrase. Empty if the file has no other scenario.
  std::uint64_t machines = 0;  // The base sample.
  std::uint64_t evaluations = 0;
  double tolerance = 0;
  std::vector<Named> parameters;     // The drawn ones.
  std::vector<std::string> sources;  // Each parameter, but a table's columns as one; then any noise.
  std::vector<std::string> groups;   // The same, with correlated parameters as one: "a+b".
  std::vector<MeasureSensitivity> measures;
  Eigen::MatrixXd sample_parameters;  // Some machines of the base sample, one a row.
  Eigen::MatrixXd sample_measures;
  std::vector<double> times;
  Display time;
  std::vector<TraceShares> traces;
  std::vector<std::string> warnings;  // Whole sentences.
};

}  // namespace uq::results
