"""A linear copy of a gait, by which the plant keeps the duck's balance in a gap."""

import math

import numpy as np
from numpy.typing import ArrayLike

from microduck_core.plant.types import Sample
from microduck_core.robot.joints import POLICY_JOINTS, Array
from microduck_core.robot.rotations import gravity_in_trunk
from microduck_core.safety.command_check import TRAVEL_RAD

_COUNT = len(POLICY_JOINTS)
# Gyro, gravity, joint positions and velocities, the last two goals, and a 1.
INPUT_SIZE = 6 + 4 * _COUNT + 1
_ROWS = INPUT_SIZE + 2
_LARGEST_GAIN = 1000.0


class Reflex:
    """Its table has a column for each joint: the gains, then the lowest and the highest goal."""

    def __init__(self, numbers: ArrayLike) -> None:
        """Raises ValueError unless they are such a table, row by row."""
        table = np.asarray(numbers, float)
        if table.size != _ROWS * _COUNT:
            raise ValueError(f"it needs {_ROWS} rows of {_COUNT} numbers")
        self.table = table.reshape(_ROWS, _COUNT)
        self._gains, (self._low_rad, self._high_rad) = self.table[:-2], self.table[-2:]
        if not np.abs(self._gains).max() <= _LARGEST_GAIN:
            raise ValueError(f"its gains must be numbers of at most {_LARGEST_GAIN:g}")
        if not np.abs(self.table[-2:]).max() <= TRAVEL_RAD:
            raise ValueError("its goals must be within the servo's travel of +-pi")

    def next_goals(self, sample: Sample, last_rad: Array, earlier_rad: Array) -> Array | None:
        """None if the sample cannot be steered by. The mouth stays as it is."""
        if (imu := sample.imu) is None:
            return None
        joints = (sample.positions_rad, sample.velocities_rad_s, last_rad, earlier_rad)
        gravity = gravity_in_trunk(imu.orientation)
        inputs = np.concatenate([imu.gyro_rad_s, gravity, *(each[:_COUNT] for each in joints), [1]])
        if not math.isfinite(inputs.dot(inputs)):
            return None
        goals_rad, were_rad = last_rad.copy(), last_rad[:_COUNT]
        # A goal that is outside the usual range is not snatched back into it.
        goals_rad[:_COUNT] = np.clip(
            were_rad + inputs @ self._gains,
            np.minimum(self._low_rad, were_rad),
            np.maximum(self._high_rad, were_rad),
        )
        return goals_rad
