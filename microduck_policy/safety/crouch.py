"""Bringing a duck down with no policy, and with as few as ten commands a second.

The duck spreads and folds its legs, and bows its head, which may touch the floor. The figures come
from a search in simulation, from many points of a stride on both robots. That looked for few falls
and a gentle landing.
"""

import numpy as np

from microduck_core.plant.types import ImuSample
from microduck_core.robot.joints import Array
from microduck_core.robot.rotations import down_in_trunk
from microduck_policy.control.trajectory import joint_ranges_rad

SECONDS, STIFFNESS = 1.0, 1.25
TILT_DEG = 45.0  # the trunk swings this far on the way, which is no fall
_FOLDING_S = 0.5
_HEAD_RAD = (-1.12, 0.8, 0.0, 0.0)
# Of the left leg: hip yaw, roll and pitch, knee, ankle.
_FIRST_RAD = np.array([0.2, 0.17, -0.42, 0.95, 1.22])
_FOLDED_RAD = np.array([0.15, 0.0, -0.3, 1.35, 1.2])
# Both legs turn by this much for each radian of roll. Or a duck on one foot may tip sideways.
_AGAINST_ROLL = np.array([-1.5, 0.8, 0.0, -0.6, 0.0])
_ROLL_AHEAD_S, _MOST_ROLL_RAD = 0.08, 0.4
_SHARE_OF_TRAVEL = 0.9  # short of the end stops


def goals_rad(elapsed_s: float, imu: ImuSample) -> Array:
    leg_rad = _FIRST_RAD + min(elapsed_s / _FOLDING_S, 1) * (_FOLDED_RAD - _FIRST_RAD)
    roll_rad = _ROLL_AHEAD_S * imu.gyro_rad_s[0] - down_in_trunk(imu.orientation)[1]
    turn_rad = _AGAINST_ROLL * min(max(roll_rad, -_MOST_ROLL_RAD), _MOST_ROLL_RAD)
    pose_rad = np.array([*(turn_rad + leg_rad), *_HEAD_RAD, *(turn_rad - leg_rad), 0.0])
    lowest_rad, highest_rad = _SHARE_OF_TRAVEL * joint_ranges_rad()
    return np.asarray(np.clip(pose_rad, lowest_rad, highest_rad))
