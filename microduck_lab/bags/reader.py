"""Reading any rosbag2 bag as a stream: MCAP or sqlite3, split, compressed or cut off."""

import json
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from microduck_core import topics
from microduck_core.bags.files import METADATA_NAME, storage_files
from microduck_core.bags.messages import typestore
from microduck_core.config.documents import Document, without_format_version
from microduck_core.config.snapshot import FORMAT_VERSION
from microduck_core.errors import InputError
from microduck_lab.bags.storage import Entry, entries_in


class Bag:
    """`damage` lists what is wrong with the part that has been read."""

    def __init__(self, path: Path) -> None:
        self.path = path.parent if path.name == METADATA_NAME else path
        self.files = storage_files(self.path)
        if not self.files:
            raise InputError(
                f"there is no bag at {path}. Give a bag's folder, or its .mcap or .db3."
            )
        self.damage: list[str] = []
        listed, self._listed_topics = _listed_in(self.path / METADATA_NAME)
        if self.path.is_dir() and not listed:
            self._note(f"{METADATA_NAME} is missing or unreadable")
        present = {file.name.removesuffix(".zstd") for file in self.files}
        for name in listed:
            if name.removesuffix(".zstd") not in present:
                self._note(f"{name} is missing")

    def entries(self) -> Iterator[Entry]:
        for file in self.files:
            try:
                yield from entries_in(file, self._note)
            except OSError as error:
                raise InputError(f"cannot read {file}: {error.strerror}. Check it.") from error

    @cached_property
    def namespaces(self) -> list[str]:
        """Those with a duck in them."""
        names = self._listed_topics or {entry.topic.name for entry in self.entries()}
        parts = (name.rpartition("/") for name in names)
        return sorted(space.strip("/") for space, _, last in parts if last == topics.JOINT_STATES)

    def decoded(
        self, wanted: Collection[str], namespace: str | None
    ) -> Iterator[tuple[str, int, Any]]:
        """One duck's messages on these relative topics, each with when it was recorded."""
        if not self.namespaces:
            raise InputError(
                f"{self.path} has no joint_states{''.join(f' ({each})' for each in self.damage)}. "
                "Record while the duck runs."
            )
        space = self.namespaces[0] if namespace is None else namespace.strip("/")
        if space not in self.namespaces or (namespace is None and len(self.namespaces) > 1):
            listed = " or ".join(f"/{each}" for each in self.namespaces)
            raise InputError(f"{self.path} has ducks in {listed}. Give one as --namespace.")
        relative = {f"/{space}/{name}".replace("//", "/"): name for name in wanted}
        for entry in self.entries():
            if entry.topic.name in relative and (message := self.decode(entry)) is not None:
                yield relative[entry.topic.name], entry.time_ns, message

    def decode(self, entry: Entry) -> Any:
        """None, unless it is a sound message of a standard type."""
        if entry.topic.type not in typestore().types:
            return None
        try:
            return typestore().deserialize_cdr(entry.data, entry.topic.type)
        except Exception:  # rosbags raises whatever its generated code runs into
            self._note(f"{entry.topic.name} has messages that cannot be decoded")
            return None

    def _note(self, text: str) -> None:
        if text not in self.damage:
            self.damage.append(text)


def json_in(message: Any, bag: Bag) -> Document:
    try:
        document = json.loads(message.data)
    except ValueError:
        document = None
    if not isinstance(document, dict):
        raise InputError(f"{bag.path} holds settings that are not JSON. Record it again.")
    return without_format_version(document, bag.path, FORMAT_VERSION)


def _listed_in(metadata: Path) -> tuple[list[str], set[str]]:
    """Its files and its topics."""
    try:
        facts = yaml.safe_load(metadata.read_bytes())["rosbag2_bagfile_information"]
        names = {str(each["topic_metadata"]["name"]) for each in facts["topics_with_message_count"]}
        return [Path(name).name for name in facts["relative_file_paths"]], names
    except (OSError, yaml.YAMLError, KeyError, TypeError):
        return [], set()
