"""Streaming the messages of one storage file, and going on past what is damaged."""

import contextlib
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

import zstandard
from mcap import records
from mcap.stream_reader import StreamReader, breakup_chunk
from rosbags.rosbag2 import Reader

from microduck_core.bags.writer import Topic

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"  # CDR starts with a zero
_LARGEST_RECORD_BYTES = 1 << 30
_LATCHED = re.compile(r"durability: (1|transient_local)\b")


class Entry(NamedTuple):
    topic: Topic
    time_ns: int
    data: bytes


def entries_in(path: Path, note_damage: Callable[[str], None]) -> Iterator[Entry]:
    read = _mcap_entries if ".mcap" in path.suffixes[-2:] else _sqlite_entries
    try:
        for entry in read(path, note_damage):
            if entry.data.startswith(_ZSTD_MAGIC):
                data = zstandard.ZstdDecompressor().decompressobj().decompress(entry.data)
                entry = entry._replace(data=data)
            yield entry
    except OSError:
        raise
    except Exception:  # mcap, zstandard, sqlite and struct each fail in their own ways
        note_damage(f"{path.name} is cut off or damaged")


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    with path.open("rb") as file:
        if path.suffix != ".zstd":
            yield file
        else:
            yield zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)


def _mcap_records(path: Path, note_damage: Callable[[str], None]) -> Iterator[records.McapRecord]:
    with _opened(path) as file:
        reader = StreamReader(file, emit_chunks=True, record_size_limit=_LARGEST_RECORD_BYTES)
        before = None
        for record in reader.records:
            # A message that was cut short looks whole, so each waits for the next record.
            if before is not None:
                yield before
            before = None if isinstance(record, records.Chunk) else record
            if isinstance(record, records.Chunk):
                try:
                    yield from breakup_chunk(record, validate_crc=True)
                except Exception:
                    note_damage(f"{path.name} is cut off or damaged")


def _mcap_entries(path: Path, note_damage: Callable[[str], None]) -> Iterator[Entry]:
    schemas: dict[int, records.Schema] = {}
    topics: dict[int, Topic] = {}
    for record in _mcap_records(path, note_damage):
        if isinstance(record, records.Message) and record.channel_id in topics:
            yield Entry(topics[record.channel_id], record.log_time, record.data)
        elif isinstance(record, records.Schema):
            schemas[record.id] = record
        elif isinstance(record, records.Channel) and (schema := schemas.get(record.schema_id)):
            latched = bool(_LATCHED.search(record.metadata.get("offered_qos_profiles", "")))
            definition = (schema.encoding, schema.data.decode(errors="replace"))
            topics[record.id] = Topic(record.topic, schema.name, latched, definition)


def _sqlite_entries(path: Path, _note_damage: Callable[[str], None]) -> Iterator[Entry]:
    with tempfile.TemporaryDirectory() as folder:
        # rosbags opens it as a URI, where a ? or a # in the user's path would be misread.
        plain = Path(folder) / "bag.db3"
        if path.suffix == ".zstd":
            with _opened(path) as packed, plain.open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
        else:
            plain.symlink_to(path.resolve())
        with Reader(plain) as reader:
            topics = {}
            for each in reader.connections:
                offers = getattr(each.ext, "offered_qos_profiles", ())
                latched = any(offer.durability.name == "TRANSIENT_LOCAL" for offer in offers)
                encoding = "ros2idl" if each.msgdef.format.name == "IDL" else "ros2msg"
                definition = (encoding, each.msgdef.data) if each.msgdef.data else None
                topics[each.id] = Topic(each.topic, each.msgtype, latched, definition)
            for connection, time_ns, data in reader.messages() if topics else ():
                yield Entry(topics[connection.id], time_ns, bytes(data))
