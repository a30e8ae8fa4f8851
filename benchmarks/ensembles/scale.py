"""How time and memory grow, and how soon small jobs answer. No peers take part."""

import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from .common import BENCHMARKS, MODELS, figure, print_table, say, variation
from .engine import UQ, command, timed

ROOT = BENCHMARKS.parent
PENDULUM = ROOT / "models" / "damped_pendulum.toml"
CATCH_STUDY = ROOT / "experiments" / "catch_study.toml"
Rows = Iterator[list[str]]


def row(what: str, value: float, unit: str, bound: float, detail: str = "",
        at_least: bool = False) -> list[str]:
    met = value >= bound if at_least else value <= bound
    return [what, f"{figure(value)}{unit} {detail}".strip(), f"{'≥' if at_least else '≤'} {bound:g}{unit}",
            "met" if met else "**missed**"]


def ratio_row(what: str, over: float, under: float, bound: float, at_least: bool = False) -> list[str]:
    return row(what, over / under, "x", bound, f"({figure(over)} s / {figure(under)} s)", at_least)


def catch_study(folder: Path, copies: int, program: str = UQ) -> Path:
    """The catch study, on the synthetic rig's ten runs repeated so many times."""
    logs = Path(tempfile.mkdtemp(dir=folder))
    for log in (ROOT / "bench_data" / "synthetic_rig").glob("run*.csv"):
        for copy in range(copies):
            (logs / f"{log.stem}_{copy}.csv").write_bytes(log.read_bytes())
    command("import", *sorted(logs.iterdir()), "--out", logs / "bench.h5", program=program)
    return variation(logs, CATCH_STUDY, '[bench]\nfile = "bench.h5"')


def threads(_: Path) -> Rows:
    jobs = (("pendulums", PENDULUM, 2000000), ("swing-ups", MODELS / "swingup.toml", 100000))
    for title, file, machines in jobs:
        one, two = (timed(file, "--machines", machines, threads=n).seconds for n in (1, 2))
        yield ratio_row(f"Two threads against one, {machines:,} {title}", one, two, 1.8, at_least=True)


def growth(folder: Path) -> Rows:
    few, many = (timed(PENDULUM, "--machines", n).seconds for n in (200000, 2000000))
    yield ratio_row("Ten times the machines (2,000,000 pendulums)", many, few, 11)
    short, long = (timed(variation(folder, MODELS / "pendulum.toml", f"[ensemble]\nduration = {duration}"),
                         "--machines", 200000).seconds for duration in (20, 200))
    yield ratio_row("Ten times the duration (200 s)", long, short, 11)
    few, many = (timed(catch_study(folder, copies), threads=2, repeats=1).seconds for copies in (1, 10))
    yield ratio_row("Ten times the bench runs (100)", many, few, 11)


def memory(_: Path) -> Rows:
    usage = timed(PENDULUM, "--machines", 3000000, threads=2, repeats=1)
    yield row("Memory for three million pendulums", usage.megabytes, " MB", 400)


def huge(_: Path) -> Rows:
    usage = timed(PENDULUM, "--machines", 100000000, threads=2, repeats=1)
    yield row("Memory for a hundred million", usage.megabytes, " MB", 2000, f"(in {figure(usage.seconds)} s)")


def ring(states: int) -> str:
    """Oscillators that pull on their neighbours through a sine."""
    n = states // 2
    lines = [f'x{i} = {{ start = "{i / n}", rate = "v{i}" }}\n'
             f'v{i} = {{ rate = "sin(x{(i + 1) % n} - x{i}) + sin(x{(i - 1) % n} - x{i}) - 0.1 * v{i}" }}\n'
             for i in range(n)]
    return f'[states]\n{"".join(lines)}[measures]\nx = {{ is = "at(end, x0)" }}\n[ensemble]\nduration = 1\n'


def simulating(file: Path, machines: int, program: str) -> float:
    """Seconds, without the self-check, which runs 32 machines however few are asked for."""
    profile = [program, "profile", str(file), "--threads", "1", "--machines", str(machines)]
    text = subprocess.run(profile, capture_output=True, text=True, check=True).stdout
    stages = re.findall(r"^  (?:integrate|measure) +([\d.,]+)", text, re.MULTILINE)
    return sum(float(milliseconds.replace(",", "")) for milliseconds in stages) / 1000


def latency_jobs(folder: Path, program: str) -> dict[str, Callable[[], float]]:
    """Each job runs once, and returns its seconds."""
    def seconds(file: Path, *options: object, threads: int) -> float:
        return timed(file, *options, threads=threads, repeats=1, program=program).seconds

    study = catch_study(folder, 1, program)
    (folder / "ring.toml").write_text(ring(200))
    ticks = variation(folder, MODELS / "swingup.toml", '[ensemble]\nduration = "1000 s"')
    return {"The whole catch study, two threads": lambda: seconds(study, threads=2),
            "The same with 100 machines": lambda: seconds(study, "--machines", 100, threads=2),
            "Compiling and running 200 states": lambda: seconds(folder / "ring.toml", threads=1),
            "Simulating a million ticks: one machine": lambda: simulating(ticks, 1, program),
            "The same with 64 machines": lambda: simulating(ticks, 64, program)}


def latency(folder: Path) -> Rows:
    *whole, (title, one), (_, many) = latency_jobs(folder, UQ).items()
    for (what, job), bound in zip(whole, (3, 0.3, 3), strict=True):
        yield row(what, min(job(), job()), " s", bound)
    yield ratio_row(f"{title} against 64", one(), many(), 0.5)


PARTS: dict[str, Callable[[Path], Rows]] = {part.__name__: part
                                            for part in (threads, growth, memory, huge, latency)}


def main(only: list[str]) -> None:
    """`only` may name parts. `huge` takes a minute or two, and 5 GB of disk."""
    rows: list[list[str]] = []
    with tempfile.TemporaryDirectory() as folder:
        for name in only or PARTS:
            say(f"Scale: {name}")
            rows += PARTS[name](Path(folder))
    print("### Scale\n")
    print_table(["Job", "Measured", "Target", ""], rows)
