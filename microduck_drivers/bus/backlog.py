"""Replies that were asked for and have not come. None says which register it holds."""

from collections.abc import Iterable

from microduck_drivers.bus.register import Register

# No other read has these sizes. Two are enough, for replies keep their order on the wire: once
# one kind has been answered, no earlier marker of the other kind is on its way.
_MARKERS = (Register(0, 5), Register(0, 7))
_OUTDATED = -1


class Backlog:
    """Tracks unanswered reads, because a late reply would pass for the answer to a new read.

    A marker is a read of an unusual size. Replies keep their order, so its answer shows that no
    older reply is still to come.
    """

    def __init__(self) -> None:
        self._marker, self._next_marker = _MARKERS
        self._owed: set[tuple[int, Register]] = set()
        # For each kind of marker, the unanswered reads that were sent after it first went out.
        self._since_marker: set[tuple[int, Register]] | None = None

    def __bool__(self) -> bool:
        return bool(self._owed)

    def note(self, ids: Iterable[int], block: Register) -> None:
        if block not in _MARKERS:
            asked = {(device_id, block) for device_id in ids}
            self._owed |= asked
            if self._since_marker is not None:
                self._since_marker |= asked

    def note_write(self) -> None:
        """After a write, a late reply is stale even if it is for the register being read."""
        self._owed = self._owed and _outdated(self._owed)
        self._since_marker = self._since_marker and _outdated(self._since_marker)

    def marker_to_send(self) -> Register:
        self._since_marker = self._since_marker or set()
        return self._marker

    def note_marker_answered(self) -> None:
        self._owed, self._since_marker = self._since_marker or set(), None
        self._marker, self._next_marker = self._next_marker, self._marker

    def owes(self, device_id: int, block: Register) -> bool:
        return (device_id, block) in self._owed

    def could_pass_for(self, device_id: int, block: Register) -> bool:
        return any(
            each == device_id and owed.size == block.size and owed.address != block.address
            for each, owed in self._owed
        )


def _outdated(owed: set[tuple[int, Register]]) -> set[tuple[int, Register]]:
    return {(device_id, block._replace(address=_OUTDATED)) for device_id, block in owed}
