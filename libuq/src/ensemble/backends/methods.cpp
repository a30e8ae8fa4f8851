#include "ensemble/backends/methods.hpp"

#include <algorithm>

#include "uq/text.hpp"

namespace uq::ensemble {

using sim::Method;

bool may_be_steep(const model::System& system) {
  expr::Search steep([](expr::Expr node) {
    if (node.op() == expr::Op::div) return node.arg(1).pace() == expr::Pace::continuous;
    return node.pace() == expr::Pace::continuous &&
           (node.op() == expr::Op::sqrt || (node.op() == expr::Op::call && !is_sin_or_cos(node)));
  });
  return std::ranges::any_of(system.states, [&](const model::State& state) { return steep(state.rate); }) ||
         std::ranges::any_of(system.readings, [&](const model::Reading& reading) {
           return reading.kind == model::Reading::Kind::integral && steep(reading.is);
         });
}

/// Between close ticks a step is as long as the tick whatever its order, so the cheapest one is tried first.
/// Verner's stages leave nearly half of a step unseen, and now and then misjudge a steep front there a
/// hundredfold.
std::vector<Method> automatic_methods(const spec::Model& model, const Request& request,
                                      const Checked& checked) {
  const Method eighth = checked.may_be_steep ? Method::dop853 : Method::verner8;
  const bool ticks =
      !request.replay.empty() ||
      std::ranges::any_of(model.events, [](const spec::Event& event) { return event.every.has_value(); });
  if (ticks) return {Method::rk4, eighth, Method::rodas5p};
  return {eighth, Method::rodas5p};
}

std::vector<Method> chosen_methods(const spec::Model& model, const Request& request, const Checked& checked) {
  const std::vector<std::string> names = stepper_names();
  const auto found = std::ranges::find(names, request.stepper);
  if (found == names.end()) {
    throw InputError(model.where, "there is no stepper '" + request.stepper + "'",
                     suggest(request.stepper, names));
  }
  if (request.stepper == "euler" && request.step == 0) {
    throw InputError(model.where, "the stepper 'euler' cannot choose its own step",
                     "give `step` in [ensemble]");
  }
  if (found != names.begin()) return {static_cast<Method>(found - names.begin() - 1)};
  return request.step > 0 ? std::vector{Method::rk4} : automatic_methods(model, request, checked);
}

std::vector<std::string> stepper_names() {
  return {"auto", "euler", "rk4", "verner8", "dop853", "rosenbrock4", "rodas5p"};
}

}  // namespace uq::ensemble
