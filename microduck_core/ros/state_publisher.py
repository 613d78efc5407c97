"""What RViz and navigation need of a robot: its description, its odometry and its transforms."""

from collections import deque

import numpy as np
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Odometry as OdometryMessage
from rclpy.node import Node
from std_msgs.msg import String

from microduck_core.plant.types import Sample
from microduck_core.robot.description import load_body
from microduck_core.robot.kinematics import orientation_in_parent
from microduck_core.robot.odometry import Odometry
from microduck_core.robot.urdf import urdf_text
from microduck_core.ros import messages, names

try:
    from tf2_msgs.msg import TFMessage
except ImportError:  # it has no wheel
    TFMessage = None

__all__ = ["StatePublisher", "TFMessage", "transforms"]
_AT_A_TIME = 10
# Rough, for filters that refuse zeros: x, y, z, and then the angles.
_POSE_VARIANCES = np.diag([0.01, 0.01, 1e-5, 1e-4, 1e-4, 1e-3]).ravel()
_TWIST_VARIANCES = np.diag([1e-3, 1e-3, 1e-3, 1e-3, 1e-3, 1e-3]).ravel()


class StatePublisher:
    """It keeps count of the way all the time, and builds messages only for listeners."""

    def __init__(self, node: Node) -> None:
        self._odometry = Odometry()
        self._uncounted: deque[Sample] = deque()
        self._description = node.create_publisher(String, names.ROBOT_DESCRIPTION, names.LATCHED)
        self._description.publish(String(data=urdf_text()))
        self._odom = node.create_publisher(OdometryMessage, names.ODOM, names.PUBLISH)
        self._tf = TFMessage and node.create_publisher(TFMessage, names.TF, names.PUBLISH)

    def start_afresh(self) -> None:
        self._uncounted.clear()
        self._odometry.reset()

    def publish(self, sample: Sample) -> None:
        """On every second sample. They must be finite."""
        if sample.imu is None:
            return
        self._uncounted.append(sample)
        if len(self._uncounted) % 2:
            return
        has_listener = self._odom.get_subscription_count()
        has_tf_listener = self._tf and self._tf.get_subscription_count()
        # Several in a row cost little more than one, which finds the caches cold.
        if not (has_listener or has_tf_listener or len(self._uncounted) >= _AT_A_TIME):
            return
        odometry = self._odometry
        while self._uncounted:
            odometry.update(self._uncounted.popleft())
        if has_listener:
            motion = (odometry.position_m, odometry.orientation, odometry.world_velocity_m_s)
            message = messages.odometry_to_message(
                sample.stamp_ns, names.ODOM_FRAME, *motion, sample.imu.gyro_rad_s
            )
            message.pose.covariance, message.twist.covariance = _POSE_VARIANCES, _TWIST_VARIANCES
            self._odom.publish(message)
        if has_tf_listener:
            self._tf.publish(TFMessage(transforms=transforms(odometry, sample)))


def transforms(odometry: Odometry, sample: Sample) -> list[TransformStamped]:
    found = []
    for link in load_body().links:
        message = TransformStamped(child_frame_id=link.name)
        message.header.frame_id = link.parent or names.ODOM_FRAME
        messages.set_stamp(message.header.stamp, sample.stamp_ns)
        position_m, orientation = odometry.position_m, odometry.orientation
        if link.parent:
            position_m = np.array(link.position_m)
            orientation = orientation_in_parent(link, sample.positions_rad)
        messages.set_xyz(message.transform.translation, position_m)
        messages.set_wxyz(message.transform.rotation, orientation)
        found.append(message)
    return found
