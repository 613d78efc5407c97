"""Walk `distance_m` straight ahead by odometry, stop, and say so on `arrived`."""

import contextlib
import math
from typing import Any

import rclpy
from geometry_msgs.msg import Twist, Vector3
from nav_msgs.msg import Odometry
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from std_msgs.msg import Bool


class Errand(Node):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        super().__init__("errand", **options)
        self._distance_m = self.declare_parameter("distance_m", 0.4).value
        self._start: tuple[float, float] | None = None
        self._has_arrived = False
        self._cmd_vel = self.create_publisher(Twist, "cmd_vel", 1)
        self._arrived = self.create_publisher(Bool, "arrived", 1)
        self.create_subscription(Odometry, "odom", self._on_odom, 1)

    def _on_odom(self, odom: Odometry) -> None:
        here = odom.pose.pose.position.x, odom.pose.pose.position.y
        self._start = self._start or here
        self._has_arrived |= math.dist(self._start, here) >= self._distance_m
        self._cmd_vel.publish(Twist(linear=Vector3(x=0.0 if self._has_arrived else 0.2)))
        self._arrived.publish(Bool(data=self._has_arrived))


def main() -> None:
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Errand())


if __name__ == "__main__":
    main()
