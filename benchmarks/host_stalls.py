"""A witness on each core, which tells a stall of the host from a stall of our own.

It only sleeps, at a priority above all of our nodes, so nothing of ours can make it late.
"""

import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterator

import psutil

from benchmarks.stack import Up
from microduck_core.robot.joints import TICK_S
from microduck_core.system.realtime import PLANT_PRIORITY, raise_priority

_NAP_S = 0.005
_WITNESS = [sys.executable, "-m", "benchmarks.host_stalls"]


@contextlib.contextmanager
def host_stalls() -> Iterator[Callable[[float], list[float]]]:
    """Gives a function that lists the stalls since a monotonic time. Each is over a tick, in ms."""
    with contextlib.ExitStack() as cleanup:
        # Those of the first process, since `taskset` may have confined this one.
        witnesses = [Up([*_WITNESS, str(core)]) for core in psutil.Process(1).cpu_affinity()]
        for witness in witnesses:
            cleanup.callback(witness.close)

        def since(from_s: float) -> list[float]:
            stalls = (map(float, line.split()) for each in witnesses for line in each.lines[:])
            return [late_s * 1000 for woke_s, late_s in stalls if woke_s >= from_s]

        yield since


def _witness(core: int) -> None:
    os.sched_setaffinity(0, {core})
    if not raise_priority(PLANT_PRIORITY + 1):
        return  # it would blame the host for our own load
    woke_s = time.monotonic()
    while True:
        time.sleep(_NAP_S)
        due_s, woke_s = woke_s + _NAP_S, time.monotonic()
        if woke_s - due_s > TICK_S:
            print(woke_s, woke_s - due_s, flush=True)


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        _witness(int(sys.argv[1]))
