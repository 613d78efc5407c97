"""ST's LSM6DSV16X on I2C, with its own sensor fusion."""

from collections.abc import Callable

from microduck_drivers.imu.i2c import I2cChip
from microduck_drivers.imu.reading import ChipError, ChipReading, lsm6_reading

_BANK, _FIFO_MODE, _WHO_AM_I, _CONTROL, _FIFO_LEVEL, _GYRO, _FIFO_OUT = (
    *(0x01, 0x0A, 0x0F, 0x12, 0x1B, 0x22, 0x78),
)
_IDENTITY, _QUATERNION_TAG = 0x70, 0x13
_BYPASS, _STREAM = 0x00, 0x06
_MAX_BACKLOG = 16
_SET_UP = (
    (_CONTROL, 0x44),  # whole samples only, and addresses that advance
    (0x15, 0x02),  # 500 degrees a second
    (0x17, 0x01),  # 4 g
    (0x10, 0x06),  # accelerometer at 120 Hz
    (0x11, 0x06),  # gyro at 120 Hz
    (_BANK, 0x80),  # to the registers of the embedded functions
    (0x5E, 0x5B),  # fusion at 120 Hz; the other bits must keep their factory values
    (0x44, 0x02),  # its quaternion goes into the FIFO
    (0x04, 0x02),  # fusion on
    (_BANK, 0x00),
    (_FIFO_MODE, _STREAM),
)


class Lsm6dsv16x:
    def __init__(self, chip: I2cChip, sleep: Callable[[float], None]) -> None:
        self._chip, self._sleep = chip, sleep

    def start(self) -> None:
        self._chip.write(_BANK, 0x00)
        if (identity := self._chip.read(_WHO_AM_I)[0]) != _IDENTITY:
            raise ChipError(
                f"the chip says it is {identity:#04x}, no LSM6DSV16X. Check imu.source."
            )
        self._chip.write(_CONTROL, 0x01)  # reset
        self._sleep(0.02)
        for register, value in _SET_UP:
            self._chip.write(register, value)

    def read(self) -> ChipReading | None:
        low, high = self._chip.read(_FIFO_LEVEL, 2)
        if (waiting := low | (high & 1) << 8) > _MAX_BACKLOG:
            self._chip.write(_FIFO_MODE, _BYPASS)  # old entries are of no use, so empty it
            self._chip.write(_FIFO_MODE, _STREAM)
            return None
        entries = [self._chip.read(_FIFO_OUT, 7) for _ in range(waiting)]
        quaternions = [entry[1:] for entry in entries if entry[0] >> 3 == _QUATERNION_TAG]
        return lsm6_reading(self._chip.read(_GYRO, 6), quaternions[-1]) if quaternions else None
