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
        self.heal()

    def heal(self) -> None:
        self.frozen = self.hung = False
        self.jump_deg = self.jump_share = self.spike_share = 0.0

    def sense(self, trunk: ImuSample) -> None:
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
