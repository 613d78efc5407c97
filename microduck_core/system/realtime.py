"""Keeping the scheduler and the garbage collector out of a loop's way."""

import ctypes
import gc
import os
import time
from pathlib import Path

# Below the kernel's interrupt threads, at 50. The virtual bus must not hold up the stack.
WORLD_PRIORITY, PLANT_PRIORITY, POLICY_PRIORITY = 39, 41, 40
_OPT_OUT = "MICRODUCK_REALTIME"
_COLLECT_EVERY_S = 1.0


def raise_priority(priority: int) -> bool:
    """Of this thread and those of DDS, which carry its messages. Says whether it was permitted."""
    if os.environ.get(_OPT_OUT) == "0":
        return False
    policy = os.SCHED_FIFO | os.SCHED_RESET_ON_FORK  # later threads do slow chores
    try:
        os.sched_setscheduler(0, policy, os.sched_param(priority))
        for thread in Path("/proc/self/task").iterdir():
            if (thread / "comm").read_text().startswith(("dds.udp", "recv")):
                os.sched_setscheduler(int(thread.name), policy, os.sched_param(priority))
    except OSError:
        return False
    return True


class Housekeeper:
    """Python collects garbage whenever it likes. From here on, it does so only in `tidy`."""

    def __init__(self) -> None:
        gc.collect()
        gc.freeze()  # keeps start-up's objects out of every later collection, which is then short
        gc.disable()
        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):  # only glibc has it
            trim(0)  # gives back the memory that start-up has done with
        self._due_s = 0.0

    def tidy(self) -> None:
        """Call when a tick's work is done."""
        if (now_s := time.monotonic()) >= self._due_s:
            self._due_s = now_s + _COLLECT_EVERY_S
            gc.collect()
