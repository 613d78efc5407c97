"""CEVA's BNO085 on I2C."""

import struct
from collections.abc import Callable

from microduck_drivers.imu.i2c import I2cChip
from microduck_drivers.imu.reading import ChipReading

_EXECUTABLE, _CONTROL, _REPORTS = 1, 2, 3
_SET_FEATURE, _GYRO, _GAME_ROTATION = 0xFD, 0x02, 0x08
_REPORT_SIZES = {0xFB: 5, 0xFA: 5, _GYRO: 10, _GAME_ROTATION: 12}
_PERIOD_US = 10_000
_MAX_PACKETS = 16
_MAX_PACKET_BYTES = 512


class Bno085:
    def __init__(self, chip: I2cChip, sleep: Callable[[float], None]) -> None:
        self._chip, self._sleep = chip, sleep
        self._newest: dict[int, tuple[int, ...]] = {}

    def start(self) -> None:
        self._send(_EXECUTABLE, 0, b"\1")  # reset
        self._sleep(0.5)
        self.read()  # it announces itself before it listens
        self._newest = {}
        for sequence, report in enumerate((_GYRO, _GAME_ROTATION)):
            self._send(
                _CONTROL, sequence, struct.pack("<BB3xI8x", _SET_FEATURE, report, _PERIOD_US)
            )

    def read(self) -> ChipReading | None:
        for _ in range(_MAX_PACKETS):
            length = int.from_bytes(self._chip.transfer(b"", 4)[:2], "little") & 0x7FFF
            if not 4 < length <= _MAX_PACKET_BYTES:
                break
            packet = self._chip.transfer(b"", length)  # each read repeats the header
            if packet[2] == _REPORTS:
                self._take_reports(packet[4:])
        if len(self._newest) < 2:
            return None
        gyro, (x, y, z, w) = self._newest.pop(_GYRO), self._newest.pop(_GAME_ROTATION)
        return ChipReading(
            tuple(part / 16384 for part in (w, x, y, z)), tuple(part / 512 for part in gyro)
        )

    def _take_reports(self, data: bytes) -> None:
        while data and (size := _REPORT_SIZES.get(data[0], 0)) and size <= len(data):
            if data[0] in (_GYRO, _GAME_ROTATION):
                self._newest[data[0]] = struct.unpack(f"<{size // 2 - 2}h", data[4:size])
            data = data[size:]

    def _send(self, channel: int, sequence: int, payload: bytes) -> None:
        self._chip.transfer(struct.pack("<HBB", len(payload) + 4, channel, sequence) + payload, 0)
