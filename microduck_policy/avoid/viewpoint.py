"""Where the duck and its depth sensor were at a given moment, by odometry."""

import cmath
import math
from collections import deque
from typing import NamedTuple

import numpy as np

from microduck_core.plant.types import Sample
from microduck_core.robot.frames import TOF_FRAME
from microduck_core.robot.joints import Array
from microduck_core.robot.kinematics import pose_in_trunk
from microduck_core.robot.rotations import roll_pitch_yaw_rad, to_matrix
from microduck_core.sensing.odometry import Odometry

_KEPT_SAMPLES = 25
_UPRIGHT_ABOVE = math.cos(math.radians(35))


class Place(NamedTuple):
    """On the floor. Points of the floor are complex numbers, x + iy."""

    position_m: complex
    heading: complex  # of length 1

    def own(self, points_m: Array) -> Array:
        """The points as seen from here: real is ahead, and imaginary is to the left."""
        return (points_m - self.position_m) * self.heading.conjugate()


class Viewpoint(NamedTuple):
    """Of the sensor. Height 0 is the floor that the duck stands on."""

    position_m: Array
    turn: Array
    footprint: Place


class _Pose(NamedTuple):
    stamp_ns: int
    positions_rad: Array
    position_m: Array
    orientation: Array
    footprint_m: Array


class Poses:
    def __init__(self) -> None:
        self._odometry = Odometry()
        self._recent: deque[_Pose] = deque(maxlen=_KEPT_SAMPLES)

    @property
    def trunk(self) -> Place:
        x_m, y_m, _ = self._odometry.position_m.tolist()
        return Place(complex(x_m, y_m), _heading(self._odometry.orientation))

    def note(self, sample: Sample) -> None:
        odometry = self._odometry
        odometry.update(sample)
        pose = odometry.position_m, odometry.orientation, odometry.footprint_m
        self._recent.append(_Pose(sample.stamp_ns, sample.positions_rad, *pose))

    def viewpoint_at(self, stamp_ns: int) -> Viewpoint | None:
        """None if that is too long ago, or the duck was not upright."""
        after = self._recent[-1]
        for before in reversed(self._recent):
            if before.stamp_ns <= stamp_ns:
                break
            after = before
        else:
            return None
        span_ns = after.stamp_ns - before.stamp_ns
        share = (stamp_ns - before.stamp_ns) / span_ns if span_ns else 0.0
        turns = to_matrix(before.orientation), to_matrix(after.orientation)
        positions_rad, position_m, turn = (
            first + share * (second - first)
            for first, second in (*zip(before[1:3], after[1:3], strict=True), turns)
        )
        if not turn[2, 2] > _UPRIGHT_ABOVE:
            return None
        sensor = pose_in_trunk(TOF_FRAME, np.asarray(positions_rad))
        x_m, y_m, _ = (position_m + after.footprint_m).tolist()
        footprint = Place(complex(x_m, y_m), _heading(after.orientation))
        return Viewpoint(position_m + turn @ sensor[:3, 3], turn @ sensor[:3, :3], footprint)


def _heading(orientation: Array) -> complex:
    return cmath.rect(1, roll_pitch_yaw_rad(orientation)[2])
