import os
import subprocess
import sys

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
