"""One plant and one policy to a namespace, among all that share this machine's network."""

import socket
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from microduck_core.errors import MicroduckError


def already_running(role: str, namespace: str, where: str) -> MicroduckError:
    return MicroduckError(
        f"a {role} is already running in namespace {namespace} ({where}). "
        "Stop it, or give this duck another namespace."
    )


def socket_name(role: str, domain_id: int, namespace: str) -> str:
    """An abstract name, which is in no file system."""
    # A namespace may be too long for it. hashlib would cost the watchdog 4 MB, for OpenSSL.
    return f"\0microduck-{role}-{domain_id}-{zlib.crc32(namespace.encode()):08x}"


@contextmanager
def sole_role(role: str, domain_id: int, namespace: str) -> Iterator[None]:
    """The lock is the name of a socket, which the kernel frees however the process ends."""
    name = socket_name(role, domain_id, namespace)
    with socket.socket(socket.AF_UNIX) as lock:
        try:
            lock.bind(name)
        except OSError as error:
            raise already_running(role, namespace, _owner(name)) from error
        lock.listen()
        yield


def watchdog_lock(driver_pid: int) -> socket.socket:
    """A driver's watchdog keeps it open for as long as it has work to do."""
    lock = socket.socket(socket.AF_UNIX)
    with suppress(OSError):  # the watchdog does its job without
        lock.bind(f"\0microduck-watchdog-{driver_pid}")
        lock.listen()
    return lock


def tell_whoever_waits(lock: socket.socket, verdict: str) -> None:
    lock.setblocking(False)
    with suppress(OSError):  # which ends the loop, once nobody is left
        while True:
            with lock.accept()[0] as caller:
                caller.sendall(verdict.encode(errors="replace"))


def await_watchdog(driver_pid: int, timeout_s: float) -> str:
    """Wait for the watchdog of a driver that has ended, and give its verdict if it has one."""
    with socket.socket(socket.AF_UNIX) as caller, suppress(OSError):
        caller.settimeout(timeout_s)
        caller.connect(f"\0microduck-watchdog-{driver_pid}")
        return caller.recv(4096).decode(errors="replace")
    return ""


def _owner(name: str) -> str:
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        if probe.connect_ex(name):
            return "another process"
        credentials = probe.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    return f"process {struct.unpack('3i', credentials)[0]}"
