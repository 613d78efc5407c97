"""Train a walking gait from scratch on the CPU: python -m tools.train_gait --out gait.onnx"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np

from microduck_core.errors import InputError, exit_status_of

_DUCKS = 256
# Asked to travel from the start, the duck learns far more slowly. So it first learns to step.
_TRAVEL_FROM_STEP = 1_500_000
_TRAVEL_FULL_AT_STEP = 3_000_000
_SAVE_EVERY_BATCHES = 50


def train(out: Path, steps: int, seed: int, threads: int, resume_at_step: int) -> int:
    from tools.gait.export import export_gait
    from tools.gait.ppo import HORIZON_TICKS, Learner
    from tools.gait.task import WalkingTask

    checkpoint = out.with_suffix(".pt")
    if not out.parent.is_dir():
        raise InputError(f"there is no folder {out.parent}. Create it, or change --out.")
    task, learner = WalkingTask(_DUCKS, threads, seed), Learner(seed)
    if resume_at_step:
        if not checkpoint.is_file():
            raise InputError(f"no checkpoint at {checkpoint}. Give the --out of the earlier run.")
        learner.load(str(checkpoint))
    started_s = time.monotonic()
    batch_steps = _DUCKS * HORIZON_TICKS
    for batch, done in enumerate(range(resume_at_step, steps, batch_steps), start=1):
        ramp = (done - _TRAVEL_FROM_STEP) / (_TRAVEL_FULL_AT_STEP - _TRAVEL_FROM_STEP)
        task.travel = min(max(ramp, 0.0), 1.0)
        # Less exploration and smaller updates towards the end settle the gait.
        exploration = np.interp(done / steps, (0, 0.1, 0.35, 1), (0.8, 0.7, 0.4, 0.15))
        target_kl = np.interp(done / steps, (0, 0.6, 1), (0.025, 0.02, 0.005))
        figures = learner.improve(task, float(target_kl), float(exploration))
        trained = done + batch_steps
        if batch % _SAVE_EVERY_BATCHES == 0 or trained >= steps:
            learner.save(str(checkpoint))
            export_gait(learner.actor_layers(), out, trained)
            progress = "  ".join(f"{name} {value:.3f}" for name, value in figures.items())
            print(f"step {trained}  {time.monotonic() - started_s:.0f} s  {progress}", flush=True)
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="the ONNX file to write")
    parser.add_argument("--steps", type=int, default=16_000_000, help="policy steps in all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=1, help="threads for the physics")
    parser.add_argument(
        "--resume-at-step",
        type=int,
        default=0,
        help="go on from the .pt file beside --out, which was saved at this step",
    )
    arguments = parser.parse_args()
    return exit_status_of(lambda: train(**vars(arguments)), "train_gait")


if __name__ == "__main__":
    sys.exit(main())
