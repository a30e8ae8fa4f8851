// A limit on the step from the arguments of the functions in the rates and guards, at its start, middle and
// end. It finds narrow pulses that lie between the stages, which no error estimate sees. It is our own
// heuristic, and proves nothing.

#include <algorithm>

#include "sim/phases.hpp"

namespace uq::sim {
namespace {

/// What a function's argument must do within a step for the function to hide nothing.
enum class Shape {
  periodic,     // Turn by less than two radians.
  exponential,  // Not peak inside the step by more than about 1, and pass zero in steps of a few units.
  sigmoid,      // Not dip towards zero inside the step by more than its size, and pass zero likewise.
  pole,         // Not dip inside the step by more than its size.
  power,        // Not peak inside the step by more than its size over the exponent.
};

std::optional<std::pair<Shape, Expr>> shape_of(Expr node) {
  using enum expr::Function;
  if (node.op() == expr::Op::div) return std::pair{Shape::pole, node.arg(1)};
  if (node.op() != expr::Op::call) return std::nullopt;
  switch (static_cast<expr::Function>(node.value())) {
    case sin:
    case cos:
    case tan:
      return std::pair{Shape::periodic, node.arg(0)};
    case exp:
    case exp2:
    case expm1:
      return std::pair{Shape::exponential, node.arg(0)};
    case tanh:
    case atan:
    case asinh:
    case erf:
    case erfc:
    case cosh:
      return std::pair{Shape::sigmoid, node.arg(0)};
    case log:
    case log2:
    case log10:
      return std::pair{Shape::pole, node.arg(0)};
    case pow:
      if (node.arg(1).pace() == expr::Pace::continuous) return std::pair{Shape::exponential, node.arg(1)};
      return std::pair{Shape::power, node.arg(0)};
    default:
      return std::nullopt;
  }
}

bool has_one_input(Expr x) {
  return std::ranges::count_if(nodes_under(std::span(&x, 1)), [](Expr node) {
           return node.op() == expr::Op::variable && node.pace() == expr::Pace::continuous;
         }) == 1;
}

class ResolutionCheck {
 public:
  ResolutionCheck(const Plan& plan, expr::Rewriter& middle, expr::Rewriter& end)
      : plan_(plan), middle_(middle), end_(end) {}

  /// With `has_estimate`, sines and poles of several states are left to the step's error estimate.
  Expr of(std::span<const Expr> roots, bool has_estimate) {
    std::vector<Expr> ratios;
    std::vector<Expr> arguments;
    for (const Expr node : nodes_under(roots)) {
      const auto found = shape_of(node);
      if (!found || found->second.pace() != expr::Pace::continuous) continue;
      const auto [shape, argument] = *found;
      if (has_estimate && (shape == Shape::periodic || (shape >= Shape::pole && !has_one_input(argument))))
        continue;
      ratios.push_back(greater(ratio(shape, argument, node), 0));  // An overflow is no reason to look closer.
      arguments.push_back(argument);
    }
    if (has_estimate) ratios.push_back(of(arguments, false));
    return greatest(plan_.graph, ratios);
  }

 private:
  Expr ratio(Shape shape, Expr start, Expr node) {
    constexpr double margin = 1.25;  // So that a step ends short of a peak, and the next must look again.
    const Expr end = end_(start);
    const Expr change = abs(end - start);
    const Expr bulge =
        plan_.is_linear(start) ? plan_.graph.constant(0) : abs(fma(middle_(start), 4, -2 * (start + end)));
    const auto dip = [&](expr::Term room) {
      return times(times(bulge, margin), rough_power(change + room, -1));
    };
    const auto passing = [&](Expr otherwise) {
      return select(start * end < 0, change * (1.0 / 6), otherwise);
    };
    const Expr nearest = lesser(abs(start), abs(end));
    const Expr near_pole = select(nearest > 0, dip(nearest), 0);
    switch (shape) {
      case Shape::periodic:
        return 0.5 * (change + bulge);
      case Shape::exponential:
        return passing(dip(1.0));
      case Shape::sigmoid:
        return passing(dip(nearest + 1));
      case Shape::pole:
        return near_pole;
      case Shape::power:
        break;
    }
    const Expr exponent = node.arg(1);
    return select(exponent < 0, near_pole,
                  select(exponent > 8, dip(greater(abs(start), abs(end)) * (4 / exponent)), 0));
  }

  const Plan& plan_;
  expr::Rewriter& middle_;
  expr::Rewriter& end_;
};

}  // namespace

Expr resolution_ratio(const Plan& plan, expr::Rewriter& middle, expr::Rewriter& end) {
  ResolutionCheck check(plan, middle, end);
  // A stiff step ends on a state that follows its input, whatever that did meanwhile, and estimates no error.
  const bool skips_inputs = is_stiff(plan.settings.method) && !(plan.watched.empty() && plan.peaks.empty());
  std::vector<Expr> ratios{check.of(plan.field.rates, !skips_inputs)};
  const auto add = [&](const Interpolated& interpolated) {
    ratios.push_back(select(interpolated.needed, check.of(std::span(&interpolated.smooth, 1), false), 0));
  };
  for (const WatchedBand& band : plan.watched) {
    if (!band.is_still) add(band);
  }
  std::ranges::for_each(plan.peaks, add);
  return greatest(plan.graph, ratios);
}

}  // namespace uq::sim
