"""Times `uq calibrate` beside SciPy and emcee on one thread, and `uq diagnose` on two."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

import emcee_fit

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
SHARED = ROOT.parent / "shared"
REPEATS = 5
SEEDS = 24


def timed(*command: object) -> tuple[float, str]:
    began = time.perf_counter()
    done = subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True)
    return time.perf_counter() - began, done.stdout


def study(uq: str, command: str, file: Path, *options: object) -> tuple[float, Any]:
    out = file.parent / "out"
    seconds, _ = timed(uq, command, file, "--out", out, "--no-report", *options)
    return seconds, json.loads((out / "summary.json").read_text())


def compare_least_squares(uq: str, folder: Path) -> None:
    logs = [SHARED / "data/dfki_pendulum" / f"{day}_measured.csv" for day in ("july06", "july14")]
    file = Path(shutil.copy(SHARED / "studies/dfki_pendulum.toml", folder))
    timed(uq, "import", *logs, "--out", folder / "dfki_pendulum.h5", "--time", "time", "--channel",
          "angle=position:rad", "--channel", "speed=velocity:rad/s", "--channel", "torque=torque:N*m")
    with_others = min(study(uq, "calibrate", file, "--threads", 1)[0] for _ in range(REPEATS))
    same_job = folder / "fitted_setup_alone.toml"
    same_job.write_text(re.sub(r"\[setups\.(un)?seen\].*?\n\n", "", file.read_text(), flags=re.DOTALL))
    ours = [study(uq, "calibrate", same_job, "--threads", 1) for _ in range(REPEATS)]
    whole = min(seconds for seconds, _ in ours)
    alone = min(summary["timing"]["fit"] for _, summary in ours)
    rms = ours[0][1]["setups"]["replayed"]["traces"]["theta"]["rms"]

    script = shutil.copy(HERE / "scipy_fit.py", folder)  # numba keeps its cache beside the script.
    first, _ = timed(sys.executable, script, logs[0])
    cached = min(timed(sys.executable, script, logs[0])[0] for _ in range(3))
    peer = json.loads(timed(sys.executable, script, logs[0], REPEATS)[1])

    print("The DFKI pendulum, from its published values; best of several. uq also finds the margins, and "
          f"SciPy the values alone. Comparing the study's two other setups takes uq to "
          f"{with_others * 1e3:.0f} ms.\n")
    print("| Least squares | uq | SciPy and numba | Ratio |\n|---|---:|---:|---:|")
    for name, own, other in (("Command, on a new or changed model", whole, first),
                             ("Command, with numba's cache", whole, cached),
                             ("The fit alone, once compiled", alone, peer["seconds"])):
        print(f"| {name} | {own * 1e3:.1f} ms | {other * 1e3:.1f} ms | {other / own:.1f} |")
    print(f"| RMS left, rad | {rms:.6f} | {peer['rms']:.6f} | |\n")


def compare_sampling(uq: str, folder: Path) -> None:
    log = SHARED / "data/lynx_hare/hudson-bay-lynx-hare.csv"
    file = Path(shutil.copy(SHARED / "studies/lynx_hare.toml", folder))
    timed(uq, "import", log, "--out", folder / "lynx_hare.h5", "--time", "Year")
    ours = [study(uq, "calibrate", file, "--threads", 1, "--seed", seed + 1) for seed in range(SEEDS)]
    means, sds = (np.array([[p[key] for p in summary["parameters"].values()] for _, summary in ours])
                  for key in ("value", "sd"))
    sd = sds.mean(axis=0)
    # No sampler's own estimate is trusted here: the means scatter as those of so many independent draws.
    effective = float(1 / np.mean(means.var(axis=0, ddof=1) / sd**2))
    effective = min(effective, float(np.median([s["sampler"]["effective_samples"] for _, s in ours])))
    whole, alone = np.median([(seconds, summary["timing"]["fit"]) for seconds, summary in ours], axis=0)
    rows = [("uq, the whole command", whole, effective, 0.0), ("uq, once compiled", alone, effective, 0.0)]
    for name, differential in (("emcee, its default move", False), ("emcee, differential moves", True)):
        seconds, count, peer_means = emcee_fit.sample(log, differential)
        rows.append((name, seconds, count, float(np.max(np.abs(peer_means - means.mean(axis=0)) / sd))))

    print(f"Lynx and hare. uq's effective samples are the lesser of its own estimate and what the scatter of "
          f"{SEEDS} seeds shows. emcee is vectorised, begins at the mode, and is timed after its warm-up.\n")
    print("| Posterior | Seconds | Effective samples | A second | Worst mean less uq's, in sds |")
    print("|---|---:|---:|---:|---:|")
    for name, seconds, count, gap in rows:
        print(f"| {name} | {seconds:.3f} | {count:,.0f} | {count / seconds:,.0f} | {gap:.2f} |")
    print()


def time_diagnosis(uq: str, folder: Path) -> None:
    for name in ("experiments", "models"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("*.h5"))
    logs = sorted((ROOT / "bench_data/synthetic_rig").glob("run*.csv"))
    timed(uq, "import", *logs, "--out", folder / "experiments/swingup.h5")
    seconds, summary = study(uq, "diagnose", folder / "experiments/find_the_fault.toml", "--threads", 2)
    print(f"`uq diagnose experiments/find_the_fault.toml` tries {len(summary['suspects'])} suspects "
          f"in {seconds:.1f} s on 2 threads.")


def main() -> None:
    uq = sys.argv[1]
    print("## Fitting\n")
    with tempfile.TemporaryDirectory() as folder:
        if (SHARED / "studies").is_dir():
            compare_least_squares(uq, Path(folder))
            compare_sampling(uq, Path(folder))
        else:
            print("The comparisons with SciPy and emcee were skipped: they need the logs in `../shared`.\n")
        time_diagnosis(uq, Path(folder))


if __name__ == "__main__":
    main()
