"""Patient work on one device at a time, and scanning."""

from microduck_core.errors import MicroduckError
from microduck_core.plant.types import NS_PER_S
from microduck_drivers.bus.backlog import Backlog
from microduck_drivers.bus.link import BusLink, receive_more, wire_s
from microduck_drivers.bus.register import Register
from microduck_drivers.bus.sdk_port import LATENCY_S, SdkPort
from microduck_drivers.servos.family import ServoFamily

PATIENT_TRIES = 8  # to outlast a short pause of the bus or the host
_STRAY_BYTES = 2  # that an adapter may add as it turns the line round


class NoAnswer(MicroduckError):
    def __init__(self, device_id: int, garbled: bool) -> None:
        super().__init__(
            f"id {device_id} {'answers with garbage' if garbled else 'does not answer'}. "
            "Check its cable, and run `microduck doctor`."
        )
        self.garbled = garbled


class Registers:
    def __init__(self, link: BusLink, family: ServoFamily, backlog: Backlog) -> None:
        self._link, self._family, self._backlog = link, family, backlog
        self._sdk = self._family.sdk()

    def read_bytes(self, device_id: int, register: Register, tries: int = PATIENT_TRIES) -> bytes:
        """Raises `NoAnswer`. The SDKs' reads take any reply from that id, whatever its length."""
        backlog = self._backlog
        while backlog.could_pass_for(device_id, register):
            self._ask(device_id, backlog.marker_to_send(), tries)
            backlog.note_marker_answered()
        if backlog.owes(device_id, register):  # the old reply may come, and leave this one owed
            backlog.note([device_id], register)
        return self._ask(device_id, register, tries)

    def read(self, device_id: int, register: Register, tries: int = PATIENT_TRIES) -> int:
        return register.decode(self.read_bytes(device_id, register, tries))

    def write(self, device_id: int, register: Register, value: int) -> None:
        """Read the value back to know that it arrived: after a new id or baud, no answer does."""
        data = list(register.encode(value))
        self._sdk.writeTxRx(SdkPort(self._link), device_id, register.address, len(data), data)
        self._backlog.note_write()

    def scan(self) -> dict[int, int]:
        """The model number of each id that answers at the link's baud rate."""
        return dict(sorted(self._family.scan(self._link).items()))

    def _ask(self, device_id: int, register: Register, tries: int) -> bytes:
        link, packets, size = self._link, self._family.packets, register.size
        request, garbled = packets.sync_read(register.address, size, [device_id]), True
        on_the_wire = len(request) + packets.reply_bytes(size, 1)
        wait_s = wire_s(on_the_wire, link.baud) + LATENCY_S
        most_bytes = on_the_wire + _STRAY_BYTES
        for _ in range(tries):
            link.discard_input()
            link.send(request)
            received, deadline_ns = b"", link.now_ns() + round(wait_s * NS_PER_S)
            while more := receive_more(link, deadline_ns, len(received) > most_bytes):
                received += more
                answer = packets.answers(received, size, 1).get(device_id)
                if answer is not None and not answer[0] & self._family.refusal_bits:
                    return answer[1]
            self._backlog.note([device_id], register)
            garbled &= len(received.replace(request, b"")) > _STRAY_BYTES  # less any echo
        raise NoAnswer(device_id, garbled)
