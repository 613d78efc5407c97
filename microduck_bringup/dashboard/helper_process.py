"""A process that works for the dashboard, which never waits for it: a stop may be next."""

import contextlib
import subprocess
import tempfile
from collections.abc import Sequence


class HelperProcess:
    def __init__(self, command: Sequence[str]) -> None:
        self._files = contextlib.ExitStack()
        self._out, self._errors = (
            self._files.enter_context(tempfile.TemporaryFile("w+", errors="replace"))  # noqa: SIM115
            for _ in range(2)
        )
        self.process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=self._out, stderr=self._errors
        )

    def outcome(self) -> tuple[int, str, list[str]] | None:
        """Once it has ended: its exit status, its output, and the lines of its standard error."""
        if (status := self.process.poll()) is None:
            return None
        with self._files:
            self._out.seek(0)
            self._errors.seek(0)
            return status, self._out.read(), self._errors.read().splitlines()
