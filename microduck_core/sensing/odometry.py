"""Where the duck has gone, from its legs and its IMU."""

import math

import numpy as np

from microduck_core.plant.types import NS_PER_S, Sample
from microduck_core.robot.joints import Array
from microduck_core.robot.kinematics import Soles
from microduck_core.robot.rotations import matrix_rows, product, roll_pitch_yaw_rad, turn_by

_TOUCHING_M = 0.0005  # a point this much higher than the lowest counts e times less
_UPRIGHT_ABOVE = math.cos(math.radians(50))
_LONGEST_GAP_S = 0.2
_SMOOTHING_S = 0.1


class Odometry:
    """The soles' lowest points are taken to stand still. It starts at zero, facing along x."""

    def __init__(self) -> None:
        self._soles = Soles()
        self.reset()

    def reset(self) -> None:
        self.position_m, self.orientation = np.zeros(3), np.array([1.0, 0, 0, 0])
        self.world_velocity_m_s = np.zeros(3)
        self._unturn: tuple[float, ...] | None = None
        self._before: tuple[int, Array] | None = None

    @property
    def footprint_m(self) -> Array:
        """REP 120's point on the floor between the feet, from the trunk, in the odometry's axes."""
        feet_m = np.zeros(3) if self._before is None else self._before[1].mean(axis=1)
        return np.array([feet_m[0], feet_m[1], -self.position_m[2]])

    def update(self, *samples: Sample) -> None:
        """Many samples at once cost little more than one."""
        readings = [(each, each.imu.orientation) for each in samples if each.imu is not None]
        if not readings:
            return
        if self._unturn is None:
            self._unturn = turn_by(0, 0, -roll_pitch_yaw_rad(readings[0][1])[2])
        orientations = [product(self._unturn, each.tolist()) for _, each in readings]
        turns = [matrix_rows(each) for each in orientations]
        feet_m = self._soles.points_m(np.array([each.positions_rad for each, _ in readings]))
        points_m = np.array(turns) @ feet_m.swapaxes(1, 2).reshape(len(turns), 3, -1)
        stamp_ns, before_m = self._before or (readings[0][0].stamp_ns, points_m[0])
        moves_m = _moves_m(np.concatenate([before_m[None], points_m[:-1]]), points_m).tolist()
        (x_m, y_m, _), velocity_m_s = self.position_m.tolist(), self.world_velocity_m_s.tolist()
        for (sample, _), turn, move_m in zip(readings, turns, moves_m, strict=True):
            gap_s, stamp_ns = (sample.stamp_ns - stamp_ns) / NS_PER_S, sample.stamp_ns
            if not 0 < gap_s < _LONGEST_GAP_S or turn[2][2] < _UPRIGHT_ABOVE:
                velocity_m_s = [0.0] * 3
                continue
            x_m, y_m, over_s = x_m + move_m[0], y_m + move_m[1], max(_SMOOTHING_S, gap_s)
            pairs = zip(velocity_m_s, move_m, strict=True)
            velocity_m_s = [speed + (move - speed * gap_s) / over_s for speed, move in pairs]
        self._before = stamp_ns, points_m[-1]
        self.position_m = np.array([x_m, y_m, -min(points_m[-1, 2].tolist())])
        self.orientation = np.array(orientations[-1])
        self.world_velocity_m_s = np.array(velocity_m_s)


def _moves_m(before_m: Array, after_m: Array) -> Array:
    """Of the trunk, from the soles' points. Both are shaped (sample, xyz, point)."""
    heights_m = before_m[:, 2] + after_m[:, 2]
    weights = np.exp((heights_m.min(axis=1, keepdims=True) - heights_m) / (2 * _TOUCHING_M))
    weights /= weights.sum(axis=1, keepdims=True)
    moves_m: Array = ((before_m - after_m) @ weights[..., None])[..., 0]
    return moves_m
