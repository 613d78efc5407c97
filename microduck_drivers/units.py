"""Between register bytes and SI units, for the 15 servos of one profile."""

import math
import struct
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from microduck_core.joints import Array
from microduck_core.profile import Profile
from microduck_drivers.tables import TABLES

_XL330_STATE = np.dtype([("pwm", "<i2"), ("current", "<i2"), ("speed", "<i4"), ("count", "<i4")])
_FEETECH_STATE = np.dtype([("count", "<u2"), ("speed", "<u2"), ("", "V9"), ("current", "<u2")])
_XL330_CURRENT_A, _FEETECH_CURRENT_A = 0.001, 0.0065
# The address, and the bytes before and after the position. 980 is the torque limit, in 0.1 %.
_FEETECH_GOALS = {
    "position": (42, b"", b""),
    "position_time_speed": (42, b"", bytes(4)),
    "acceleration_position_limit_speed": (41, b"\0", struct.pack("<HH", 980, 0)),
}
_XL330_GOAL = (116, b"", bytes(2))


class JointReadings(NamedTuple):
    counts: NDArray[np.int64]
    positions_rad: Array
    velocities_rad_s: Array
    efforts_nm: Array


class Units:
    def __init__(self, profile: Profile) -> None:
        self.ids = [joint.id for joint in profile.joints]
        self._servo, self._table = profile.servo, TABLES[profile.servo.model]
        self._signs = np.array([float(joint.sign) for joint in profile.joints])
        self._zeros = np.array([joint.zero for joint in profile.joints])
        self._count_rad = self._signs * (math.tau / profile.servo.counts_per_turn)
        self.goal_address, self._before_goal, self._after_goal = (
            _FEETECH_GOALS[profile.bus.goal_format] if self._servo.is_feetech else _XL330_GOAL
        )

    def readings(self, blocks: Sequence[bytes]) -> JointReadings:
        is_feetech = self._servo.is_feetech
        rows = np.frombuffer(b"".join(blocks), _FEETECH_STATE if is_feetech else _XL330_STATE)
        raw = np.array([rows["count"], rows["speed"], rows["current"]], dtype=np.int64)
        counts, speeds, currents = np.where(raw & 0x8000, 0x8000 - raw, raw) if is_feetech else raw
        current_a = _FEETECH_CURRENT_A if is_feetech else _XL330_CURRENT_A
        return JointReadings(
            counts,
            (counts - self._zeros) * self._count_rad,
            speeds * self._signs * self._servo.velocity_step_rad_s,
            currents * self._signs * (current_a * self._servo.torque_nm_per_a),
        )

    def goal_rows(self, positions_rad: Array) -> dict[int, bytes]:
        # An XL330 drops a goal outside one turn without a word.
        counts = np.rint(positions_rad / self._count_rad) + self._zeros
        last = self._servo.counts_per_turn - 1
        return {
            device_id: self._before_goal
            + min(max(int(count), 0), last).to_bytes(2, "little")
            + self._after_goal
            for device_id, count in zip(self.ids, counts.tolist(), strict=True)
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
