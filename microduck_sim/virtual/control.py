"""Reaching a running virtual bus, to inject a fault."""

from pathlib import Path

from microduck_core.errors import InputError, MicroduckError
from microduck_core.system import local_socket

DONE = b"done"
_PATIENCE_S = 10


def control_path(link: Path) -> Path:
    return link.with_name(f"{link.name}.control")


def send_fault(link: Path, line: str) -> None:
    try:
        with local_socket.connect(control_path(link)) as connection:
            connection.settimeout(_PATIENCE_S)
            connection.send(line.encode(errors="replace") + b"\n")
            reply = connection.recv(1 << 16)
    except OSError as error:
        raise MicroduckError(
            f"no virtual bus answers at {link}. Start one with `microduck up --backend virtual` "
            "or `microduck virtual-bus`, or check --link and --namespace."
        ) from error
    if reply != DONE:
        raise InputError(reply.decode())
