"""The head command that looks at a point."""

import math

import numpy as np

from microduck_core.robot.description import load_body
from microduck_core.robot.joints import HEAD_JOINTS, HOME_RAD, JOINT_INDEX, Array
from microduck_core.robot.kinematics import orientation_in_parent
from microduck_core.robot.rotations import to_matrix

_SLOTS = [JOINT_INDEX[joint] for joint in HEAD_JOINTS]
_ROUNDS = 8  # the head moves a little as it turns
_ON_TARGET_RAD = 0.01


def look_at(point_m: Array, neck_rad: float, bounds_rad: Array) -> tuple[Array, bool]:
    """Offsets from home for a point in the trunk's frame, and whether they miss it.

    `bounds_rad` has the lowest offsets, then the highest. Sight starts at the roll hinge.
    """
    wanted_rad = np.array([neck_rad, 0.0, 0.0, 0.0])
    offsets_rad = np.clip(wanted_rad, *bounds_rad)
    for _ in range(_ROUNDS):
        x, y, z = (point_m - _head_place_m(offsets_rad)).tolist()
        # The head pitches, and then pans. Positive is down for it, and up for the neck.
        facing = math.copysign(1, x)
        wanted_rad[1] = math.atan2(-z * facing, abs(x)) + offsets_rad[0]
        wanted_rad[2] = math.atan2(y, facing * math.hypot(x, z))
        offsets_rad = np.clip(wanted_rad, *bounds_rad)
    return offsets_rad, bool(np.abs(offsets_rad - wanted_rad)[1:3].max() > _ON_TARGET_RAD)


def _head_place_m(offsets_rad: Array) -> Array:
    positions_rad, place_m, turn = np.array(HOME_RAD), np.zeros(3), np.eye(3)
    positions_rad[_SLOTS] += offsets_rad
    for link in load_body().links:
        if link.hinge and link.hinge.name in HEAD_JOINTS:
            place_m += turn @ link.position_m
            turn = turn @ to_matrix(orientation_in_parent(link, positions_rad))
    return place_m
