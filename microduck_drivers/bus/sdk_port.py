"""Lets the vendors' SDKs use our link."""

from microduck_core.plant.types import NS_PER_S
from microduck_drivers.bus.link import BusLink, receive_more, wire_s

LATENCY_S = 0.025  # covers a USB adapter whose latency timer is still at 16 ms
_NOISE_BYTES = 4096  # more than the answers of a whole scan


class SdkPort:
    """Our link in the shape of the SDKs' PortHandler, which spins and keeps stale input."""

    def __init__(self, link: BusLink) -> None:
        self.is_using = False
        self._link = link
        self._waiting = self._sent = b""
        self._deadline_ns = self._heard_bytes = 0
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
            more = receive_more(self._link, self._deadline_ns, self._heard_bytes > _NOISE_BYTES)
            self._timed_out = not more
            self._heard_bytes += len(more)
            self._waiting += more
            if self._sent and self._waiting.startswith(self._sent):
                self._waiting, self._sent = self._waiting[len(self._sent) :], b""
        data, self._waiting = self._waiting[:length], self._waiting[length:]
        return data

    def setPacketTimeout(self, length: int) -> None:
        wait_s = wire_s(len(self._sent) + length, self._link.baud) + LATENCY_S
        self.setPacketTimeoutMillis(wait_s * 1000)

    def setPacketTimeoutMillis(self, wait_ms: float) -> None:
        self._deadline_ns = self._link.now_ns() + round(wait_ms / 1000 * NS_PER_S)
        self._timed_out, self._heard_bytes = False, 0

    def isPacketTimeout(self) -> bool:
        return self._timed_out and not self._waiting
