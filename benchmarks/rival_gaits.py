"""How several gaits do on one robot: python -m benchmarks.rival_gaits ROBOT GAIT..."""

import argparse
import math
import statistics
import sys
from collections.abc import Sequence

from benchmarks.false_trips import wander
from microduck_core.config.profile import load_profile
from microduck_core.errors import exit_status_of
from microduck_lab.lockstep import LockstepDuck
from microduck_lab.rollout import run_rollout
from microduck_policy.loading.policy import load_policy

_COMMANDS = ((0.2, 0, 0), (-0.15, 0, 0), (0, 0.1, 0), (0, 0, 0.8))
_SEEDS, _SECONDS = 10, 15
_PUSHED_SEEDS, _PUSH_M_S = 60, 0.3


def print_gaits(robot: str, gaits: Sequence[str]) -> int:
    profile = load_profile(robot)
    headings = ("Gait", "Falls", *map(str, _COMMANDS), "Falls when pushed")
    print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    for name in gaits:
        policy, falls, cells = load_policy(name), 0, []
        for twist in _COMMANDS:
            ducks = (LockstepDuck(policy, profile, seed=seed) for seed in range(_SEEDS))
            walks = [run_rollout(duck, twist, _SECONDS) for duck in ducks]
            falls += sum(walk.fell for walk in walks)
            axis = max(range(3), key=lambda axis: abs(twist[axis]))
            upright = [walk.velocity[axis] for walk in walks if not walk.fell]
            cells.append(f"{statistics.mean(upright or [math.nan]):.3f}")
        pushed = [
            wander(LockstepDuck(policy, profile, seed=seed), _SECONDS, seed, _PUSH_M_S)[1]
            for seed in range(_PUSHED_SEEDS)
        ]
        cells.append(f"{sum(map(bool, pushed))} of {_PUSHED_SEEDS}")
        print(f"| {policy.name} | {falls} of {_SEEDS * len(_COMMANDS)} | {' | '.join(cells)} |")
    return 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("robot")
    parser.add_argument("gaits", nargs="+", metavar="gait")
    given = parser.parse_args()
    sys.exit(exit_status_of(lambda: print_gaits(given.robot, given.gaits), "rival_gaits"))
