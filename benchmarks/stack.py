"""Real nodes in their own processes, and a user's node that drives and watches them."""

import contextlib
import itertools
import math
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from unittest import mock

import psutil
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry

from microduck_bringup.client.duck import DuckClient, connect, twist_message
from microduck_core import topics
from microduck_core.errors import MicroduckError
from microduck_core.ros import qos

MICRODUCK = [sys.executable, "-m", "microduck_bringup"]
_PATIENCE_S = 60
_MARKS_APART_M = 0.3  # further than the trunk sways
_runs = itertools.count()


class Up:
    """One `microduck up`."""

    def __init__(self, command: Sequence[str]) -> None:
        self.process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        self.lines: list[str] = []
        threading.Thread(target=self.lines.extend, args=[self.process.stdout], daemon=True).start()

    def said(self, words: str) -> bool:
        return any(words in line for line in self.lines)

    def node(self, name: str) -> psutil.Process:
        children = psutil.Process(self.process.pid).children()
        return next(child for child in children if child.cmdline()[4:5] == [name])

    def close(self) -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            for child in psutil.Process(self.process.pid).children():
                child.resume()
        self.process.terminate()
        self.process.wait()


class Stack:
    def __init__(self, client: DuckClient, flags: list[str], cleanup: contextlib.ExitStack) -> None:
        self.client, self._flags, self._cleanup = client, flags, cleanup
        self.position_m = (0.0, 0.0)
        self.path_m, self._mark_m = 0.0, (0.0, 0.0)
        self.vx_m_s: float | None = 0.0  # None publishes nothing
        self.ups: list[Up] = []
        node = client.runtime.node
        self._cmd_vel = node.create_publisher(Twist, topics.CMD_VEL, qos.PUBLISH)
        node.create_timer(0.05, self.publish)
        self.truth_subscription = node.create_subscription(
            Odometry, topics.GROUND_TRUTH, self._on_truth, qos.NEWEST
        )

    @property
    def state(self) -> str:
        return ": ".join(self.client.state or ())

    def up(self, *words: str, inside: Sequence[str] = ()) -> Up:
        self.ups.append(started := Up([*inside, *MICRODUCK, "up", *self._flags, *words]))
        self._cleanup.callback(started.close)
        return started

    def publish(self) -> None:
        if self.vx_m_s is not None:
            self._cmd_vel.publish(twist_message(self.vx_m_s, 0, 0))

    def seconds_until(self, condition: Callable[[], object]) -> float:
        started_s = time.monotonic()
        while not condition():
            self.client.runtime.spin_once(0.002)
            if self.client.runtime.stop:
                raise KeyboardInterrupt
            if time.monotonic() - started_s > _PATIENCE_S:
                log = "".join(line for up in self.ups for line in up.lines)
                raise MicroduckError(f"waited in vain, in the state '{self.state}':\n{log}")
        return time.monotonic() - started_s

    def walk(
        self, vx_m_s: float | None, seconds: float, is_there: Callable[[], bool] = bool
    ) -> bool:
        """From when the policy runs. Says whether it still does."""
        self.seconds_until(lambda: self.state.startswith(("running", "limp", "fault")))
        self.vx_m_s = vx_m_s
        self.client.wait_for(lambda: is_there() or not self.state.startswith("running"), seconds)
        return self.state.startswith("running")

    def _on_truth(self, message: Odometry) -> None:
        self.position_m = (message.pose.pose.position.x, message.pose.pose.position.y)
        if (step_m := math.dist(self.position_m, self._mark_m)) > _MARKS_APART_M:
            self.path_m, self._mark_m = self.path_m + step_m, self.position_m


@contextlib.contextmanager
def virtual_bus(robot: object, *words: object) -> Iterator[str]:
    """Gives its port."""
    with tempfile.TemporaryDirectory() as folder:
        command = [*MICRODUCK, "virtual-bus", "--robot", robot, "--link", f"{folder}/bus", *words]
        with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as bus:
            assert bus.stdout is not None
            bus.stdout.readline()
            try:
                yield f"{folder}/bus"
            finally:
                bus.terminate()


@contextlib.contextmanager
def own_home() -> Iterator[None]:
    """Nodes that start meanwhile keep their files apart from the user's."""
    with (
        tempfile.TemporaryDirectory() as home,
        mock.patch.dict(os.environ, MICRODUCK_HOME=home, XDG_RUNTIME_DIR=home),
    ):
        yield


@contextlib.contextmanager
def stack(network: bool = False) -> Iterator[Stack]:
    """In a namespace and a home of its own, so that no other duck or black box is touched."""
    namespace = f"benchmark_{os.getpid()}_{next(_runs)}"
    with own_home(), contextlib.ExitStack() as cleanup:
        client = cleanup.enter_context(connect("benchmark", namespace, network))
        flags = ["--namespace", namespace]
        yield Stack(client, [*flags, "--network"] if network else flags, cleanup)
