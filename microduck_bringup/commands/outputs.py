"""Writing a command's result without destroying anything else."""

import os
from pathlib import Path

from microduck_core.errors import InputError, MicroduckError

_OUR_PAGE = b'<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport"'


def check_output(path: Path, suffix: str, ours: bytes = _OUR_PAGE) -> None:
    """Call before the long job. Only a file that starts with words of `ours` may be replaced."""
    if path.suffix.lower() != suffix or path.is_dir():
        raise InputError(f"{path} is not the name of a {suffix} file. Give one.")
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise InputError(f"cannot write in {path.parent}. Create that folder, or give another.")
    if path.exists():
        with path.open("rb") as file:
            if (start := file.read(200)) and ours not in start:
                raise InputError(f"{path} exists, and this command did not write it. Give another.")


def write_output(path: Path, text: str) -> None:
    partial = path.with_name(f".{os.getpid()}.partial")
    try:
        partial.write_text(text, encoding="utf-8", errors="replace")
        partial.replace(path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise MicroduckError(f"cannot write {path}: {error.strerror}. Give another.") from error
