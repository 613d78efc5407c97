"""Writing a rosbag2 MCAP bag that is readable up to its last flush, however the writer ends."""

import contextlib
import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from mcap.writer import Writer

from microduck_core.bags.files import METADATA_NAME, require_free
from microduck_core.bags.messages import typestore
from microduck_core.errors import InputError
from microduck_core.plant.types import NS_PER_S
from microduck_core.system.files import write_whole

FORMAT_VERSION = 1
_FLUSH_EVERY_NS = 400_000_000
_FILE_LASTS_NS = 900 * NS_PER_S  # a file's index stays in memory until it ends
_NEVER = {"sec": 9223372036, "nsec": 854775807}


class Topic(NamedTuple):
    name: str
    type: str
    latched: bool = False
    definition: tuple[str, str] | None = None  # encoding and text, if it is not a standard type


@dataclass
class _File:
    path: Path
    first_ns: int = 0
    last_ns: int = 0
    count: int = 0


class BagWriter:
    """Its methods raise OSError when the disk refuses."""

    def __init__(self, folder: Path, syncs: bool = False) -> None:
        require_free(folder)
        self.folder, self._syncs = folder, syncs
        self._files: list[_File] = []
        self._counts: Counter[Topic] = Counter()
        self._latched: dict[Topic, bytes] = {}
        self._flushed_ns = 0
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._open_file()
        except OSError as error:
            raise InputError(f"cannot write {folder}: {error.strerror}. Give another.") from error

    def __enter__(self) -> "BagWriter":
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        with contextlib.suppress(*([OSError] if kind else [])):  # the first error says more
            self._close_file()
            self._write_metadata()

    @property
    def count(self) -> int:
        return self._counts.total()

    def write(self, topic: Topic, time_ns: int, data: bytes) -> None:
        if self._files[-1].count and time_ns - self._files[-1].first_ns > _FILE_LASTS_NS:
            self._close_file()
            self._open_file()
            # So that each file says what ran: the last is often all that gets copied.
            for latched, newest in self._latched.items():
                self._add(latched, time_ns, newest)
        self.flush_if_due(time_ns)
        self._add(topic, time_ns, data)
        if topic.latched:
            self._latched[topic] = data

    def _add(self, topic: Topic, time_ns: int, data: bytes) -> None:
        if topic not in self._channels:
            self._channels[topic] = self._register(topic)
        self._mcap.add_message(self._channels[topic], time_ns, data, time_ns)
        file = self._files[-1]
        file.first_ns = min(file.first_ns, time_ns) if file.count else time_ns
        file.last_ns, file.count = max(file.last_ns, time_ns), file.count + 1
        self._counts[topic] += 1

    def flush_if_due(self, now_ns: int) -> None:
        if now_ns - self._flushed_ns >= _FLUSH_EVERY_NS:
            self._flushed_ns = now_ns
            self.flush()

    def flush(self) -> None:
        self._mcap.flush()
        if self._syncs:  # against a power cut, which is how a robot often stops
            os.fdatasync(self._stream)

    def _open_file(self) -> None:
        self._files.append(
            _File(self.folder / f"{self.folder.resolve().name}_{len(self._files)}.mcap")
        )
        self._stream = self._files[-1].path.open("xb")
        self._mcap = Writer(self._stream)
        self._mcap.start(profile="ros2")
        self._channels: dict[Topic, int] = {}
        self._schemas: dict[str, int] = {}

    def _close_file(self) -> None:
        with self._stream:
            self._mcap.finish()

    def _register(self, topic: Topic) -> int:
        if topic.type not in self._schemas:
            encoding, text = topic.definition or ("ros2msg", _standard_definition(topic.type))
            self._schemas[topic.type] = self._mcap.register_schema(
                topic.type, encoding, text.encode()
            )
        facts = {"offered_qos_profiles": _qos_text(topic)}
        return int(self._mcap.register_channel(topic.name, "cdr", self._schemas[topic.type], facts))

    def _write_metadata(self) -> None:
        def span(first_ns: int, last_ns: int, count: int) -> dict[str, Any]:
            return {
                "starting_time": {"nanoseconds_since_epoch": first_ns},
                "duration": {"nanoseconds": last_ns - first_ns},
                "message_count": count,
            }

        files = self._files
        information = {
            "version": 8,
            "storage_identifier": "mcap",
            **span(files[0].first_ns, files[-1].last_ns, self.count),
            "topics_with_message_count": [
                {
                    "topic_metadata": {
                        "name": topic.name,
                        "type": topic.type,
                        "serialization_format": "cdr",
                        "offered_qos_profiles": _qos_text(topic),
                        "type_description_hash": typestore().hash_rihs01(topic.type)
                        if topic.type in typestore().types
                        else "",
                    },
                    "message_count": count,
                }
                for topic, count in self._counts.items()
            ],
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [file.path.name for file in files],
            "files": [{"path": f.path.name, **span(f.first_ns, f.last_ns, f.count)} for f in files],
            "custom_data": {"microduck_format_version": str(FORMAT_VERSION)},
            "ros_distro": "jazzy",
        }
        text = yaml.safe_dump({"rosbag2_bagfile_information": information}, sort_keys=False)
        write_whole(self.folder / METADATA_NAME, text)


def _standard_definition(type_name: str) -> str:
    if type_name not in typestore().types:
        return ""
    return str(typestore().generate_msgdef(type_name, ros_version=2)[0])


def _qos_text(topic: Topic) -> str:
    """So that `ros2 bag play` latches what was latched. The numbers are those of rmw's enums."""
    if not topic.latched:
        return ""
    qos = {"history": 1, "depth": 1, "reliability": 1, "durability": 1, "liveliness": 1}
    times = {key: dict(_NEVER) for key in ("deadline", "lifespan", "liveliness_lease_duration")}
    return yaml.safe_dump([qos | times | {"avoid_ros_namespace_conventions": False}])
