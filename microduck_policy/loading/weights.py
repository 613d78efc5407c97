"""Hashing an ONNX file, and finding the weights that it keeps in files beside it."""

import contextlib
import hashlib
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from microduck_core.errors import InputError

MAX_FILE_BYTES = 200_000_000

# Small pieces, so that a thread that loads a policy never keeps the tick waiting.
_PIECE_BYTES = 1 << 18
_OVERLAP_BYTES = 2048
# The robot has no `onnx` package. This is protobuf for an entry of TensorProto.external_data:
# field 13 and its length, the key "location", then field 2 and the length of the file's name.
_KEY = b"\n\x08location\x12"
_LOCATION = re.compile(rb"\x6a[\x80-\xff]?[\x00-\x7f]\n\x08location\x12([\x80-\xff]?[\x00-\x7f])")


class ModelFiles(NamedTuple):
    path: Path  # to load the model from
    file_sha256: str  # of the .onnx file alone
    sha256: str  # of it and its weights; the same, if they are inside
    weights: tuple[str, ...]


def file_hash(path: Path) -> str:
    return _scan(path)[0]


def weight_files(path: Path) -> tuple[str, ...]:
    """Their names, relative to the model's folder."""
    return _scan(path)[1]


@contextlib.contextmanager
def model_files(path: Path) -> Iterator[ModelFiles]:
    """onnxruntime maps weights files, so it gets copies, which no new export can overwrite."""
    file_sha256, weights = _scan(path)
    if not weights:
        yield ModelFiles(path, file_sha256, file_sha256, ())
        return
    for name in weights:
        if not (path.parent / name).is_file():
            raise InputError(
                f"{path} keeps its weights in {name}, which is not beside it. "
                "Copy that file too, under that name."
            )
    if sum(each.stat().st_size for each in (path, *map(path.parent.joinpath, weights))) > (
        MAX_FILE_BYTES
    ):
        raise InputError(f"{path} is over 200 MB with its weights. Use a smaller network.")
    with contextlib.ExitStack() as stack:
        digest = hashlib.sha256()
        try:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="microduck-")))
            for name in (path.name, *weights):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                with shutil.copyfile(path.parent / name, folder / name).open("rb") as copy:
                    digest.update(hashlib.file_digest(copy, "sha256").digest())
        except OSError as error:
            raise InputError(
                f"cannot copy the weights of {path} to a temporary folder: {error}. "
                "Check that they are readable, and that TMPDIR has room."
            ) from error
        yield ModelFiles(folder / path.name, file_sha256, digest.hexdigest(), weights)


def _scan(path: Path) -> tuple[str, tuple[str, ...]]:
    digest, names, window = hashlib.sha256(), set[str](), b""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is over 200 MB, too large for a policy. Check the path.")
        with path.open("rb") as file:
            while piece := file.read(_PIECE_BYTES):
                digest.update(piece)
                if _KEY in (window := window[-_OVERLAP_BYTES:] + piece):
                    names.update(_locations(window))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}. Check the path.") from error
    for name in names:
        if name.startswith("/") or ".." in PurePosixPath(name).parts or "\0" in name:
            raise InputError(
                f"{path} keeps its weights in {name!r}, outside its folder. "
                "Export it with the weights inside, or beside it."
            )
    return digest.hexdigest(), tuple(sorted(names))


def _locations(content: bytes) -> Iterator[str]:
    for found in _LOCATION.finditer(content):
        length = sum((byte & 0x7F) << (7 * index) for index, byte in enumerate(found[1]))
        if len(name := content[found.end() : found.end() + length]) == length:
            yield name.decode(errors="replace")
