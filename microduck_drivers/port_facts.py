"""What Linux knows about a serial port."""

import contextlib
import os
import stat
from pathlib import Path

_PSEUDO_TERMINAL_MAJORS = range(136, 144)
_USB_SERIAL = Path("/sys/bus/usb-serial/devices")


def is_pseudo_terminal(port: str) -> bool:
    try:
        facts = os.stat(port)
    except OSError:
        return False
    return stat.S_ISCHR(facts.st_mode) and os.major(facts.st_rdev) in _PSEUDO_TERMINAL_MAJORS


def other_users_of(port: str) -> list[str]:
    """The processes that have the port open, as far as this user may see."""
    if not os.path.exists(port):
        return []
    device, users = os.path.realpath(port), []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if int(process.name) != os.getpid() and device in _open_files(process):
                words = (process / "cmdline").read_bytes().decode(errors="replace").split("\0")
                command = " ".join([Path(words[0]).name, *words[1:]]).partition(" --")[0]
                users.append(f"process {process.name} ({command.strip()[:100]})")
    return users


def _open_files(process: Path) -> list[str]:
    files = []
    for descriptor in (process / "fd").iterdir():
        with contextlib.suppress(OSError):
            files.append(os.readlink(descriptor))
    return files


def latency_timer_file(port: str) -> Path:
    """It exists only for adapters, such as FTDI's, that hold replies back."""
    return _USB_SERIAL / Path(os.path.realpath(port)).name / "latency_timer"
