"""Train a walking gait on the CPU: python -m microduck_lab.train.run --out gait.onnx"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np

from microduck_core.errors import InputError, exit_status_of

_DUCKS = 256
_STEPS_FROM_SCRATCH, _STEPS_FROM_A_GAIT = 16_000_000, 2_000_000
# Asked to travel from the start, the duck learns far more slowly. So it first learns to step.
_TRAVEL_FROM_STEP = 1_500_000
_TRAVEL_FULL_AT_STEP = 3_000_000
_CRITIC_SHARE = 0.15  # of the steps, on top of them
_SAVE_EVERY_BATCHES = 25
# Little is left to learn from a gait, and short batches drown that in noise.
_HORIZON_FROM_SCRATCH_TICKS, _HORIZON_FROM_A_GAIT_TICKS = 24, 48


def _schedule(done: int, steps: int, from_a_gait: bool) -> tuple[float, float, float]:
    """Travel, exploration and the size of an update. The last two shrink, to settle the gait."""
    progress = done / steps
    if from_a_gait:
        return 1.0, 0.25, 0.015
    travel = (done - _TRAVEL_FROM_STEP) / (_TRAVEL_FULL_AT_STEP - _TRAVEL_FROM_STEP)
    return (
        min(max(travel, 0.0), 1.0),
        float(np.interp(progress, (0, 0.1, 0.35, 1), (0.8, 0.7, 0.4, 0.15))),
        float(np.interp(progress, (0, 0.6, 1), (0.025, 0.02, 0.005))),
    )


def train(arguments: argparse.Namespace) -> int:
    from microduck_lab.train.builds import builds_of, built_in_builds
    from microduck_lab.train.export import export_gait, layers_of
    from microduck_lab.train.ppo import PpoLearner
    from microduck_lab.train.task import WalkingTask
    from microduck_policy.loading.policy import load_policy

    out, seed, start = arguments.out, arguments.seed, arguments.start
    steps = arguments.steps or (_STEPS_FROM_A_GAIT if start else _STEPS_FROM_SCRATCH)
    horizon_ticks = _HORIZON_FROM_A_GAIT_TICKS if start else _HORIZON_FROM_SCRATCH_TICKS
    checkpoint, batch_steps, earlier_steps = out.with_suffix(".pt"), _DUCKS * horizon_ticks, 0
    if not out.parent.is_dir():
        raise InputError(f"there is no folder {out.parent}. Create it, or change --out.")
    builds = builds_of(arguments.robot, seed) if arguments.robot else built_in_builds()
    task = WalkingTask(_DUCKS, arguments.threads, seed, builds)
    learner = PpoLearner(seed, horizon_ticks)
    if start:
        if (start_path := load_policy(start).path).resolve() == out.resolve():
            raise InputError(f"--out would replace {start_path}. Give another name.")
        layers, earlier_steps = layers_of(start_path)
        learner.set_actor(layers)
    if arguments.resume_at_step:
        if not checkpoint.is_file():
            raise InputError(f"no checkpoint at {checkpoint}. Give the --out of the earlier run.")
        learner.load(str(checkpoint))
    elif start:
        task.travel, exploration, _ = _schedule(0, steps, True)
        learner.warm_up_critic(task, exploration, round(_CRITIC_SHARE * steps / batch_steps))

    started_s = time.monotonic()
    for batch, done in enumerate(range(arguments.resume_at_step, steps, batch_steps), start=1):
        task.travel, exploration, target_kl = _schedule(done, steps, bool(start))
        figures = learner.improve(task, target_kl, exploration)
        trained = done + batch_steps
        if batch % _SAVE_EVERY_BATCHES == 0 or trained >= steps:
            learner.save(str(checkpoint))
            export_gait(learner.actor_layers(), out, earlier_steps + trained, builds)
            progress = "  ".join(f"{name} {value:.3f}" for name, value in figures.items())
            print(f"step {trained}  {time.monotonic() - started_s:.0f} s  {progress}", flush=True)
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--out", type=Path, required=True, help="the ONNX file to write")
    add("--robot", help="train for this profile and its fit (default: both built-in robots)")
    add("--start", metavar="GAIT", help="go on from waddle, or another gait of this trainer")
    add("--steps", type=int, help="policy steps (default: 16 million; 2 million with --start)")
    add("--seed", type=int, default=0)
    add("--threads", type=int, default=1, help="threads for the physics")
    add(
        "--resume-at-step",
        type=int,
        default=0,
        help="go on from the .pt file beside --out, which was saved at this step",
    )
    arguments = parser.parse_args()
    return exit_status_of(lambda: train(arguments), "train_gait")


if __name__ == "__main__":
    sys.exit(main())
