"""Robertson's stiff reaction against CVODE."""

import numpy as np
import scipy.integrate

from . import native
from .common import (MODELS, Array, Columns, Result, figure, least_cpu_seconds, print_table, ratio, small,
                     tolerances, worst_error)
from .engine import Engine

TARGET = 1e-6
CHECKED = 512
SIZES = np.array([1, 1e-5, 1])  # Of the three species.
FLOORS = (1, 0.1, 0.001)  # Absolute tolerances to try, over the relative one times the sizes.


def reference(drawn: Columns) -> Array:
    """From LSODA, so that neither contender is its own judge."""
    def rates(y: Array, _: float, slow: float, medium: float, fast: float) -> tuple[float, float, float]:
        first, last = medium * y[1] * y[2] - slow * y[0], fast * y[1] ** 2
        return first, -first - last, last

    return np.array([scipy.integrate.odeint(rates, [1, 0, 0], [0, 40], args=tuple(constants), rtol=1e-10,
                                            atol=1e-10 * SIZES, mxstep=100000)[-1]
                     for constants in native.rows(drawn, ["slow", "medium", "fast"]).tolist()])


def cvode(drawn: Columns, exact: Array, floor: float) -> Result:
    """At the loosest relative tolerance that meets the target."""
    for relative in tolerances(TARGET):
        def solve() -> Array:
            return native.cvode_robertson(drawn, relative, floor * relative * SIZES)

        if (error := worst_error(solve(), exact)) <= TARGET:
            break
    return Result(1e6 * least_cpu_seconds(solve) / CHECKED, error,
                  f"rtol {small(relative)}, atol {small(floor * relative)} of each size")


def main(_: list[str]) -> None:
    engine = Engine(MODELS / "robertson.toml", CHECKED)
    exact = reference(engine.drawn)

    def error_of(values: Array) -> float:
        return worst_error(values, exact)

    ours = engine.measure(engine.loosest(TARGET, error_of), error_of)
    peer = min((cvode(engine.drawn, exact, floor) for floor in FLOORS), key=lambda each: each.microseconds)
    print("### A stiff ensemble: Robertson's reaction\n")
    print_table(["Program", "µs", "Error", "Settings", "uq's lead"], [
        ["uq", figure(ours.microseconds), small(ours.error), ours.settings, ""],
        ["CVODE, in a C++ loop", figure(peer.microseconds), small(peer.error), peer.settings,
         ratio(ours, peer, "CVODE")]])
