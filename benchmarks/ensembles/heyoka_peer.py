"""heyoka in batch mode, at the best settings that a search finds."""

import hashlib
import math
import pickle
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import heyoka
import numpy as np

from .common import CPU, PEERS, Array, Result, least_cpu_seconds, say, worst_error
from .equations import Equations

BATCHES = (4, 8, 16, 32, 64, 128)
ORDERS = range(5, 20)


@dataclass(frozen=True)
class Settings:
    """heyoka's tolerance acts only through the Taylor order that it selects, so orders are searched."""

    order: int
    batch: int = 16
    fast_math: bool = True
    compact: bool = False

    @property
    def tolerance(self) -> float:
        return math.exp(3 - 2 * self.order)  # The order is ceil(1 - ln(tolerance) / 2).

    def __str__(self) -> str:
        modes = ", fast math" * self.fast_math + ", compact" * self.compact
        return f"order {self.order}, batch {self.batch}{modes}"


class Heyoka:
    """Compiled integrators and the search's timings are kept on disk. Reported timings never are."""

    def __init__(self, equations: Equations) -> None:
        self._equations = equations
        identity = f"{equations.system} {equations.duration} {heyoka.__version__} {CPU}"
        self._cache = PEERS / "heyoka" / hashlib.sha256(identity.encode()).hexdigest()[:16]
        self._cache.mkdir(parents=True, exist_ok=True)
        self.reference = self._solve(Settings(order=20, batch=8, fast_math=False, compact=True))

    def ranked(self, target: float) -> list[Settings]:
        """Settings within `target`, fastest first, from a descent that changes one at a time."""
        tried: dict[Settings, bool] = {}  # Whether each is accurate enough

        def ranking(candidates: Iterable[Settings]) -> list[Settings]:
            tried.update({each: self._error(each) <= target for each in candidates if each not in tried})
            return sorted((each for each in tried if tried[each]), key=self._search_time)

        lowest = next(order for order in ORDERS
                      if self._error(Settings(order, batch=8, compact=True)) <= target)
        best = ranking(Settings(order) for order in range(lowest, lowest + 3))[0]
        while True:
            near = [replace(best, batch=batch) for batch in BATCHES if 0.5 <= batch / best.batch <= 2]
            near += [replace(best, order=best.order + step) for step in (-1, 1)
                     if best.order + step >= lowest]
            near += [replace(best, fast_math=not best.fast_math), replace(best, compact=not best.compact)]
            if (found := ranking(near))[0] == best:
                return found
            best = found[0]

    def measure(self, settings: Settings) -> Result:
        return Result(self._microseconds(settings), self._error(settings), str(settings))

    def _error(self, settings: Settings) -> float:
        return worst_error(self._solve(settings), self.reference)

    def _search_time(self, settings: Settings) -> float:
        file = self._cache / f"{settings}.txt"
        if not file.exists():
            file.write_text(str(self._microseconds(settings)))
        return float(file.read_text())

    def _integrator(self, settings: Settings) -> Any:
        file = self._cache / f"{settings}.pickle"
        if not file.exists():
            say(f"  heyoka compiles {settings}")
            integrator = heyoka.taylor_adaptive_batch(
                self._equations.system, np.zeros((len(self._equations.system), settings.batch)),
                tol=settings.tolerance, fast_math=settings.fast_math, compact_mode=settings.compact,
                force_avx512=CPU == "native")
            assert integrator.order == settings.order
            part = file.with_suffix(".part")
            part.write_bytes(pickle.dumps(integrator))
            part.replace(file)
        return pickle.loads(file.read_bytes())

    def _batches(self, size: int) -> list[tuple[Array, Array]]:
        starts, parameters = self._equations.starts, self._equations.parameters
        return [(starts[:, first:first + size].copy(), parameters[:, first:first + size].copy())
                for first in range(0, starts.shape[1], size)]

    def _solve(self, settings: Settings) -> Array:
        ends = propagate(self._integrator(settings), self._batches(settings.batch), self._equations.duration)
        return np.hstack(ends)[self._equations.measured].T

    def _microseconds(self, settings: Settings) -> float:
        """Integration alone: the cost of the Python loop around it is measured and subtracted."""
        integrator, batches = self._integrator(settings), self._batches(settings.batch)
        whole = least_cpu_seconds(lambda: propagate(integrator, batches, self._equations.duration), 0.15)
        loop = least_cpu_seconds(lambda: propagate(integrator, batches, None), 0.01)
        return 1e6 * (whole - loop) / (len(batches) * settings.batch)


def propagate(integrator: Any, batches: list[tuple[Array, Array]], duration: float | None) -> list[Array]:
    state, parameters = integrator.state, integrator.pars
    ends = []
    for starts, values in batches:
        state[:] = starts
        parameters[:] = values
        integrator.set_time(0.0)
        if duration is not None:
            integrator.propagate_until(duration)
        ends.append(state.copy())
    return ends
