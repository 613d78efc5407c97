"""What the user wants the duck to do, kept fresh and inside what the policy was trained on."""

import math
from collections.abc import Mapping, Sequence

import msgspec
import numpy as np

from microduck_core import topics
from microduck_core.robot.joints import HEAD_JOINTS, MOUTH_RANGE_RAD, Array
from microduck_policy.control.twist_mux import TwistMux
from microduck_policy.loading.settings import CommandRanges

TWIST, HEAD, BODY = slice(0, 3), slice(3, 7), slice(7, 13)
COMMAND_SIZE = 13


def command_bounds(ranges: CommandRanges) -> Array:
    """The lower bounds of the command vector, and then its upper bounds."""
    return np.array(msgspec.structs.astuple(ranges)).T


class UserCommands:
    def __init__(self, ranges: CommandRanges, twist_age_limit_s: float) -> None:
        self.mouth_rad = 0.0
        self.head_is_set = False  # somebody has commanded it
        self._input: tuple[Array | None, float] = None, -math.inf  # and when it came
        self._age_limit_s = twist_age_limit_s
        self._twists = TwistMux(twist_age_limit_s)
        self._values, self._clamped = np.zeros(COMMAND_SIZE), np.zeros(COMMAND_SIZE)
        self.newest: Array = np.zeros(COMMAND_SIZE)  # what `at` gave last
        self.set_ranges(ranges)

    def set_ranges(self, ranges: CommandRanges) -> None:
        self._low, self._high = command_bounds(ranges)
        self._clamped_twist: tuple[float, ...] | None = None  # None once `_clamped` is out of date

    @property
    def head_bounds_rad(self) -> Array:
        return np.array([self._low[HEAD], self._high[HEAD]])

    def set_twist(self, twist: Sequence[float], now_s: float, source: str = topics.CMD_VEL) -> None:
        """vx and vy in m/s, then wz in rad/s. One that is not finite means stop."""
        self._twists.set(source, twist, now_s)

    def set_head(self, offsets_rad: Mapping[str, float]) -> bool:
        """Offsets from home by joint name; the others stay. Says whether they were taken."""
        head = dict(zip(HEAD_JOINTS, self._values[HEAD], strict=True)) | dict(offsets_rad)
        mouth_rad = head.pop("mouth", self.mouth_rad)
        is_sound = len(head) == len(HEAD_JOINTS) and math.isfinite(mouth_rad)
        if is_taken := is_sound and self._set(HEAD, list(head.values())):
            self.head_is_set |= bool(offsets_rad.keys() - {"mouth"})
            self.mouth_rad = min(max(mouth_rad, MOUTH_RANGE_RAD[0]), MOUTH_RANGE_RAD[1])
        return is_taken

    def set_body(self, pose: Sequence[float]) -> bool:
        """x, y, z in m, then roll, pitch, yaw in rad. Says whether they were taken."""
        return self._set(BODY, pose)

    def set_input(self, values: Sequence[float], now_s: float) -> None:
        """For the observation term `input`. One that is not finite means zeros."""
        self._input = np.array(values, float) if all(map(math.isfinite, values)) else None, now_s

    def input_at(self, now_s: float) -> Array | None:
        """None once it is stale, as a twist would be."""
        values, received_s = self._input
        return values if 0 <= now_s - received_s <= self._age_limit_s else None

    def at(self, now_s: float) -> Array:
        """Twist, head and body. A stale twist is zero; the poses last."""
        if (twist := self._twists.at(now_s)) != self._clamped_twist:
            self._values[TWIST] = self._clamped_twist = twist
            self._clamped = np.minimum(np.maximum(self._values, self._low), self._high)
        self.newest = self._clamped.copy()
        return self.newest

    def _set(self, part: slice, values: Sequence[float]) -> bool:
        if is_finite := all(map(math.isfinite, values)):
            self._values[part], self._clamped_twist = values, None
        return is_finite
