"""The stiff problems, and what each contender is held to on them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import generated
from .common import MODELS, Array


@dataclass(frozen=True)
class Problem:
    name: str
    native: str  # Its name in benchmarks/native/cvode_stiff.cpp
    target: float  # The error to meet
    checked: int  # So many machines are compared with the reference, and CVODE is timed on them.
    sizes: Sequence[float] = (1,)  # Of the states, or one for all. They scale absolute tolerances.
    lead: int = 10  # How many times as fast as CVODE an ensemble should be
    each_value: bool = False  # Error is relative to each final value, not to the largest of its measure.
    orders: Sequence[int] = (5,)  # The limits on BDF's order that are worth a try
    reference_tolerance: float = 1e-12
    text: Callable[[], str] | None = None  # The model, if it has no file
    constants: Callable[[], Array] | None = None  # What the C++ needs besides a machine's parameters

    def file(self, folder: Path) -> Path:
        """A generated model is written in `folder`."""
        if self.text is None:
            return MODELS / f"{self.name}.toml"
        file = folder / f"{self.name}.toml"
        file.write_text(self.text(), encoding="utf-8")
        return file


PROBLEMS = {problem.name: problem for problem in (
    Problem("hires", "hires", 1e-6, 512, sizes=[1e-3]),
    Problem("robertson", "robertson", 1e-6, 512, sizes=[1, 1e-5, 1]),
    Problem("robertson_long", "robertson", 1e-6, 128, sizes=[1e-8, 1e-13, 1], each_value=True,
            reference_tolerance=1e-11),
    Problem("van_der_pol", "van_der_pol", 1e-6, 256),
    Problem("ring_modulator", "ring_modulator", 1e-4, 8, sizes=[1] * 7 + [1e-6] * 2 + [1e-3] * 6),
    # CVODE does best if it overlooks the ringing in the speeds. At orders 3 and 4 it is unstable.
    Problem("beam", "beam", 1e-4, 8, sizes=[1] * 40 + [1e3] * 40, lead=5, orders=(2, 5),
            reference_tolerance=1e-11, text=generated.beam),
    Problem("enclosure", "enclosure", 1e-6, 32, lead=5, text=generated.enclosure,
            constants=generated.enclosure_constants),
)}
