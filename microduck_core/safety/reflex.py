"""A rough copy of a gait, by which the plant keeps the duck's balance in a gap."""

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
_HIDDEN = 256
FEATURE_SIZE = INPUT_SIZE + _HIDDEN
_SIZE = 2 * INPUT_SIZE + (FEATURE_SIZE + 2) * _COUNT
_LARGEST = 1000.0
# Random features need no training. These come from a formula, so they need not be sent either.
_MIXING = np.sin(np.arange(INPUT_SIZE * _HIDDEN, dtype=float) ** 2).reshape(INPUT_SIZE, -1) / 6


def features_of(inputs: Array, centre: Array, scale: Array) -> Array:
    """Of one row of inputs, or of many."""
    scaled = (inputs - centre) * scale
    return np.concatenate([scaled, np.maximum(scaled @ _MIXING, 0)], axis=-1)


class Reflex:
    """Its numbers: the inputs' centre and scale, each feature's gains, and the goals' range."""

    def __init__(self, numbers: ArrayLike) -> None:
        """Raises ValueError if they could do harm."""
        self.numbers = np.asarray(numbers, np.float32).ravel()
        if len(self.numbers) != _SIZE:
            raise ValueError(f"it needs {_SIZE} numbers")
        if not np.abs(self.numbers).max() <= _LARGEST:
            raise ValueError(f"its numbers must be at most {_LARGEST:g} in size")
        self._centre, self._scale, rest = np.split(
            self.numbers.astype(float), [INPUT_SIZE, 2 * INPUT_SIZE]
        )
        table = rest.reshape(-1, _COUNT)
        self._gains, self._range_rad = table[:-2], table[-2:]
        if np.abs(self._range_rad).max() > TRAVEL_RAD:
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
        wanted_rad = were_rad + features_of(inputs, self._centre, self._scale) @ self._gains
        low_rad, high_rad = self._range_rad
        # A goal that is outside the usual range is not snatched back into it.
        goals_rad[:_COUNT] = np.clip(
            wanted_rad, np.minimum(low_rad, were_rad), np.maximum(high_rad, were_rad)
        )
        return goals_rad
