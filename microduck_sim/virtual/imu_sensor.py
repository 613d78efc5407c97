"""What an IMU chip in the trunk senses, whichever chip it is."""

import math
from typing import NamedTuple

import mujoco
import numpy as np

from microduck_core.config.wiring import Imu
from microduck_core.plant.types import ImuSample
from microduck_core.robot.joints import Array

_DITHER_RAD_S = 0.002  # no real gyro is perfectly still, even where the profile has no noise
_SPIKE_RAD_S = 8.5
_HAND_RAD_S, _NEAR_RAD = 5.0, 0.03


class ChipMotion(NamedTuple):
    quaternion: Array  # w, x, y, z with w not below 0, from chip axes to the world's
    gyro_rad_s: Array

    def as_lsm6(self) -> tuple[bytes, bytes]:
        """The gyro's bytes and the quaternion's."""
        counts = np.rint(np.degrees(self.gyro_rad_s) / 0.0175)
        return int16_bytes(counts), self.quaternion[1:].astype("<f2").tobytes()


def int16_bytes(values: Array) -> bytes:
    return np.clip(np.rint(values), -32768, 32767).astype("<i2").tobytes()


class ImuSensor:
    def __init__(self, imu: Imu, rng: np.random.Generator) -> None:
        self._mount = np.array(imu.mount) / math.hypot(*imu.mount)
        self._bias_rad_s, self._rng = np.array(imu.gyro_bias_rad_s), rng
        self.motion = ChipMotion(self._mount, np.zeros(3))
        self._trunk = np.array([1.0, 0, 0, 0])  # as last sensed
        self._sensed_ns = 0
        self.is_being_turned = False
        self.heal()

    def heal(self) -> None:
        self.frozen = self.hung = False
        self.jump_deg = self.jump_share = self.spike_share = 0.0

    def sense(self, trunk: ImuSample) -> None:
        trunk = self._on_the_way_to(trunk) if self.is_being_turned else trunk
        self._trunk, self._sensed_ns = trunk.orientation, trunk.stamp_ns
        if self.frozen:
            return
        quaternion, gyro_rad_s, rng = np.empty(4), np.empty(3), self._rng
        mujoco.mju_mulQuat(quaternion, trunk.orientation, self._mount)
        mujoco.mju_rotVecQuat(gyro_rad_s, trunk.gyro_rad_s, self._mount * (1, -1, -1, -1))
        gyro_rad_s += self._bias_rad_s + rng.uniform(-_DITHER_RAD_S, _DITHER_RAD_S, 3)
        if self.jump_share and rng.random() < self.jump_share:
            axis = rng.normal(size=3)
            mujoco.mju_quatIntegrate(
                quaternion, axis / np.linalg.norm(axis), math.radians(self.jump_deg)
            )
        if self.spike_share and rng.random() < self.spike_share:
            gyro_rad_s[rng.integers(3)] += rng.choice([-_SPIKE_RAD_S, _SPIKE_RAD_S])
        self.motion = ChipMotion(-quaternion if quaternion[0] < 0 else quaternion, gyro_rad_s)

    def _on_the_way_to(self, trunk: ImuSample) -> ImuSample:
        """A driver distrusts an attitude that jumps, so a hand's turn takes time, and is felt."""
        left_rad, orientation = np.empty(3), self._trunk.copy()
        mujoco.mju_subQuat(left_rad, trunk.orientation, orientation)
        step_s, angle_rad = (trunk.stamp_ns - self._sensed_ns) / 1e9, math.hypot(*left_rad)
        if angle_rad <= _HAND_RAD_S * step_s + _NEAR_RAD:
            self.is_being_turned = False
            return trunk
        gyro_rad_s = left_rad * (_HAND_RAD_S / angle_rad)
        mujoco.mju_quatIntegrate(orientation, gyro_rad_s, step_s)
        return ImuSample(trunk.stamp_ns, orientation, gyro_rad_s)
