"""The servo families that the virtual bus can stand in for."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from microduck_sim.virtual.device import Burst, VirtualDevice, VirtualServo
from microduck_sim.virtual.feetech_protocol import FeetechProtocol
from microduck_sim.virtual.feetech_servo import FeetechServo
from microduck_sim.virtual.protocol2 import Protocol2
from microduck_sim.virtual.xl330 import Xl330


class WireProtocol(Protocol):
    answers_in_chain: bool  # a device waits to hear the one before it
    heard: bytes  # the start of a packet

    def packets(self, received: bytes) -> Iterator[bytes]: ...

    def obey(
        self, packet: bytes, devices: Sequence[VirtualDevice], now_ns: int
    ) -> list[list[Burst]]: ...


class VirtualFamily(NamedTuple):
    protocol: Callable[[], WireProtocol]
    servo: Callable[[str], VirtualServo]  # from the model's name
    imu_address: int  # where an IMU board on this bus keeps its readings
    imu_boards: Mapping[str, Mapping[int, bytes]]  # by `imu.board`, its other bytes


_AS_AN_XL330 = {0: b"\xb0\x04", 6: b"\x34"}  # model and firmware

FAMILIES = {
    "dynamixel": VirtualFamily(
        Protocol2, lambda _model: Xl330(), 124, {"kit": _AS_AN_XL330, "ft6": _AS_AN_XL330}
    ),
    "feetech": VirtualFamily(
        FeetechProtocol,
        FeetechServo,
        56,
        {"kit": {3: b"\x49\x4d", 69: b"\x81"}, "ft6": {0: b"\x06\0\0\0\xf2"}},
    ),
}
