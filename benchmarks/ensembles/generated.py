"""Models that are too long to keep as files. benchmarks/native/stiff_problems.hpp has them in C++."""

from collections.abc import Iterable

import numpy as np

from .common import Array

SEGMENTS = 40
BODIES = 100


def model_text(title: str, parameters: dict[str, tuple[float, int]], states: Iterable[str],
               signals: Iterable[str], measured: Iterable[str], machines: int, duration: float) -> str:
    """Each parameter is lognormal, with this mean and an sd of so many per cent."""
    return "\n".join([
        f'title = "{title}"', "[parameters]",
        *(f'{name} = {{ dist = "lognormal", mean = {mean}, sd = "{sd} %" }}'
          for name, (mean, sd) in parameters.items()),
        "[states]", *states, "[signals]", *signals, "[measures]",
        *(f'final_{state} = {{ is = "at(end, {state})" }}' for state in measured),
        "[ensemble]", f"machines = {machines}", f"duration = {duration}", ""])


def beam() -> str:
    """Hairer and Wanner's elastic beam: the angle and speed of each segment, coupled by its inertia.

    The accelerations are C v + D z, where C z = D v + speed². C and D are tridiagonal, and are made of the
    cosines and sines of the joints. The signals solve for z by elimination from the free end."""
    n = SEGMENTS
    angles, speeds = [], []
    signals = ['force = "if(t <= pi, push * sin(t)^2, 0)"']
    for i in range(1, n + 1):
        def joints(before: str, after: str) -> str:
            return before * (i > 1) + after * (i < n)

        diagonal = 1 if i == 1 else 3 if i == n else 2
        bend = {1: "y2 - 3 * y1", n: f"y{n - 1} - y{n}"}.get(i, f"y{i - 1} - 2 * y{i} + y{i + 1}")
        if i > 1:
            signals += [f's{i} = "sin(y{i} - y{i - 1})"', f'c{i} = "cos(y{i} - y{i - 1})"']
        pivot = joints("", f" - c{i + 1}^2 / a{i + 1}")
        load = joints(f" - s{i} * v{i - 1}", f" + s{i + 1} * v{i + 1} + w{i + 1} * c{i + 1} / a{i + 1}")
        signals += [f'v{i} = "{n ** 4} * stiffness * ({bend}) + {n * n} * force * (cos(y{i}) + sin(y{i}))"',
                    f'a{i} = "{diagonal}{pivot}"', f'w{i} = "y{n + i}^2{load}"',
                    f'z{i} = "(w{i}{joints(f" + c{i} * z{i - 1}", "")}) / a{i}"']
        pulls = joints(f" - c{i} * v{i - 1} - s{i} * z{i - 1}",
                       f" - c{i + 1} * v{i + 1} + s{i + 1} * z{i + 1}")
        angles.append(f'y{i} = {{ rate = "y{n + i}" }}')
        speeds.append(f'y{n + i} = {{ rate = "{diagonal} * v{i}{pulls}" }}')
    return model_text("Elastic beam", {"stiffness": (1, 2), "push": (1.5, 5)}, angles + speeds, signals,
                      (f"y{i}" for i in range(5, 2 * n + 1, 5)), machines=2000, duration=5)


def bodies() -> tuple[Array, Array, Array]:
    """One over each body's heat capacity, its share of the lamp, and the matrix of radiative exchange.

    The bodies lie at random in a cube, and each pair exchanges by the inverse square of its distance."""
    random = np.random.RandomState(1)  # NumPy never changes this generator's stream.
    places = random.uniform(size=(BODIES, 3))
    exchange = 1 / (0.01 + ((places[:, None] - places) ** 2).sum(axis=2))
    np.fill_diagonal(exchange, 0)
    exchange = (exchange / exchange.sum(axis=1).mean()).round(8)
    np.fill_diagonal(exchange, -exchange.sum(axis=1).round(8))
    quickness = random.permutation(np.logspace(-1, 5, BODIES)).round(6)
    return quickness, (random.uniform(size=BODIES) ** 2).round(6), exchange


def enclosure() -> str:
    """Bodies that all radiate to one another, under a lamp that waxes and wanes twice. Their heat capacities
    span six decades. A temperature is relative to that of the coolant."""
    states = []
    for i, (quickness, lit, exchange) in enumerate(zip(*(part.tolist() for part in bodies()))):
        gain = " + ".join(f"{share} * glow{j}" for j, share in enumerate(exchange)).replace("+ -", "- ")
        rate = f"{quickness} * (emissivity * ({gain}) + {lit} * heat - cooling * (y{i} - 1))"
        states.append(f'y{i} = {{ start = "1", rate = "{rate}" }}')
    signals = ['heat = "lamp * (1 - cos(2 * pi * t))"', *(f'glow{i} = "y{i}^4"' for i in range(BODIES))]
    return model_text("Radiating enclosure (dense)",
                      {"emissivity": (0.2, 10), "lamp": (3, 10), "cooling": (1, 10)}, states, signals,
                      (f"y{i}" for i in range(0, BODIES, 5)), machines=20000, duration=2)


def enclosure_constants() -> Array:
    """As `stiff::Enclosure` reads them, with each column of the matrix padded to whole vectors of eight."""
    quickness, lit, exchange = bodies()
    return np.concatenate([quickness, lit, np.pad(exchange.T, [(0, 0), (0, -BODIES % 8)]).ravel()])
