"""Our fitter beside BAM's, on the same logs. BAM's needs `pip install optuna cmaes wandb`.

python -m benchmarks.fit FOLDER_OF_XL330_LOGS
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from bam.logs import Logs
from bam.model import load_model
from bam.simulate import Simulator

from microduck_core.errors import exit_status_of

_BAM_LIMIT_A = 1.75


def run(folder: Path, *words: object) -> tuple[str, float]:
    """What a Python module prints, and its CPU seconds. Nothing compiled is carried over."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryDirectory() as cache:
        printed = subprocess.run(
            [sys.executable, "-m", *map(str, words)],
            cwd=folder,
            env=os.environ | {"NUMBA_CACHE_DIR": cache, "OPENBLAS_NUM_THREADS": "1"},
            check=True,
            stdout=subprocess.PIPE,
            text=True,
        ).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return printed, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def mrad_in_bam(parameters: Path, logs: Logs, limit_a: float | None) -> float:
    batch, model = logs.make_batch(), load_model(str(parameters))
    model.actuator.max_current = limit_a
    simulated = Simulator(model).rollout_log(batch, simulate_control=True)[0]
    measured = [entry["position"] for entry in batch["entries"]]
    return float(np.abs(np.subtract(simulated, measured)).mean() * 1000)


def compare(logs: Path, trials: int) -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (processed := folder / "processed").mkdir()
        run(folder, "bam.process", "--raw", logs, "--logdir", processed)
        bam_fit = ("bam.fit", "--logdir", processed, "--output", "bam.json", "--trials", trials)
        flags, every_log = ("--actuator", "xl330", "--model", "m6"), Logs(str(processed))
        _, bam_s = run(folder, *bam_fit, *flags)
        bam_mrad = mrad_in_bam(folder / "bam.json", every_log, _BAM_LIMIT_A)
        print("| Fitter | Error, mrad | Replayed by BAM | CPU, s | Share |\n|---|---|---|---|---|")
        print(f"| `bam.fit` | {bam_mrad:.1f} | {bam_mrad:.1f} | {bam_s:.0f} | 1 |")

        def ours(*more: str) -> tuple[dict[str, float], float]:
            words = ("microduck_bringup", "fit", logs, "--out", "ours.json", "--json", *more)
            printed, seconds = run(folder, *words)
            return json.loads(printed), seconds

        for label, limit_a in (("ours", None), ("ours, with BAM's current limit", _BAM_LIMIT_A)):
            fit, seconds = ours(*(["--current-limit", str(limit_a)] if limit_a else []))
            replayed = mrad_in_bam(folder / "ours.json", every_log, limit_a)
            cells = f"{fit['mae_rad'] * 1000:.1f} | {replayed:.1f} | {seconds:.1f}"
            print(f"| {label} | {cells} | 1/{bam_s / seconds:.0f} |", flush=True)
        for gain in sorted({log["kp"] for log in every_log.logs}):
            error_rad = ours("--hold-out-gain", str(gain))[0]["held_out_mae_rad"]
            run(folder, *bam_fit, *flags, "--validation_kp", gain)
            held_out = Logs(str(processed)).split(gain)
            bam_mrad = mrad_in_bam(folder / "bam.json", held_out, _BAM_LIMIT_A)
            errors = f"ours {error_rad * 1000:.1f} mrad, BAM's {bam_mrad:.1f}"
            print(f"at gain {gain}, fitted without it: {errors}", flush=True)
    return 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", type=Path)
    parser.add_argument("--trials", type=int, default=5000, help="for BAM's fitter")
    arguments = parser.parse_args()
    sys.exit(exit_status_of(lambda: compare(arguments.logs.resolve(), arguments.trials), "fit"))
