"""What the figures were measured on."""

import os
import platform
import re
import subprocess
from importlib.metadata import version
from pathlib import Path

from .common import package_version


def first_match(pattern: str, file: Path) -> str:
    found = re.search(pattern, file.read_text(), re.MULTILINE)
    return found[1] if found else "unknown"


def main(_: list[str]) -> None:
    cpu = Path("/proc/cpuinfo")
    name, family = (first_match(rf"^{key}\s*: (.*)", cpu) for key in ("model name", "cpu family"))
    vectors = "with" if "avx512f" in cpu.read_text() else "without"
    compiler = subprocess.check_output(["c++", "--version"], text=True).splitlines()[0]
    heyoka, sundials = map(package_version, ("heyoka", "sundials"))
    cores = len(os.sched_getaffinity(0))
    print(f"Measured on {cores} cores of {name} (family {family}, {vectors} AVX-512),\n"
          f"under {platform.freedesktop_os_release()['PRETTY_NAME']} with {compiler}.\n"
          f"Peers: heyoka {heyoka}, JAX {version('jax')}, numba {version('numba')}, SUNDIALS {sundials}.\n")
