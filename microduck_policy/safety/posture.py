"""Judging from a sample whether the duck is sound and standing."""

import functools
import math

import numpy as np

from microduck_core.config.limits import Limits
from microduck_core.plant.types import ImuSample, Sample
from microduck_core.robot.joints import JOINT_INDEX, JOINTS, Array
from microduck_core.robot.kinematics import Soles
from microduck_core.robot.rotations import tilt_deg

_KNEES = [JOINT_INDEX["left_knee"], JOINT_INDEX["right_knee"]]
_soles = functools.cache(Soles)


def flaw_in_reading(sample: Sample, imu: ImuSample) -> str:
    """Name a value that the policy must not be shown, or return an empty string."""
    for quantity, values in (
        ("position", sample.positions_rad),
        ("velocity", sample.velocities_rad_s),
    ):
        if not all(map(math.isfinite, values.tolist())):
            joint = JOINTS[int(np.argmin(np.isfinite(values)))]
            return f"the {quantity} of {joint} is NaN or infinite"
    length = math.hypot(*imu.orientation.tolist())
    if not math.isfinite(length + math.hypot(*imu.gyro_rad_s.tolist())):
        return "the IMU gave NaN or infinity"
    if abs(length - 1) > 0.05:
        return f"the IMU's quaternion has length {length:.2f}, not 1"
    return ""


def is_lying(imu: ImuSample, limits: Limits) -> bool:
    return tilt_deg(imu.orientation) > limits.enable_tilt_deg


def why_not_standing(positions_rad: Array, imu: ImuSample, home_rad: Array, limits: Limits) -> str:
    """A straight ramp to home would tip a lying or seated duck over."""
    if is_lying(imu, limits):
        return f"the duck is lying down (tilted {tilt_deg(imu.orientation):.0f} degrees)"
    crouch_rad = home_rad.copy()
    crouch_rad[_KNEES] += math.radians(limits.seated_knee_deg) * np.array([1, -1])
    if (height_m := trunk_height_m(positions_rad)) < trunk_height_m(crouch_rad):
        share = height_m / trunk_height_m(home_rad)
        return f"the duck is seated (its trunk is at {share:.0%} of its standing height)"
    return ""


def trunk_height_m(positions_rad: Array) -> float:
    """Over the middle of the soles, along the trunk's own axis."""
    return -float(_soles().points_m(positions_rad)[:, 2].mean())
