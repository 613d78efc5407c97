"""What the tick needs from a protocol."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Protocol

BROADCAST_ID = 0xFE
Answer = tuple[int, bytes]  # the status bits and the data


class Packets(Hashable, Protocol):
    # Whether a device waits for the one before it, so that one silent device silences the rest.
    answers_in_chain: bool

    def faster(self) -> "Packets | None":
        """A shorter form of the sync read, which older firmware may lack."""

    def sync_read(self, address: int, size: int, ids: Sequence[int]) -> bytes: ...

    def sync_write(self, address: int, rows: Mapping[int, bytes]) -> bytes: ...

    def reboot(self, device_id: int) -> bytes: ...

    def reply_bytes(self, size: int, count: int) -> int:
        """The least that `count` devices send in answer to a sync read."""

    def answers(self, received: bytes, size: int, count: int) -> dict[int, Answer]:
        """By id, the answers that are intact and hold exactly `size` bytes."""
