"""What the user wants the duck to do, kept fresh and inside what the policy was trained on."""

import math
from collections.abc import Mapping, Sequence

import msgspec
import numpy as np

from microduck_core.joints import HEAD_JOINTS, Array
from microduck_policy.settings import CommandRanges

TWIST, HEAD, BODY = slice(0, 3), slice(3, 7), slice(7, 13)
INTENT_SIZE = 13


def command_bounds(ranges: CommandRanges) -> Array:
    """The lowest intent, then the highest."""
    return np.array(msgspec.structs.astuple(ranges)).T


class Intent:
    def __init__(self, ranges: CommandRanges, twist_age_limit_s: float) -> None:
        self._low, self._high = command_bounds(ranges)
        self._twist_age_limit_s = twist_age_limit_s
        self._twist_received_s = -math.inf
        self._values = np.zeros(INTENT_SIZE)

    def set_twist(self, twist: Sequence[float], now_s: float) -> None:
        """vx and vy in m/s, then wz in rad/s. One that is not finite means stop."""
        if not self._set(TWIST, twist):
            self._values[TWIST] = 0
        self._twist_received_s = now_s

    def set_head(self, offsets_rad: Mapping[str, float]) -> bool:
        """Offsets from home by joint name; the others stay. Says whether they were taken."""
        head = dict(zip(HEAD_JOINTS, self._values[HEAD], strict=True)) | dict(offsets_rad)
        return len(head) == len(HEAD_JOINTS) and self._set(HEAD, list(head.values()))

    def set_body(self, pose: Sequence[float]) -> bool:
        """x, y, z in m, then roll, pitch, yaw in rad. Says whether they were taken."""
        return self._set(BODY, pose)

    def at(self, now_s: float) -> Array:
        """Twist, head and body. A stale twist is zero; the poses last."""
        values = self._values.copy()
        # A lock-step plant that restarts takes the clock backwards.
        if not 0 <= now_s - self._twist_received_s <= self._twist_age_limit_s:
            values[TWIST] = 0
        return values

    def _set(self, part: slice, values: Sequence[float]) -> bool:
        if not all(map(math.isfinite, values)):
            return False
        self._values[part] = np.clip(values, self._low[part], self._high[part])
        return True
