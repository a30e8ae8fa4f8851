"""The lynx and hare posterior drawn by emcee on a numba model."""

import math
import time
from pathlib import Path
from typing import Any

import emcee
import numba
import numpy as np

WALKERS = 64
STEPS = 4000
STEPS_A_YEAR = 8
# The walkers begin in the right mode, and the steps that they need to spread out are not timed.
NEAR_MODE = np.array([0.55, 0.028, 0.8, 0.024, 34.0, 5.9, 0.25, 0.25])
WARM_UP = 500


@numba.njit(fastmath=True)
def log_posterior(p: Any, hare: Any, lynx: Any) -> float:
    if p.min() <= 0:
        return -1e300
    total = -0.5 * ((p[0] - 1) ** 2 + (p[2] - 1) ** 2) / 0.25
    total -= 0.5 * ((p[1] - 0.05) ** 2 + (p[3] - 0.05) ** 2) / 0.0025
    for k in range(4, 8):
        total -= 0.5 * (math.log(p[k]) - (math.log(10) if k < 6 else -1)) ** 2 + math.log(p[k])
    u, v, h = p[4], p[5], 1 / STEPS_A_YEAR
    for year in range(len(hare)):
        if u <= 0 or v <= 0:
            return -1e300
        total -= 0.5 * (((math.log(u) - hare[year]) / p[6]) ** 2 + ((math.log(v) - lynx[year]) / p[7]) ** 2)
        for _ in range(STEPS_A_YEAR):
            du, dv, sum_u, sum_v = 0.0, 0.0, 0.0, 0.0
            for reach, weight in ((0.0, 1.0), (0.5, 2.0), (0.5, 2.0), (1.0, 1.0)):
                x, y = u + reach * h * du, v + reach * h * dv
                du, dv = (p[0] - p[1] * y) * x, (p[3] * x - p[2]) * y
                sum_u, sum_v = sum_u + weight * du, sum_v + weight * dv
            u, v = u + h / 6 * sum_u, v + h / 6 * sum_v
    return float(total - len(hare) * math.log(p[6] * p[7]))


@numba.njit
def log_posteriors(points: Any, hare: Any, lynx: Any) -> Any:
    return np.array([log_posterior(points[i], hare, lynx) for i in range(len(points))])


def sample(log: Path, differential: bool) -> tuple[float, float, Any]:
    """Seconds, the effective samples of the worst parameter, and the posterior means."""
    counts = np.log(np.loadtxt(log, delimiter=",", skiprows=3, usecols=(2, 1), unpack=True))
    np.random.seed(1)
    moves = emcee.moves.DEMove() if differential else None
    sampler = emcee.EnsembleSampler(WALKERS, 8, log_posteriors, moves=moves, args=tuple(counts.copy()),
                                    vectorize=True)
    state = sampler.run_mcmc(NEAR_MODE * (1 + 0.01 * np.random.randn(WALKERS, 8)), WARM_UP)
    sampler.reset()
    began = time.perf_counter()
    sampler.run_mcmc(state, STEPS)
    seconds = time.perf_counter() - began
    effective = WALKERS * STEPS / float(sampler.get_autocorr_time(tol=0).max())
    return seconds, effective, sampler.get_chain(flat=True).mean(axis=0)
