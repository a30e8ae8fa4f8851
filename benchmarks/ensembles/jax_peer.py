"""The swing-up under `jax.vmap`, in double precision."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

from . import swingup_lanes as lanes
from .common import Array, Columns

jax.config.update("jax_enable_x64", True)

BATCHES = (256, 1024)


def solver(own_sine: bool, batch: int) -> Callable[[Columns], Array]:
    sine = lanes.polynomial_sine(jnp.floor) if own_sine else jnp.sin
    tick = lanes.make_tick(jnp.where, jnp.floor, sine, lanes.make_rk4(sine))

    def one(machine: lanes.Machine, start: lanes.Run) -> lanes.Lanes:
        return jax.lax.fori_loop(0, lanes.TICKS, lambda k, run: tick(machine, run, k * lanes.TICK), start)

    many = jax.jit(jax.vmap(one))

    def solve(drawn: Columns) -> Array:
        ends = []
        for first in range(0, len(drawn["omega0"]), batch):
            part = {name: column[first:first + batch] for name, column in drawn.items()}
            ends.append(np.array(many(lanes.machines(part), lanes.starts(part))))
        return lanes.measures(drawn, lanes.Run(*np.hstack(ends)))
    return solve
