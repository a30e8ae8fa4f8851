"""The work-precision plot: time against achieved error, as each engine's tolerance tightens."""

import os
from dataclasses import replace

import matplotlib
from matplotlib.figure import Figure

from .smooth import TUNED_ON, UNSEEN, Contest

TOLERANCES = (1e-4, 1e-6, 1e-8, 1e-10)
ORDERS = {1e-6: (7, 9), 1e-9: (11, 13)}  # Each takes its other settings from the best for that error.


def main(only: list[str]) -> None:
    """`only` may name models. The picture goes to the file that PLOT names."""
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "uq", "font.size": 9})
    names = only or TUNED_ON + UNSEEN
    rows = (len(names) + 2) // 3
    figure = Figure(figsize=(10, 3 * rows), layout="constrained")
    for place, name in enumerate(names):
        contest = Contest(name)
        best = {target: contest.peer.ranked(target)[0] for target in ORDERS}
        curves = {
            "uq": [contest.engine.measure(each, contest.error_of, repeats=1) for each in TOLERANCES],
            "heyoka": [contest.peer.measure(replace(best[target], order=order))
                       for target, orders in ORDERS.items() for order in orders],
        }
        axes = figure.add_subplot(rows, 3, place + 1)
        for (label, results), marker in zip(curves.items(), "os"):
            axes.semilogx([result.error for result in results], [result.microseconds for result in results],
                          marker=marker, label=label)
        axes.set(title=contest.title, xlabel="Worst error", ylabel="µs a machine", ylim=(0, None))
        axes.invert_xaxis()
        axes.grid(alpha=0.3)
        axes.legend(frameon=False, loc="lower right")
    figure.savefig(os.environ["PLOT"], metadata={"Date": None})
    print("### Work and precision\n")
    print(f"![Time against achieved error, for uq and heyoka]({os.path.basename(os.environ['PLOT'])})\n")
