"""Drive the duck from a node of your own. Start `microduck up`, and then run this file."""

import math
import time
from collections.abc import Callable

import rclpy
from geometry_msgs.msg import Twist, Vector3
from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from std_srvs.srv import Trigger

rclpy.init()
node = rclpy.create_node("walk_and_look")
states: list[String] = []
poses: list[Odometry] = []
latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
node.create_subscription(String, "state", states.append, latched)
node.create_subscription(Odometry, "odom", poses.append, 1)
cmd_vel = node.create_publisher(Twist, "cmd_vel", 1)
head = node.create_publisher(JointState, "head_command", 1)
enable = node.create_client(Trigger, "enable")


def drive(vx_m_s: float, until: Callable[[], object]) -> None:
    """A velocity lasts half a second, so it is sent again and again. Write floats, never ints."""
    deadline_s = time.monotonic() + 30
    while not until():
        if time.monotonic() > deadline_s:
            raise SystemExit(f"gave up; the duck is {states[-1].data if states else 'not there'}")
        cmd_vel.publish(Twist(linear=Vector3(x=vx_m_s)))
        rclpy.spin_once(node, timeout_sec=0.05)


def place() -> tuple[float, float]:
    position = poses[-1].pose.pose.position
    return position.x, position.y


drive(0.0, until=lambda: states and poses and enable.service_is_ready())
enable.call_async(Trigger.Request())
drive(0.0, until=lambda: states[-1].data.startswith("running"))
start = place()
drive(0.2, until=lambda: math.dist(start, place()) > 0.5)
cmd_vel.publish(Twist())
head.publish(JointState(name=["head_yaw", "mouth"], position=[0.6, 0.4]))
head.wait_for_all_acked()
print(f"walked {math.dist(start, place()):.2f} m")
