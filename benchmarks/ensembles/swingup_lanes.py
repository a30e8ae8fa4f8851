"""models/swingup.toml without branches, so that JAX and numba can run many machines in vector lanes.

A tick is one RK4 step. A reversal within it is mended by a Taylor series about the instant of rest. For the
catch and the bottom, the loop only keeps the start of the tick that holds them; `measures` locates them.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .common import Array, Columns

Lanes: TypeAlias = Any  # One number in numba, a traced one in JAX, or an array of them in NumPy.
Function: TypeAlias = Callable[..., Lanes]

TICK = 1e-3
TICKS = 5000
DESIGN_SPEED = 5.8
REACH = math.radians(15)
HALF_WIDTH = math.radians(6)
S3, S5, S7, S9, S11, S13, S15 = ((-1) ** k / math.factorial(2 * k + 1) for k in range(1, 8))


class Machine(NamedTuple):
    """Torques are divided by the inertia."""

    gravity: Lanes
    coulomb: Lanes
    viscous: Lanes
    gain: Lanes
    start_lag: Lanes


class Run(NamedTuple):
    """What a run carries from tick to tick. Flags are 0 or 1."""

    theta: Lanes
    omega: Lanes
    caught: Lanes
    swinging: Lanes
    turns: Lanes
    falling: Lanes
    approach: Lanes  # 1 once within reach of the top, and 2 once out of it again
    turn_time: Lanes
    turn_theta: Lanes
    work: Lanes  # This and the next cover the whole ticks of the fall.
    speed_squared: Lanes
    catch_time: Lanes
    catch_theta: Lanes
    catch_omega: Lanes
    catch_motor: Lanes
    bottom_time: Lanes
    bottom_theta: Lanes
    bottom_omega: Lanes
    bottom_motor: Lanes


def machines(drawn: Columns) -> Machine:
    gravity = drawn["omega0"] ** 2
    inertia = drawn["weight_torque"] / gravity
    return Machine(gravity, drawn["coulomb"] / inertia, drawn["viscous"] / inertia,
                   0.965 * drawn["motor_ratio"] * gravity * drawn["supply"], drawn["start_lag"])


def starts(drawn: Columns) -> Run:
    zero = np.zeros_like(drawn["start_angle"])
    return Run(*[zero] * len(Run._fields))._replace(theta=drawn["start_angle"])


def polynomial_sine(floor: Function) -> Function:
    """Good to 1e-11. Neither XLA nor numba vectorises the C library's sine of a double."""
    def sine(x: Lanes) -> Lanes:
        turns = floor(x * (1 / math.pi) + 0.5)
        r = (x - turns * math.pi) * (1 - 2 * (turns - 2 * floor(turns * 0.5)))
        s = r * r
        return r + r * s * (S3 + s * (S5 + s * (S7 + s * (S9 + s * (S11 + s * (S13 + s * S15))))))
    return sine


def make_rk4(sine: Function) -> Function:
    def rk4(m: Machine, theta: Lanes, omega: Lanes, push: Lanes, h: Lanes) -> tuple[Lanes, Lanes]:
        a1 = push - m.viscous * omega - m.gravity * sine(theta)
        w2 = omega + 0.5 * h * a1
        a2 = push - m.viscous * w2 - m.gravity * sine(theta + 0.5 * h * omega)
        w3 = omega + 0.5 * h * a2
        a3 = push - m.viscous * w3 - m.gravity * sine(theta + 0.5 * h * w2)
        w4 = omega + h * a3
        a4 = push - m.viscous * w4 - m.gravity * sine(theta + h * w3)
        return theta + h / 6 * (omega + 2 * (w2 + w3) + w4), omega + h / 6 * (a1 + 2 * (a2 + a3) + a4)
    return rk4


def make_tick(where: Function, floor: Function, sine: Function, rk4: Function) -> Function:
    def tick(m: Machine, r: Run, time: Lanes) -> Run:
        theta, omega = r.theta, r.omega
        tilt = theta - math.pi - 2 * math.pi * floor(theta * (0.5 / math.pi))
        speed = omega * (1 / DESIGN_SPEED)
        caught = (r.caught > 0) | ((abs(tilt) < REACH) & (abs(tilt + speed) < HALF_WIDTH))
        seeking = where(caught, 0.0, 1.0) > 0
        surplus = 0.5 * speed * speed - 1 - sine(theta + math.pi / 2)
        demand = where(caught, -6 * tilt - omega, where(omega >= 0, -8.0, 8.0) * surplus)
        current = where(demand > 0.5, 0.5, where(demand < -0.5, -0.5, demand))
        motor = where(time < m.start_lag, 0.0, m.gain * current)

        drive = motor - m.gravity * sine(theta)
        friction = where(where(omega == 0, drive, omega) > 0, m.coulomb, -m.coulomb)
        stuck = (omega == 0) & (abs(drive) <= m.coulomb)
        new_theta, new_omega = rk4(m, theta, omega, motor - friction, TICK)

        halts = new_omega * omega < 0
        slowing = drive - friction - 0.5 * m.viscous * omega
        until = -omega / where(halts, slowing, 1.0)
        left = TICK - until
        rest_theta = theta + 0.5 * omega * until
        back = where(abs(drive) > m.coulomb, drive + friction, 0.0) * left * (1 - 0.5 * m.viscous * left)
        new_theta = where(stuck, theta, where(halts, rest_theta + 0.5 * back * left, new_theta))
        new_omega = where(stuck, 0.0, where(halts, back, new_omega))

        turns = halts & seeking & (r.swinging > 0)
        falling = r.falling > 0
        goes_on = falling & (new_theta * theta > 0)
        turned = where(turns, new_theta - rest_theta, new_theta - theta)
        squares = turned * turned * (1 / TICK) + TICK / 12 * (new_omega - omega) ** 2
        approach = where(abs(tilt) <= REACH, where(r.approach > 0, r.approach, 1.0),
                         where(r.approach > 0, 2.0, 0.0))
        return Run(
            new_theta, new_omega, where(caught, 1.0, 0.0),
            where(turns, 0.0, where(abs(new_omega) > 0.2, 1.0, r.swinging)),
            r.turns + where(turns, 1.0, 0.0), where(turns | goes_on, 1.0, 0.0),
            where(seeking, approach, r.approach),
            where(turns, time + until, r.turn_time), where(turns, rest_theta, r.turn_theta),
            where(turns, motor * turned, r.work + where(goes_on, motor * turned, 0.0)),
            where(turns, turned * new_omega * (2 / 3),
                  r.speed_squared + where(goes_on, squares, 0.0)),
            where(seeking, time, r.catch_time), where(seeking, theta, r.catch_theta),
            where(seeking, omega, r.catch_omega), where(seeking, motor, r.catch_motor),
            where(falling, time, r.bottom_time), where(falling, theta, r.bottom_theta),
            where(falling, omega, r.bottom_omega), where(falling, motor, r.bottom_motor))
    return tick


def tilt_of(theta: Array) -> Array:
    return np.mod(theta, 2 * np.pi) - np.pi


def window(theta: Array, omega: Array) -> Array:
    tilt = tilt_of(theta)
    return np.maximum(abs(tilt) - REACH, abs(tilt + omega / DESIGN_SPEED) - HALF_WIDTH)


def locate(m: Machine, start: tuple[Array, Array, Array], guard: Function) -> tuple[Array, Array, Array]:
    """How far into a tick `guard` is zero, and the angle and speed there (the secant method)."""
    theta, omega, motor = start
    rk4, push = make_rk4(np.sin), motor - np.sign(omega) * m.coulomb
    old_span, old_value, span = 0.0, guard(theta, omega), TICK
    for _ in range(3):
        value = guard(*rk4(m, theta, omega, push, span))
        change = value * (span - old_span) / np.where(value == old_value, 1.0, value - old_value)
        old_span, old_value, span = span, value, np.clip(span - change, 0, TICK)
    located = rk4(m, theta, omega, push, span)
    return span, located[0], located[1]


def measures(drawn: Columns, r: Run) -> Array:
    """Machines by the 13 measures, in the order of the model file."""
    m, weight = machines(drawn), drawn["weight_torque"]
    inertia = weight / m.gravity
    caught = np.where(r.caught > 0, 1.0, np.nan)
    turned = np.where(r.turns > 0, 1.0, np.nan)
    fell = np.where(r.falling > 0, np.nan, turned)
    to_catch, theta, omega = locate(m, (r.catch_theta, r.catch_omega, r.catch_motor), window)
    to_bottom, _, speed = locate(m, (r.bottom_theta, r.bottom_omega, r.bottom_motor), lambda angle, _: angle)

    released = weight * (1 - np.cos(r.turn_theta))
    squares = r.speed_squared - r.bottom_theta * (r.bottom_omega + speed) / 2
    lost = drawn["coulomb"] * abs(r.turn_theta) + drawn["viscous"] * squares
    gained = inertia * speed**2 / 2
    work = inertia * (r.work - r.bottom_motor * r.bottom_theta)
    fall = [r.bottom_time + to_bottom - r.turn_time, released, lost, abs(speed), gained, work,
            work + released - lost - gained]
    return np.column_stack([
        caught * (r.catch_time + to_catch), r.turns + 1, r.approach > 1,
        abs(tilt_of(r.theta)) < math.radians(3),
        caught * (tilt_of(theta) + omega / DESIGN_SPEED) * np.sign(omega), turned * abs(r.turn_theta),
        *(fell * value for value in fall)])
