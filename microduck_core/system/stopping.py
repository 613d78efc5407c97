"""Stopping on a signal at a point of our own choosing, while ROS still works."""

import os
import signal


class StopRequest:
    """Truthy once the process is asked to end, or once the parent that started it has gone."""

    def __init__(self, parent_pid: int | None = None) -> None:
        self._parent_pid = parent_pid
        self._signalled = False
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._note)
        if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # respect nohup
            signal.signal(signal.SIGHUP, self._note)

    def __bool__(self) -> bool:
        return self._signalled or self._parent_pid not in (None, os.getppid())

    def ignore_further_signals(self) -> None:
        """Python drops our handlers as it exits, and a late signal would then look like a kill."""
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)

    def _note(self, *_: object) -> None:
        self._signalled = True
