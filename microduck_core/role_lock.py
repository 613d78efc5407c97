"""One plant and one policy to a namespace, among one user's processes on this machine."""

import fcntl
import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from microduck_core.errors import MicroduckError


@contextmanager
def sole_role(role: str, domain_id: int, namespace: str) -> Iterator[None]:
    """The kernel drops the lock however the process ends."""
    key = hashlib.sha256(f"{os.getuid()} {domain_id} {namespace}".encode()).hexdigest()[:16]
    path = Path(tempfile.gettempdir()) / f"microduck-{role}-{key}.lock"
    with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600), "r+") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise MicroduckError(
                f"a {role} is already running in namespace {namespace} (process {file.read()}). "
                "Stop it, or give this duck another namespace."
            ) from error
        file.truncate()
        file.write(str(os.getpid()))
        file.flush()
        yield
