"""Running a process for each node, and stopping them together."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from microduck_bringup.robot import NodeSpec
from microduck_core.errors import MicroduckError
from microduck_core.system.stopping import StopRequest

_POLL_S = 0.05
_GRACE_S = 5.0


def python_command(node: NodeSpec) -> list[str]:
    # -P keeps the user's working folder off the import path.
    return [sys.executable, "-P", "-m", "microduck_bringup.run_node", node.name]


def clean_up_after(node: NodeSpec, status: int | None) -> None:
    """A node cuts torque itself on every way out, but for a signal that kills it."""
    if node.after_kill and status is not None and status < 0:
        command = [sys.executable, "-P", "-m", "microduck_bringup", *node.after_kill, "--if-free"]
        with contextlib.suppress(OSError):  # a full disk, or a terminal that has gone
            os.write(2, f"the {node.name} node was killed, so its torque is being cut\n".encode())
        # In a session of its own, so that a second Ctrl-C does not cut it short.
        subprocess.run(command, stdin=subprocess.DEVNULL, start_new_session=True, check=False)


def run_together(nodes: Sequence[NodeSpec]) -> int:
    """Run until a signal comes or an essential node ends, and return the exit status."""
    stop = StopRequest()
    running: list[tuple[NodeSpec, subprocess.Popen[bytes]]] = []
    try:
        for node in nodes:
            running.append((node, _start(node)))
        while not stop:
            for node, process in running:
                status = process.poll()
                if status is None or not node.essential or stop:
                    continue
                if status < 0:
                    raise MicroduckError(
                        f"the {node.name} node was ended by {signal.Signals(-status).name}, "
                        "so the others were stopped."
                    )
                return status
            time.sleep(_POLL_S)
        return 0
    finally:
        _stop_all(running)


@contextmanager
def running_beside(nodes: Sequence[NodeSpec]) -> Iterator[None]:
    processes = [_start(node) for node in nodes]
    try:
        yield
    finally:
        _stop(processes)


def _start(node: NodeSpec) -> subprocess.Popen[bytes]:
    return subprocess.Popen([*python_command(node), *node.arguments], stdin=subprocess.DEVNULL)


def _stop_all(running: Sequence[tuple[NodeSpec, subprocess.Popen[bytes]]]) -> None:
    # The driver goes first, while a virtual bus is still there to hear it.
    drivers = [(node, process) for node, process in running if node.after_kill]
    _stop([process for _, process in drivers])
    for node, process in drivers:
        clean_up_after(node, process.returncode)
    _stop([process for _, process in running])


def _stop(processes: Sequence[subprocess.Popen[bytes]]) -> None:
    alive = [process for process in processes if process.poll() is None]
    for process in alive:
        process.terminate()
        process.send_signal(signal.SIGCONT)  # a frozen one would only hear of it later
    deadline_s = time.monotonic() + _GRACE_S
    for process in alive:
        try:
            process.wait(max(deadline_s - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
