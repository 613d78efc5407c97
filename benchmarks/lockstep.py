"""Simulated time over wall time, for a walk in lock-step: python -m benchmarks.lockstep"""

import os
import subprocess
import sys
import time

from rosgraph_msgs.msg import Clock

from microduck_bringup.client import connect
from microduck_core.errors import MicroduckError, exit_status_of
from microduck_core.profile import load_profile
from microduck_core.ros import messages, names
from microduck_core.signals import NS_PER_S
from microduck_lab.lockstep import LockstepDuck
from microduck_lab.rollout import run_rollout
from microduck_policy.policy import load_policy
from microduck_policy.store import BUNDLED_NAME

_SIMULATED_S = 120
_PATIENCE_S = 300


def without_ros() -> float:
    duck = LockstepDuck(load_policy(BUNDLED_NAME), load_profile("official"))
    started_s = time.monotonic()
    return run_rollout(duck, (0.2, 0, 0), _SIMULATED_S).seconds / (time.monotonic() - started_s)


def over_ros() -> float:
    namespace = f"benchmark_{os.getpid()}"
    up = ["up", "--lockstep", "--enable", "--stroll", "--namespace", namespace]
    command = [sys.executable, "-m", "microduck_bringup", *up]
    clock_s: list[float] = []
    with connect("benchmark", namespace) as client, subprocess.Popen(command) as stack:

        def is_running() -> bool:
            return client.state == ("running", BUNDLED_NAME)

        def note(message: Clock) -> None:
            clock_s.append(messages.stamp_ns(message.clock) / NS_PER_S)

        try:
            client.runtime.node.create_subscription(Clock, names.CLOCK, note, names.NEWEST)
            if not client.wait_for(lambda: clock_s and is_running(), _PATIENCE_S):
                raise MicroduckError("the duck did not start; see its log above.")
            first_s, started_s = clock_s[-1], time.monotonic()
            client.wait_for(lambda: clock_s[-1] - first_s >= _SIMULATED_S, _PATIENCE_S)
            if not is_running():
                raise MicroduckError("the duck stopped walking; see its log above.")
            return (clock_s[-1] - first_s) / (time.monotonic() - started_s)
        finally:
            stack.terminate()


def main() -> int:
    print(f"over ROS: {over_ros():.1f} times real time")
    print(f"without ROS: {without_ros():.1f} times real time")
    return 0


if __name__ == "__main__":
    sys.exit(exit_status_of(main, "lockstep"))
