"""Keeping Fast DDS off shared memory.

When any node joins, Fast DDS checks the newcomer's shared-memory port, and can block every
publisher for 333 ms meanwhile (eProsima/Fast-DDS issue 6535). That is enough to fell the duck.
"""

import os
import re
import resource
import select
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rclpy.utilities import get_rmw_implementation_identifier

_SMALLER_THAN_A_SEGMENT_BYTES = 256 * 1024
_LAST_COMPLAINT = b"Unable to Register SHM Transport"
_COMPLAINT = re.compile(rb"SHM|RTPS_MSG_OUT")
_COMPLAINT_WAIT_S = 1.0
_PIPE_BYTES = 65536


@contextmanager
def udp_only() -> Iterator[None]:
    """Create the process's first node inside this."""
    os.environ.setdefault("FASTDDS_BUILTIN_TRANSPORTS", "UDPv4")
    confined = os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST"
    wanted = os.environ["FASTDDS_BUILTIN_TRANSPORTS"] == "UDPv4"
    if not (wanted and confined and "fastrtps" in get_rmw_implementation_identifier()):
        yield
        return
    # With LOCALHOST discovery, ROS adds shared memory whatever the variable or an XML profile
    # says. Fast DDS does go on without it when it cannot create its segment, so deny it the room.
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with _complaints_dropped():
        if not 0 <= limits[0] < _SMALLER_THAN_A_SEGMENT_BYTES:  # no limit is -1
            resource.setrlimit(resource.RLIMIT_FSIZE, (_SMALLER_THAN_A_SEGMENT_BYTES, limits[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@contextmanager
def _complaints_dropped() -> Iterator[None]:
    """Fast DDS reports the failure on standard output, from a thread. Pass on anything else."""
    sys.stdout.flush()
    real_stdout, printed = os.dup(1), b""
    # A pipe, because a file would need room on a disk. What overflows it is lost.
    capture, inlet = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    os.dup2(inlet, 1)
    try:
        yield
        deadline_s = time.monotonic() + _COMPLAINT_WAIT_S
        while _LAST_COMPLAINT not in printed and (wait_s := deadline_s - time.monotonic()) > 0:
            printed += _read(capture, wait_s)
    finally:
        os.dup2(real_stdout, 1)
        printed += _read(capture, 0)
        for descriptor in (real_stdout, capture, inlet):
            os.close(descriptor)
        for line in printed.splitlines(keepends=True):
            with suppress(OSError):
                if segment := re.search(rb"Failed to create segment (\w+)", line):
                    Path("/dev/shm", segment[1].decode()).unlink(missing_ok=True)
                elif not _COMPLAINT.search(line):
                    os.write(2, line)


def _read(descriptor: int, wait_s: float) -> bytes:
    is_ready = select.select([descriptor], [], [], wait_s)[0]
    return os.read(descriptor, _PIPE_BYTES) if is_ready else b""
