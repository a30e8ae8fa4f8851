"""This uq against another build of it, by the median of interleaved runs."""

import functools
import os
import statistics
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from . import scale, smooth, stiff, swingup
from .common import Array, chosen, figure, print_table, say, small
from .engine import UQ, Engine
from .stiff_problems import PROBLEMS

ROUNDS = 3
LATENCY_ROUNDS = 3  # These jobs are short and noisy, so they get so many times the rounds.
ALLOWED = 1.05
SMOOTH = smooth.TUNED_ON + smooth.UNSEEN


def medians(jobs: Sequence[Callable[[], float]], rounds: int) -> list[float]:
    """Each round runs every job. The lead passes from job to job, so that drift favours none."""
    times: list[list[float]] = [[] for _ in jobs]
    for first in range(rounds):
        for place in range(first, first + len(jobs)):
            times[place % len(jobs)].append(jobs[place % len(jobs)]())
    return [statistics.median(each) for each in times]


def change(ours: float, theirs: float) -> str:
    return f"{ours / theirs:.3f}" if ours <= ALLOWED * theirs else f"**{ours / theirs:.3f}**"


def contests(name: str, folder: Path) -> Iterator[tuple[str, Engine, float, Callable[[Array], float]]]:
    """The rows of one model: a title, this uq, the error to meet, and how error is found."""
    if name in SMOOTH:
        contest = smooth.Contest(name)
        for target in smooth.TARGETS:
            yield contest.title, contest.engine, float(target), contest.error_of
    elif name == "swingup":
        engine, error_of = swingup.contest()
        yield "Swing-up", engine, swingup.TARGET, error_of
    else:
        rival = stiff.Contest(PROBLEMS[name], folder)
        yield rival.title, rival.engine, rival.problem.target, rival.peer.error_of


def ensemble_cells(ours: Engine, theirs: Engine, target: float, error_of: Callable[[Array], float],
                   rounds: int) -> list[str]:
    if not all(np.allclose(ours.drawn[name], theirs.drawn[name], rtol=1e-12, atol=0) for name in ours.drawn):
        raise SystemExit("The two programs draw different machines, so one reference cannot judge both.")
    errors: dict[tuple[Engine, float], float] = {}

    def microseconds(engine: Engine, tolerance: float) -> float:
        result = engine.measure(tolerance, error_of, repeats=1)
        errors[engine, tolerance] = result.error
        return result.microseconds

    own, other = ((engine, engine.loosest(target, error_of)) for engine in (ours, theirs))
    same = ours, other[1]
    jobs = list(dict.fromkeys([own, other, same]))
    times = dict(zip(jobs, medians([functools.partial(microseconds, *job) for job in jobs], rounds)))
    cells = [cell for job in (own, other) for cell in (figure(times[job]), small(errors[job]), small(job[1]))]
    return [*cells, change(times[own], times[other]), change(times[same], times[other])]


def latency_rows(other: str, folder: Path, rounds: int) -> Iterator[list[str]]:
    ours, theirs = (scale.latency_jobs(folder, program) for program in (UQ, other))
    for title in ours:
        say(title)
        own, others = medians([ours[title], theirs[title]], rounds)
        yield [title, figure(own), figure(others), change(own, others)]


def main(words: list[str]) -> None:
    """The other program, then perhaps models or `latency`, and a number of rounds."""
    if not words or not os.path.isfile(words[0]) or not os.access(words[0], os.X_OK):
        raise SystemExit("usage: benchmarks/run against OTHER_UQ [MODEL|latency]... [ROUNDS]")
    other = os.path.abspath(words[0])
    rounds = max(next((int(word) for word in words[1:] if word.isdecimal()), ROUNDS), 1)
    only = [word for word in words[1:] if not word.isdecimal()]
    names = chosen(only or [*SMOOTH, "swingup", "robertson", "latency"],
                   [*SMOOTH, "swingup", *PROBLEMS, "latency"])
    rows: list[list[str]] = []
    latencies: list[list[str]] = []
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            if name == "latency":
                latencies += latency_rows(other, Path(folder), LATENCY_ROUNDS * rounds)
                continue
            for title, ours, target, error_of in contests(name, Path(folder)):
                say(f"{title}, {target}")
                rows.append([title, small(target),
                             *ensemble_cells(ours, ours.with_program(other), target, error_of, rounds)])

    print(f"### Against {other}\n\nA ratio is this uq's time over the other's, in bold above {ALLOWED}.\n")
    if rows:
        print_table(["Model", "Error allowed", "This, µs", "Error", "Tolerance", "Other, µs", "Error",
                     "Tolerance", "Ratio", "Ratio at the other's tolerance"], rows)
    if latencies:
        print_table(["Job", "This, s", "Other, s", "Ratio"], latencies)
