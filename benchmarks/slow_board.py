"""A board that grows hot in the middle of a walk: python -m benchmarks.slow_board 25 18

A cgroup holds all that runs on the robot to a share of one core, in percent. That needs root.
"""

import argparse
import contextlib
import math
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import Odometry

from benchmarks.stack import stack
from microduck_core import topics
from microduck_core.errors import exit_status_of
from microduck_core.robot.rotations import tilt_deg
from microduck_core.ros import qos

_CGROUPS = Path("/sys/fs/cgroup")
# The least that Linux allows. The shorter the turns, the more they are like a slow clock.
_QUOTA_US = 1000
_TOPPLING_S = 1.5  # a duck that has lost its torque may yet fall over


@contextlib.contextmanager
def throttled(pids: Sequence[int], percent: float) -> Iterator[None]:
    period_us = round(_QUOTA_US * 100 / percent)
    if (_CGROUPS / "cgroup.controllers").exists():
        root, limits = _CGROUPS, {"cpu.max": f"{_QUOTA_US} {period_us}"}
    else:
        root = _CGROUPS / "cpu"
        limits = {"cpu.cfs_period_us": str(period_us), "cpu.cfs_quota_us": str(_QUOTA_US)}
    (group := root / f"microduck_{os.getpid()}").mkdir()
    try:
        for name, value in (*limits.items(), *(("cgroup.procs", str(pid)) for pid in pids)):
            (group / name).write_text(value)
        yield
    finally:
        for pid in (group / "cgroup.procs").read_text().split():
            (root / "cgroup.procs").write_text(pid)
        group.rmdir()


def walk(percent: float, seconds: float, flags: Sequence[str]) -> str:
    """One row of the table."""
    loops: list[dict[str, str]] = []
    tilts_deg: list[float] = []

    def note_loop(report: DiagnosticArray) -> None:
        if duck.state.startswith("running"):
            loops.append({pair.key: pair.value for pair in report.status[0].values})

    def note_tilt(truth: Odometry) -> None:
        turn = truth.pose.pose.orientation
        tilts_deg.append(tilt_deg(np.array([turn.w, turn.x, turn.y, turn.z])))

    with stack() as duck:
        up = duck.up("--backend", "virtual", "--enable", *flags)
        node = duck.client.runtime.node
        node.create_subscription(DiagnosticArray, topics.DIAGNOSTICS, note_loop, qos.NEWEST)
        node.create_subscription(Odometry, topics.GROUND_TRUTH, note_tilt, qos.NEWEST)
        duck.walk(0.2, 2)
        loops.clear()
        driver = up.node("driver")
        with throttled([up.process.pid, driver.pid, driver.children()[0].pid], percent):
            duck.walk(0.2, seconds)
            duck.client.wait_for(lambda: "stopping" in duck.state, _TOPPLING_S)
            if "stopping" in duck.state:
                duck.client.wait_for(lambda: "stopping" not in duck.state, 10)
                duck.client.wait_for(lambda: False, _TOPPLING_S)
        rate_hz = min((float(loop["rate_hz"]) for loop in loops), default=math.nan)
        return f"| {percent:g} % | {rate_hz:.0f} Hz | {max(tilts_deg):.0f} | {duck.state} |"


def main(given: argparse.Namespace, flags: Sequence[str]) -> int:
    os.environ["MICRODUCK_REALTIME"] = "0"  # a cgroup's share does not bind real-time threads
    print("| Share | Slowest second | Worst tilt, degrees | State at the end |\n|---|---|---|---|")
    for percent in given.shares:
        print(walk(percent, given.seconds, flags), flush=True)
    return 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to `up`.")
    parser.add_argument("shares", nargs="+", type=float, metavar="percent")
    parser.add_argument("--seconds", type=float, default=30)
    sys.exit(exit_status_of(lambda: main(*parser.parse_known_args()), "slow_board"))
