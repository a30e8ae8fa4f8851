#pragma once

#include <string>
#include <vector>

#include "report/document/terminal.hpp"
#include "results/validation.hpp"

// A validation for people and for programs.
namespace uq::report {

std::string summary_json(const results::Validation& validation);
std::string terminal_text(const results::Validation& validation, const Terminal& terminal);
Document page(const results::Validation& validation, const results::Figures& figures,
              const spec::Model& model);

/// What was done, in a line, and what was found, the most important first.
std::string subtitle(const results::Validation& validation);
std::vector<Finding> findings(const results::Validation& validation);

/// What the user should know before trusting the result.
inline std::vector<std::string> warnings(const results::Validation& validation) {
  return caveats(findings(validation));
}

/// Each measure's prediction, and with a bench, its offset and verdict.
Table measures_table(const results::Setup& setup);

/// What stands beside each verdict: runs inside the range, area metric, CRPS and scatter. No rows without a
/// bench.
Table evidence_table(const results::Setup& setup);

/// A variant's paired differences from the base.
Table differences_table(const results::Setup& setup);

/// The medians at each of the first points of a sweep.
/// Without those that repeat another because the setup sets a swept parameter.
std::vector<const results::Sweep::Point*> distinct_points(const results::Sweep& sweep);
Table sweep_table(const results::Setup& setup, std::size_t most_points = results::Sweep::most_summaries);

}  // namespace uq::report
