"""The DFKI pendulum fitted with SciPy's least_squares on a numba model. Usage: scipy_fit.py LOG [REPEATS]."""

import json
import math
import sys
import time
from typing import Any

import numba
import numpy as np
from scipy.optimize import least_squares

START = np.array([0.168875, 3.31333, 0.35, 0.0])  # inertia, weight_torque, viscous, coulomb
DURATION = 2.8


@numba.njit(cache=True, fastmath=True)
def step(theta: float, omega: float, h: float, push: float, p: Any) -> tuple[float, float]:
    """RK4, with `push` the motor's torque less the sliding friction."""
    a1 = (push - p[1] * math.sin(theta) - p[2] * omega) / p[0]
    w2 = omega + h / 2 * a1
    a2 = (push - p[1] * math.sin(theta + h / 2 * omega) - p[2] * w2) / p[0]
    w3 = omega + h / 2 * a2
    a3 = (push - p[1] * math.sin(theta + h / 2 * w2) - p[2] * w3) / p[0]
    w4 = omega + h * a3
    a4 = (push - p[1] * math.sin(theta + h * w3) - p[2] * w4) / p[0]
    return theta + h / 6 * (omega + 2 * w2 + 2 * w3 + w4), omega + h / 6 * (a1 + 2 * a2 + 2 * a3 + a4)


@numba.njit(cache=True, fastmath=True)
def misses(p: Any, times: Any, torque: Any, angle: Any) -> Any:
    """One step a sample, split where the speed passes zero, with exact sticking."""
    out = np.empty(len(times))
    theta, omega = 0.0, 0.0
    out[0] = -angle[0]
    for i in range(1, len(times)):
        left = times[i] - times[i - 1]
        while left > 0:
            lean = omega if omega != 0 else torque[i - 1] - p[1] * math.sin(theta)
            if omega == 0 and abs(lean) <= p[3]:
                break
            push = torque[i - 1] - math.copysign(p[3], lean)
            h = left
            next_theta, next_omega = step(theta, omega, h, push, p)
            if next_omega * omega < 0:
                for _ in range(3):
                    h *= omega / (omega - next_omega)
                    next_theta, next_omega = step(theta, omega, h, push, p)
                next_omega = 0.0
            theta, omega, left = next_theta, next_omega, left - h
        out[i] = theta - angle[i]
    return out


def main() -> None:
    log = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
    count = int(np.searchsorted(log[:, 0], DURATION))
    # The drive reports its torque one row late.
    data = (log[:count, 0].copy(), log[1:count + 1, 3].copy(), log[:count, 1].copy())
    misses(START, *data)
    seconds = math.inf
    for _ in range(int(sys.argv[2]) if len(sys.argv) > 2 else 1):
        began = time.perf_counter()
        fit = least_squares(misses, START, bounds=([-np.inf, -np.inf, 0, 0], np.inf), args=data)
        seconds = min(seconds, time.perf_counter() - began)
    print(json.dumps({"seconds": seconds, "rms": math.sqrt(2 * fit.cost / count), "values": list(fit.x)}))


if __name__ == "__main__":
    main()
