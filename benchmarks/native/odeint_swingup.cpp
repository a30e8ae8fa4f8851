// models/swingup.toml as one would program it by hand: Odeint's RK4 from tick to tick, exact sticking,
// located marks and all 13 measures, with no path stored and no work done that the run no longer needs.

#include <algorithm>
#include <array>
#include <boost/numeric/odeint/stepper/runge_kutta4_classic.hpp>
#include <cmath>
#include <cstddef>
#include <limits>
#include <numbers>

namespace {

using std::numbers::pi;
constexpr double degree = pi / 180;
constexpr double absent = std::numeric_limits<double>::quiet_NaN();

constexpr double tick = 1e-3;
constexpr int ticks = 5000;
constexpr double torque_correction = 0.965;
constexpr double design_speed = 5.8;
constexpr double current_limit = 0.5;
constexpr double pump_gain = 8;
constexpr double tilt_gain = 6;
constexpr double speed_gain = 1;
constexpr double reach = 15 * degree;
constexpr double half_width = 6 * degree;
constexpr double deadband = 0.2;

struct Machine {
  double omega0, weight_torque, motor_ratio, coulomb, viscous, start_lag, start_angle, supply;
};

using Measures = std::array<double, 13>;  // In the order of the model file.
using State = std::array<double, 3>;
enum Part { theta, omega, speed_squared_integral };

double tilt(const State& x) { return x[theta] - pi - 2 * pi * std::floor(x[theta] * (0.5 / pi)); }
double offset(const State& x) { return tilt(x) + x[omega] * (1 / design_speed); }
/// Negative inside the capture window.
double window(const State& x) {
  return std::max(std::abs(tilt(x)) - reach, std::abs(offset(x)) - half_width);
}

struct Instant {
  double time = absent;
  State x{absent, absent, absent};
  double work = absent;  // Of the motor, from the start
  double path = absent;  // The integral of |omega|
};

class Run {
 public:
  explicit Run(const Machine& machine)
      : machine_(machine),
        inertia_(machine.weight_torque / (machine.omega0 * machine.omega0)),
        gravity_(machine.omega0 * machine.omega0),
        coulomb_(machine.coulomb / inertia_),
        viscous_(machine.viscous / inertia_),
        gain_(torque_correction * machine.motor_ratio * gravity_ * machine.supply),
        now_{0, {machine.start_angle, 0, 0}, 0, 0} {}

  [[gnu::flatten]] Measures simulate(int steps_a_tick) {
    const double step = tick / steps_a_tick;
    for (int k = 0; k < ticks; ++k) {
      now_.time = k * tick;
      control();
      for (int i = 0; i < steps_a_tick; ++i) advance(step);
    }
    return measures();
  }

 private:
  void control() {
    const State& x = now_.x;
    balancing_ = balancing_ || window(x) < 0;
    double demand = 0;
    if (balancing_) {
      demand = -(tilt_gain * tilt(x) + speed_gain * x[omega]);
    } else {
      const double speed = x[omega] * (1 / design_speed);
      const double surplus = speed * speed / 2 - 1 - std::cos(x[theta]);
      demand = (x[omega] >= 0 ? -pump_gain : pump_gain) * surplus;
    }
    motor_ = now_.time < machine_.start_lag ? 0 : gain_ * std::clamp(demand, -current_limit, current_limit);
  }

  /// Moves on by `span`, stopping wherever the speed reaches zero. A stuck arm stays so until the next tick.
  void advance(double span) {
    while (span > 0) {
      if (now_.x[omega] == 0) {
        const double drive = motor_ - gravity_ * std::sin(now_.x[theta]);
        if (std::abs(drive) <= coulomb_) return;
        direction_ = std::copysign(1.0, drive);
      }
      Instant next = after(span);
      const bool halts = next.x[omega] * direction_ < 0 && now_.x[omega] != 0;
      if (halts) {
        next = locate(next, [](const State& x) { return x[omega]; });
        next.x[omega] = 0;
      }
      watch(next, halts);
      span = halts ? span - (next.time - now_.time) : 0;
      now_ = next;
    }
  }

  [[nodiscard]] Instant after(double span) const {
    const double push = motor_ - direction_ * coulomb_;
    const auto rates = [&](const State& x, State& rate, double /*time*/) {
      rate = {x[omega], push - viscous_ * x[omega] - gravity_ * std::sin(x[theta]), x[omega] * x[omega]};
    };
    Instant next = now_;
    // A stepper of its own lets the compiler keep the stages in registers.
    boost::numeric::odeint::runge_kutta4_classic<State>().do_step(rates, next.x, 0.0, span);
    const double turned = next.x[theta] - now_.x[theta];
    next.time += span;
    next.work += motor_ * turned;
    next.path += direction_ * turned;
    return next;
  }

  /// Where `guard`, which changes sign between now and `end`, is zero (the secant method).
  template <typename Guard>
  Instant locate(Instant end, Guard guard) {
    Instant other = now_;
    for (int i = 0; i < 4 && std::abs(guard(end.x)) > 1e-11; ++i) {
      const double slope = (guard(end.x) - guard(other.x)) / (end.time - other.time);
      other = end;
      end = after(end.time - guard(end.x) / slope - now_.time);
    }
    return end;
  }

  /// Updates the marks over the step from now to `next`.
  void watch(const Instant& next, bool halts) {
    if (falling_ && next.x[theta] * now_.x[theta] <= 0) {
      bottom_ = locate(next, [](const State& x) { return x[theta]; });
      falling_ = false;
    }
    if (caught_) return;
    if (window(next.x) < 0) {
      catch_ = locate(next, window);
      caught_ = true;
      return;
    }
    const bool near = std::abs(tilt(next.x)) <= reach;
    missed_ = missed_ || (approached_ && !near);
    approached_ = approached_ || near;
    swinging_ = swinging_ || std::abs(next.x[omega]) > deadband;
    if (halts && swinging_) {
      ++turns_;
      turn_ = next;
      bottom_ = {};
      falling_ = true;
      swinging_ = false;
    }
  }

  [[nodiscard]] Measures measures() const {
    const double released = machine_.weight_torque * (std::cos(bottom_.x[theta]) - std::cos(turn_.x[theta]));
    const double lost =
        machine_.coulomb * (bottom_.path - turn_.path) +
        machine_.viscous * (bottom_.x[speed_squared_integral] - turn_.x[speed_squared_integral]);
    const double gained = inertia_ * bottom_.x[omega] * bottom_.x[omega] / 2;
    const double work = inertia_ * (bottom_.work - turn_.work);
    return {catch_.time,
            turns_ + 1.0,
            missed_ ? 1.0 : 0.0,
            std::abs(tilt(now_.x)) < 3 * degree ? 1.0 : 0.0,
            offset(catch_.x) * std::copysign(1.0, catch_.x[omega]),
            std::abs(turn_.x[theta]),
            bottom_.time - turn_.time,
            released,
            lost,
            std::abs(bottom_.x[omega]),
            gained,
            work,
            work + released - lost - gained};
  }

  Machine machine_;
  double inertia_;
  double gravity_, coulomb_, viscous_, gain_;  // Torques are kept divided by the inertia.
  double motor_ = 0;
  double direction_ = 1;
  bool balancing_ = false;

  Instant now_, catch_, turn_, bottom_;
  int turns_ = 0;
  bool caught_ = false, falling_ = false, swinging_ = false, approached_ = false, missed_ = false;
};

}  // namespace

/// Reads 8 doubles and writes 13 for each machine. More than one step a tick serves as the reference.
extern "C" void swingup(std::size_t count, const void* machines, int steps_a_tick, void* measures) {
  for (std::size_t i = 0; i < count; ++i) {
    static_cast<Measures*>(measures)[i] =
        Run(static_cast<const Machine*>(machines)[i]).simulate(steps_a_tick);
  }
}
