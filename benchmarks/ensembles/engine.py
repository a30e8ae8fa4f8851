"""uq, always through its command: start-up, compiling, drawing, statistics, files and the report count."""

import functools
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from .common import CHECKED, Array, Columns, Result, read_model, say, small, tolerances, variation

UQ = os.environ["UQ"]
REPEATS = 2


@dataclass(frozen=True)
class Usage:
    seconds: float  # Elapsed
    cpu_seconds: float
    megabytes: float  # Peak resident memory


def command(*arguments: object, program: str = UQ) -> Usage:
    with tempfile.TemporaryFile("w+") as errors:
        begin = time.perf_counter()
        child = subprocess.Popen([program, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=errors)
        _, status, used = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - begin
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            errors.seek(0)
            raise SystemExit(f"{child.args!r} ended with status {child.returncode}:\n{errors.read()}")
    return Usage(seconds, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6)


def timed(file: Path, *options: object, threads: int = 1, repeats: int = REPEATS, program: str = UQ) -> Usage:
    """The quickest of a few runs, each into a new folder."""
    def once() -> Usage:
        with tempfile.TemporaryDirectory() as folder:
            return command("run", file, "--out", f"{folder}/results", "--threads", threads, *options,
                           program=program)
    return min((once() for _ in range(repeats)), key=lambda usage: usage.seconds)


class Engine:
    """uq on one file, which also supplies the peers' machines."""

    def __init__(self, file: Path, checked: int = CHECKED, program: str = UQ) -> None:
        self._file = file
        self._checked = checked
        self._program = program
        model = read_model(file)
        self._machines = int(model["ensemble"]["machines"])
        self._measures = list(model["measures"])
        self._solved: dict[float, Array] = {}

    def with_program(self, program: str) -> "Engine":
        return Engine(self._file, self._checked, program)

    @functools.cached_property
    def drawn(self) -> Columns:
        """The parameters of the checked machines, from runs that end almost at once."""
        with tempfile.TemporaryDirectory() as folder:
            file = variation(Path(folder), self._file, "[ensemble]\nduration = 1e-9")
            return self._run(file, "parameters", "--machines", self._checked, "--no-report")[1]

    def solve(self, tolerance: float) -> Array:
        """The checked machines by the measures. They are the first machines of a timed run too."""
        if tolerance not in self._solved:
            self._solved[tolerance] = self._measured(tolerance, "--machines", self._checked, "--no-report")[1]
        return self._solved[tolerance]

    def loosest(self, target: float, error_of: Callable[[Array], float]) -> float:
        """The tolerance to run with for an error within `target`: whole decades first, then quarters."""
        ladder = tolerances(target)

        def first_within(places: range) -> int:
            return next((i for i in places if error_of(self.solve(ladder[i])) <= target), places[-1])

        decade = first_within(range(0, len(ladder), 4))
        return ladder[first_within(range(max(decade - 3, 0), decade + 1))]

    def measure(self, tolerance: float, error_of: Callable[[Array], float], repeats: int = REPEATS) -> Result:
        """The error is that of the timed run itself."""
        usage, values = min((self._measured(tolerance, "--threads", 1) for _ in range(repeats)),
                            key=lambda run: run[0].seconds)
        say(f"  uq on {self._file.name} at {tolerance}: {usage.seconds:.3f} s, CPU {usage.cpu_seconds:.3f} s")
        return Result(1e6 * usage.seconds / self._machines, error_of(values), f"tolerance {small(tolerance)}")

    def _measured(self, tolerance: float, *options: object) -> tuple[Usage, Array]:
        usage, columns = self._run(self._file, "measures", "--tolerance", tolerance, *options)
        return usage, np.column_stack([columns[name] for name in self._measures])

    def _run(self, file: Path, group: str, *options: object) -> tuple[Usage, Columns]:
        """Also reads the checked machines from one group of the results."""
        with tempfile.TemporaryDirectory() as folder:
            usage = command("run", file, "--out", f"{folder}/results", *options, program=self._program)
            with h5py.File(f"{folder}/results/results.h5") as results:
                return usage, {name: column[:self._checked] for name, column in results[group].items()}
