"""The bytes of a black box, which are the same live in memory and saved in a file.

A line of JSON describes the tables. Each table is a count of the rows ever written, then a ring.
A saved file ends with a CRC-32 of all that.
"""

import json
import math
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from microduck_core.errors import InputError
from microduck_core.system.documents import Document, without_format_version

FORMAT_VERSION = 1
MAX_BYTES = 64_000_000
_MAGIC = b"microduck black box\n"
_ALIGNMENT = 8

Rows = NDArray[Any]


class Table(NamedTuple):
    name: str
    length: int
    fields: Sequence[tuple[str, str, int]]  # name, numpy type, and width; 0 is a scalar

    @property
    def row_type(self) -> np.dtype[Any]:
        return np.dtype(
            [(name, kind, (width,) if width else ()) for name, kind, width in self.fields]
        )

    @property
    def size(self) -> int:
        return _aligned(_ALIGNMENT + self.length * self.row_type.itemsize)


# One row, written in place: where the loop is now.
NOW = Table("now", 1, [("stage", "<i8", 0), ("stamp_ns", "<i8", 0), ("wall_ns", "<i8", 0)])
# One row, written in place: the kinds of plant that the loop has been joined to.
PLANTS = Table("plants", 1, [("simulated", "?", 0), ("real", "?", 0)])
EVENTS = Table(
    "events",
    128,
    [("stamp_ns", "<i8", 0), ("wall_ns", "<i8", 0), ("trip", "?", 0), ("text", "S303", 0)],
)


class Ring:
    def __init__(self, table: Table, memory: Any, offset: int) -> None:
        self.slots: Rows = np.ndarray(table.length, table.row_type, memory, offset + _ALIGNMENT)
        self._count = memoryview(memory)[offset : offset + _ALIGNMENT].cast("q")

    def append(self, row: tuple[Any, ...]) -> None:
        count = self._count[0]
        self.slots[count % len(self.slots)] = row
        self._count[0] = count + 1

    def rows(self) -> Rows:
        """Oldest first, and without the slot that a kill may have left half written."""
        count, length = self._count[0], len(self.slots)
        return self.slots.take(np.arange(max(count - length + 1, 0), count) % length)


def heading(facts: Document, tables: Sequence[Table]) -> bytes:
    text = (
        _MAGIC + json.dumps({"format_version": FORMAT_VERSION, **facts, "tables": tables}).encode()
    )
    return text.ljust(_aligned(len(text) + 1) - 1) + b"\n"


def seal(content: bytes | bytearray) -> bytes:
    return zlib.crc32(content).to_bytes(4, "little")


class BlackBox:
    def __init__(self, memory: Any) -> None:
        """Raises ValueError, TypeError or KeyError for bytes that are no black box."""
        if memory[: len(_MAGIC)] != _MAGIC:
            raise ValueError("it does not begin as one")
        self.memory, offset = memory, memory.find(b"\n", len(_MAGIC)) + 1
        described = dict(json.loads(memory[len(_MAGIC) : offset]))
        self.facts = without_format_version(described, "this black box", FORMAT_VERSION)
        self.rings: dict[str, Ring] = {}
        for table in (Table(*each) for each in self.facts.pop("tables")):
            if table.row_type.hasobject:
                raise ValueError("a table holds more than numbers and text")
            self.rings[table.name] = Ring(table, memory, offset)
            offset += table.size
        if len(memory) != offset and memory[offset:] != seal(memory[:offset]):
            raise ValueError("its checksum is wrong")
        self.role: str = self.facts["role"]
        self.duck: str = self.facts["duck"]
        self.now: Rows = self.rings["now"].slots
        self.events, self.ticks = self.rings["events"], self.rings["ticks"]

    @property
    def stage(self) -> str:
        return str(self.facts["stages"][self.now["stage"][0]])

    @property
    def is_simulated(self) -> bool:
        """A box that does not say may be a real duck's."""
        return "plants" in self.rings and self.rings["plants"].slots[0].item() == (True, False)

    def add_event(self, stamp_ns: int, wall_ns: int, text: str, trip: bool) -> None:
        self.events.append((stamp_ns, wall_ns, trip, text.encode(errors="replace")))


def read_box(path: Path) -> BlackBox:
    try:
        with path.open("rb") as file:
            return BlackBox(bytearray(file.read(MAX_BYTES)))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}. Check the path.") from error
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(
            f"{path} is not a whole black box ({error}). `microduck blackbox --list` shows them."
        ) from error


def _aligned(size: int) -> int:
    return math.ceil(size / _ALIGNMENT) * _ALIGNMENT
