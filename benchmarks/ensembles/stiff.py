"""Stiff models against CVODE: in ensembles, and one machine at a time."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

from .common import Result, chosen, figure, print_table, ratio, read_model, say, small, tolerances
from .cvode_peer import Cvode
from .engine import UQ, Engine
from .stiff_problems import PROBLEMS, Problem

ONE_MACHINE = Path(UQ).parent / "benchmarks" / "uq_one_machine"
SECONDS_ALONE = 3  # Long enough for the kernels to be optimised, and for a few passes after that.


class Contest:
    def __init__(self, problem: Problem, folder: Path) -> None:
        self.problem = problem
        self.file = problem.file(folder)
        model = read_model(self.file)
        self.title: str = model["title"]
        self.states = len(model["states"])
        self.engine = Engine(self.file, problem.checked)
        self.peer = Cvode(problem, model, self.engine.drawn)

    def alone(self, loosest: float) -> tuple[Result, float]:
        """A machine by itself, and the microseconds of the second run of all. No self-check tightens the
        tolerance here, so it may have to be less than the ensemble's, `loosest`."""
        def run(tolerance: float, seconds: float) -> tuple[Result, float]:
            words = [ONE_MACHINE, self.file, self.problem.checked, tolerance, seconds]
            times, *rows = subprocess.check_output(list(map(str, words)), text=True).splitlines()
            second, later = (1e6 * float(word) for word in times.split())
            error = self.peer.error_of(np.loadtxt(rows, ndmin=2))
            return Result(later, error, f"tolerance {small(tolerance)}"), second

        target = self.problem.target
        ladder = [each for each in tolerances(target) if each <= loosest]
        enough = next((each for each in ladder if run(each, 0)[0].error <= target), ladder[-1])
        return run(enough, SECONDS_ALONE)

    def cells(self, ours: Result, peer: Result, lead: int) -> list[str]:
        met = ours.error <= self.problem.target and peer.microseconds >= lead * ours.microseconds
        return [figure(ours.microseconds), small(ours.error), ours.settings, figure(peer.microseconds),
                small(peer.error), peer.settings, ratio(ours, peer, "CVODE"),
                f"≥ {lead}x: {'met' if met else '**missed**'}"]


def main(only: list[str]) -> None:
    """`only` may name problems."""
    ensembles, singles = [], []
    with tempfile.TemporaryDirectory() as folder:
        for name in chosen(only, PROBLEMS):
            say(f"Stiff: {name}")
            problem = PROBLEMS[name]
            contest = Contest(problem, Path(folder))
            peer = contest.peer.best()
            tolerance = contest.engine.loosest(problem.target, contest.peer.error_of)
            ours = contest.engine.measure(tolerance, contest.peer.error_of)
            ensembles.append([contest.title, str(contest.states), small(problem.target),
                              *contest.cells(ours, peer, problem.lead)])
            if ONE_MACHINE.exists():
                ours, second = contest.alone(tolerance)
                singles.append([contest.title, figure(second), *contest.cells(ours, peer, 1)])

    columns = ["uq, µs", "Error", "Settings", "CVODE, µs", "Error", "Settings", "uq's lead", "Target"]
    print("### Stiff ensembles\n")
    print_table(["Model", "States", "Error allowed", *columns], ensembles)
    if singles:
        print("### One stiff machine, once compiled\n")
        print_table(["Model", "uq's second run, µs", *columns], singles)
    else:
        say(f"Single machines were not timed: build {ONE_MACHINE}, with -DUQ_BENCHMARKS=ON.")
