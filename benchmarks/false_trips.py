"""Every trip in a walk with changing commands and pushes: python -m benchmarks.false_trips"""

import argparse
import sys
from pathlib import Path

import numpy as np

from microduck_core.config.profile import load_profile
from microduck_core.errors import exit_status_of
from microduck_core.robot.joints import RATE_HZ
from microduck_lab.lockstep import LockstepDuck
from microduck_policy.delay.compensation import compensation_for
from microduck_policy.loading.policy import load_policy
from microduck_policy.loading.store import BUNDLED_NAME

_PUSH_M_S = 0.1
_TWIST_LIMITS = (0.4, 0.2, 1.0)


def wander(
    duck: LockstepDuck, seconds: float, seed: int, push_m_s: float = _PUSH_M_S
) -> tuple[float, str]:
    """How long it walked, and what stopped it or gave a warning."""
    rng, supervisor = np.random.default_rng(seed), duck.supervisor
    supervisor.enable(duck.now_s, ramp_s=0)
    duck.tick()
    healthy, twist = supervisor.explanation, [0.0, 0.0, 0.0]
    for tick in range(round(seconds * RATE_HZ)):
        if rng.random() < 1 / (3 * RATE_HZ):
            twist = (rng.uniform(-1, 1, 3) * _TWIST_LIMITS * (rng.random() > 0.2)).tolist()
        if rng.random() < 1 / (4 * RATE_HZ):
            duck.plant.push(*rng.uniform(-push_m_s, push_m_s, 2))
        supervisor.commands.set_twist(twist, duck.now_s)
        duck.tick()
        if supervisor.explanation != healthy:
            return tick / RATE_HZ, f"{supervisor.state}: {supervisor.explanation}"
    return seconds, ""


def measure(arguments: argparse.Namespace) -> int:
    policy, profile = load_policy(arguments.policy), load_profile(arguments.robot)
    left_s, trips = arguments.minutes * 60, 0
    while left_s > 0:
        compensation = compensation_for(policy, profile, arguments.mjcf, None, print)
        duck = LockstepDuck(policy, profile, compensation, mjcf=arguments.mjcf, seed=trips)
        walked_s, trip = wander(duck, left_s, seed=trips)
        left_s -= max(walked_s, 1)
        if trip:
            trips += 1
            print(f"after {walked_s:.1f} s, {trip}", flush=True)
    print(f"{policy.name} on {profile.name}: {trips} trips in {arguments.minutes:g} minutes")
    return 1 if trips else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policy", nargs="?", default=BUNDLED_NAME)
    parser.add_argument("--robot", default="official")
    parser.add_argument("--mjcf", type=Path)
    parser.add_argument("--minutes", type=float, default=30)
    sys.exit(exit_status_of(lambda: measure(parser.parse_args()), "false_trips"))
