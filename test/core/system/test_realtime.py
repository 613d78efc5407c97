import os
import subprocess
import sys

import pytest

from microduck_core.system import realtime


def test_a_refused_priority_is_no_error(monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "sched_setscheduler", refuse)
    assert not realtime.raise_priority(realtime.PLANT_PRIORITY)


def test_garbage_is_collected_only_when_the_loop_says():
    script = """
import weakref
from microduck_core.system.realtime import Housekeeper
class Knot: pass
housekeeper, knots = Housekeeper(), weakref.WeakSet()
for _ in range(5000):
    knot = Knot(); knot.itself = knot; knots.add(knot)
print(len(knots)); housekeeper.tidy(); print(len(knots))
"""
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"5000", b"1"]


_LOCKING = """
import mmap, re, sys
from microduck_core.system.realtime import lock_memory
with open(sys.argv[1], "wb+") as file:
    file.write(bytes(12 << 20)); file.flush()
    used, unused = (mmap.mmap(file.fileno(), 4 << 20, offset=at) for at in (0, 8 << 20))
used.read()
print(lock_memory())
pages = sys.argv[1] + r"\\n(?:.*\\n)*?Locked: +(\\d+) kB"
print(*sorted(map(int, re.findall(pages, open("/proc/self/smaps").read()))))
"""


@pytest.mark.parametrize(("opt_out", "locked_kb"), [("", [0, 4096]), ("0", [0, 0])])
def test_the_pages_in_use_are_locked_and_no_others(tmp_path, monkeypatch, opt_out, locked_kb):
    monkeypatch.setenv("MICRODUCK_REALTIME", opt_out)
    command = [sys.executable, "-c", _LOCKING, tmp_path / "library"]
    is_locked, *sizes_kb = subprocess.check_output(command).split()
    if is_locked == b"False" and not opt_out:
        pytest.skip("this login may not lock memory")
    assert list(map(int, sizes_kb)) == locked_kb
