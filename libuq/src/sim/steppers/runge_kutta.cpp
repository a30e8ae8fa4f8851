// The explicit Runge-Kutta steps, by Odeint, and their error estimates. Order 8 blends estimates of orders 5
// and 3 as DOP853 does (Hairer, Norsett and Wanner, Solving ODEs I), but puts a floor under the blend.

#include <boost/numeric/odeint/stepper/euler.hpp>
#include <boost/numeric/odeint/stepper/explicit_generic_rk.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta4.hpp>

#include "sim/steppers/stages.hpp"
#include "sim/steppers/tableaus.hpp"

namespace uq::sim {
namespace {

namespace odeint = boost::numeric::odeint;

/// The estimate h (k4 - k5) / 6 costs nothing, as k5 begins the next step. It is blind to a rate that no
/// state feeds back into, so a small multiple of the rates' second difference stands in for the error of
/// Simpson's rule.
void classic_rk4(Stages& stages, Step& step, const VectorField& field) {
  Sums mean = stages.zeros();
  odeint::runge_kutta4<Sums>().do_step(std::ref(stages), stages.zeros(), stages.rates(0), 0.0, mean, 1.0);
  const std::vector<Expr> last = stages.result(stages.rates(3));
  std::vector<Expr> bend = stages.result(stages.mix(stages.rates(0), {{-1, 1}, {-1, 2}, {1, 3}}));
  for (std::size_t i = 0; i < bend.size(); ++i) {
    if (field.rates[i].is_leaf() && !field.rates[i].same(field.time)) bend[i] = field.h.graph->constant(0);
  }
  step.end = stages.states_after(mean);
  step.exponent = -1.0 / 8;
  step.error = [last, bend](const std::vector<Expr>& end_rates, const Norm& norm) {
    std::vector<Expr> gaps(last.size());
    std::ranges::transform(last, end_rates, gaps.begin(), std::minus<>());
    const Expr feedback = norm(gaps);
    return add_product(norm(bend), 1.0 / 3600, feedback) * (1.0 / 36);
  };
}

void eighth_order(const Tableau& tableau, Stages& stages, Step& step, const VectorField& field) {
  Sums mean = stages.zeros();
  // Odeint's generic error stepper has no form for 12 stages, and only one estimate.
  odeint::explicit_generic_rk<12, 8, Sums, double, Sums, double, odeint::range_algebra,
                              odeint::default_operations, odeint::initially_resizer>(tableau.a, tableau.b,
                                                                                     tableau.c)
      .do_step(std::ref(stages), stages.zeros(), stages.rates(0), 0.0, mean, 1.0);
  const auto estimate = [&](const Tableau::Row<12>& weights) {
    Sums error = stages.zeros();
    for (std::size_t stage = 0; stage < weights.size(); ++stage)
      error = stages.mix(error, {{weights[stage], stage}});
    return stages.result(error);
  };
  const std::vector<Expr> fifth = estimate(tableau.fifth_order_error);
  const std::vector<Expr> third = estimate(tableau.third_order_error);
  step.last_rates = stages.result(stages.rates(11), Stages::Use::seldom);
  for (const std::size_t stage : tableau.inner_stages) {
    if (!field.has_guards) break;
    const double c = tableau.c[stage];
    Sums off = stages.mix(stages.rates(stage), {{-(1 - c) * (1 - 3 * c), 0}});
    for (std::size_t i = 0; i < off.size(); ++i) off[i] = off[i] + -6 * c * (1 - c) * mean[i];
    step.defects.push_back(stages.result(off));
    step.defect_weights.push_back(-c * (3 * c - 2));
  }
  step.end = stages.states_after(mean);
  step.last_gap = stages.states_after(stages.last_mean(), Stages::Use::seldom);
  std::ranges::transform(step.end, step.last_gap, step.last_gap.begin(), std::minus<>());
  step.exponent = -1.0 / 16;
  step.safety = 0.6;  // Fewer steps for the same error than 0.7 to 0.9, which see a quarter of them rejected.
  step.has_erratic_estimate = true;
  // Hairer's blend of the two estimates, with a floor: it dips to nothing wherever the fifth-order one
  // changes sign, and the square of the third-order one, which is of the same order, does not. Both overstate
  // the error.
  step.error = [fifth, third, scale = tableau.error_scale, tolerance = field.tolerance](
                   const std::vector<Expr>&, const Norm& norm) {
    const Expr high = norm(fifth);
    const Expr low = norm(third);
    const Expr blend = abs(high * (high * rough_power(fma(low, 0.01, high), -1)));
    const double spread =
        std::min(2.0 / static_cast<double>(third.size()), 1.0);  // A squared sum grows with its terms.
    return scale * greater(spread * pow(tolerance * low, 2), blend);
  };
}

}  // namespace

Step explicit_step(Method method, const VectorField& field) {
  Step step;
  Stages stages(field, step, has_order_8(method));
  if (has_order_8(method)) {
    eighth_order(method == Method::dop853 ? dormand_prince() : verner(), stages, step, field);
  } else if (method == Method::rk4) {
    classic_rk4(stages, step, field);
  } else {
    Sums mean = stages.zeros();
    odeint::euler<Sums>().do_step(std::ref(stages), stages.zeros(), stages.rates(0), 0.0, mean, 1.0);
    step.end = stages.states_after(mean);
  }
  stages.finish();
  return step;
}

}  // namespace uq::sim
