"""uq, always through its command: start-up, compiling, drawing, statistics, files and the report count."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from .common import CHECKED, Array, Columns, Result, read_model, say, small, tolerances

REPEATS = 2


@dataclass(frozen=True)
class Usage:
    seconds: float  # Elapsed
    cpu_seconds: float
    megabytes: float  # Peak resident memory


def command(*arguments: object) -> Usage:
    with tempfile.TemporaryFile("w+") as errors:
        begin = time.perf_counter()
        child = subprocess.Popen([os.environ["UQ"], *map(str, arguments)], stdout=subprocess.DEVNULL,
                                 stderr=errors)
        _, status, used = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - begin
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            errors.seek(0)
            raise SystemExit(f"{child.args!r} ended with status {child.returncode}:\n{errors.read()}")
    return Usage(seconds, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6)


def timed(file: Path, *options: object, threads: int = 1, repeats: int = REPEATS) -> Usage:
    """The quickest of a few runs, each into a new folder."""
    def once() -> Usage:
        with tempfile.TemporaryDirectory() as folder:
            return command("run", file, "--out", f"{folder}/results", "--threads", threads, *options)
    return min((once() for _ in range(repeats)), key=lambda usage: usage.seconds)


class Engine:
    """uq on one file, which also supplies the peers' machines."""

    def __init__(self, file: Path, checked: int = CHECKED) -> None:
        self._file = file
        self._checked = checked
        model = read_model(file)
        self._machines = int(model["ensemble"]["machines"])
        self._measures = list((read_model(file.parent / model["model"]) if "model" in model else model)
                              ["measures"])
        self.drawn = self._rows(1e-6)[0]

    def solve(self, tolerance: float) -> Array:
        """The checked machines by the measures. They are the first machines of a timed run too."""
        return self._rows(tolerance)[1]

    def loosest(self, target: float, error_of: Callable[[Array], float]) -> float:
        """The tolerance to run with for an error within `target`: whole decades first, then quarters."""
        ladder = tolerances(target)

        def first_within(places: range) -> int:
            return next((i for i in places if error_of(self.solve(ladder[i])) <= target), places[-1])

        decade = first_within(range(0, len(ladder), 4))
        return ladder[first_within(range(max(decade - 3, 0), decade + 1))]

    def measure(self, tolerance: float, error_of: Callable[[Array], float], repeats: int = REPEATS) -> Result:
        usage = timed(self._file, "--tolerance", tolerance, repeats=repeats)
        say(f"  uq on {self._file.name} at {tolerance}: {usage.seconds:.3f} s, CPU {usage.cpu_seconds:.3f} s")
        return Result(1e6 * usage.seconds / self._machines, error_of(self.solve(tolerance)),
                      f"tolerance {small(tolerance)}")

    def _rows(self, tolerance: float) -> tuple[Columns, Array]:
        with tempfile.TemporaryDirectory() as folder:
            command("run", self._file, "--out", f"{folder}/results", "--machines", self._checked,
                    "--tolerance", tolerance, "--no-report")
            with h5py.File(f"{folder}/results/results.h5") as results:
                drawn = {name: column[:] for name, column in results["parameters"].items()}
                return drawn, np.column_stack([results["measures"][name][:] for name in self._measures])
