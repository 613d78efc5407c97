"""A small network that foresees what the sensors will read, from what is already on its way."""

import math
from dataclasses import dataclass
from functools import cached_property
from types import EllipsisType
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from microduck_core.robot.joints import POLICY_JOINTS, TICK_S, Array
from microduck_core.safety.reflex import Reflex

Floats: TypeAlias = NDArray[np.float32]

# Gyro, gravity, joint positions less home, and joint velocities.
SENSED_SIZE = 6 + 2 * len(POLICY_JOINTS)
GRAVITY = slice(3, 6)
HORIZON_TICKS = 7
HORIZON_S = HORIZON_TICKS * TICK_S

_ZERO = np.zeros(1, np.float32)
_READINGS = 3
_NEWEST_GOALS = 3
_PAST_GOALS = 3
_GOALS = HORIZON_TICKS + _PAST_GOALS + 1
_GOALS_AROUND_NOW = np.arange(2 - HORIZON_TICKS, _PAST_GOALS + 1)
FEATURE_SIZE = (
    _READINGS * SENSED_SIZE
    + (_NEWEST_GOALS + len(_GOALS_AROUND_NOW)) * len(POLICY_JOINTS)
    + HORIZON_TICKS
)


class History:
    """Recent readings and goals, newest first, for one duck or for an array of them."""

    def __init__(self, *ducks: int) -> None:
        self._features = np.zeros((*ducks, FEATURE_SIZE), np.float32)
        readings, goals, self._horizon = np.split(
            self._features, [_READINGS * SENSED_SIZE, -HORIZON_TICKS], axis=-1
        )
        self._readings = readings.reshape(*ducks, _READINGS, SENSED_SIZE)
        self._resampled = goals.reshape(*ducks, -1, len(POLICY_JOINTS))
        self._goals = np.zeros((*ducks, _GOALS, len(POLICY_JOINTS)), np.float32)
        self.look_ahead(np.zeros(ducks))

    def look_ahead(self, horizon_s: ArrayLike) -> None:
        """The newest goals lead up to the moment foreseen. The rest are resampled around now."""
        ticks = np.asarray(horizon_s)[..., None] / TICK_S
        newest = np.broadcast_to(np.arange(_NEWEST_GOALS), (*ticks.shape[:-1], _NEWEST_GOALS))
        ages = np.concatenate([newest, np.clip(ticks + _GOALS_AROUND_NOW, 0, _GOALS - 1)], axis=-1)
        shares = np.maximum(1 - np.abs(ages[..., None] - np.arange(_GOALS)), 0)
        self._resample = shares.astype(np.float32)
        self._horizon[:] = np.clip(ticks - np.arange(HORIZON_TICKS), 0, 1)

    def start(
        self, sensed: NDArray[np.floating], ducks: NDArray[np.intp] | EllipsisType = ...
    ) -> None:
        """As if the duck had been holding this pose."""
        self._readings[ducks] = sensed[..., None, :]
        self._goals[ducks] = sensed[..., None, 6 : 6 + len(POLICY_JOINTS)]

    def add_reading(self, sensed: NDArray[np.floating]) -> None:
        self._readings[..., 1:, :] = self._readings[..., :-1, :]
        self._readings[..., 0, :] = sensed

    def add_goals(self, offsets_rad: NDArray[np.floating]) -> None:
        self._goals[..., 1:, :] = self._goals[..., :-1, :]
        self._goals[..., 0, :] = offsets_rad

    def repeat(self) -> None:
        """A sample was lost, and the servos kept their goal."""
        self.add_reading(self._readings[..., 0, :])
        self.add_goals(self._goals[..., 0, :])

    def features(self) -> Floats:
        """A view, which the next reading changes."""
        np.matmul(self._resample, self._goals, out=self._resampled)
        return self._features


@dataclass(frozen=True)
class Predictor:
    """Two hidden layers, beside a linear path. It works on one row of features or on many."""

    centre: Floats
    scale: Floats
    first: Floats  # its last SENSED_SIZE columns are the linear path
    first_bias: Floats
    second: Floats
    second_bias: Floats
    last: Floats
    decode: Floats  # from the network's units to the sensors'
    sensed_centre: Floats
    # For judging a prediction: what an error in each value weighs, and how little does no harm.
    error_weights: Floats
    harmless_error: Floats
    reflex: Reflex | None = None  # prepared with it, for the plant

    @cached_property
    def _folded(self) -> tuple[Floats, Floats, Floats]:
        """The scalings multiplied into the layers, which saves numpy calls on the tick."""
        first = self.scale[:, None] * self.first
        bias = self.first_bias - self.centre @ first
        first[:, -SENSED_SIZE:] = first[:, -SENSED_SIZE:] @ self.decode
        bias[-SENSED_SIZE:] = bias[-SENSED_SIZE:] @ self.decode + self.sensed_centre
        return first, bias, self.last @ self.decode

    def predict(self, features: Floats) -> Array:
        first, first_bias, last = self._folded
        entry = features.dot(first) + first_bias
        hidden = np.maximum(entry[..., :-SENSED_SIZE], _ZERO).dot(self.second) + self.second_bias
        sensed: Array = np.maximum(hidden, _ZERO).dot(last).astype(float)
        sensed += entry[..., -SENSED_SIZE:]
        gravity = sensed[..., GRAVITY]
        if gravity.ndim == 1:
            gravity /= math.hypot(*gravity.tolist())
        else:
            gravity /= np.linalg.norm(gravity, axis=-1, keepdims=True)
        return sensed
