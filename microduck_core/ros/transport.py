"""Keeping Fast DDS off shared memory.

When any node joins, Fast DDS checks the newcomer's shared-memory port, and can block every
publisher for 333 ms meanwhile (eProsima/Fast-DDS issue 6535). That is enough to fell the duck.
"""

import os
import re
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rclpy.utilities import get_rmw_implementation_identifier

_SMALLER_THAN_A_SEGMENT_BYTES = 256 * 1024
_LAST_COMPLAINT = b"Unable to Register SHM Transport"
_COMPLAINT = re.compile(rb"SHM|RTPS_MSG_OUT")
_COMPLAINT_WAIT_S = 1.0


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
        resource.setrlimit(resource.RLIMIT_FSIZE, (_SMALLER_THAN_A_SEGMENT_BYTES, limits[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@contextmanager
def _complaints_dropped() -> Iterator[None]:
    """Fast DDS reports the failure on standard output, from a thread. Pass on anything else."""
    sys.stdout.flush()
    real_stdout = os.dup(1)
    with tempfile.TemporaryFile() as capture:

        def printed() -> bytes:
            return os.pread(capture.fileno(), _SMALLER_THAN_A_SEGMENT_BYTES, 0)

        os.dup2(capture.fileno(), 1)
        try:
            yield
            deadline_s = time.monotonic() + _COMPLAINT_WAIT_S
            while _LAST_COMPLAINT not in printed() and time.monotonic() < deadline_s:
                time.sleep(0.002)
        finally:
            os.dup2(real_stdout, 1)
            os.close(real_stdout)
            for line in printed().splitlines(keepends=True):
                if segment := re.search(rb"Failed to create segment (\w+)", line):
                    Path("/dev/shm", segment[1].decode()).unlink(missing_ok=True)
                elif not _COMPLAINT.search(line):
                    os.write(2, line)
