"""CVODE at the best settings that a search finds, and the reference, which is LSODA's on the same rates."""

import ctypes
import hashlib
import json
import re
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy.integrate

from . import native
from .common import (BENCHMARKS, CPU, PEERS, Array, Columns, Result, least_cpu_seconds, package_version, say,
                     small, tolerances)
from .stiff_problems import Problem

FLOORS = (10, 1, 0.1, 0.01, 0.001, 1e-5)  # Absolute tolerances, over the relative one times a state's size.
DECADES = 8  # How far under the target a relative tolerance may go.
FINALISTS = 3
SET_UP_SECONDS = 1e-3  # More than a call costs besides its machines.


class Job(ctypes.Structure):
    _fields_ = [("count", ctypes.c_size_t), ("machines", ctypes.c_void_p), ("shared", ctypes.c_void_p),
                ("duration", ctypes.c_double), ("order", ctypes.c_int), ("lapack", ctypes.c_int),
                ("relative", ctypes.c_double), ("absolute", ctypes.c_void_p), ("ends", ctypes.c_void_p)]


class Functions(ctypes.Structure):
    _fields_ = [("solve", ctypes.CFUNCTYPE(None, ctypes.POINTER(Job))),
                ("start", ctypes.CFUNCTYPE(None, ctypes.POINTER(Job), ctypes.c_void_p)),
                ("rates", ctypes.CFUNCTYPE(None, ctypes.POINTER(Job), ctypes.c_double, ctypes.c_void_p,
                                           ctypes.c_void_p))]


@dataclass(frozen=True)
class Settings:
    relative: float
    floor: float = 1
    order: int = 5
    lapack: bool = False

    def __str__(self) -> str:
        return (f"rtol {small(self.relative)}, atol {small(self.floor * self.relative)}"
                + f", order ≤ {self.order}" * (self.order < 5) + ", LAPACK" * self.lapack)


def source(name: str) -> str:
    return (BENCHMARKS / "native" / name).read_text(encoding="utf-8")


def store(file: Path, value: object) -> None:
    """An interrupted run leaves no half-written cache."""
    file.parent.mkdir(exist_ok=True)
    part = file.with_suffix(".part")
    part.write_text(json.dumps(value))
    part.replace(file)


class Cvode:
    """One problem, on the machines that uq drew. The reference and the outcome of the search are kept on
    disk, under a hash of all that they depend on. Reported timings never are."""

    def __init__(self, problem: Problem, model: dict[str, Any], drawn: Columns) -> None:
        self._problem = problem
        self._functions = Functions.in_dll(native.library("cvode_stiff"), problem.native)
        self._machines = native.rows(drawn, [name for name in model["parameters"] if name in drawn])
        self._shared = problem.constants() if problem.constants else np.zeros(0)
        self._duration = float(model["ensemble"]["duration"])
        states = list(model["states"])
        self._sizes = np.ones(len(states)) * problem.sizes
        self._measured = [states.index(re.sub(r"at\(end, (\w+)\)", r"\1", measure["is"]))
                          for measure in model["measures"].values()]
        self._reference = self._cached_reference()

    def error_of(self, values: Array) -> float:
        """The worst over the measures of the first so many machines."""
        return self._difference(values, self._reference)

    def best(self) -> Result:
        """The search may have met a busy machine. So its finalists are timed again, and the first of them
        also with the other linear solver."""
        first, *others = self.finalists()
        results = map(self._measure, [first, replace(first, lapack=not first.lapack), *others])
        return min(results, key=lambda result: (result.error > self._problem.target, result.microseconds))

    def finalists(self) -> list[Settings]:
        problem = self._problem
        file = self._cache("settings", source("cvode_stiff.cpp"), source("CMakeLists.txt"), CPU, FLOORS,
                           DECADES, package_version("sundials"), problem.target, problem.each_value,
                           problem.orders)
        if not file.exists():
            store(file, [asdict(settings) for settings in self._search()[:FINALISTS]])
        return [Settings(**settings) for settings in json.loads(file.read_text())]

    def solve(self, settings: Settings, rows: slice = slice(None)) -> Array:
        """Machines by measures. A machine that fails has NaN."""
        machines = self._machines[rows]
        absolute = settings.floor * settings.relative * self._sizes
        ends = np.full((len(machines), len(absolute)), np.nan)
        self._functions.solve(Job(len(machines), machines.ctypes.data, self._shared.ctypes.data,
                                  self._duration, settings.order, settings.lapack, settings.relative,
                                  absolute.ctypes.data, ends.ctypes.data))
        return ends[:, self._measured]

    def _cache(self, kind: str, *depends_on: object) -> Path:
        """Everything that is kept also depends on the problem and its machines."""
        rounded = [f"{value:.9e}" for value in self._machines.ravel()]  # CPUs may draw an ulp apart.
        parts = (source("stiff_problems.hpp"), rounded, self._shared.tolist(), self._duration, self._measured,
                 self._sizes.tolist(), depends_on)
        digest = hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]
        return PEERS / "cvode" / f"{self._problem.name}-{kind}-{digest}.json"

    def _difference(self, values: Array, reference: Array) -> float:
        exact = reference[:len(values)]
        scales = np.abs(exact) if self._problem.each_value else np.abs(reference).max(axis=0)
        error = float((np.abs(values - exact) / scales).max())
        return error if np.isfinite(error) else float("inf")

    def _lsoda(self, machine: Array, tolerance: float) -> Array:
        job = ctypes.pointer(Job(1, machine.ctypes.data, self._shared.ctypes.data))
        state, rate = np.zeros((2, len(self._sizes)))
        compiled, state_at, rate_at = self._functions.rates, state.ctypes.data, rate.ctypes.data

        def rates(y: Array, t: float) -> Array:
            state[:] = y
            compiled(job, t, state_at, rate_at)
            return rate

        self._functions.start(job, state_at)
        ends = scipy.integrate.odeint(rates, state.copy(), [0, self._duration], rtol=tolerance,
                                      atol=tolerance * np.minimum(self._sizes, 1), mxstep=10 ** 7)[-1]
        return ends[self._measured]

    def _cached_reference(self) -> Array:
        """It must agree with a run ten times looser, to a tenth of the target."""
        file = self._cache("reference", self._problem.reference_tolerance)
        if not file.exists():
            say("  LSODA makes the reference")
            tight = self._problem.reference_tolerance
            reference, looser = (np.array([self._lsoda(machine, tolerance) for machine in self._machines])
                                 for tolerance in (tight, 10 * tight))
            doubt = self._difference(looser, reference)
            say(f"  A run ten times looser differs by {small(doubt)}")
            if doubt > self._problem.target / 10:
                raise SystemExit(f"The reference for {self._problem.name} has not converged.")
            store(file, reference.tolist())
        return np.array(json.loads(file.read_text()))

    def _search(self) -> list[Settings]:
        """The loosest settings within the target for each order and floor, fastest first."""
        def trial_seconds(lapack: bool) -> float:
            return least_cpu_seconds(lambda: self.solve(Settings(target, lapack=lapack), slice(1)), 0.1)

        target = self._problem.target
        lapack = min((False, True), key=trial_seconds)
        found: dict[Settings, float] = {}
        for order in self._problem.orders:
            for floor in FLOORS:
                for relative in tolerances(target, DECADES):
                    settings = Settings(relative, floor, order, lapack)
                    seconds, met = self._attempt(settings)
                    if met:
                        found[settings] = seconds
                        say(f"  CVODE meets the target at {settings}, in {1e6 * seconds:.0f} µs")
                    if met or seconds > 2 * min(found.values(), default=np.inf) + SET_UP_SECONDS:
                        break  # A tighter tolerance would be slower still.
        if not found:
            raise SystemExit(f"CVODE never meets an error of {target} on {self._problem.name}.")
        return sorted(found, key=found.__getitem__)

    def _attempt(self, settings: Settings) -> tuple[float, bool]:
        """The seconds a machine, and whether all meet the target. It stops soon after the first miss."""
        begin = time.process_time()
        values = self.solve(settings, slice(1))
        while (met := self.error_of(values) <= self._problem.target) and len(values) < len(self._machines):
            values = np.vstack([values, self.solve(settings, slice(len(values), 2 * len(values)))])
        return (time.process_time() - begin) / len(values), met

    def _measure(self, settings: Settings) -> Result:
        runs: list[Array] = []
        seconds = least_cpu_seconds(lambda: runs.append(self.solve(settings)))
        return Result(1e6 * seconds / len(self._machines), self.error_of(runs[0]), str(settings))
