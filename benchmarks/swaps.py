"""Swap gaits at random phases of the stride, and count falls: python -m benchmarks.swaps"""

import argparse
import itertools
from collections.abc import Sequence

import numpy as np

from microduck_core.config.layers import Layer
from microduck_core.config.profile import Profile, load_profile
from microduck_core.plant.types import State
from microduck_core.robot.joints import RATE_HZ
from microduck_core.robot.rotations import tilt_deg
from microduck_lab.lockstep import LockstepDuck
from microduck_policy.delay.compensation import Compensation, compensation_for
from microduck_policy.loading.policy import Policy, load_policy


def swap_while_walking(
    names: Sequence[str], profile: Profile, swaps: int, seed: int = 0
) -> tuple[int, float]:
    """The gaits take turns, each at its top speed. Gives the falls, and the largest tilt."""

    def load(name: str) -> tuple[Policy, Compensation]:
        policy = load_policy(name)
        return policy, compensation_for(policy, profile, None, None, print)

    def walk(duck: LockstepDuck, ticks: int) -> float:
        tilts_deg = []
        for _ in range(ticks):
            duck.supervisor.commands.set_twist((0.4, 0, 0), duck.now_s)
            duck.tick()
            tilts_deg.append(tilt_deg(duck.plant.truth.orientation))
        return max(tilts_deg)

    rng, turns = np.random.default_rng(seed), itertools.cycle(names)
    falls, most_deg, duck = 0, 0.0, None
    for _ in range(swaps):
        if duck is None:
            policy, compensation = load(next(turns))
            duck = LockstepDuck(policy, profile, compensation, seed=seed + falls)
            duck.supervisor.enable(duck.now_s, ramp_s=0)
            walk(duck, 2 * RATE_HZ)
        walk(duck, int(rng.integers(1, RATE_HZ)))
        reply = duck.supervisor.swap_gait(*load(next(turns)))
        assert reply.success, reply.message
        while (
            duck.supervisor.skill_runner.is_changing_gait and duck.supervisor.state is State.RUNNING
        ):
            most_deg = max(most_deg, walk(duck, 1))
        most_deg = max(most_deg, walk(duck, 3 * RATE_HZ // 2))
        if duck.supervisor.state is not State.RUNNING:
            falls, duck = falls + 1, None
    return falls, most_deg


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policies", nargs="*", default=["waddle"], help="they take turns")
    parser.add_argument("--robot", default="official")
    parser.add_argument("--swaps", type=int, default=100)
    parser.add_argument("--delay-ms", type=float)
    arguments = parser.parse_args()
    delay = {} if arguments.delay_ms is None else {"delay_s": arguments.delay_ms / 1000}
    profile = load_profile(arguments.robot, Layer("command line", {"simulation": delay}))
    falls, most_deg = swap_while_walking(arguments.policies, profile, arguments.swaps)
    print(f"{falls} falls in {arguments.swaps} swaps; the largest tilt was {most_deg:.1f} degrees")


if __name__ == "__main__":
    main()
