"""Register-level stand-ins for the IMU chips. Each gives data only once it is set up for it."""

import struct
from collections import deque

import numpy as np

from microduck_sim.virtual.imu_sensor import ImuSensor, int16_bytes


class VirtualChip:
    address: int

    def __init__(self, sensor: ImuSensor) -> None:
        self._sensor = sensor
        self._sampled_ns = 0
        self._reset()

    def transfer(self, write: bytes, read_size: int, now_ns: int) -> bytes:
        raise NotImplementedError

    def _reset(self) -> None:
        raise NotImplementedError

    def _new_samples(self, now_ns: int, period_ns: int) -> int:
        count = (now_ns - self._sampled_ns) // period_ns
        self._sampled_ns += count * period_ns
        return count


class VirtualLsm6dsv16x(VirtualChip):
    address = 0x6A

    def _reset(self) -> None:
        self._main, self._embedded = bytearray(256), bytearray(256)
        self._main[0x0F], self._main[0x12], self._embedded[0x5E] = 0x70, 0x44, 0x5B
        self._fifo: deque[bytes] = deque(maxlen=255)

    def transfer(self, write: bytes, read_size: int, now_ns: int) -> bytes:
        self._sample(now_ns)
        register, main = write[0] if write else 0, self._main
        bank = self._embedded if main[0x01] & 0x80 and register != 0x01 else main
        for address, value in enumerate(write[1 : 257 - register], register):
            bank[address] = value
        if main[0x12] & 1:
            self._reset()
        if main[0x0A] & 7 == 0:
            self._fifo.clear()
        main[0x1B] = len(self._fifo)
        if register == 0x78 and read_size:
            main[0x78:0x7F] = self._fifo.popleft() if self._fifo else bytes(7)
        return bytes(bank[register : register + read_size]).ljust(read_size, b"\0")

    def _sample(self, now_ns: int) -> None:
        main, embedded = self._main, self._embedded
        count = self._new_samples(now_ns, 8_333_333)
        if count and main[0x10] & 15 and main[0x11] & 15:
            motion = self._sensor.motion
            # The range's code doubles the full scale from 125 degrees a second.
            motion = motion._replace(gyro_rad_s=motion.gyro_rad_s * 4 / 2 ** (main[0x15] & 7))
            main[0x22:0x28], quaternion = motion.as_lsm6()
            if embedded[0x04] & embedded[0x44] & 2 and main[0x0A] & 7 == 6:
                self._fifo.extend([bytes([0x13 << 3]) + quaternion] * min(count, 255))


class VirtualBno085(VirtualChip):
    address = 0x4A

    def _reset(self) -> None:
        self._periods_us: dict[int, int] = {}
        # An advertisement, then "reset complete".
        self._outbox = deque([_shtp(0, bytes(272)), _shtp(1, b"\1")], maxlen=8)

    def transfer(self, write: bytes, read_size: int, now_ns: int) -> bytes:
        if write[2:3] == b"\1" and write[4:] == b"\1":
            self._reset()
        elif len(write) == 21 and (write[2], write[4]) == (2, 0xFD):
            self._periods_us[write[5]] = int.from_bytes(write[9:13], "little")
        period_us = min(self._periods_us.values(), default=0)
        if period_us and self._new_samples(now_ns, period_us * 1000):
            self._outbox.append(_shtp(3, self._reports()))
        packet = self._outbox[0] if self._outbox else b""
        if packet and read_size >= len(packet):
            self._outbox.popleft()
        return packet[:read_size].ljust(read_size, b"\0")

    def _reports(self) -> bytes:
        quaternion, gyro_rad_s = self._sensor.motion
        values = {0x02: gyro_rad_s * 512, 0x08: np.roll(quaternion, -1) * 16384}
        return b"\xfb\0\0\0\0" + b"".join(
            bytes([report, 0, 3, 0]) + int16_bytes(values[report])
            for report in self._periods_us
            if report in values
        )


def _shtp(channel: int, payload: bytes) -> bytes:
    return struct.pack("<HBB", len(payload) + 4, channel, 0) + payload


class VirtualBno055(VirtualChip):
    address = 0x28

    def _reset(self) -> None:
        self._registers = bytearray(256)
        self._registers[0x00], self._registers[0x3B], self._registers[0x41] = 0xA0, 0x80, 0x24
        self._unanswered = b""
        self._uart_requests = 0

    def transfer(self, write: bytes, read_size: int, now_ns: int) -> bytes:
        registers, register = self._registers, write[0] if write else 0
        for address, value in enumerate(write[1 : 257 - register], register):
            if address in (0x07, 0x3D) or (address > 0x3A and registers[0x3D] == 0):
                registers[address] = value
        if self._new_samples(now_ns, 10_000_000) and registers[0x3D] in (0x08, 0x0C):
            quaternion, gyro_rad_s = self._sensor.motion
            counts = gyro_rad_s * 900 if registers[0x3B] & 2 else np.degrees(gyro_rad_s) * 16
            registers[0x14:0x1A] = int16_bytes(counts)
            registers[0x20:0x28] = int16_bytes(quaternion * 16384)
        return bytes(registers[register : register + read_size]).ljust(read_size, b"\0")

    def answer_uart(self, received: bytes, now_ns: int) -> bytes:
        request = b"".join((self._unanswered + received).partition(b"\xaa")[1:])
        if len(request) < 4 or (request[1] == 0 and len(request) < 4 + request[3]):
            self._unanswered = request
            return b""
        self._unanswered = b""
        self._uart_requests += 1
        if self._uart_requests % 20 == 0:
            return b"\xee\x07"  # the overrun that the real one reports now and then
        if request[1] == 1:
            return bytes([0xBB, request[3]]) + self.transfer(request[2:3], request[3], now_ns)
        self.transfer(request[2:3] + request[4 : 4 + request[3]], 0, now_ns)
        return b"\xee\x01"


CHIPS: dict[str, type[VirtualChip]] = {
    "lsm6dsv16x": VirtualLsm6dsv16x,
    "bno085": VirtualBno085,
    "bno055": VirtualBno055,
    "bno055_uart": VirtualBno055,
}
