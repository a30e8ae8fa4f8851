#include "report/document/replay_words.hpp"

#include <fmt/format.h>

#include <span>
#include "report/document/numbers.hpp"

namespace uq::report {

std::vector<Finding> replay_findings(const std::vector<Replayed>& replay, const Finding::Scope& scope) {
  using Basis = Replayed::Basis;
  std::vector<Finding> found;
  for (const Replayed& replayed : replay) {
    const std::string taken = fmt::format("{} is replayed as **{}** between its samples", code(replayed.name),
                                          word_for(replayed.way()));
    if (replayed.ways.size() > 1) {
      const auto others = worded(std::span(replayed.ways).subspan(1),
                                 [](Intersample way) { return std::string(word_for(way)); });
      found.push_back(
          caveat(FindingCode::intersample,
                 fmt::format("{}, but {}, so ranges and intervals also cover {}. If "
                             "you know which it was, "
                             "say so, as in `replay = {{ {} = \"held\" }}`.",
                             taken,
                             replayed.basis == Basis::stated ? "the file leaves that open"
                                                             : "the bench does not clearly prefer that",
                             listed(others), replayed.name)));
    } else if (replayed.basis == Basis::bench) {
      found.push_back({taken + ", which the bench clearly prefers."});
    } else if (replayed.basis == Basis::steps) {
      found.push_back({taken + ", as its log moves in steps."});
    }
  }
  for (Finding& finding : found) finding.scope = scope;
  return found;
}

}  // namespace uq::report
