"""Dynamixel Protocol 2.0, for the tick."""

import struct
from collections.abc import Mapping, Sequence

from fastcrc.crc16 import umts as crc  # Protocol 2.0's checksum is CRC-16/UMTS

from microduck_drivers.bus.packets import BROADCAST_ID, Answer

_HEADER = b"\xff\xff\xfd\x00"
_BARE, _STUFFED = b"\xff\xff\xfd", b"\xff\xff\xfd\xfd"
_REBOOT, _STATUS, _SYNC_READ, _SYNC_WRITE, _FAST_SYNC_READ = 0x08, 0x55, 0x82, 0x83, 0x8A
# Bit 7 is an alert, which every healthy servo raises on a 2S pack.
ERROR_NUMBER = 0x7F


def _packet(device_id: int, instruction: int, parameters: bytes = b"") -> bytes:
    body = (bytes([instruction]) + parameters).replace(_BARE, _STUFFED)
    packet = _HEADER + struct.pack("<BH", device_id, len(body) + 2) + body
    return packet + crc(packet).to_bytes(2, "little")


class DynamixelPackets:
    answers_in_chain = True
    _read_instruction = _SYNC_READ

    def faster(self) -> "FastDynamixelPackets":
        return FastDynamixelPackets()

    def sync_read(self, address: int, size: int, ids: Sequence[int]) -> bytes:
        parameters = struct.pack("<HH", address, size) + bytes(ids)
        return _packet(BROADCAST_ID, self._read_instruction, parameters)

    def sync_write(self, address: int, rows: Mapping[int, bytes]) -> bytes:
        size = len(next(iter(rows.values())))
        data = b"".join([b"%c%b" % pair for pair in rows.items()])
        return _packet(BROADCAST_ID, _SYNC_WRITE, struct.pack("<HH", address, size) + data)

    def reboot(self, device_id: int) -> bytes:
        return _packet(device_id, _REBOOT)

    def reply_bytes(self, size: int, count: int) -> int:
        return count * (size + 11)

    def answers(self, received: bytes, size: int, count: int) -> dict[int, Answer]:
        found, start = {}, received.find(_HEADER)
        while start >= 0:
            length = int.from_bytes(received[start + 5 : start + 7], "little")
            end = start + 7 + length
            if size + 4 <= length <= 2 * size + 8 and end <= len(received):
                body = received[start + 7 : end - 2].replace(_STUFFED, _BARE)
                intact = (
                    crc(received[start : end - 2]) == received[end - 2] | received[end - 1] << 8
                )
                if intact and body[0] == _STATUS and len(body) == size + 2:
                    found[received[start + 4]] = body[1], body[2:]
            start = received.find(_HEADER, start + 4)
        return found


class FastDynamixelPackets(DynamixelPackets):
    """Every device adds its part to one reply, which is not stuffed."""

    _read_instruction = _FAST_SYNC_READ

    def reply_bytes(self, size: int, count: int) -> int:
        return 8 + count * (size + 4)

    def answers(self, received: bytes, size: int, count: int) -> dict[int, Answer]:
        header = _HEADER + struct.pack("<BHB", BROADCAST_ID, 1 + count * (size + 4), _STATUS)
        found: dict[int, Answer] = {}
        if (summed_to := received.find(header)) < 0:
            return found
        running, start, step = 0, summed_to + len(header), size + 4
        # Each part is checked, since later devices may sum over the damage as they heard it.
        for check in range(start + size + 2, min(len(received), start + count * step) - 1, step):
            running, summed_to = crc(received[summed_to:check], running), check
            if running != received[check] | received[check + 1] << 8:
                break
            data = check - size
            found[received[data - 1]] = received[data - 2], received[data:check]
        return found
