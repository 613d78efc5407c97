"""Walk through points on odom. Start `microduck up`, and then: follow_waypoints.py X Y [X Y ...]"""

import math
import sys

import rclpy
from geometry_msgs.msg import Twist, Vector3
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.utilities import remove_ros_args
from std_msgs.msg import String
from std_srvs.srv import Trigger

SQUARE_M = [0.6, 0.0, 0.6, 0.6, 0.0, 0.6, 0.0, 0.0]
NEAR_M, SPEED_M_S, TURN_RAD_S, STEERING_GAIN = 0.08, 0.2, 0.8, 2.0


class Follower:
    """It steers on each odom message, so it needs no timer, and works in simulated time too."""

    def __init__(self, node: Node, waypoints_m: list[tuple[float, float]]) -> None:
        self.waypoints_m, self.state = waypoints_m, ""
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.cmd_vel = node.create_publisher(Twist, "cmd_vel", 1)
        node.create_subscription(String, "state", self.on_state, latched)
        node.create_subscription(Odometry, "odom", self.steer, 1)

    def on_state(self, message: String) -> None:
        if self.state.startswith("running") and not message.data.startswith("running"):
            raise SystemExit(f"stopped, because the duck is {message.data}")
        self.state = message.data

    def steer(self, odom: Odometry) -> None:
        if not (self.waypoints_m and self.state.startswith("running")):
            return
        place, q = odom.pose.pose.position, odom.pose.pose.orientation
        x_m, y_m = self.waypoints_m[0]
        if math.hypot(x_m - place.x, y_m - place.y) < NEAR_M:
            print(f"reached {self.waypoints_m.pop(0)}", flush=True)
            self.cmd_vel.publish(Twist())
            return
        heading_rad = math.atan2(2 * (q.w * q.z + q.x * q.y), 1 - 2 * (q.y**2 + q.z**2))
        error_rad = math.remainder(math.atan2(y_m - place.y, x_m - place.x) - heading_rad, math.tau)
        vx_m_s = SPEED_M_S * max(math.cos(error_rad), 0.0) ** 2  # turn first, and then walk
        wz_rad_s = min(max(STEERING_GAIN * error_rad, -TURN_RAD_S), TURN_RAD_S)
        self.cmd_vel.publish(Twist(linear=Vector3(x=vx_m_s), angular=Vector3(z=wz_rad_s)))


def main() -> None:
    try:
        numbers = [float(word) for word in remove_ros_args(sys.argv)[1:]] or SQUARE_M
        waypoints_m = list(zip(numbers[::2], numbers[1::2], strict=True))
    except ValueError:
        raise SystemExit("give each point as two numbers in metres, like: 0.5 0 0.5 -0.3") from None
    rclpy.init()
    node = rclpy.create_node("follow_waypoints")
    follower, enable = Follower(node, waypoints_m), node.create_client(Trigger, "enable")
    if not enable.wait_for_service(30):
        raise SystemExit("found no duck; start `microduck up`")
    while not follower.state or "waiting" in follower.state:
        rclpy.spin_once(node)
    answer = enable.call_async(Trigger.Request())
    while follower.waypoints_m:
        rclpy.spin_once(node)
        if answer.done() and not answer.result().success:
            raise SystemExit(f"not enabled: {answer.result().message}")
    follower.cmd_vel.wait_for_all_acked()


if __name__ == "__main__":
    main()
