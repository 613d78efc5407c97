"""What an IMU chip reports, in its own axes."""

import math
import struct
from typing import NamedTuple, Protocol

from microduck_core.errors import MicroduckError

_LSM6_GYRO_RAD_S = math.radians(0.0175)  # at its 500 degrees a second setting


class ChipReading(NamedTuple):
    quaternion: tuple[float, ...]  # w, x, y, z; all zero before the chip's fusion has started
    gyro_rad_s: tuple[float, ...]


NOT_FUSING = ChipReading((0.0, 0.0, 0.0, 0.0), (0.0, 0.0, 0.0))


class ChipError(MicroduckError):
    pass


class Chip(Protocol):
    """Both methods may block, and raise `ChipError`."""

    def start(self) -> None: ...

    def read(self) -> ChipReading | None:
        """None means that there is nothing new."""


def lsm6_reading(gyro: bytes, halves: bytes) -> ChipReading:
    """The LSM6DSV16X sends x, y and z as half floats, and leaves w to be worked out."""
    if not any(halves):
        return NOT_FUSING
    x, y, z = struct.unpack("<3e", halves)
    w = math.sqrt(max(0.0, 1 - x * x - y * y - z * z))
    (roll, pitch, yaw), step = struct.unpack("<3h", gyro), _LSM6_GYRO_RAD_S
    return ChipReading((w, x, y, z), (roll * step, pitch * step, yaw * step))
