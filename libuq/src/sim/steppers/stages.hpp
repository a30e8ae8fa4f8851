#pragma once

#include <deque>
#include <map>

#include "sim/steppers.hpp"

namespace uq::sim {

/// What Odeint takes for a number: a weighted sum of the rates at the stages.
///
/// A *position* is a state whose rate is another state, its *velocity*. Its sum is `speed` times that
/// velocity at the start of the step, plus the step times terms in the velocity's own rates (Nystrom's form).
/// So a position keeps no rates of its own, and a velocity that the rates do not read needs no stages.
struct Sum {
  std::map<int, double> terms;  // Weights, by the id of a rate.
  double speed = 0;
};
Sum operator*(double factor, Sum sum);
Sum operator+(Sum sum, const Sum& more);

using Sums = std::vector<Sum>;

/// The system that Odeint steps. Every lane has its own step, so Odeint goes from 0 to 1 with the mean rate
/// over the step as its state, and the stage at `mean` is x + h * mean.
///
/// In a staged field, one sum stands for all the states of a kind, and is worked out by a pass along arrays.
class Stages {
 public:
  /// `pairs` says whether to treat positions as such.
  Stages(const VectorField& field, Step& step, bool pairs);

  void operator()(const Sums& mean, Sums& rates, double share);

  [[nodiscard]] Sums zeros() const { return Sums(groups_.size()); }
  [[nodiscard]] const Sums& rates(std::size_t stage) const { return rates_[stage]; }

  /// Adds weighted stage rates.
  [[nodiscard]] Sums mix(Sums sums, std::initializer_list<std::pair<double, std::size_t>> terms) const;

  enum class Use { every_step, seldom };  // What is seldom used is worked out by the kernel that reads it.
  /// One expression for each state, to be read after `finish`.
  std::vector<Expr> result(const Sums& sums, Use use = Use::every_step);
  /// Likewise, of the states that these mean rates lead to.
  std::vector<Expr> states_after(const Sums& mean, Use use = Use::every_step);
  /// The mean rates of the last stage.
  [[nodiscard]] const Sums& last_mean() const { return last_mean_; }

  void finish();

 private:
  /// The states that one sum stands for.
  struct Group {
    std::vector<std::size_t> members;
    std::size_t source = 0;  // The group whose rates its terms are: its velocities, or itself.
    // When staged:
    bool is_read = false;    // By the rates that are evaluated.
    std::vector<Expr> mean;  // Of the stage to evaluate, over `scale`.
    Expr scale;
    Expr mean_is;                          // What was last put there.
    std::vector<Expr> latest;              // The rates last evaluated.
    Expr unfiled;                          // Where they belong.
    std::vector<std::vector<Expr>> files;  // Each stage's rates.
    std::vector<kernel::Store> pass;       // The next.
  };

  void form_groups(bool pairs);
  [[nodiscard]] bool is_position(std::size_t group) const { return groups_[group].source != group; }
  [[nodiscard]] std::vector<Expr> array_for(const Group& group) const;
  [[nodiscard]] Expr velocity(std::size_t state) const { return field_.start_rates[state]; }
  [[nodiscard]] std::pair<double, Expr> factored(const Sum& sum) const;
  [[nodiscard]] Expr moved(std::size_t group, std::size_t state, expr::Term speed, expr::Term scale,
                           Expr terms) const;
  [[nodiscard]] std::vector<Expr> rates_at(const std::vector<Expr>& states, Expr share) const;
  std::vector<Expr> spread(std::size_t group, Expr terms, Use use);
  void prepare_evaluation();
  void note_rates(const Sums& mean, const std::vector<Expr>& rates);
  void run_passes(bool files);

  const VectorField& field_;
  Step& step_;
  expr::Graph& graph_;
  std::vector<Group> groups_;
  std::deque<Sums> rates_;  // Odeint keeps a reference to the first.
  Sums last_mean_;
  // When staged:
  Expr share_;
  kernel::Source evaluate_;
};

}  // namespace uq::sim
