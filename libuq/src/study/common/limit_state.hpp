#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <vector>

#include "results/estimates.hpp"
#include "spec/experiment.hpp"
#include "stats/margin.hpp"
#include "study/common/prepared.hpp"

namespace uq::study {

/// How near a run is to failing a requirement. Each comparison gives the gap between its sides, in units of
/// its own spread; `and` takes the least of those and `or` the greatest. The margin only guides a search:
/// whether a run fails is always read from the condition itself.
class LimitState {
 public:
  /// Adds the measures that it needs to `more`, which will follow the model's own.
  LimitState(const spec::Requirement& requirement, const spec::Model& model,
             std::vector<spec::Measure>& more);

  /// Learns each comparison's spread from the measures of some ordinary runs.
  stats::Guidance learn(const Eigen::MatrixXd& measures);

  /// `errors`, if given, has one for each measure, and all have one sign. Every comparison is then moved by
  /// its error: towards holding if that is positive, and else towards failing. Infinite errors decide every
  /// run, absent or not.
  [[nodiscard]] Eigen::VectorXd margins(const Eigen::MatrixXd& measures,
                                        const Eigen::VectorXd& errors = {}) const;

  /// The same for runs beside their repeats, where only those that differ by more than `allowed` are moved,
  /// each by its own error times `factor`.
  [[nodiscard]] Eigen::VectorXd margins(const ensemble::Differences& runs, double allowed,
                                        double factor) const;

  /// The condition's own measure.
  [[nodiscard]] Eigen::Index column() const { return column_; }

 private:
  struct Term {
    enum class Kind : std::uint8_t { all, any, negation, gap, flag };
    Kind kind = Kind::flag;
    std::vector<Term> parts;
    Eigen::Index column = 0;
    bool strict = false;                  // A gap of 0 does not hold.
    double scale = 0;                     // 0: the gap says no more than yes or no.
    double plateau = results::undefined;  // A gap that most runs share, and that leads nowhere.
  };
  struct Reader;

  static void learn(Term& term, const Eigen::MatrixXd& measures, bool& guided, bool& unguided);
  static Eigen::ArrayXd margins(const Term& term, const Eigen::MatrixXd& measures,
                                const Eigen::VectorXd& errors);

  Eigen::Index column_ = 0;
  Eigen::Index columns_ = 0;  // With those of its comparisons, which follow it.
  Term root_;
};

/// One for each requirement. The measures that they need are added to `more`.
std::vector<LimitState> limit_states(const spec::Experiment& experiment, std::vector<spec::Measure>& more);

/// The comparisons of every requirement as extra measures, and then the requirements themselves, in order.
Extras requirements_with_gaps(const spec::Experiment& experiment);

}  // namespace uq::study
