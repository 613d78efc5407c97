"""What every device on the virtual bus has: a control table, and ways to answer badly."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


@dataclass
class ReplyFaults:
    """Each share is the part of the replies that suffer."""

    drop_share: float = 0.0
    short_share: float = 0.0
    corrupt_share: float = 0.0
    late_share: float = 0.0
    late_s: float = 0.0
    deaf: bool = False

    def spoil(self, reply: bytes, rng: np.random.Generator) -> tuple[bytes, float]:
        """The reply as the host gets it, and how late."""
        if self.drop_share and rng.random() < self.drop_share:
            return b"", 0.0
        if self.corrupt_share and rng.random() < self.corrupt_share:
            at = int(rng.integers(len(reply)))
            reply = reply[:at] + bytes([reply[at] ^ int(rng.integers(1, 256))]) + reply[at + 1 :]
        if self.short_share and rng.random() < self.short_share:
            reply = reply[: rng.integers(1, len(reply))]
        return reply, self.late_s if self.late_share and rng.random() < self.late_share else 0.0


class Burst(NamedTuple):
    """What one device puts on the wire, after a pause."""

    device: "VirtualDevice"
    pause_s: float
    data: bytes


class Sensed(NamedTuple):
    """At a servo's shaft, in the servo's own direction."""

    encoder: int
    speed_rad_s: float
    current_a: float
    supply_v: float
    temperature_c: float
    duty: float = 0.0  # the share of the supply that is across the motor, with its sign


class VirtualDevice:
    def __init__(self) -> None:
        self.memory = bytearray(256)
        self.faults = ReplyFaults()
        self.asleep_until_ns = self.sync_writes = 0

    @property
    def id(self) -> int:
        raise NotImplementedError

    @property
    def baud(self) -> int:
        raise NotImplementedError

    @property
    def second_id(self) -> int | None:
        """It obeys writes to this id too."""
        return None

    @property
    def return_delay_s(self) -> float:
        return 0.0

    @property
    def status(self) -> int:
        """The bits that go into every reply."""
        return 0

    def get(self, address: int, size: int = 1, signed: bool = False) -> int:
        return int.from_bytes(self.memory[address : address + size], "little", signed=signed)

    def put(self, address: int, value: int, size: int = 1) -> None:
        self.memory[address : address + size] = (value % 256**size).to_bytes(size, "little")

    def set_register(self, address: int, data: bytes) -> None:
        """Set it directly, ignoring locks and read-only registers."""
        self.memory[address : address + len(data)] = data

    def hear(self, now_ns: int) -> None:
        """A sound packet went by, for any id."""

    def write(self, address: int, data: bytes) -> int:
        """Return the Protocol 2.0 error number. Feetech has none."""
        return 7

    def reboot(self, now_ns: int) -> None:
        pass


def write_rows(devices: Sequence[VirtualDevice], address: int, size: int, rows: bytes) -> None:
    """A sync write, where each row is an id and `size` bytes."""
    for at in range(0, len(rows) - size, size + 1):
        for device in devices:
            if rows[at] in (device.id, device.second_id):
                device.write(address, rows[at + 1 : at + 1 + size])
                device.sync_writes += 1


class VirtualServo(VirtualDevice):
    def __init__(self) -> None:
        super().__init__()
        self.turns = 0  # counted while it is turned by hand

    @property
    def drive(self) -> tuple[bool, int, int]:
        """Whether the motor is driven, its P gain, and its goal as an encoder count."""
        raise NotImplementedError

    @property
    def max_duty(self) -> float:
        return 1.0

    def sense(self, sensed: Sensed, now_ns: int) -> None:
        raise NotImplementedError

    def factory_reset(self) -> None:
        raise NotImplementedError

    def prepare(self, device_id: int, baud: int, offset: int) -> None:
        """Set the EEPROM as the builder of a robot would have."""
        raise NotImplementedError

    def encoder_at(self, count: int, offset: int) -> int:
        """The encoder's count where a servo with this offset reports `count`."""
        raise NotImplementedError

    def latch_overload(self) -> None:
        raise NotImplementedError
