"""Dynamixel Protocol 2.0, from the devices' side."""

import re
from collections.abc import Iterator, Sequence

from microduck_sim.virtual.device import Burst, VirtualDevice, write_rows

_START = bytes([255, 255, 253, 0])
_EVERYONE = 254
_LONGEST = 1024
_UNKNOWN_INSTRUCTION, _BAD_CRC, _ACCESS = 2, 3, 7
_FAST_READ_FIRMWARE = 46


def _crc(data: bytes, remainder: int = 0) -> int:
    """Division by x^16 + x^15 + x^2 + 1, which for this polynomial needs only a byte's parity."""
    for byte in data:
        top = remainder >> 8 ^ byte
        odd = 0x8003 * (top.bit_count() & 1)
        remainder = (remainder & 255) << 8 ^ top << 2 ^ top << 1 ^ odd
    return remainder


def _word(value: int) -> bytes:
    return bytes([value & 255, value >> 8])


def _number(data: bytes) -> int:
    return int.from_bytes(data, "little")


def _status(device: VirtualDevice, error: int, data: bytes = b"") -> Burst:
    body = re.sub(b"(?<=\xff\xff\xfd)", b"\xfd", bytes([0x55, device.status | error]) + data)
    packet = _START + bytes([device.id]) + _word(len(body) + 2) + body
    return Burst(device, device.return_delay_s, packet + _word(_crc(packet)))


def _reading(device: VirtualDevice, address: int, size: int) -> Burst:
    if address + size > len(device.memory):
        return _status(device, _ACCESS)
    return _status(device, 0, bytes(device.memory[address : address + size]))


class Protocol2:
    answers_in_chain = True

    def __init__(self) -> None:
        self.heard = b""

    def packets(self, received: bytes) -> Iterator[bytes]:
        self.heard += received
        while (start := self.heard.find(_START)) >= 0 and len(self.heard) >= start + 7:
            length = _number(self.heard[start + 5 : start + 7])
            if not 3 <= length <= _LONGEST:
                self.heard = self.heard[start + 1 :]
            elif len(self.heard) < (end := start + 7 + length):
                return
            else:
                packet, self.heard = self.heard[start:end], self.heard[end:]
                yield packet
        self.heard = self.heard[-6:]

    def obey(
        self, packet: bytes, devices: Sequence[VirtualDevice], now_ns: int
    ) -> list[list[Burst]]:
        """Each inner list is one turn on the wire: more than one burst in it is a collision."""
        target = packet[4]
        addressed = [device for device in devices if target in (device.id, _EVERYONE)]
        if _word(_crc(packet[:-2])) != packet[-2:]:
            return [[_status(device, _BAD_CRC) for device in addressed if target != _EVERYONE]]
        for device in devices:
            device.hear(now_ns)
        body = re.sub(b"(?<=\xff\xff\xfd)\xfd", b"", packet[7:-2])
        code, parameters = body[0], body[1:]
        address, size, rest = _number(parameters[:2]), _number(parameters[2:4]), parameters[4:]
        if target == _EVERYONE and code == 0x01:
            ids = bytes(sorted({device.id for device in devices}))
            return [[self._do(d, code, b"", now_ns) for d in turn] for turn in _chain(devices, ids)]
        if target == _EVERYONE and code == 0x82:
            return [[_reading(d, address, size) for d in turn] for turn in _chain(devices, rest)]
        if target == _EVERYONE and code == 0x8A:
            return self._fast_read(devices, address, size, rest)
        if target == _EVERYONE and code == 0x83:
            write_rows(devices, address, size, rest)
            return []
        replies = [self._do(device, code, parameters, now_ns) for device in addressed]
        return [] if target == _EVERYONE else [replies]

    def _do(self, device: VirtualDevice, code: int, parameters: bytes, now_ns: int) -> Burst:
        if code == 0x01:
            return _status(device, 0, bytes(device.memory[:2] + device.memory[6:7]))
        if code == 0x02:
            return _reading(device, _number(parameters[:2]), _number(parameters[2:4]))
        if code == 0x03:
            as_before = _status(device, 0)  # under the id that it was addressed by
            error = device.write(_number(parameters[:2]), parameters[2:])
            return _status(device, error) if error else as_before
        if code == 0x08:
            reply = _status(device, 0)
            device.reboot(now_ns)
            return reply
        return _status(device, _UNKNOWN_INSTRUCTION)

    def _fast_read(
        self, devices: Sequence[VirtualDevice], address: int, size: int, ids: bytes
    ) -> list[list[Burst]]:
        if address + size > 256 or len(ids) > 253:
            return []
        able = [device for device in devices if device.memory[6] >= _FAST_READ_FIRMWARE]
        lead = _START + bytes([_EVERYONE]) + _word(1 + len(ids) * (size + 4)) + b"\x55"
        turns, remainder = [], 0
        for turn in _chain(able, ids):
            bursts = []
            for device in turn:
                data = device.memory[address : address + size]
                part = lead + bytes([device.status, device.id]) + data
                pause_s = device.return_delay_s if lead else 0.0
                bursts.append(Burst(device, pause_s, part + _word(_crc(part, remainder))))
            turns.append(bursts)
            lead, remainder = b"", _crc(bursts[0].data, remainder)
        return turns


def _chain(devices: Sequence[VirtualDevice], ids: bytes) -> Iterator[list[VirtualDevice]]:
    """Each device waits to hear the one before it, so a silent one ends the round."""
    by_id: dict[int, list[VirtualDevice]] = {}
    for device in devices:
        by_id.setdefault(device.id, []).append(device)
    for device_id in ids:
        if device_id not in by_id:
            return
        yield by_id[device_id]
