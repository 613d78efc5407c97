"""Paths that users give, and writing a file whole or not at all."""

import contextlib
import errno
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from microduck_core.errors import InputError, explain_os_error


def user_path(given: str | Path) -> Path:
    """With any `~` expanded. It need not exist, but it is one that pathlib can work with."""
    path = Path(os.path.expanduser(given))
    try:
        path.stat()
    except ValueError as error:
        raise InputError(f"{str(given)!r} cannot be a file's name. Check the path.") from error
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.ENOTDIR):
            raise InputError(explain_os_error(error)) from error
        if str(path).startswith("~") and "/" in str(path) and not os.path.lexists(path.parts[0]):
            raise InputError(
                f"cannot use {path}: there is no user '{path.parts[0][1:]}'. "
                "Write ~/ for your own home folder."
            ) from error
    return path


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, with the same suffix. It becomes `path` if the block ends well.

    Otherwise `path` stays as it was, and nothing is left behind. Failures are an OSError that
    names `path`, which the `microduck` command shows as one line with its remedy.
    """
    target = Path(os.path.realpath(path))  # a link stays a link
    partial = target.with_name(_hidden_name() + path.suffix[:16])
    try:
        if os.path.lexists(target) and not target.is_file():
            raise OSError(errno.EEXIST, "It is not a plain file", str(path))
        yield partial
        with partial.open("rb") as file:
            os.fsync(file.fileno())  # a robot's battery is often pulled next
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, partial, str(partial)):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


@contextlib.contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """For a result of several files. Yield a folder of the same name to write them in.

    They move into `folder` if the block ends well. Otherwise nothing is left behind.
    """
    existed = folder.is_dir()
    folder.mkdir(parents=True, exist_ok=True)
    hidden = folder / _hidden_name()
    try:
        (staging := hidden / folder.resolve().name).mkdir(parents=True)
        yield staging
        for path in staging.iterdir():
            path.replace(folder / path.name)
    except BaseException:
        if not existed:
            shutil.rmtree(folder)
        raise
    finally:
        shutil.rmtree(hidden, ignore_errors=True)


def _hidden_name() -> str:
    return f".{os.urandom(6).hex()}.partial"


def write_whole(path: Path, content: str | bytes | bytearray) -> None:
    """Text goes as UTF-8. It fails as `replacing` does."""
    with replacing(path) as partial:
        partial.write_bytes(
            content.encode(errors="replace") if isinstance(content, str) else content
        )
