"""Between register bytes and SI units, for the 15 servos of one profile."""

import math
import struct
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from microduck_core.config.profile import Profile
from microduck_core.robot.joints import Array
from microduck_drivers.tables import TABLES

_XL330_STATE = "2xhii"  # current, speed, count
_FEETECH_STATE = "HH9xH"  # count, speed, current
_XL330_CURRENT_A, _FEETECH_CURRENT_A = 0.001, 0.0065
# The address, and the bytes before and after the position. 980 is the torque limit, in 0.1 %.
_FEETECH_GOALS = {
    "position": (42, b"", b""),
    "position_time_speed": (42, b"", bytes(4)),
    "acceleration_position_limit_speed": (41, b"\0", struct.pack("<HH", 980, 0)),
}
_XL330_GOAL = (116, b"", bytes(2))


class JointReadings(NamedTuple):
    counts: list[int]
    positions_rad: Array
    velocities_rad_s: Array
    efforts_nm: Array


class Units:
    def __init__(self, profile: Profile) -> None:
        self.ids = [joint.id for joint in profile.joints]
        self._servo, self._table = profile.servo, TABLES[profile.servo.model]
        servo, signs = profile.servo, [joint.sign for joint in profile.joints]
        self._state = struct.Struct(
            "<" + (_FEETECH_STATE if servo.is_feetech else _XL330_STATE) * len(signs)
        )
        self._zeros = [joint.zero for joint in profile.joints]
        self._count_rad = [sign * math.tau / servo.counts_per_turn for sign in signs]
        current_nm = (
            _FEETECH_CURRENT_A if servo.is_feetech else _XL330_CURRENT_A
        ) * servo.torque_nm_per_a
        self._scales = np.append(
            self._count_rad, np.outer([servo.velocity_step_rad_s, current_nm], signs)
        )
        self.goal_address, self._before_goal, self._after_goal = (
            _FEETECH_GOALS[profile.bus.goal_format] if self._servo.is_feetech else _XL330_GOAL
        )

    def readings(self, blocks: Sequence[bytes]) -> JointReadings:
        numbers = self._state.unpack(b"".join(blocks))
        if self._servo.is_feetech:
            signed = [0x8000 - raw if raw & 0x8000 else raw for raw in numbers]
            counts, speeds, currents = signed[::3], signed[1::3], signed[2::3]
        else:
            currents, speeds, counts = list(numbers[::3]), list(numbers[1::3]), list(numbers[2::3])
        steps = [count - zero for count, zero in zip(counts, self._zeros, strict=True)]
        values, size = np.array(steps + speeds + currents, float) * self._scales, len(counts)
        return JointReadings(counts, values[:size], values[size:-size], values[-size:])

    def goal_rows(self, positions_rad: Array) -> dict[int, bytes]:
        # An XL330 drops a goal outside one turn without a word.
        last, before, after = self._servo.counts_per_turn - 1, self._before_goal, self._after_goal
        return {
            device_id: before
            + min(max(round(angle_rad / count_rad) + zero, 0), last).to_bytes(2, "little")
            + after
            for device_id, angle_rad, count_rad, zero in zip(
                self.ids, positions_rad.tolist(), self._count_rad, self._zeros, strict=True
            )
        }

    def gain_rows(self, gains: Array) -> dict[int, bytes]:
        """All three terms, because another program may have left any of them set."""
        size, rows = self._table.gains.size // 3, {}
        for device_id, gain in zip(self.ids, gains.tolist(), strict=True):
            terms = {"P": int(gain), "I": 0, "D": self._servo.derivative_gain}
            rows[device_id] = b"".join(
                terms[term].to_bytes(size, "little") for term in self._table.gain_order
            )
        return rows

    def gains_in(self, row: bytes) -> dict[str, int]:
        size = len(row) // 3
        return {
            term: int.from_bytes(row[index * size : (index + 1) * size], "little")
            for index, term in enumerate(self._table.gain_order)
        }
