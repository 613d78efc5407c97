"""The driver's end of the watchdog: it starts that process, and sends it a beat on every tick."""

import contextlib
import marshal
import os
import subprocess
import sys
from typing import Self

from microduck_drivers import watchdog
from microduck_drivers.watchdog import GOODBYE, TORQUE_MAY_BE_ON, TORQUE_OFF, Orders


class Watchdog:
    """Use it as a context, and leave it only after switching the torque off."""

    def __init__(self, orders: Orders) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", watchdog.__name__],
            stdin=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )
        assert self._process.stdin is not None
        self._pipe = self._process.stdin
        marshal.dump((os.getpid(), *orders), self._pipe)
        os.set_blocking(self._pipe.fileno(), False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._send(GOODBYE)
        self._pipe.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(1)

    def beat(self, may_hold: bool) -> bool:
        """False once the watchdog itself has ended."""
        return self._send(TORQUE_MAY_BE_ON if may_hold else TORQUE_OFF)

    def _send(self, byte: bytes) -> bool:
        try:
            self._pipe.write(byte)
        except BrokenPipeError:
            return False
        return True
