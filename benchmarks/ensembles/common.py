"""What every comparison shares: paths, clocks, the definition of error, and Markdown."""

import json
import os
import sys
import time
import tomllib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any  # A NumPy array of doubles. The type checker runs without NumPy.
Columns: TypeAlias = dict[str, Array]

BENCHMARKS = Path(__file__).resolve().parent.parent
MODELS = BENCHMARKS / "models"
PEERS = BENCHMARKS / ".peers"
CPU = os.environ.get("UQ_CPU", "native")

CHECKED = 4096  # The first so many machines are compared with the reference, and peers are timed on them.


@dataclass(frozen=True)
class Result:
    """One contender on one job."""

    microseconds: float  # For each machine
    error: float
    settings: str


def read_model(file: Path) -> dict[str, Any]:
    """With the tables of the file that it builds on, if any."""
    model = tomllib.loads(file.read_text(encoding="utf-8"))
    if "model" not in model:
        return model
    base = read_model(file.parent / model["model"])
    return base | {key: base.get(key, {}) | value if isinstance(value, dict) else value
                   for key, value in model.items()}


def variation(folder: Path, base: Path, tables: str) -> Path:
    file = folder / "variation.toml"
    file.write_text(f"model = {json.dumps(str(base), ensure_ascii=False)}\n{tables}\n", encoding="utf-8")
    return file


def package_version(name: str) -> str:
    return next((PEERS / "conda-meta").glob(f"{name}-[0-9]*")).name.split("-")[1]


def chosen(words: list[str], names: Collection[str]) -> list[str]:
    """All of `names`, unless `words` picks some."""
    for word in words:
        if word not in names:
            raise SystemExit(f"There is no '{word}'. Choose from: {', '.join(names)}.")
    return words or list(names)


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def least_cpu_seconds(work: Callable[[], object], budget: float = 0.3) -> float:
    """The best of at least three repeats. CPU time is never more than elapsed time, so it favours a peer."""
    times: list[float] = []
    while len(times) < 3 or sum(times) < budget:
        begin = time.process_time()
        work()
        times.append(time.process_time() - begin)
    return min(times)


def worst_error(values: Array, reference: Array) -> float:
    """Over machines (rows) and measures (columns), relative to each measure's largest magnitude."""
    error = float((np.abs(values - reference) / np.abs(reference).max(axis=0)).max())
    return error if np.isfinite(error) else float("inf")


def tolerances(target: float, decades_below: int = 4) -> list[float]:
    """Four a decade, from far looser than an error of `target` needs to far tighter."""
    quarters = range(12, -4 * decades_below - 1, -1)
    return [float(f"{target * 10 ** (quarter / 4):.2g}") for quarter in quarters]


def figure(value: float) -> str:
    """Three significant digits, with no exponent."""
    return f"{float(f'{value:.3g}'):.12g}"


def small(value: float) -> str:
    return f"{value:.1e}".replace("e-0", "e-").replace(".0e", "e")


def ratio(ours: Result, peer: Result, name: str) -> str:
    times = peer.microseconds / ours.microseconds
    return f"**{times:.2f}x**" if times >= 1 else f"{times:.2f}x: **{name} wins**"


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for cells in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(cells) + " |")
    print(flush=True)
