"""Times `uq sensitivity` beside SALib and OpenTURNS at equal error in the Sobol indices, on one thread."""

import json
import math
import resource
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
import openturns as ot
from SALib.analyze import sobol as salib_analyse
from SALib.sample import sobol as salib_sample

ROOT = Path(__file__).resolve().parents[2]
SEEDS = 6
Array = Any
Model = Callable[[Array], Array]
# From a base sample's size and a seed, to the first-order and then the total indices.
Method = Callable[[int, int], Array]

PENDULUM = {"num_vars": 3, "names": ["length", "damping", "start_speed"], "dists": ["norm"] * 3,
            "bounds": [[1, 0.02], [0.05, 0.01], [3, 0.1]]}
ISHIGAMI = {"num_vars": 3, "names": ["x1", "x2", "x3"], "bounds": [[-math.pi, math.pi]] * 3}


def ishigami(x: Array) -> Array:
    return np.sin(x[:, 0]) * (1 + 0.1 * (x[:, 2] ** 2) ** 2) + 7 * np.sin(x[:, 1]) ** 2


def ishigami_indices() -> Array:
    v1, v2, v13 = (1 + 0.1 * math.pi**4 / 5) ** 2 / 2, 49 / 8, 0.08 * math.pi**8 / 225
    return np.array([v1, v2, 0, v1 + v13, v2, v13]) / (v1 + v2 + v13)


def swing(x: Array, steps: int) -> Array:
    """The damped pendulum's angle after 20 s, by RK4."""
    angles = np.empty(len(x))
    h = 20 / steps
    for row in range(len(x)):
        stiffness, damping, theta, omega = 9.8 / x[row, 0], x[row, 1], 0.0, x[row, 2]
        for _ in range(steps):
            a1 = -damping * omega - stiffness * math.sin(theta)
            w2 = omega + h / 2 * a1
            a2 = -damping * w2 - stiffness * math.sin(theta + h / 2 * omega)
            w3 = omega + h / 2 * a2
            a3 = -damping * w3 - stiffness * math.sin(theta + h / 2 * w2)
            w4 = omega + h * a3
            a4 = -damping * w4 - stiffness * math.sin(theta + h * w3)
            theta += h / 6 * (omega + 2 * w2 + 2 * w3 + w4)
            omega += h / 6 * (a1 + 2 * a2 + 2 * a3 + a4)
        angles[row] = theta
    return angles


compiled_swing = numba.njit(fastmath=True)(swing)


def pendulum_steps() -> int:
    """About the fewest steps that give uq's default accuracy, 1e-6, in nine machines of ten."""
    x = salib_sample.sample(PENDULUM, 8, calc_second_order=False, seed=1)
    exact = compiled_swing(x, 20000)
    steps = 200
    while np.quantile(np.abs(compiled_swing(x, steps) - exact), 0.9) > 1e-6:
        steps += 100
    return steps


def pendulum_indices() -> Array:
    """By Gauss-Hermite quadrature. The cut at zero damping is five sd out, and is left out."""
    z, w = np.polynomial.hermite_e.hermegauss(20)
    w = w / w.sum()
    mean, sd = np.array(PENDULUM["bounds"]).T
    grid = np.stack(np.meshgrid(z, z, z, indexing="ij"), axis=-1).reshape(-1, 3)
    f = compiled_swing(mean + sd * grid, 1000).reshape(20, 20, 20)
    f = f - f @ w @ w @ w
    variance = f**2 @ w @ w @ w
    first = [(np.moveaxis(f, i, 0) @ w @ w) ** 2 @ w for i in range(3)]
    total = [variance - (np.moveaxis(f, i, 2) @ w) ** 2 @ w @ w for i in range(3)]
    return np.array(first + total) / variance


def with_salib(problem: dict[str, Any], model: Model) -> Method:
    def run(size: int, seed: int) -> Array:
        outputs = model(salib_sample.sample(problem, size, calc_second_order=False, seed=seed))
        found = salib_analyse.analyze(problem, outputs, calc_second_order=False, num_resamples=2)
        return np.concatenate([found["S1"], found["ST"]])

    return run


def with_openturns(size: int, seed: int) -> Array:
    ot.RandomGenerator.SetSeed(seed)
    inputs = ot.JointDistribution([ot.Uniform(-math.pi, math.pi)] * 3)
    experiment = ot.LowDiscrepancyExperiment(ot.SobolSequence(), inputs, size, True)
    experiment.setRandomize(True)
    design = ot.SobolIndicesExperiment(experiment).generate()
    outputs = ot.Sample(ishigami(np.asarray(design)).reshape(-1, 1))
    found = ot.SaltelliSensitivityAlgorithm(design, outputs, size)
    return np.concatenate([found.getFirstOrderIndices(), found.getTotalOrderIndices()])


def with_uq(uq: str, file: Path, measure: str, folder: Path) -> Method:
    def run(size: int, seed: int) -> Array:
        flags = ["--machines", str(size), "--seed", str(seed), "--threads", "1", "--no-report"]
        subprocess.run([uq, "sensitivity", file, "--out", folder, *flags], check=True, capture_output=True)
        found = json.loads((folder / "summary.json").read_text())["measures"][measure]
        return np.array([index["value"] for kind in ("first", "total") for index in found[kind].values()])

    return run


def reach(method: Method, known: Array, target: float, size: int) -> tuple[int, float]:
    """The first doubling of `size` whose rms error over the seeds meets the target, and that error."""
    while True:
        squares = 0.0
        for seed in range(1, SEEDS + 1):
            squares += float(np.mean((method(size, seed) - known) ** 2)) / SEEDS
            if squares > target**2:
                break
        else:
            return size, math.sqrt(squares)
        size *= 2


def cpu_seconds() -> float:
    """Of this process and its children, so that other work on the machine counts for little."""
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def seconds(method: Method, size: int) -> float:
    times = []
    for _ in range(3):
        began = cpu_seconds()
        method(size, 1)
        times.append(cpu_seconds() - began)
    return min(times)


def compare(name: str, known: Array, target: float, methods: dict[str, Method]) -> None:
    ours = 0.0
    for tool, method in methods.items():
        print(name, tool, file=sys.stderr)
        size, error = reach(method, known, target, 64)
        taken = seconds(method, size)
        ours = ours or taken
        print(f"| {name} | {tool} | {size:,} | {error:.1e} | {taken:.3f} | {taken / ours:.1f} |", flush=True)


def main() -> None:
    warnings.simplefilter("ignore")
    ot.TBB.Disable()
    print("## Sensitivity\n")
    print(f"Each tool takes the smallest power of two whose rms error in the Sobol indices, over {SEEDS} "
          "seeds, meets the target. uq is timed as a whole command, with its Shapley effects and intervals; "
          "on these smooth models it sharpens its sample on a Gauss grid. The peers use their sampling "
          "estimators on Sobol points, and are timed inside Python, after imports and compilation, and "
          "without intervals. `benchmarks/run sensitivity`\n")
    print("| Model and target | Tool | Base sample | Error | CPU seconds | Over uq |")
    print("|---|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "results"
        steps = pendulum_steps()
        for label, target in (("2e-3", 2e-3), ("1e-3", 1e-3)):
            compare(f"Damped pendulum, {label}", pendulum_indices(), target, {
                "uq": with_uq(sys.argv[1], ROOT / "models/damped_pendulum.toml", "final_angle", out),
                "SALib and numba": with_salib(PENDULUM, lambda x: compiled_swing(x, steps))})
        for label, target in (("1e-3", 1e-3), ("1e-4", 1e-4)):
            compare(f"Ishigami, {label}", ishigami_indices(), target, {
                "uq": with_uq(sys.argv[1], ROOT / "tests/cases/sensitivity/ishigami.toml", "y", out),
                "SALib and NumPy": with_salib(ISHIGAMI, ishigami),
                "OpenTURNS and NumPy": with_openturns})


if __name__ == "__main__":
    main()
