"""Quaternion helpers. A quaternion is (w, x, y, z) and turns trunk axes into world axes."""

import math

import numpy as np

from microduck_core.joints import Array


def gravity_in_trunk(orientation: Array) -> Array:
    """The unit vector that points down, in the trunk frame: (0, 0, -1) when upright."""
    w, x, y, z = orientation.tolist()
    return np.array([2 * (w * y - x * z), -2 * (w * x + y * z), 2 * (x * x + y * y) - 1])


def tilt_deg(orientation: Array) -> float:
    """The angle between the trunk's z axis and the vertical."""
    _, x, y, _ = orientation.tolist()
    return math.degrees(math.acos(max(1 - 2 * (x * x + y * y), -1.0)))


def roll_pitch_yaw_rad(orientation: Array) -> tuple[float, float, float]:
    w, x, y, z = orientation.tolist()
    return (
        math.atan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y)),
        math.asin(min(max(2 * (w * y - x * z), -1.0), 1.0)),
        math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z)),
    )
