"""Work on one device at a time, and scanning, through the vendors' SDKs."""

from typing import Any

import dynamixel_sdk
import scservo_sdk

from microduck_core.errors import InputError, MicroduckError
from microduck_core.plant.types import NS_PER_S
from microduck_drivers.dynamixel.packets import ERROR_NUMBER
from microduck_drivers.link import BusLink, wire_s
from microduck_drivers.tables import TABLES, Register

_TRIES = 3
_LATENCY_S = 0.025  # covers a USB adapter whose latency timer is still at 16 ms
_SCAN_GROUP = 32
_FEETECH_IDS = range(253)


class NoAnswer(MicroduckError):
    def __init__(self, device_id: int, garbled: bool) -> None:
        super().__init__(
            f"id {device_id} {'answers with garbage' if garbled else 'does not answer'}. "
            "Check its cable, and run `microduck doctor`."
        )
        self.garbled = garbled


class _SdkPort:
    """Our link in the shape of the SDKs' PortHandler, which spins and keeps stale input."""

    def __init__(self, link: BusLink) -> None:
        self.is_using = self.heard_something = False
        self._link = link
        self._waiting = self._sent = b""
        self._deadline_ns = 0
        self._timed_out = False

    def getBaudRate(self) -> int:
        return self._link.baud

    def clearPort(self) -> None:
        self._waiting = b""
        self._link.discard_input()

    def writePort(self, packet: list[int]) -> int:
        self._sent = bytes(packet)
        self._link.send(self._sent)
        return len(packet)

    def readPort(self, length: int) -> bytes:
        # Some adapters echo the request, which Feetech's SDK would take for the answer.
        while not self._timed_out and (
            len(self._waiting) < length or (self._sent and self._sent.startswith(self._waiting))
        ):
            more = self._link.receive(self._deadline_ns)
            self._timed_out = not more or self._link.now_ns() > self._deadline_ns
            self._waiting += more
            if self._sent and self._waiting.startswith(self._sent):
                self._waiting, self._sent = self._waiting[len(self._sent) :], b""
        data, self._waiting = self._waiting[:length], self._waiting[length:]
        self.heard_something |= bool(data)
        return data

    def setPacketTimeout(self, length: int) -> None:
        wait_s = wire_s(len(self._sent) + length, self._link.baud) + _LATENCY_S
        self.setPacketTimeoutMillis(wait_s * 1000)

    def setPacketTimeoutMillis(self, wait_ms: float) -> None:
        self._deadline_ns = self._link.now_ns() + round(wait_ms / 1000 * NS_PER_S)
        self._timed_out = False

    def isPacketTimeout(self) -> bool:
        return self._timed_out and not self._waiting


class Registers:
    def __init__(self, link: BusLink, is_feetech: bool) -> None:
        self._link, self._is_feetech = link, is_feetech
        if is_feetech and not hasattr(scservo_sdk, "PacketHandler"):
            raise InputError(
                "ftservo-python-sdk has overwritten the files of feetech-servo-sdk. Run `pip "
                "uninstall ftservo-python-sdk`, then `pip install --force-reinstall "
                "feetech-servo-sdk`."
            )
        # Feetech's argument is a byte order, not a protocol version.
        self._sdk: Any = (
            scservo_sdk.PacketHandler(0) if is_feetech else dynamixel_sdk.PacketHandler(2.0)
        )

    def read_bytes(self, device_id: int, register: Register, tries: int = _TRIES) -> bytes:
        """Raises `NoAnswer`. It never returns the zero that the SDKs give for a failure."""
        garbled = False
        for _ in range(tries):
            port = _SdkPort(self._link)
            data, result, status = self._sdk.readTxRx(port, device_id, *register[:2])
            refused = not self._is_feetech and status & ERROR_NUMBER
            if result == scservo_sdk.COMM_SUCCESS and len(data) == register.size and not refused:
                return bytes(data)
            garbled |= port.heard_something
        raise NoAnswer(device_id, garbled)

    def read(self, device_id: int, register: Register, tries: int = _TRIES) -> int:
        return register.decode(self.read_bytes(device_id, register, tries))

    def write(self, device_id: int, register: Register, value: int) -> None:
        """Read the value back to know that it arrived: after a new id or baud, no answer does."""
        data = list(register.encode(value))
        self._sdk.writeTxRx(_SdkPort(self._link), device_id, register.address, len(data), data)

    def scan(self) -> dict[int, int]:
        """The model number of each id that answers at the link's baud rate."""
        if not self._is_feetech:
            found, _ = self._sdk.broadcastPing(_SdkPort(self._link))
            return {device_id: model for device_id, (model, _firmware) in sorted(found.items())}
        # Feetech has no broadcast ping, but every id in a sync read has a slot of its own.
        model, models = TABLES["hd1910"].model, {}
        for first in _FEETECH_IDS[::_SCAN_GROUP]:
            ids, port = list(_FEETECH_IDS[first : first + _SCAN_GROUP]), _SdkPort(self._link)
            self._sdk.syncReadTx(port, model.address, model.size, ids, len(ids))
            port.setPacketTimeout(24 * len(ids))
            while not port.isPacketTimeout():
                packet, result = self._sdk.rxPacket(port)
                if result == scservo_sdk.COMM_SUCCESS and len(packet) == 6 + model.size:
                    models[packet[2]] = model.decode(bytes(packet[5:7]))
        return dict(sorted(models.items()))
