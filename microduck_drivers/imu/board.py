"""The IMU board that answers on the servo bus."""

from microduck_core.config.wiring import Imu
from microduck_drivers.imu.reading import NOT_FUSING, ChipReading, lsm6_reading

_STATUS_BYTE = 13  # only the longer block of a Feetech bus has it


def board_reading(block: bytes, imu: Imu) -> ChipReading:
    if len(block) > _STATUS_BYTE:
        status = block[_STATUS_BYTE]
        if not (status & 1 if imu.board == "kit" else status & 7 == 0):
            return NOT_FUSING
    return lsm6_reading(block[:6], block[6:12])
