"""Reading the YAML and JSON files that users write."""

import json
import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any, TypeAlias

import yaml

from microduck_core.errors import InputError

Document: TypeAlias = dict[str, Any]

MAX_DOCUMENT_BYTES = 1_000_000


class _Loader(yaml.SafeLoader):
    """Refuses repeated keys and aliases, and reads numbers as YAML 1.2 does."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            line = self.get_mark().line + 1
            raise yaml.YAMLError(f"line {line} uses an alias; write the value out")
        return super().compose_node(parent, index)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    line = key.start_mark.line + 1
                    raise yaml.YAMLError(f"line {line} repeats the key '{key.value}'")
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def _decimal_integer(loader: _Loader, node: yaml.ScalarNode) -> int | str:
    # YAML 1.1 would read a gain of 050 as 40, and 1:30 as 90.
    try:
        return int(node.value, 16 if node.value.startswith("0x") else 10)
    except ValueError:
        return str(node.value)


_Loader.add_constructor("tag:yaml.org,2002:int", _decimal_integer)
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), "-+.0123456789"
)


def _unique_keys(pairs: list[tuple[str, Any]]) -> Document:
    document: Document = {}
    for key, value in pairs:
        if key in document:
            raise ValueError(f"the key '{key}' is repeated")
        document[key] = value
    return document


def read_document(path: Path) -> Document:
    """Read a mapping from a JSON file (by its suffix) or a YAML file."""
    language = "JSON" if path.suffix.lower() == ".json" else "YAML"
    try:
        with path.open("rb") as file:
            content = file.read(MAX_DOCUMENT_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}. Check the path.") from error
    if len(content) > MAX_DOCUMENT_BYTES:
        raise InputError(f"{path} is over 1 MB, too large for a settings file. Check the path.")
    try:
        if language == "JSON":
            document = json.loads(content, object_pairs_hook=_unique_keys)
        else:
            document = yaml.load(content, _Loader)
    except (UnicodeDecodeError, yaml.reader.ReaderError) as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        problem = " ".join(str(error).replace('in "<byte string>", ', "at ").split())
        raise InputError(f"{path} is not valid {language}: {problem}. Correct it.") from error
    if not isinstance(document, dict):
        found = "nothing" if document is None else f"a {type(document).__name__}"
        raise InputError(f"{path} holds {found}. Write it as keys and values.")
    return document


def without_format_version(document: Document, origin: object, newest: int) -> Document:
    """Check a document's version and return the rest. One with no version is version 1."""
    version = document.get("format_version", 1)
    if type(version) not in (int, float) or not version >= 1:
        raise InputError(f"{origin}: format_version is {version!r}. Write {newest}, unquoted.")
    if version > newest:
        raise InputError(
            f"{origin} has format_version {version}, and this release reads up to {newest}. "
            "Upgrade microduck_bringup."
        )
    return {key: value for key, value in document.items() if key != "format_version"}
