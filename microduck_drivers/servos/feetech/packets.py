"""Feetech's serial protocol, for the tick."""

from collections.abc import Mapping, Sequence

from microduck_drivers.bus.packets import BROADCAST_ID, Answer

_HEADER = b"\xff\xff"
_REBOOT, _SYNC_READ, _SYNC_WRITE = 0x08, 0x82, 0x83


def _packet(device_id: int, instruction: int, parameters: bytes = b"") -> bytes:
    body = bytes([device_id, len(parameters) + 2, instruction]) + parameters
    return _HEADER + body + bytes([~sum(body) & 0xFF])


def _runs_into_the_next(received: bytes, start: int, after: int) -> bool:
    """A frame that was cut short, run together with the next, passes the sum one time in 256.

    The next frame then starts inside it. A stray byte behind a whole frame does no harm.
    """
    if _HEADER.startswith(received[after : after + 2]):
        return False
    length = received[start + 3 : start + 4]
    return any(
        received[at : at + 2] == _HEADER and length.startswith(received[at + 3 : at + 4])
        for at in range(start + 2, after)
    )


class FeetechPackets:
    answers_in_chain = False

    def faster(self) -> None:
        return None

    def sync_read(self, address: int, size: int, ids: Sequence[int]) -> bytes:
        return _packet(BROADCAST_ID, _SYNC_READ, bytes([address, size, *ids]))

    def sync_write(self, address: int, rows: Mapping[int, bytes]) -> bytes:
        size = len(next(iter(rows.values())))
        data = b"".join([b"%c%b" % pair for pair in rows.items()])
        return _packet(BROADCAST_ID, _SYNC_WRITE, bytes([address, size]) + data)

    def reboot(self, device_id: int) -> bytes:
        return _packet(device_id, _REBOOT)

    def reply_bytes(self, size: int, count: int) -> int:
        return count * (size + 6)

    def answers(self, received: bytes, size: int, count: int) -> dict[int, Answer]:
        found, start = {}, received.find(_HEADER)
        while 0 <= start <= len(received) - size - 6:
            frame = received[start + 2 : start + size + 6]
            after = start + size + 6
            sound = frame[0] < BROADCAST_ID and frame[1] == size + 2 and sum(frame) & 0xFF == 0xFF
            if sound and not _runs_into_the_next(received, start, after):
                found[frame[0]] = frame[2], frame[3:-1]
                start = received.find(_HEADER, after)
            else:
                start = received.find(_HEADER, start + 1)
        return found
