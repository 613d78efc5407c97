"""The dashboard node: between the duck's topics and the pages that watch and drive it."""

import contextlib
import json
import math
import os
import time
from collections.abc import Callable
from typing import Annotated

import msgspec
from geometry_msgs.msg import Twist
from rclpy.task import Future
from sensor_msgs.msg import JointState

from microduck_bringup.client import DuckClient, reply_of, twist_message
from microduck_bringup.dashboard.gate import split_address
from microduck_bringup.dashboard.readings import Readings
from microduck_bringup.dashboard.scene import Scene
from microduck_bringup.dashboard.server import DashboardServer
from microduck_bringup.robot import RobotArguments
from microduck_core.ros import names
from microduck_core.ros.runtime import Runtime

_FRAME_S = 0.05
_PATIENCE_S = 3.0
_Bounded = Annotated[float, msgspec.Meta(ge=-3, le=3)]
Answer = Callable[[str], None]


class _Request(msgspec.Struct, forbid_unknown_fields=True):
    twist: tuple[_Bounded, _Bounded, _Bounded] | None = None
    head: dict[str, _Bounded] | None = None
    service: str | None = None


def run(runtime: Runtime) -> None:
    address = runtime.parameter("dashboard_address", RobotArguments.dashboard_address, "HOST:PORT")
    host, port = split_address(address)
    os.nice(5)  # the robot's own nodes come first
    with contextlib.closing(Scene()) as scene:
        server = DashboardServer(host, port, scene.port)
        runtime.log.info(f"the dashboard is at {server.url}")
        if server.is_open_to_network:
            runtime.log.warning(
                "whoever has that address can drive the duck, and it travels unencrypted"
            )
        DashboardNode(runtime, server, scene).spin()


class DashboardNode:
    """It repeats no command by itself, so the walk ends with the page that asked for it."""

    def __init__(self, runtime: Runtime, server: DashboardServer, scene: Scene) -> None:
        self._runtime, self._server, self._scene = runtime, server, scene
        self._client = DuckClient(runtime)
        self._readings = Readings(self._client)
        self._twist = runtime.node.create_publisher(Twist, names.DASHBOARD_VEL, names.PUBLISH)
        self._head = runtime.node.create_publisher(JointState, names.HEAD_COMMAND, names.PUBLISH)
        self._awaited: list[tuple[str, Future, Answer, float]] = []

    def spin(self) -> None:
        server, readings, shown_s = self._server, self._readings, -math.inf
        while not self._runtime.stop:
            self._runtime.spin_once(0.01 if server.is_watched else 0.1)
            while not server.requests.empty():
                self._obey(*server.requests.get())
            self._pass_on_replies()
            if time.monotonic() - shown_s >= _FRAME_S:
                shown_s = time.monotonic()
                readings.listen(server.is_watched)
                if server.is_watched:
                    server.send_to_all(readings.news())
                    self._scene.show(
                        readings.positions_rad, readings.orientation, readings.travelled_m
                    )

    def _obey(self, text: str, answer: Answer) -> None:
        try:
            request = msgspec.json.decode(text, type=_Request)
        except msgspec.MsgspecError as error:
            _say(answer, False, f"not understood: {error}")
            return
        if request.twist is not None:
            self._twist.publish(twist_message(*request.twist))
        if request.head:
            self._head.publish(
                JointState(name=list(request.head), position=list(request.head.values()))
            )
        if (service := request.service) is not None:
            if (future := self._client.ask(service)) is None:
                _say(answer, False, f"{service[:40]} was NOT sent: no node serves it")
            else:
                self._awaited.append((service, future, answer, time.monotonic()))

    def _pass_on_replies(self) -> None:
        for entry in list(self._awaited):
            service, future, answer, asked_s = entry
            if future.done():
                reply = reply_of(future)
                _say(
                    answer,
                    reply.success,
                    f"{service}{'' if reply.success else ' refused'}: {reply.message}",
                )
            elif time.monotonic() - asked_s > _PATIENCE_S:
                _say(answer, False, f"{service} was NOT answered")
            else:
                continue
            self._awaited.remove(entry)


def _say(answer: Answer, success: bool, text: str) -> None:
    answer(json.dumps({"reply": text, "success": success}))
