"""A node's log, written by a thread, so that a slow disk or terminal never holds up a tick."""

import contextlib
import os
import queue
import sys
import threading
import time
from typing import Any

from rclpy.logging import LoggingSeverity

# rcl would write these while it holds Python's lock. /rosout stays on.
ROS_ARGUMENTS = ("--ros-args", "--disable-stdout-logs", "--disable-external-lib-logs", "--")
_BACKLOG = 200
_LAST_WORDS_S = 2.0


class Log:
    def __init__(self, logger: Any) -> None:
        self._logger, self._descriptor = logger, sys.stderr.fileno()
        self._lines: queue.Queue[tuple[LoggingSeverity, float, str] | None] = queue.Queue(_BACKLOG)
        self._said_s: dict[str, float] = {}
        self._writer = threading.Thread(target=self._write, daemon=True)
        self._writer.start()

    def info(self, text: str) -> None:
        self._add(LoggingSeverity.INFO, text)

    def warning(self, text: str) -> None:
        self._add(LoggingSeverity.WARN, text)

    def error(self, text: str) -> None:
        self._add(LoggingSeverity.ERROR, text)

    def warning_now_and_then(self, subject: str, detail: object, every_s: float = 5.0) -> None:
        if time.monotonic() - self._said_s.get(subject, -every_s) >= every_s:
            self._said_s[subject] = time.monotonic()
            self.warning(f"{subject}: {detail}")

    def close(self) -> None:
        with contextlib.suppress(queue.Full):
            self._lines.put(None, timeout=_LAST_WORDS_S)
            self._writer.join(_LAST_WORDS_S)

    def _add(self, severity: LoggingSeverity, text: str) -> None:
        with contextlib.suppress(queue.Full):
            self._lines.put_nowait((severity, time.time(), text))

    def _write(self) -> None:
        logger = self._logger
        # rclpy ties each line of code that logs to one severity.
        to_rosout = {
            LoggingSeverity.INFO: lambda text: logger.info(text),
            LoggingSeverity.WARN: lambda text: logger.warning(text),
            LoggingSeverity.ERROR: lambda text: logger.error(text),
        }
        for severity, time_s, text in iter(self._lines.get, None):
            if logger.is_enabled_for(severity):
                line = f"[{severity.name}] [{time_s:.6f}] [{logger.name}]: {text}\n"
                with contextlib.suppress(OSError):
                    os.write(self._descriptor, line.encode(errors="replace"))
                to_rosout[severity](text.encode(errors="replace").decode())
