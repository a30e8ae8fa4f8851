"""The swing-up, with every event and measure, against Odeint, JAX and numba."""

import functools
import importlib
import os
from collections.abc import Callable, Iterator

import numpy as np

from . import native
from .common import MODELS, Array, Columns, Result, figure, least_cpu_seconds, print_table, ratio, say, small
from .engine import Engine

TARGET = 1e-8  # What the peers reach with one step a tick.
CHECKED = 1024
KINETIC_GAIN, UNEXPLAINED_LOSS = 10, 12


def error_against(reference: Array, values: Array) -> float:
    """The worst measure of the 99th machine in 100. A machine that grazes the window may go either way."""
    sizes = np.nanmax(np.abs(reference), axis=0)
    sizes[UNEXPLAINED_LOSS] = sizes[KINETIC_GAIN]  # It is a difference of energies, and zero in theory.
    errors = np.nan_to_num(np.abs(values - reference) / np.where(sizes > 0, sizes, 1), nan=1.0)
    errors[np.isnan(values) & np.isnan(reference)] = 0
    return float(np.quantile(errors.max(axis=1), 0.99))


def peers(only: list[str]) -> Iterator[tuple[str, dict[str, Callable[[Columns], Array]]]]:
    """Each peer's title, and its program under each setting that is worth a try."""
    if not only or "odeint" in only:
        yield "Odeint RK4, scalar, by hand", {"one step a tick": native.odeint_swingup}
    for name, title in (("jax", "JAX `vmap`"), ("numba", "numba")):
        if not only or name in only:
            module = importlib.import_module(f".{name}_peer", __package__)
            for own_sine, sine in ((False, "library sine"), (True, "sine vectorised by hand")):
                yield f"{title}, {sine}", {f"batch {n}": module.solver(own_sine, n) for n in module.BATCHES}


def contest() -> tuple[Engine, Callable[[Array], float]]:
    """uq, and how error is found."""
    engine = Engine(MODELS / "swingup.toml", CHECKED)
    return engine, functools.partial(error_against, native.odeint_swingup(engine.drawn, steps_a_tick=4))


def main(only: list[str]) -> None:
    """`only` may name peers: odeint, jax, numba."""
    engine, error_of = contest()
    ours = engine.measure(engine.loosest(TARGET, error_of), error_of)
    rows = [["uq", figure(ours.microseconds), small(ours.error), ours.settings, ""]]

    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # XLA sizes its thread pool by this.
    for title, programs in peers(only):
        say(title)
        results = []
        for settings, solve in programs.items():
            error = error_of(solve(engine.drawn))  # This also compiles it.
            seconds = least_cpu_seconds(lambda: solve(engine.drawn))
            results.append(Result(1e6 * seconds / CHECKED, error, settings))
        peer = min(results, key=lambda result: result.microseconds)
        rows.append([title, figure(peer.microseconds), small(peer.error), peer.settings,
                     ratio(ours, peer, "the peer")])
    print("### The swing-up, with all events and measures\n")
    print_table(["Program", "µs", "Error", "Settings", "uq's lead"], rows)
