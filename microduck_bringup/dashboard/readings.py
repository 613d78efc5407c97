"""What the page shows, gathered from the duck's topics."""

import json
import math
import time
from collections import deque
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import Odometry
from rclpy.subscription import Subscription
from sensor_msgs.msg import Imu, JointState

from microduck_bringup.client import DuckClient
from microduck_bringup.status import status_report
from microduck_core.robot.joints import HOME_RAD, JOINTS, Array
from microduck_core.ros import messages, names
from microduck_core.ros.diagnostics import name_prefix

_FRESH_S = 1.0
_LOSS_OVER_REPORTS = 10


class Readings:
    """It listens to the fast topics only while somebody is watching."""

    def __init__(self, client: DuckClient) -> None:
        self.positions_rad, self.orientation = np.array(HOME_RAD), np.array([1.0, 0, 0, 0])
        self.travelled_m: Array = np.zeros(2)
        self._client, self._node = client, client.runtime.node
        self._streams: list[Subscription] = []
        self._targets_rad: list[float | None] = [None] * len(JOINTS)
        self._rows: deque[list[Any]] = deque(maxlen=50)
        self._sampled_s = -math.inf
        self._parts: dict[str, dict[str, str]] = {}
        self._lost_reads: deque[int] = deque(maxlen=_LOSS_OVER_REPORTS + 1)
        self._node.create_subscription(
            DiagnosticArray, names.DIAGNOSTICS, self._on_report, names.RECENT
        )

    def listen(self, is_watched: bool) -> None:
        if is_watched and not self._streams:
            self._streams = [
                self._node.create_subscription(kind, topic, callback, names.RECENT)
                for kind, topic, callback in (
                    (JointState, names.JOINT_STATES, self._on_joints),
                    (JointState, names.JOINT_TARGETS, self._on_targets),
                    (Imu, names.IMU, self._on_imu),
                    (Odometry, names.ODOM, self._on_odometry),
                )
            ]
        while self._streams and not is_watched:
            self._node.destroy_subscription(self._streams.pop())

    def news(self) -> str:
        """Each row of the plot is sent once: its time, the positions and the targets."""
        rows, lost = list(self._rows), self._lost_reads
        self._rows.clear()
        report = status_report(self._client) | {
            "is_live": time.monotonic() - self._sampled_s < _FRESH_S,
            "rows": rows,
            "servos": {joint: self._parts.get(joint, {}) for joint in JOINTS},
            "loop": self._parts.get("loop", {}),
            "lost_reads_per_s": max(lost[-1] - lost[0], 0) / (len(lost) - 1)
            if len(lost) > 1
            else None,
            "skills": self._client.skills,
        }
        return json.dumps(json.loads(json.dumps(report), parse_constant=lambda _: None))

    def _on_joints(self, message: JointState) -> None:
        try:
            sample = messages.sample_from_message(message, None, None)
        except ValueError:
            return
        if np.isfinite(sample.positions_rad).all():
            self.positions_rad, self._sampled_s = sample.positions_rad, time.monotonic()
            self._rows.append(
                [sample.stamp_ns / 1e9, sample.positions_rad.round(3).tolist(), self._targets_rad]
            )

    def _on_targets(self, message: JointState) -> None:
        written = zip(message.name, message.position, message.effort, strict=False)
        targets_rad = {
            joint: round(angle_rad, 3) for joint, angle_rad, stiffness in written if stiffness
        }
        self._targets_rad = [targets_rad.get(joint) for joint in JOINTS]

    def _on_imu(self, message: Imu) -> None:
        orientation = messages.imu_from_message(message).orientation
        if 0.9 < (length := math.hypot(*orientation)) < 1.1:
            self.orientation = orientation / length

    def _on_odometry(self, message: Odometry) -> None:
        # Its way is turned into the IMU's heading, which starts elsewhere.
        pose, (w, _, _, z) = message.pose.pose, self.orientation
        turn = (complex(w, z) / (complex(pose.orientation.w, pose.orientation.z) or 1)) ** 2
        place = complex(pose.position.x, pose.position.y) * turn / (abs(turn) or 1)
        if math.isfinite(abs(place)):
            self.travelled_m = np.array([place.real, place.imag])

    def _on_report(self, message: DiagnosticArray) -> None:
        prefix = name_prefix(self._node.get_namespace())
        for status in message.status:
            if (name := status.name.removeprefix(prefix)) != status.name and name in (
                *JOINTS,
                "loop",
            ):
                values = {pair.key: pair.value for pair in status.values}
                self._parts[name] = values | {"message": status.message}
                if values.get("lost_reads", "").isdecimal():
                    self._lost_reads.append(int(values["lost_reads"]))
