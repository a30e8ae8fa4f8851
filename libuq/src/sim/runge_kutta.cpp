#include <boost/numeric/odeint/stepper/euler.hpp>
#include <boost/numeric/odeint/stepper/explicit_generic_rk.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta4.hpp>
#include <deque>

#include "sim/dop853.hpp"
#include "sim/steppers.hpp"

namespace uq::sim {
namespace {

namespace odeint = boost::numeric::odeint;

/// What Odeint takes for a number. Its sums of products become fused ones, without the zeros of a tableau.
struct Symbol {
  Expr node;
};
struct Scaled {
  double factor;
  Expr node;
  operator Symbol() const { return {times(factor, node)}; }
};
Scaled operator*(double factor, const Symbol& x) { return {factor, x.node}; }
Symbol operator+(const Symbol& sum, const Scaled& term) {
  return {add_product(term.factor, term.node, sum.node)};
}

using Symbols = std::vector<Symbol>;

/// The system that Odeint steps. Every lane has its own step, so Odeint goes from 0 to 1 with the mean rate
/// over the step as its state, and the stage at `mean` is x + h * mean.
class Stages {
 public:
  Stages(const Field& field, Step& step) : field_(field), step_(step), graph_(*field.h.graph) {
    rates_.push_back(symbols(field.start_rates));
    if (!field.staged) return;
    mean_ = graph_.variables(field.states.size(), expr::Pace::continuous);
    latest_ = graph_.variables(field.states.size(), expr::Pace::continuous);
    share_ = graph_.variable(expr::Pace::continuous);
    const std::vector<Expr> rates = rates_at(mean_, share_);
    for (std::size_t i = 0; i < rates.size(); ++i) evaluate_.stores.push_back({latest_[i], rates[i]});
    rates_[0].resize(1);
  }

  void operator()(const Symbols& mean, Symbols& rates, double share) {
    last_mean_ = mean;
    if (field_.staged) {
      combine({{mean_[0], mean[0].node}});
      step_.passes.push_back({{.stores = {{share_, graph_.constant(share)}}}});
      step_.passes.push_back({evaluate_});
      unfiled_ = files_.emplace_back(graph_.variables(field_.states.size(), expr::Pace::continuous))[0];
      rates = {{unfiled_}};
    } else {
      rates = symbols(rates_at(nodes(mean), graph_.constant(share)));
    }
    rates_.push_back(rates);
  }

  [[nodiscard]] Symbols zeros() const { return Symbols(rates_[0].size(), {graph_.constant(0)}); }
  [[nodiscard]] const Symbols& rates(std::size_t stage) const { return rates_[stage]; }
  [[nodiscard]] std::vector<Expr> last_mean() const { return field_.staged ? mean_ : nodes(last_mean_); }

  /// A weighted sum of stage rates.
  [[nodiscard]] Symbols mix(Symbols sum, std::initializer_list<std::pair<double, std::size_t>> terms) const {
    for (std::size_t i = 0; i < sum.size(); ++i) {
      for (const auto& [weight, stage] : terms) sum[i] = sum[i] + weight * rates_[stage][i];
    }
    return sum;
  }

  /// One expression for each state, to be read after `finish`.
  std::vector<Expr> result(const Symbols& values) {
    if (!field_.staged) return nodes(values);
    if (values[0].node.same(unfiled_)) return latest_;
    // The last pass reads the stages for the last time, so its results take their place in the cache.
    std::vector<Expr> places = results_.size() < files_.size()
                                   ? files_[results_.size()]
                                   : graph_.variables(field_.states.size(), expr::Pace::continuous);
    results_.push_back({places[0], values[0].node});
    return places;
  }

  /// Gives the mean rates over the whole step.
  std::vector<Expr> finish(const Symbols& mean) {
    std::vector<Expr> means = result(mean);
    if (field_.staged) combine(results_, false);
    for (std::size_t i = 0; i < means.size(); ++i)
      step_.end.push_back(add_product(field_.h, means[i], field_.states[i]));
    return means;
  }

 private:
  static Symbols symbols(const std::vector<Expr>& nodes) {
    Symbols result(nodes.size());
    std::ranges::transform(nodes, result.begin(), [](Expr node) { return Symbol{node}; });
    return result;
  }
  static std::vector<Expr> nodes(const Symbols& symbols) {
    std::vector<Expr> result(symbols.size());
    std::ranges::transform(symbols, result.begin(), &Symbol::node);
    return result;
  }

  [[nodiscard]] std::vector<Expr> rates_at(const std::vector<Expr>& mean, Expr share) const {
    expr::Substitution stage;
    stage.set(field_.time, fma(field_.h, share, field_.time));
    for (std::size_t i = 0; i < mean.size(); ++i) {
      // A stage that is one scaled rate shares the scaling of the step with every state.
      const bool scaled =
          mean[i].op() == expr::Op::mul && (mean[i].arg(0).is_constant() || mean[i].arg(1).is_constant());
      const int factor = scaled && mean[i].arg(1).is_constant() ? 1 : 0;
      stage.set(field_.states[i],
                scaled ? fma(field_.h * mean[i].arg(factor), mean[i].arg(1 - factor), field_.states[i])
                       : add_product(field_.h, mean[i], field_.states[i]));
    }
    return stage(field_.rates);
  }

  /// A pass over the states, which also files away the rates that were evaluated last.
  void combine(std::vector<kernel::Store> stores, bool files = true) {
    if (!unfiled_.empty()) {
      expr::Substitution latest;
      latest.set(unfiled_, latest_[0]);
      for (kernel::Store& store : stores) store.value = latest(store.value);
      if (files) stores.push_back({unfiled_, latest_[0]});
    }
    step_.passes.push_back({{.stores = std::move(stores)}, true});
  }

  const Field& field_;
  Step& step_;
  expr::Graph& graph_;
  std::deque<Symbols> rates_;  // Odeint keeps a reference to the first.
  Symbols last_mean_;
  // When staged:
  std::vector<Expr> mean_;
  std::vector<Expr> latest_;
  std::vector<std::vector<Expr>> files_;  // Each stage's rates.
  Expr share_;
  Expr unfiled_;
  kernel::Source evaluate_;
  std::vector<kernel::Store> results_;
};

/// The estimate h (k4 - k5) / 6 costs nothing, as k5 begins the next step. It is blind to a rate that no
/// state feeds back into, so a small multiple of the rates' second difference stands in for the error of
/// Simpson's rule.
void classic(Stages& stages, Step& step, const Field& field) {
  Symbols mean = stages.zeros();
  odeint::runge_kutta4<Symbols>().do_step(std::ref(stages), stages.zeros(), stages.rates(0), 0.0, mean, 1.0);
  const std::vector<Expr> last = stages.result(stages.rates(3));
  std::vector<Expr> bend = stages.result(stages.mix(stages.rates(0), {{-1, 1}, {-1, 2}, {1, 3}}));
  for (std::size_t i = 0; i < bend.size(); ++i) {
    if (field.rates[i].is_leaf() && !field.rates[i].same(field.time)) bend[i] = field.h.graph->constant(0);
  }
  stages.finish(mean);
  step.exponent = -1.0 / 8;
  step.error = [last, bend, h = field.h](const std::vector<Expr>& end_rates, const Norm& norm) {
    std::vector<Expr> gaps(last.size());
    std::ranges::transform(last, end_rates, gaps.begin(), std::minus<>());
    const Expr feedback = norm(gaps);
    return add_product(norm(bend), 1.0 / 3600, feedback) * (h * h) * (1.0 / 36);
  };
}

void dormand_prince(Stages& stages, Step& step, const Field& field) {
  Symbols mean = stages.zeros();
  Symbols error = stages.zeros();
  // Odeint's generic error stepper has no form for 12 stages, and only one estimate.
  odeint::explicit_generic_rk<12, 8, Symbols, double, Symbols, double, odeint::range_algebra,
                              odeint::default_operations, odeint::initially_resizer>(dop853::a(), dop853::b,
                                                                                     dop853::c)
      .do_step(std::ref(stages), stages.zeros(), stages.rates(0), 0.0, mean, 1.0);
  for (std::size_t stage = 0; stage < 12; ++stage)
    error = stages.mix(error, {{dop853::fifth_order_error[stage], stage}});
  const auto& weights = dop853::third_order;
  const std::vector<Expr> fifth = stages.result(error);
  const std::vector<Expr> third =
      stages.result(stages.mix(mean, {{-weights[0], 0}, {-weights[1], 8}, {-weights[2], 11}}));
  step.last_rates = stages.result(stages.rates(11));
  for (const std::size_t stage : {6, 10}) {
    if (!field.has_guards) break;
    const double c = dop853::c[stage];
    Symbols off = stages.mix(stages.rates(stage), {{-(1 - c) * (1 - 3 * c), 0}});
    for (std::size_t i = 0; i < off.size(); ++i) off[i] = off[i] + -6 * c * (1 - c) * mean[i];
    step.wobbles.push_back(stages.result(off));
    step.wobble_weights.push_back(-c * (3 * c - 2));
  }
  step.last_gap = stages.finish(mean);
  std::ranges::transform(step.last_gap, stages.last_mean(), step.last_gap.begin(), std::minus<>());
  step.exponent = -1.0 / 16;
  step.safety = 0.6;  // Fewer steps for the same error than 0.7 to 0.9, which see a quarter of them rejected.
  step.is_fickle = true;
  // Hairer's blend of the two estimates, with a floor: it dips to nothing wherever the fifth-order one
  // changes sign, and the square of the third-order one, which is of the same order, does not. Both overstate
  // the error.
  step.error = [fifth, third, h = field.h, tolerance = field.tolerance](const std::vector<Expr>&,
                                                                        const Norm& norm) {
    const Expr high = norm(fifth);
    const Expr low = norm(third);
    const Expr blend = abs((h * h) * high * (high * rough_power(fma(low, 0.01, high), -1)));
    const double spread =
        std::min(2.0 / static_cast<double>(third.size()), 1.0);  // A squared sum grows with its terms.
    return 0.1 * greater(spread * pow(tolerance * (h * h) * low, 2), blend);
  };
}

}  // namespace

Step explicit_step(Method method, const Field& field) {
  Step step;
  Stages stages(field, step);
  if (method == Method::dop853) {
    dormand_prince(stages, step, field);
  } else if (method == Method::rk4) {
    classic(stages, step, field);
  } else {
    Symbols mean = stages.zeros();
    odeint::euler<Symbols>().do_step(std::ref(stages), stages.zeros(), stages.rates(0), 0.0, mean, 1.0);
    stages.finish(mean);
  }
  return step;
}

}  // namespace uq::sim
