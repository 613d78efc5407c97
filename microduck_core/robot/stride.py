"""Finding the length of a stride in rows of joint angles, one row a tick."""

import numpy as np

from microduck_core.robot.joints import Array

_SHORTEST_TICKS, _LONGEST_TICKS, _MATCHED_TICKS = 10, 50, 8
KEPT_TICKS = _LONGEST_TICKS + _MATCHED_TICKS
_REPEATS_BELOW = 0.35  # of the worst mismatch within a stride


def stride_ticks(rows: Array) -> int:
    """How far back the newest rows repeat. It is 1 for a stand, a ramp or a one-off move."""
    if len(rows) < _SHORTEST_TICKS + _MATCHED_TICKS:
        return 1
    windows = np.lib.stride_tricks.sliding_window_view(rows, _MATCHED_TICKS, axis=0)[::-1]
    mismatches = np.square(windows[: _LONGEST_TICKS + 1] - windows[0]).sum(axis=(1, 2))
    ticks = _SHORTEST_TICKS + int(mismatches[_SHORTEST_TICKS:].argmin())
    return ticks if mismatches[ticks] < _REPEATS_BELOW * mismatches[:ticks].max() else 1
