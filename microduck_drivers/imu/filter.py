"""From a chip's readings to trunk-frame samples, leaving out what cannot be true."""

import math
import operator
from dataclasses import dataclass

import numpy as np

from microduck_core.config.wiring import Imu
from microduck_core.plant.types import NS_PER_S, ImuSample
from microduck_core.robot import rotations
from microduck_core.robot.joints import TICK_S
from microduck_drivers.imu.reading import ChipReading

_WARM_UP_READINGS = 25
_SPIKE_RAD_S = 6.0
_MAX_BRIDGE_S = 0.2  # over a longer gap the gyro says nothing about the attitude
_DOUBT_DEG_S = 200  # how fast the gyro's account loses its worth, past the first tick of a gap
_TRUST_THE_CHIP_AFTER_NS = 2 * NS_PER_S


@dataclass
class Rejections:
    corrupt: int = 0
    gyro_spikes: int = 0
    attitude_jumps: int = 0


def _turned(
    orientation: list[float], first_rad_s: list[float], last_rad_s: list[float], gap_s: float
) -> tuple[float, ...]:
    (a, b, c), (x, y, z), half_s = first_rad_s, last_rad_s, gap_s / 2
    turn = rotations.turn_by((a + x) * half_s, (b + y) * half_s, (c + z) * half_s)
    return rotations.product(orientation, turn)


class ImuFilter:
    """A sound reading passes unchanged, so the filter adds no delay."""

    def __init__(self, imu: Imu) -> None:
        self.rejections = Rejections()
        self.trouble = "the IMU has not been read yet"
        mount = np.array(imu.mount) / math.hypot(*imu.mount)
        self._unmount, self._to_trunk = (
            rotations.inverse(mount).tolist(),
            rotations.to_matrix(mount).tolist(),
        )
        self._bias_rad_s, self._max_jump_deg = imu.gyro_bias_rad_s, imu.max_jump_deg
        self._frozen_ns = round(imu.frozen_s * NS_PER_S)
        self._reading: ChipReading | None = None
        self._sample: ImuSample | None = None
        self._changed_ns = self._agreed_ns = self._sound_readings = 0
        self._spike_rad_s: list[float] | None = None

    def accept(self, reading: ChipReading, stamp_ns: int) -> ImuSample | None:
        """None means that there is no sample to pass on, and `trouble` then says why."""
        if not any(reading.quaternion):
            # A board flags a reading now and then. Only a longer pause means a new start.
            if stamp_ns - self._changed_ns > _MAX_BRIDGE_S * NS_PER_S:
                self._sound_readings, self._sample = 0, None
            return self._refuse("the IMU's fusion is not running; if that lasts, check imu.board")
        length = math.hypot(*reading.quaternion)
        if not abs(length - 1) <= 0.01:
            self.rejections.corrupt += 1
            return self._refuse("the IMU sends corrupt data")
        if reading == self._reading:
            if stamp_ns - self._changed_ns >= self._frozen_ns:
                return self._refuse("the IMU is frozen: it repeats one reading")
            last = self._sample
            if self.trouble or last is None:
                return None
            return ImuSample(stamp_ns, last.orientation, last.gyro_rad_s)
        self._reading, self._changed_ns = reading, stamp_ns
        x, y, z = map(operator.sub, reading.gyro_rad_s, self._bias_rad_s)
        gyro = [a * x + b * y + c * z for a, b, c in self._to_trunk]
        w, x, y, z = reading.quaternion
        unit = w / length, x / length, y / length, z / length
        sample = self._checked(stamp_ns, rotations.product(unit, self._unmount), gyro)
        if sample is None:
            return self._refuse("the IMU's gyro sends spikes")
        self._sample = sample
        self._sound_readings += 1
        if self._sound_readings < _WARM_UP_READINGS:
            return self._refuse("the IMU is still settling")
        self.trouble = ""
        return sample

    def _refuse(self, trouble: str) -> ImuSample | None:
        self.trouble = trouble
        return None

    def _checked(
        self, stamp_ns: int, orientation: tuple[float, ...], gyro: list[float]
    ) -> ImuSample | None:
        last, spike_rad_s, self._spike_rad_s = self._sample, self._spike_rad_s, None
        gap_s = math.inf if last is None else (stamp_ns - last.stamp_ns) / NS_PER_S
        if last is None or gap_s > _MAX_BRIDGE_S or self._sound_readings < _WARM_UP_READINGS:
            self._agreed_ns = stamp_ns
            return ImuSample(stamp_ns, np.array(orientation), np.array(gyro))
        last_orientation, last_gyro = last.orientation.tolist(), last.gyro_rad_s.tolist()
        expected = _turned(last_orientation, last_gyro, gyro, gap_s)
        jump_deg = rotations.angle_between_deg(expected, orientation)
        if math.dist(gyro, last_gyro) > _SPIKE_RAD_S:
            repeated = spike_rad_s is not None and math.dist(gyro, spike_rad_s) <= _SPIKE_RAD_S
            steady = _turned(last_orientation, last_gyro, last_gyro, gap_s)
            steady_deg = rotations.angle_between_deg(steady, orientation)
            if steady_deg < jump_deg and not repeated:
                self.rejections.gyro_spikes += 1
                self._spike_rad_s = gyro
                return None

        allowed_deg = self._max_jump_deg + _DOUBT_DEG_S * max(gap_s - TICK_S, 0)
        if jump_deg > allowed_deg and stamp_ns - self._agreed_ns < _TRUST_THE_CHIP_AFTER_NS:
            self.rejections.attitude_jumps += 1
            orientation = expected
        else:
            self._agreed_ns = stamp_ns
        return ImuSample(stamp_ns, np.array(orientation), np.array(gyro))
