"""Between register bytes and SI units, for the 15 servos of one profile."""

import math
import operator
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from microduck_core.config.profile import Profile
from microduck_core.robot.joints import Array
from microduck_drivers.servos.family import RawState
from microduck_drivers.servos.tables import TABLES, family_of

FULL_PACK_V = 8.4


class JointReadings(NamedTuple):
    positions_rad: Array
    velocities_rad_s: Array
    efforts_nm: Array


class Units:
    def __init__(self, profile: Profile) -> None:
        self.ids = [joint.id for joint in profile.joints]
        self._servo, self._table = profile.servo, TABLES[profile.servo.model]
        servo, signs = profile.servo, [joint.sign for joint in profile.joints]
        self._family, self._is_supply_side = family_of(profile), servo.facts.reports_supply_current
        self._zeros = [joint.zero for joint in profile.joints]
        self._count_rad = [sign * math.tau / servo.counts_per_turn for sign in signs]
        self._axes = list(zip(self.ids, self._count_rad, self._zeros, strict=True))
        current_nm = servo.facts.current_step_a * servo.torque_nm_per_a
        self._scales = np.append(
            self._count_rad, np.outer([servo.velocity_step_rad_s, current_nm], signs)
        )
        step_v = servo.facts.current_step_a * servo.facts.resistance_ohm
        self._per_duty = FULL_PACK_V / self._table.full_duty / step_v
        self._per_speed = servo.torque_nm_per_a * servo.velocity_step_rad_s / step_v
        self.goal_address, self._before_goal, self._after_goal = self._family.goal_layout(
            profile.bus.goal_format
        )

    def readings(self, blocks: Sequence[bytes]) -> JointReadings:
        return self.in_si(self._family.raw_state(b"".join(blocks)))

    def in_si(self, state: RawState) -> JointReadings:
        counts, speeds, _, _ = state
        currents = self._motor_currents(state) if self._is_supply_side else state.currents
        steps = map(operator.sub, counts, self._zeros)
        values, size = np.array([*steps, *speeds, *currents], float) * self._scales, len(counts)
        return JointReadings(values[:size], values[size:-size], values[-size:])

    def _motor_currents(self, state: RawState) -> list[float]:
        """The supply's current over the duty, but no more than that duty and speed can drive.

        Without the bound, one step of noise at a small duty would pass for a blocked joint.
        """
        full, per_duty, per_speed = self._table.full_duty, self._per_duty, self._per_speed
        currents = []
        for current, duty, speed in zip(state.currents, state.duties, state.speeds, strict=True):
            most = duty * per_duty + abs(speed) * per_speed
            motor = current * full / duty if duty else 0.0
            currents.append(motor if -most <= motor <= most else math.copysign(most, motor))
        return currents

    def goal_rows(self, positions_rad: Array) -> dict[int, bytes]:
        # An XL330 drops a goal outside one turn without a word.
        last, before, after = self._servo.counts_per_turn - 1, self._before_goal, self._after_goal
        rows = {}
        for (device_id, count_rad, zero), angle_rad in zip(
            self._axes, positions_rad.tolist(), strict=True
        ):
            count = round(angle_rad / count_rad) + zero
            count = 0 if count < 0 else last if count > last else count
            rows[device_id] = before + count.to_bytes(2, "little") + after
        return rows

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
