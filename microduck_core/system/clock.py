"""The clock that stamps samples."""

import time
from collections.abc import Callable


def wall_clock() -> Callable[[], int]:
    """Wall time in ns as of now, carried on by the monotonic clock, so that it never steps."""
    offset_ns = time.time_ns() - time.monotonic_ns()
    return lambda: time.monotonic_ns() + offset_ns
