#include <algorithm>

#include "sim/phases.hpp"

namespace uq::sim {
namespace {

/// What a function's argument must do within a step for the function to hide nothing.
enum class Shape {
  wave,         // Turn by less than two radians.
  exponential,  // Not peak inside the step by more than about 1.
  pole,         // Not dip inside the step by more than its own size.
  front,        // As `pole`, and pass zero in steps of a few units.
};

std::optional<std::pair<Shape, Expr>> shape_of(Expr node) {
  using enum expr::Function;
  if (node.op() == expr::Op::div) return std::pair{Shape::pole, node.arg(1)};
  if (node.op() != expr::Op::call) return std::nullopt;
  switch (static_cast<expr::Function>(node.value())) {
    case sin:
    case cos:
    case tan:
      return std::pair{Shape::wave, node.arg(0)};
    case exp:
    case exp2:
    case expm1:
      return std::pair{Shape::exponential, node.arg(0)};
    case tanh:
    case atan:
    case erf:
    case erfc:
    case cosh:
      return std::pair{Shape::front, node.arg(0)};
    case pow:
      return node.arg(1).pace() == expr::Pace::continuous ? std::pair{Shape::exponential, node.arg(1)}
                                                          : std::pair{Shape::pole, node.arg(0)};
    default:
      return std::nullopt;
  }
}

class Gauge {
 public:
  Gauge(const Plan& plan, expr::Rewriter& middle, expr::Rewriter& end)
      : plan_(plan), middle_(middle), end_(end) {}

  /// The error estimate follows waves in the rates, and poles that several states make; a guard has no
  /// estimate.
  Expr of(Expr root, bool is_guard) {
    std::vector<Expr> ratios;
    for (const Expr node : nodes_under(std::span(&root, 1))) {
      const auto shape = shape_of(node);
      if (!shape || shape->second.pace() != expr::Pace::continuous) continue;
      if (!is_guard &&
          (shape->first == Shape::wave || (shape->first == Shape::pole && !has_one_input(shape->second))))
        continue;
      ratios.push_back(ratio(shape->first, shape->second));
    }
    return greatest(plan_.graph, ratios);
  }

 private:
  Expr ratio(Shape shape, Expr start) {
    constexpr double margin = 1.25;  // So that a step ends short of a peak, and the next must look again.
    const Expr end = end_(start);
    const Expr change = abs(end - start);
    const bool straight = is_linear(start);
    const Expr bulge = straight ? plan_.graph.constant(0) : abs(fma(middle_(start), 4, -2 * (start + end)));
    const auto dip = [&](Expr room) { return times(times(bulge, margin), rough_power(change + room, -1)); };
    const Expr nearest = lesser(abs(start), abs(end));
    switch (shape) {
      case Shape::wave:
        return greater(0.5 * (change + bulge), 0);
      case Shape::exponential:
        return greater(dip(plan_.graph.constant(1)), 0);
      case Shape::front:
        return greater(select(start * end < 0, change * (1.0 / 6), dip(nearest + 1)), 0);
      case Shape::pole:
        break;
    }
    return straight ? bulge : select(nearest > 0, dip(nearest), 0);
  }

  bool is_linear(Expr x) const {
    const std::vector<Expr> steady(plan_.tracked.size(), plan_.frame.h);
    return plan_.slope(x, steady).pace() < expr::Pace::continuous;
  }

  static bool has_one_input(Expr x) {
    return std::ranges::count_if(nodes_under(std::span(&x, 1)), [](Expr node) {
             return node.op() == expr::Op::variable && node.pace() == expr::Pace::continuous;
           }) == 1;
  }

  const Plan& plan_;
  expr::Rewriter& middle_;
  expr::Rewriter& end_;
};

}  // namespace

Expr coarseness(const Plan& plan, expr::Rewriter& middle, expr::Rewriter& end) {
  Gauge gauge(plan, middle, end);
  std::vector<Expr> ratios;
  ratios.reserve(plan.tracked.size() + plan.watched.size() + plan.climbed.size());
  for (const Tracked& state : plan.tracked) ratios.push_back(gauge.of(state.rate, false));
  for (const Watched& band : plan.watched)
    ratios.push_back(select(band.needed, gauge.of(band.smooth, true), 0));
  for (const Climbed& peak : plan.climbed)
    ratios.push_back(select(peak.needed, gauge.of(peak.smooth, true), 0));
  return greatest(plan.graph, ratios);
}

}  // namespace uq::sim
