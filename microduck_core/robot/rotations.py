"""Quaternion helpers. A quaternion is (w, x, y, z) and turns trunk axes into world axes."""

import math
import operator
from collections.abc import Iterable, Sequence

import numpy as np

from microduck_core.robot.joints import Array


def gravity_in_trunk(orientation: Array) -> Array:
    """The unit vector that points down, in the trunk frame: (0, 0, -1) when upright."""
    return np.array(down_in_trunk(orientation))


def down_in_trunk(orientation: Array) -> tuple[float, float, float]:
    """`gravity_in_trunk` as plain numbers."""
    w, x, y, z = orientation.tolist()
    return 2 * (w * y - x * z), -2 * (w * x + y * z), 2 * (x * x + y * y) - 1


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


def product(first: Sequence[float], second: Sequence[float]) -> tuple[float, ...]:
    """On plain numbers, which on the tick cost far less than small arrays."""
    (a, b, c, d), (w, x, y, z) = first, second
    return (
        a * w - b * x - c * y - d * z,
        a * x + b * w + c * z - d * y,
        a * y - b * z + c * w + d * x,
        a * z + b * y - c * x + d * w,
    )


def multiply(first: Array, second: Array) -> Array:
    return np.array(product(first.tolist(), second.tolist()))


def inverse(orientation: Array) -> Array:
    return orientation * (1.0, -1.0, -1.0, -1.0)


def turn_by(x_rad: float, y_rad: float, z_rad: float) -> tuple[float, ...]:
    angle_rad = math.hypot(x_rad, y_rad, z_rad)
    scale = math.sin(angle_rad / 2) / angle_rad if angle_rad else 0.5
    return math.cos(angle_rad / 2), x_rad * scale, y_rad * scale, z_rad * scale


def from_rotation_vector(turn_rad: Array) -> Array:
    return np.array(turn_by(*turn_rad.tolist()))


def to_matrix(orientation: Array) -> Array:
    return np.array(matrix_rows(orientation.tolist()))


def matrix_rows(orientation: Sequence[float]) -> list[list[float]]:
    w, x, y, z = orientation
    return [
        [1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)],
        [2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)],
        [2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)],
    ]


def from_matrix(matrix: Array) -> Array:
    (a, b, c), (d, e, f), (g, h, i) = matrix.tolist()
    # Each row is a multiple of the quaternion. The longest is the best conditioned.
    rows = np.array(
        [
            [1 + a + e + i, h - f, c - g, d - b],
            [h - f, 1 + a - e - i, b + d, c + g],
            [c - g, b + d, 1 - a + e - i, f + h],
            [d - b, c + g, f + h, 1 - a - e + i],
        ]
    )
    best: Array = rows[np.argmax(np.diag(rows))]
    return best / math.hypot(*best.tolist())


def angle_between_deg(first: Iterable[float], second: Iterable[float]) -> float:
    return math.degrees(2 * math.acos(min(abs(sum(map(operator.mul, first, second))), 1.0)))
