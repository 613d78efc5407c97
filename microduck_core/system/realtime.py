"""Keeping the scheduler, the disk and the garbage collector out of a loop's way."""

import gc
import os
import re
import sys
import time
from pathlib import Path

from microduck_core.system.board import ROOT, text_of

# Below the kernel's interrupt threads, at 50. The virtual bus must not hold up the stack, and DDS's
# threads must not hold up a tick when a node joins.
WORLD_PRIORITY, _DDS_PRIORITY, POLICY_PRIORITY, PLANT_PRIORITY = 38, 39, 40, 41
# How long a tick waits for another thread to hand over Python's lock. Python's default is 5 ms.
_SWITCH_INTERVAL_S = 0.0002
_MADV_COLLAPSE = 25
_MCL_CURRENT, _MCL_ONFAULT = 1, 4
_OPT_OUT = "MICRODUCK_REALTIME"
_COLLECT_EVERY_S = 1.0


def raise_priority(priority: int, thread_id: int = 0) -> bool:
    """Of one thread, by default this one. Says whether it was permitted."""
    if os.environ.get(_OPT_OUT) == "0":
        return False
    policy = os.SCHED_FIFO | os.SCHED_RESET_ON_FORK  # later threads do slow chores
    try:
        os.sched_setscheduler(thread_id, policy, os.sched_param(priority))
    except OSError:
        return False
    return True


def has_realtime_priority() -> bool:
    """Whether it is permitted. This thread goes on as it was."""
    policy, before = os.sched_getscheduler(0), os.sched_getparam(0)
    if is_permitted := raise_priority(PLANT_PRIORITY):
        os.sched_setscheduler(0, policy | os.SCHED_RESET_ON_FORK, before)
    return is_permitted


def why_not(root: Path = ROOT) -> str:
    """Why real-time priority was refused, and the remedy."""
    import resource

    if os.environ.get(_OPT_OUT) == "0":
        return f"{_OPT_OUT} is 0."
    if os.geteuid() and 0 <= resource.getrlimit(resource.RLIMIT_RTPRIO)[0] < PLANT_PRIORITY:
        return "this login may not ask for it. Run board/install.sh, and then log in again."
    if text_of(root / "proc/sys/kernel/sched_rt_runtime_us") != "-1":
        return "the kernel gives it no time. Run `sudo sysctl kernel.sched_rt_runtime_us=-1`."
    return "the system refuses it. A container needs `--ulimit rtprio=41`."


def raise_dds_priority() -> bool:
    """Of the threads that receive this process's messages, such as a stop."""
    for thread in Path("/proc/self/task").iterdir():
        is_of_dds = text_of(thread / "comm").startswith(("dds.udp", "recv"))
        if is_of_dds and not raise_priority(_DDS_PRIORITY, int(thread.name)):
            return False
    return True


def lock_memory() -> bool:
    """Keep in memory each page that has been used. Says whether it was permitted.

    Linux drops code that is seldom run, and a tick that needs it then waits for the SD card.
    Pages that were never used stay out, since whole libraries would double our memory.
    """
    import ctypes

    is_wanted = os.environ.get(_OPT_OUT) != "0"
    return is_wanted and ctypes.CDLL(None).mlockall(_MCL_CURRENT | _MCL_ONFAULT) == 0


def _settle_memory() -> None:
    """Give back what start-up has done with, and move the rest onto huge pages.

    A tick touches a little of many pages, and looking them all up took a tenth of its CPU time.
    A kernel older than 6.1 refuses, which does no harm.
    """
    import ctypes  # the watchdog imports this module too, and has no use for it

    libc = ctypes.CDLL(None)
    if trim := getattr(libc, "malloc_trim", None):  # only glibc has it
        trim(0)
    heaps = r"^(\w+)-(\w+) rw-p \w+ 00:00 0 +(?:\[heap\])?\n(?:.*\n)*?Rss: +(\d+) kB"
    for start, end, used_kb in re.findall(heaps, text_of(Path("/proc/self/smaps")), re.MULTILINE):
        size = int(end, 16) - int(start, 16)
        if int(used_kb) * 1024 > size / 2:  # not a thread's stack, which is mostly unused
            libc.madvise(ctypes.c_void_p(int(start, 16)), ctypes.c_size_t(size), _MADV_COLLAPSE)


class Housekeeper:
    """Python collects garbage whenever it likes. From here on, it does so only in `tidy`."""

    def __init__(self) -> None:
        gc.collect()
        gc.freeze()  # keeps start-up's objects out of every later collection, which is then short
        gc.disable()
        sys.setswitchinterval(_SWITCH_INTERVAL_S)
        _settle_memory()
        self._due_s = 0.0

    def tidy(self) -> None:
        """Call when a tick's work is done."""
        if (now_s := time.monotonic()) >= self._due_s:
            self._due_s = now_s + _COLLECT_EVERY_S
            gc.collect()
