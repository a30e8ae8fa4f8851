"""Times `uq import` beside pandas and pyarrow on synthetic logs, on one thread."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

MEGABYTES = 60
REPEATS = 3
Columns = dict[str, Any]


def write_log(path: Path, channels: int, number: str, delimiter: str, decimal: str) -> None:
    """A block of random channels, repeated beside a time that keeps increasing."""
    block = np.random.default_rng(1).normal(size=(5000, channels))
    tails = [delimiter.join(number % value for value in row) + "\n" for row in block]
    with path.open("w") as log:
        log.write(delimiter.join(["time"] + [f"x{i}" for i in range(channels)]) + "\n")
        row = 0
        while log.tell() < MEGABYTES * 1e6:
            text = "".join(f"{(row + i) / 1000:.3f}{delimiter}{tail}" for i, tail in enumerate(tails))
            log.write(text.replace(".", decimal))
            row += len(tails)


def read_with_pandas(log: Path, delimiter: str, decimal: str) -> Columns:
    frame = pd.read_csv(log, sep=delimiter, decimal=decimal)
    return {name: frame[name].to_numpy() for name in frame}


def read_with_pyarrow(log: Path, delimiter: str, decimal: str) -> Columns:
    table = csv.read_csv(
        log,
        csv.ReadOptions(use_threads=False),
        csv.ParseOptions(delimiter=delimiter),
        csv.ConvertOptions(decimal_point=decimal),
    )
    return {name: table[name].to_numpy() for name in table.column_names}


def store(columns: Columns, out: Path) -> None:
    with h5py.File(out, "w") as file:
        for name, values in columns.items():
            file[f"runs/log/{name}"] = values
    with out.open("rb") as file:
        os.fsync(file.fileno())


def speed(work: Callable[[], object], log: Path, out: Path) -> float:
    """The best of a few, in MB/s."""
    seconds = []
    for _ in range(REPEATS):
        out.unlink(missing_ok=True)
        began = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - began)
    return log.stat().st_size / 1e6 / min(seconds)


def compare(uq: str, folder: Path, channels: int, number: str, delimiter: str, decimal: str) -> list[float]:
    log, out = folder / "log.csv", folder / "out.h5"
    write_log(log, channels, number, delimiter, decimal)
    command = [uq, "import", str(log), "--out", str(out)]
    speeds = [speed(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL), log, out)]
    with h5py.File(out) as file:
        for name, values in read_with_pyarrow(log, delimiter, decimal).items():
            if not np.array_equal(file[f"runs/log/{name}"], values):
                sys.exit(f"uq and pyarrow read {name} differently")
    for read in (read_with_pyarrow, read_with_pandas):
        speeds.append(speed(lambda: store(read(log, delimiter, decimal), out), log, out))
    return speeds


def main() -> None:
    pa.set_cpu_count(1)
    pa.set_io_thread_count(1)
    print("## Importing logs\n")
    print(
        f"MB/s from a synthetic log of {MEGABYTES} MB to an HDF5 file synced to disk, best of {REPEATS}. "
        "uq is timed as a whole process, which also finds the layout, hashes the log and writes checksums. "
        "The peers are told the layout, write with h5py, and are timed without starting Python. uq's numbers "
        "equal pyarrow's bit for bit.\n"
    )
    print(f"| Log | uq | pyarrow {pa.__version__} | pandas {pd.__version__} |\n|---|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as folder:
        for title, channels, number, delimiter, decimal in [
            ("4 columns, 5 decimals", 3, "%.5f", ",", "."),
            ("16 columns, 19 digits", 15, "%.18e", ",", "."),
            ("8 columns, semicolons and decimal commas", 7, "%.6f", ";", ","),
        ]:
            speeds = compare(sys.argv[1], Path(folder), channels, number, delimiter, decimal)
            print(f"| {title} | " + " | ".join(f"{one:.0f}" for one in speeds) + " |", flush=True)


if __name__ == "__main__":
    main()
