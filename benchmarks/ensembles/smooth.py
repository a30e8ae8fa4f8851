"""Smooth models against heyoka."""

import statistics
from pathlib import Path

from .common import MODELS, Array, Result, figure, print_table, ratio, read_model, say, small, worst_error
from .engine import Engine
from .equations import Equations
from .heyoka_peer import Heyoka

TUNED_ON = ("pendulum", "reactor", "double_pendulum", "chain")
UNSEEN = ("tumbling", "duffing")  # The engine was never tuned on these.
TARGETS = ("1e-6", "1e-9")


class Contest:
    def __init__(self, name: str) -> None:
        file: Path = MODELS / f"{name}.toml"
        self.title: str = read_model(file)["title"] + " †" * (name in UNSEEN)
        self.engine = Engine(file)
        self.peer = Heyoka(Equations(file, self.engine.drawn))

    def error_of(self, values: Array) -> float:
        return worst_error(values, self.peer.reference)

    def results(self, target: float) -> tuple[Result, Result]:
        say(f"{self.title}, {target}")
        finalists = self.peer.ranked(target)[:3]  # Timed again, in case the search met a busy machine.
        tolerance = self.engine.loosest(target, self.error_of)
        peer = min(map(self.peer.measure, finalists), key=lambda result: result.microseconds)
        return self.engine.measure(tolerance, self.error_of), peer


def main(only: list[str]) -> None:
    """`only` may name models in benchmarks/models, and errors."""
    contests = [Contest(name) for name in [word for word in only if word not in TARGETS] or TUNED_ON + UNSEEN]
    for target in [word for word in only if word in TARGETS] or TARGETS:
        rows, ratios = [], []
        for contest in contests:
            ours, peer = contest.results(float(target))
            ratios.append(peer.microseconds / ours.microseconds)
            rows.append([contest.title, figure(ours.microseconds), small(ours.error), ours.settings,
                         figure(peer.microseconds), small(peer.error), peer.settings,
                         ratio(ours, peer, "heyoka")])
        rows.append(["Geometric mean", *[""] * 6, f"**{statistics.geometric_mean(ratios):.2f}x**"])
        print(f"### Smooth models, worst error {target}\n")
        print_table(["Model", "uq, µs", "Error", "Settings", "heyoka, µs", "Error", "Settings", "uq's lead"],
                    rows)
