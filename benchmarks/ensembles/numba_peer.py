"""The swing-up in numba, with the loop over machines innermost so that LLVM vectorises it."""

from collections.abc import Callable

import numba
import numpy as np

from . import swingup_lanes as lanes
from .common import Array, Columns
from .swingup_lanes import TICK, TICKS, Lanes, Machine, Run

BATCHES = (32, 128)
FIELDS = len(Run._fields)


def choose(condition: bool, if_true: Lanes, if_false: Lanes) -> Lanes:
    return if_true if condition else if_false


def solver(own_sine: bool, batch: int) -> Callable[[Columns], Array]:
    jit = numba.njit(fastmath=True, error_model="numpy", forceinline=True)
    sine = jit(lanes.polynomial_sine(np.floor)) if own_sine else np.sin
    tick = jit(lanes.make_tick(jit(choose), np.floor, sine, jit(lanes.make_rk4(sine))))

    def advance(tile: Array) -> None:
        """A run's fields and then its machine's, at fixed offsets. A loop over fields stops vectorising."""
        for k in range(TICKS):
            for i in range(batch):
                n = batch
                machine = Machine(tile[19 * n + i], tile[20 * n + i], tile[21 * n + i], tile[22 * n + i],
                                  tile[23 * n + i])
                run = tick(machine, Run(
                    tile[i], tile[n + i], tile[2 * n + i], tile[3 * n + i], tile[4 * n + i], tile[5 * n + i],
                    tile[6 * n + i], tile[7 * n + i], tile[8 * n + i], tile[9 * n + i], tile[10 * n + i],
                    tile[11 * n + i], tile[12 * n + i], tile[13 * n + i], tile[14 * n + i], tile[15 * n + i],
                    tile[16 * n + i], tile[17 * n + i], tile[18 * n + i]), k * TICK)
                (tile[i], tile[n + i], tile[2 * n + i], tile[3 * n + i], tile[4 * n + i], tile[5 * n + i],
                 tile[6 * n + i], tile[7 * n + i], tile[8 * n + i], tile[9 * n + i], tile[10 * n + i],
                 tile[11 * n + i], tile[12 * n + i], tile[13 * n + i], tile[14 * n + i], tile[15 * n + i],
                 tile[16 * n + i], tile[17 * n + i], tile[18 * n + i]) = run

    compiled = jit(advance)

    def solve(drawn: Columns) -> Array:
        table = np.array([*lanes.starts(drawn), *lanes.machines(drawn)])
        for first in range(0, table.shape[1], batch):
            tile = table[:, first:first + batch].flatten()
            compiled(tile)
            table[:, first:first + batch] = tile.reshape(-1, batch)
        return lanes.measures(drawn, Run(*table[:FIELDS]))
    return solve
