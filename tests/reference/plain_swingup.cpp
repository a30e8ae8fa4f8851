// The swing-up, written to be plainly right: record the whole path, then search it for each mark.

#include "reference/plain_swingup.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <optional>
#include <vector>

namespace uq::test {
namespace {

using std::numbers::pi;
constexpr double degree = pi / 180;
constexpr double tick = 1e-3;
constexpr int ticks = 5000;
constexpr int steps_a_tick = 2;

/// An instant, with the torque and the direction of sliding (0 if stuck) that hold until the next one.
struct Point {
  double t = 0, theta = 0, omega = 0, motor_work = 0, friction_loss = 0;
  double motor = 0, direction = 0;
};
using Condition = std::function<bool(const Point&)>;

double tilt(const Point& p) { return std::remainder(p.theta - pi, 2 * pi); }
double offset(const Point& p) { return tilt(p) + p.omega / 5.8; }
bool in_reach(const Point& p) { return std::abs(tilt(p)) <= 15 * degree; }
bool in_window(const Point& p) { return in_reach(p) && std::abs(offset(p)) < 6 * degree; }

double demanded_current(const Point& p, bool balancing) {
  const double surplus = p.omega * p.omega / (2 * 5.8 * 5.8) - 1 - std::cos(p.theta);
  const double pump = -8 * surplus * (p.omega >= 0 ? 1 : -1);
  return std::clamp(balancing ? -6 * tilt(p) - p.omega : pump, -0.5, 0.5);
}

class Path {
 public:
  explicit Path(const SwingupMachine& machine) : m_(machine) {
    Point p{.theta = m_.start_angle};
    bool balancing = false;
    for (int k = 0; k < ticks; ++k) {
      balancing = balancing || in_window(p);
      const double current = k * tick < m_.start_lag ? 0 : m_.supply * demanded_current(p, balancing);
      p.motor = 0.965 * m_.motor_ratio * m_.weight_torque * current;
      for (int i = 1; i <= steps_a_tick; ++i) p = record_until(p, (k + 1.0 * i / steps_a_tick) * tick);
    }
    points_.push_back(p);
  }

  [[nodiscard]] double inertia() const { return m_.weight_torque / (m_.omega0 * m_.omega0); }
  [[nodiscard]] const std::vector<Point>& points() const { return points_; }

  /// The first instant after `time` at which `holds`.
  [[nodiscard]] std::optional<Point> first(double time, const Condition& holds) const {
    for (std::size_t i = 1; i < points_.size(); ++i) {
      if (points_[i].t > time && holds(points_[i])) return bisect(points_[i - 1], points_[i].t, holds);
    }
    return std::nullopt;
  }

 private:
  Point record_until(Point p, double time) {
    while (true) {
      const double torque = p.motor - m_.weight_torque * std::sin(p.theta);
      const bool stuck = p.omega == 0 && std::abs(torque) <= m_.coulomb;
      p.direction = stuck ? 0 : std::copysign(1.0, p.omega != 0 ? p.omega : torque);
      points_.push_back(p);
      const auto reversed = [](const Point& q) { return q.omega * q.direction < 0; };
      const Point end = step(p, time);
      if (!reversed(end)) return end;
      p = bisect(p, time, reversed);
      p.omega = 0;
    }
  }

  [[nodiscard]] Point bisect(const Point& from, double late, const Condition& holds) const {
    double early = from.t;
    for (int i = 0; i < 35; ++i) {
      const double middle = (early + late) / 2;
      (holds(step(from, middle)) ? late : early) = middle;
    }
    return step(from, late);
  }

  /// One step of the classic Runge-Kutta method.
  [[nodiscard]] Point step(const Point& p, double time) const {
    Point next = p;
    next.t = time;
    if (p.direction == 0) return next;
    const double h = time - p.t;
    constexpr std::array nodes{0.0, 0.5, 0.5, 1.0};
    constexpr std::array weights{1.0 / 6, 1.0 / 3, 1.0 / 3, 1.0 / 6};
    double speed = 0, acceleration = 0;
    for (std::size_t stage = 0; stage < nodes.size(); ++stage) {
      const double angle = p.theta + nodes[stage] * h * speed;
      speed = p.omega + nodes[stage] * h * acceleration;
      const double friction = m_.coulomb * p.direction + m_.viscous * speed;
      acceleration = (p.motor - m_.weight_torque * std::sin(angle) - friction) / inertia();
      next.theta += weights[stage] * h * speed;
      next.omega += weights[stage] * h * acceleration;
      next.motor_work += weights[stage] * h * p.motor * speed;
      next.friction_loss += weights[stage] * h * friction * speed;
    }
    return next;
  }

  SwingupMachine m_;
  std::vector<Point> points_;
};

}  // namespace

std::array<double, 13> plain_swingup(const SwingupMachine& machine) {
  const double absent = std::nan("");
  const Point never{absent, absent, absent, absent, absent};
  const Path path(machine);

  const Point caught = path.first(0, in_window).value_or(never);
  const double closing = std::isnan(caught.t) ? HUGE_VAL : caught.t;

  Point turn = never;
  int turns = 0;
  bool swinging = false;
  for (const Point& p : path.points()) {
    if (p.t >= closing) break;
    if (swinging && p.omega == 0) {
      turn = p;
      ++turns;
      swinging = false;
    }
    swinging = swinging || std::abs(p.omega) > 0.2;
  }
  const Point bottom =
      path.first(turn.t, [&](const Point& p) { return p.theta * turn.theta <= 0; }).value_or(never);
  const Point approach = path.first(0, in_reach).value_or(never);
  const Point retreat = path.first(approach.t, std::not_fn(in_reach)).value_or(never);

  const double released = machine.weight_torque * (std::cos(bottom.theta) - std::cos(turn.theta));
  const double lost = bottom.friction_loss - turn.friction_loss;
  const double gained = path.inertia() * (bottom.omega * bottom.omega - turn.omega * turn.omega) / 2;
  const double work = bottom.motor_work - turn.motor_work;
  return {caught.t,
          turns + 1.0,
          static_cast<double>(retreat.t < closing),
          static_cast<double>(std::abs(tilt(path.points().back())) < 3 * degree),
          offset(caught) * (caught.omega > 0 ? 1 : -1),
          std::abs(turn.theta),
          bottom.t - turn.t,
          released,
          lost,
          std::abs(bottom.omega),
          gained,
          work,
          work + released - lost - gained};
}

}  // namespace uq::test
