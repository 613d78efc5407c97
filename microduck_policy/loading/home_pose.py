"""Whether the MicroDuck's body can stand in a policy's home pose."""

import math

import numpy as np

from microduck_core.robot.joints import HOME_RAD, JOINT_INDEX
from microduck_core.robot.kinematics import Soles
from microduck_policy.loading.settings import PolicySettings

# A crouch or a lean of our own body stays well inside this. The prototype's pose gives 137.
_MOST_SOLE_TILT_DEG = 25


def why_not_our_body(settings: PolicySettings) -> str:
    """In a home pose the trunk is about upright, and so the soles are about level."""
    pose_rad = np.array(HOME_RAD)
    pose_rad[[JOINT_INDEX[joint] for joint in settings.joints]] = settings.home_rad
    soles = Soles()
    tilts_deg = []
    for level, posed in zip(
        soles.points_m(np.array(HOME_RAD)), soles.points_m(pose_rad), strict=True
    ):
        normals = [np.cross(p[:, 2] - p[:, 0], p[:, 4] - p[:, 0]) for p in (level, posed)]
        cosine = normals[0] @ normals[1] / math.prod(map(np.linalg.norm, normals))
        tilts_deg.append(math.degrees(math.acos(np.clip(cosine, -1, 1))))
    if max(tilts_deg) <= _MOST_SOLE_TILT_DEG:
        return ""
    return f"its home pose tilts the MicroDuck's soles by {max(tilts_deg):.0f} degrees"
