"""The peers in benchmarks/native, called once for a whole ensemble."""

import ctypes
import os
from collections.abc import Sequence

import numpy as np

from .common import Array, Columns


def library(name: str) -> ctypes.CDLL:
    return ctypes.CDLL(os.path.join(os.environ["NATIVE_PEERS"], f"lib{name}.so"))


def rows(drawn: Columns, names: Sequence[str]) -> Array:
    return np.column_stack([drawn[name] for name in names])


def odeint_swingup(drawn: Columns, steps_a_tick: int = 1) -> Array:
    machines = rows(drawn, ["omega0", "weight_torque", "motor_ratio", "coulomb", "viscous", "start_lag",
                            "start_angle", "supply"])
    measures = np.empty((len(machines), 13))
    library("odeint_swingup").swingup(ctypes.c_size_t(len(machines)), machines.ctypes, steps_a_tick,
                                      measures.ctypes)
    return measures
