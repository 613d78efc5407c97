"""Group reads and writes on a servo bus, each bounded in time."""

import functools
from collections import defaultdict
from collections.abc import Mapping, Sequence

from microduck_core.plant.types import NS_PER_S
from microduck_drivers.bus.backlog import Backlog
from microduck_drivers.bus.link import BusLink, receive_more, wire_s
from microduck_drivers.bus.packets import Answer, Packets
from microduck_drivers.bus.register import Register

_QUIET_S = 0.002  # longer than the gaps that USB leaves in a burst
_FAST_READ_TRIES = 3
_LONGER_S, _SHORTER_S, _LONGEST_LAG_S = 50e-6, 10e-6, 0.004


@functools.lru_cache(maxsize=32)  # the reads repeat
def _request(packets: Packets, block: Register, ids: tuple[int, ...]) -> tuple[bytes, int]:
    """Also the least number of bytes that answer it."""
    request = packets.sync_read(block.address, block.size, ids)
    return request, packets.reply_bytes(block.size, len(ids))


class _Lag:
    """What a read takes beyond its time on the wire.

    It grows and shrinks until five replies in six are whole when the wait for them ends.
    """

    seconds = 0.0

    def learn(self, was_whole: bool) -> None:
        step_s = -_SHORTER_S if was_whole else _LONGER_S
        self.seconds = min(max(self.seconds + step_s, 0.0), _LONGEST_LAG_S)


class ServoBus:
    def __init__(self, link: BusLink, packets: Packets, servo_ids: Sequence[int]) -> None:
        self.link, self.backlog = link, Backlog()
        # Who failed at the first try of the newest read, and who never answered it.
        self.stumbled: list[int] = []
        self.silent: list[int] = []
        self._plain = self._reading = packets
        self._servo_ids = list(servo_ids)
        self._marker_count = 0
        self._lags: defaultdict[Register, _Lag] = defaultdict(_Lag)

    @property
    def reads_fast(self) -> bool:
        return self._reading is not self._plain

    def try_fast_reads(self, block: Register, ids: Sequence[int], timeout_s: float) -> None:
        """Use fast sync read if every device answers it. One with old firmware spoils it."""
        self._reading = self._plain
        if (fast := self._plain.faster()) is None:
            return
        for _ in range(_FAST_READ_TRIES):
            if len(self._exchange(fast, block, ids, self._deadline_ns(timeout_s))) == len(ids):
                self._reading = fast
                return

    def read(self, block: Register, ids: Sequence[int], timeout_s: float) -> dict[int, Answer]:
        """Devices that give no valid reply are asked once more, if there is time.

        It takes longer than `timeout_s` only if this process is held up, which loses no reply.
        """
        deadline_ns = self._deadline_ns(timeout_s)
        request, expected = _request(self._reading, block, tuple(ids))
        # The read keeps this much of the timeout for itself, and a marker may have the rest.
        least_s = min(wire_s(len(request) + expected, self.link.baud) + _QUIET_S, timeout_s / 2)
        while self.backlog:
            if not self._drain(deadline_ns - round(least_s * NS_PER_S), expected):
                self.stumbled, self.silent = [], list(ids)
                return {}
        answers = self._exchange(self._reading, block, ids, deadline_ns, least_s)
        self.stumbled = self.silent = self._culprits(ids, answers)
        if self.stumbled:
            missing = [device_id for device_id in ids if device_id not in answers]
            needed_s = wire_s(self._plain.reply_bytes(block.size, len(missing) + 1), self.link.baud)
            if self._deadline_ns(needed_s) < deadline_ns:
                answers |= self._exchange(self._plain, block, missing, deadline_ns)
                self.silent = self._culprits(ids, answers)
        return answers

    def read_whoever_answers(
        self, block: Register, ids: Sequence[int], timeout_s: float
    ) -> dict[int, Answer]:
        """Also reads the devices that waited in vain for a silent one ahead of them."""
        answers = self.read(block, ids, timeout_s)
        if unheard := [each for each in ids if each not in answers and each not in self.silent]:
            answers |= self.read(block, unheard, timeout_s)
        return answers

    def write(self, address: int, rows: Mapping[int, bytes]) -> None:
        if rows:
            self.link.send(self._plain.sync_write(address, rows))
            self.backlog.note_write()

    def reboot(self, device_id: int) -> None:
        self.link.send(self._plain.reboot(device_id))
        self.link.receive(self._deadline_ns(_QUIET_S))  # leave the wire free for its answer

    def _deadline_ns(self, wait_s: float) -> int:
        return self.link.now_ns() + round(wait_s * NS_PER_S)

    def _culprits(self, ids: Sequence[int], answers: Mapping[int, Answer]) -> list[int]:
        if len(answers) == len(ids):
            return []
        missing = [device_id for device_id in ids if device_id not in answers]
        return missing[:1] if self._plain.answers_in_chain else missing

    def _drain(self, deadline_ns: int, stale_bytes: int) -> bool:
        """Wait for the answer to a marker, from any servo."""
        marker = self.backlog.marker_to_send()
        self._marker_count += 1
        ids = [each for each in self._servo_ids if each not in self.silent] or self._servo_ids
        marker_id = ids[self._marker_count % len(ids)]
        self.link.discard_input()
        self.link.send(self._plain.sync_read(marker.address, marker.size, [marker_id]))
        received = b""
        while not self._plain.answers(received, marker.size, 1):
            if not (more := receive_more(self.link, deadline_ns, len(received) > stale_bytes)):
                return False
            received += more
        self.backlog.note_marker_answered()
        return True

    def _exchange(
        self,
        packets: Packets,
        block: Register,
        ids: Sequence[int],
        deadline_ns: int,
        least_s: float = 0.0,  # that the answer is given, however late the request goes out
    ) -> dict[int, Answer]:
        link, (request, expected) = self.link, _request(packets, block, tuple(ids))
        link.discard_input()
        link.send(request)
        deadline_ns = max(deadline_ns, self._deadline_ns(least_s))
        # One sleep, in place of waking for every few bytes.
        on_the_wire, lag = len(request) + expected, self._lags[block]
        left_s = (deadline_ns - link.now_ns()) / NS_PER_S
        link.sleep(max(min(wire_s(on_the_wire, link.baud) + lag.seconds, left_s), 0))
        received, until_ns, more = b"", deadline_ns, link.receive(0)
        was_whole = len(more) >= expected
        while more := more or receive_more(link, until_ns, len(received) > on_the_wire):
            received, more = received + more, b""
            if len(received) >= expected:
                answers = packets.answers(received, block.size, len(ids))
                if list(answers) == ids:
                    if len(ids) > 1:  # one servo on a bench is read as fast as it answers
                        lag.learn(was_whole)
                    return answers
                if all(device_id in answers for device_id in ids):
                    return {device_id: answers[device_id] for device_id in ids}
            if len(received) >= expected - packets.reply_bytes(block.size, 1):
                until_ns = min(self._deadline_ns(_QUIET_S), deadline_ns)
        answers = packets.answers(received, block.size, len(ids))
        self.backlog.note((each for each in ids if each not in answers), block)
        return {device_id: answers[device_id] for device_id in ids if device_id in answers}
