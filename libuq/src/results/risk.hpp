#pragma once

#include <Eigen/Core>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "results/estimates.hpp"
#include "results/named.hpp"
#include "results/provenance.hpp"
#include "results/requirements.hpp"

// What `uq risk` finds. Everything is SI, and NaN is undefined.
namespace uq::results {

struct Probability {
  enum class Method : std::uint8_t {
    count,
    importance,  // Importance sampling around the failures that a search found.
    subset,      // Repeated subset simulations.
    search,      // Subset simulation found no failure.
    exact,       // Nothing is random.
  };
  Method method = Method::count;
  double value = undefined;
  double low = undefined;  // The central 95 %.
  double high = undefined;
  double at_least = undefined;  // One-sided 95 % bounds, which give the verdict.
  double at_most = undefined;
  double variation = undefined;  // The standard error over the value.
  std::uint64_t counted = 0;     // Plain draws, and the failures among them.
  std::uint64_t failures = 0;
};

constexpr std::string_view name(Probability::Method method) {
  switch (method) {
    case Probability::Method::count:
      return "counting";
    case Probability::Method::importance:
      return "importance sampling";
    case Probability::Method::subset:
      return "subset simulation";
    case Probability::Method::search:
      return "search";
    case Probability::Method::exact:
      break;
  }
  return "exact";
}

/// Plain draws, made in case a search has missed a region.
struct Checks {
  std::uint64_t draws = 0;
  double at_most = undefined;  // The one-sided 95 % bound that plain draws give alone, in every scenario.

  /// Takes in those of other scenarios.
  void add(const Checks& more) { *this = {draws + more.draws, std::fmax(at_most, more.at_most)}; }
};

/// One parameter among the failing machines.
struct Trait {
  std::size_t parameter = 0;
  double median = undefined;
  double low = undefined;  // Their central 90 %.
  double high = undefined;
  double shift = 0;      // The mean of its normal score, which is 0 over all machines,
  double spread = 1;     // and the sd of that, which is 1.
  double far_below = 0;  // The shares of them with a normal score below -2, and above 2.
  double far_above = 0;
  double strength =
      0;  // How far `shift` and `spread` set the failing machines apart: a Kullback-Leibler divergence.
};

/// One machine and its run.
struct Witness {
  Eigen::RowVectorXd parameters;
  Eigen::RowVectorXd scores;  // Each parameter's normal score.
  Eigen::RowVectorXd measures;
  std::uint32_t machine = 0;  // The number whose noise it meets.
  Eigen::MatrixXd traces;     // Times by states.
};

struct RequirementRisk {
  std::string name;
  std::string holds;
  double share = 0;
  Outcome outcome = Outcome::undecided;
  Probability failure;
  std::uint64_t evaluations = 0;  // In all scenarios of its setup, without the checks.
  Checks checks;
  Scenarios scenarios;          // All else is of the worst, but `failure.at_most` holds for every one.
  bool of_runs = false;         // The runs of a machine differ by chance, so `failure` is a share of runs.
  bool yes_or_no = false;       // The condition has no margin to follow.
  double absent = undefined;    // The share of failures in which a measure was absent.
  Eigen::MatrixXd failures;     // The parameters of a sample of failing machines, one a row.
  std::vector<Trait> traits;    // Strongest first.
  std::vector<Named> measures;  // Those of the witnesses.
  std::vector<double> times;
  Witness typical;  // Every parameter at its median.
  std::optional<Witness> likeliest;
  std::vector<std::string> assignments;  // "name=quantity": its parameters, to the digits that repeat it.

  /// Whether it is met on the word of a search, as the budget had too few plain draws to show it.
  [[nodiscard]] bool met_by_search() const { return outcome == Outcome::met && checks.at_most > 1 - share; }
};

struct SetupRisk {
  std::string name;  // Empty without [setups].
  std::vector<RequirementRisk> requirements;
};

/// The base, or one of its variants.
struct Risk {
  std::string title;
  Provenance provenance;
  std::string variant;  // Empty for the base.
  double precision = 0;
  std::uint64_t budget = 0;  // Of evaluations, for each requirement in each setup.
  double tolerance = 0;      // The loosest of the setups'.
  bool noise = false;
  std::vector<Named> parameters;  // The drawn ones.
  std::vector<Named> states;
  std::vector<SweepAxis> axes;
  Display time;
  Eigen::MatrixXd ordinary;                   // The parameters of some machines, drawn as they come.
  std::vector<RequirementRisk> requirements;  // Each where it does worst.
  std::vector<SetupRisk> setups;
  std::vector<Risk> variants;
  std::vector<std::string> warnings;  // Whole sentences.
};

}  // namespace uq::results
