"""A serial port that one process owns, and that never spins or blocks without a deadline."""

import contextlib
import errno
import fcntl
import os
import select
import shlex
import termios
import time
from collections.abc import Callable
from typing import Protocol

import serial

from microduck_core.errors import MicroduckError
from microduck_core.plant.types import NS_PER_S
from microduck_drivers.bus.port_facts import is_pseudo_terminal, other_users_of

_WRITE_WAIT_S = 0.005
_CLOSED = -1  # every call refuses this descriptor, some with a ValueError


class LinkError(MicroduckError):
    """The port cannot be opened, or has gone."""


class PortInUse(LinkError):
    pass


class BusLink(Protocol):
    """Raises `LinkError` from any use of a port that has gone."""

    port: str
    baud: int

    @property
    def is_open(self) -> bool: ...

    def open(self) -> None: ...

    def set_baud(self, baud: int) -> None: ...

    def send(self, data: bytes) -> None: ...

    def receive(self, deadline_ns: int) -> bytes:
        """What has arrived, waiting for at least one byte. Empty once the deadline has passed."""

    def discard_input(self) -> None: ...

    def now_ns(self) -> int: ...

    def sleep(self, seconds: float) -> None: ...


def wire_s(byte_count: int, baud: int) -> float:
    return byte_count * 10 / baud


def receive_more(link: BusLink, deadline_ns: int, has_too_much: bool) -> bytes:
    """What is waiting counts even past the deadline, but endless noise must not."""
    if has_too_much and link.now_ns() > deadline_ns:
        return b""
    return link.receive(deadline_ns)


class SerialLink:
    """`is_shared` is for cutting the torque behind a program that is frozen."""

    def __init__(
        self,
        port: str,
        baud: int,
        clock: Callable[[], int] = time.monotonic_ns,
        is_shared: bool = False,
    ) -> None:
        self.port, self.baud, self.now_ns, self._is_shared = port, baud, clock, is_shared
        self._serial: serial.Serial | None = None
        self._descriptor = _CLOSED

    def __enter__(self) -> "SerialLink":
        self.open()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def is_open(self) -> bool:
        return self._serial is not None

    def open(self) -> None:
        # A login console, or a program that takes no lock, would garble every packet.
        if not self._is_shared and (users := other_users_of(self.port)):
            raise PortInUse(f"{self.port} is in use by {users[0]}. Stop that first.")
        try:
            self._serial = serial.Serial(
                self.port, self.baud, timeout=0, exclusive=not self._is_shared
            )
        except (OSError, ValueError, termios.error) as error:
            raise self._why_not(error) from error
        self._descriptor = self._serial.fileno()
        # A pseudo-terminal would stay exclusive after a crash, for as long as its emulator runs.
        if not (self._is_shared or is_pseudo_terminal(self.port)):
            fcntl.ioctl(self._descriptor, termios.TIOCEXCL)
        with contextlib.suppress(ValueError):  # cuts a USB adapter's latency timer to 1 ms
            self._serial.set_low_latency_mode(True)

    def close(self) -> None:
        if self._serial is not None:
            with contextlib.suppress(OSError):
                self._serial.close()
            self._serial, self._descriptor = None, _CLOSED

    def set_baud(self, baud: int) -> None:
        if self._serial is None:
            raise self._gone()
        try:
            self._serial.baudrate = self.baud = baud
        except (OSError, ValueError, termios.error) as error:
            raise LinkError(f"{self.port} cannot run at {baud} baud. Choose another.") from error

    def send(self, data: bytes) -> None:
        descriptor = self._descriptor
        try:
            while data:
                try:
                    data = data[os.write(descriptor, data) :]
                except BlockingIOError:
                    if not select.select([], [descriptor], [], _WRITE_WAIT_S)[1]:
                        raise
        except OSError as error:
            raise self._gone() from error

    def receive(self, deadline_ns: int) -> bytes:
        descriptor = self._descriptor
        wait_s = max(deadline_ns - self.now_ns(), 0) / NS_PER_S
        try:
            if not select.select([descriptor], [], [], wait_s)[0]:
                return b""
            if data := os.read(descriptor, 4096):
                return data
        except (OSError, ValueError) as error:
            raise self._gone() from error
        raise self._gone()  # readable, yet empty: it has hung up

    def discard_input(self) -> None:
        try:
            termios.tcflush(self._descriptor, termios.TCIFLUSH)
        except (termios.error, ValueError) as error:
            raise self._gone() from error

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def _gone(self) -> LinkError:
        self.close()
        return LinkError(f"{self.port} has gone; check the adapter's cable")

    def _why_not(self, error: Exception) -> LinkError:
        number = getattr(error, "errno", None)
        if number in (errno.EAGAIN, errno.EBUSY):
            return PortInUse(
                f"{self.port} is locked by another process. "
                f"`sudo fuser -v {shlex.quote(self.port)}` names it; stop that first."
            )
        if number == errno.ENOENT:
            return LinkError(
                f"there is no port {self.port}. Plug the adapter in, or find it with "
                "`microduck scan` and give --port."
            )
        if number == errno.EACCES:
            return LinkError(
                f"you may not open {self.port}. Run `sudo usermod -aG dialout $USER`, "
                "then log in again."
            )
        return LinkError(f"cannot use {self.port} as a serial port ({error}). Check the name.")
