"""Which files make up a bag. It needs none of the bag libraries."""

import re
from pathlib import Path

from microduck_core.errors import InputError

METADATA_NAME = "metadata.yaml"
_STORAGE = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")


def storage_files(path: Path) -> list[Path]:
    """In the order that they were recorded. Of one that was being compressed, the plain file."""
    inside = list(path.iterdir()) if path.is_dir() else [path]
    files = [each for each in inside if each.name.endswith(_STORAGE) and each.is_file()]
    files = [each for each in files if each.with_suffix("") not in files]
    return sorted(files, key=lambda each: re.sub(r"\d+", lambda n: n[0].zfill(20), each.name))


def is_bag(path: Path) -> bool:
    return bool(storage_files(path))


def require_free(folder: Path) -> None:
    if folder.is_file() or (folder.is_dir() and any(folder.iterdir())):
        raise InputError(f"{folder} exists, and is not an empty folder. Give a new name.")
