"""What RViz and navigation need of a robot: its description, its odometry and its transforms."""

import math
from functools import cache

import numpy as np
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Odometry as OdometryMessage
from rclpy.node import Node
from std_msgs.msg import String

from microduck_core import topics
from microduck_core.plant.types import Sample
from microduck_core.robot import frames
from microduck_core.robot.description import Link, load_body
from microduck_core.robot.frames import BASE_FRAME, FIXED_FRAMES
from microduck_core.robot.joints import JOINT_INDEX
from microduck_core.robot.rotations import inverse, product, roll_pitch_yaw_rad, to_matrix, turn_by
from microduck_core.robot.urdf import urdf_text
from microduck_core.ros import cdr, messages, qos
from microduck_core.ros.on_demand import OnDemand
from microduck_core.sensing.odometry import Odometry

try:
    from tf2_msgs.msg import TFMessage
except ImportError:  # it has no wheel
    TFMessage = None

__all__ = ["StatePublisher", "TFMessage", "transforms"]
_AT_A_TIME = 24
# Rough, for filters that refuse zeros: x, y, z and the angles of the pose, and then of the twist.
_VARIANCES = (0.01, 0.01, 1e-5, 1e-4, 1e-4, 1e-3, *(1e-3,) * 6)


class StatePublisher:
    """It updates the odometry all the time, and builds messages only for subscribers."""

    def __init__(self, node: Node) -> None:
        self._odometry, self._epoch = Odometry(), 0
        self._uncounted: list[Sample] = []
        self._description = node.create_publisher(String, topics.ROBOT_DESCRIPTION, qos.LATCHED)
        self._description.publish(String(data=urdf_text()))
        self._odom = OnDemand(node, OdometryMessage, topics.ODOM)
        self._tf = TFMessage and OnDemand(node, TFMessage, topics.TF)
        if TFMessage:
            self._tf_static = node.create_publisher(TFMessage, topics.TF_STATIC, qos.LATCHED)
            self._tf_static.publish(cdr.tf_bytes(node.get_clock().now().nanoseconds, FIXED_FRAMES))

    def start_afresh(self) -> None:
        self._uncounted.clear()
        self._odometry.reset()

    def publish(self, sample: Sample, epoch: int = 0) -> None:
        """On every second sample. A new epoch of the plant starts the odometry afresh."""
        if epoch != self._epoch:
            self._epoch = epoch
            self.start_afresh()
        self._uncounted.append(sample)
        if len(self._uncounted) % 2:
            return
        is_heard = self._odom.listeners or self._has_tf_listener()
        # Samples are processed in batches, because most of the cost is cold CPU caches.
        if not (is_heard or len(self._uncounted) >= _AT_A_TIME):
            return
        sound, self._uncounted = list(filter(_is_sound, self._uncounted)), []
        self._odometry.update(*sound)
        if is_heard and sound and sound[-1] is sample:
            self.publish_at(self._odometry, sample)

    def publish_at(self, odometry: Odometry, sample: Sample) -> None:
        """Without an IMU, the links still hang from base_link."""
        if sample.imu is not None and self._odom.listeners:
            pose = odometry.position_m, odometry.orientation
            motion = (*pose, odometry.world_velocity_m_s, sample.imu.gyro_rad_s)
            self._odom.publish(
                cdr.odometry_bytes(sample.stamp_ns, frames.ODOM_FRAME, motion, _VARIANCES)
            )
        if self._has_tf_listener():
            self._tf.publish(cdr.tf_bytes(sample.stamp_ns, moving_transforms(odometry, sample)))

    def _has_tf_listener(self) -> bool:
        return bool(self._tf and self._tf.listeners)


def _is_sound(sample: Sample) -> bool:
    turn = sample.imu.orientation.tolist() if sample.imu else ()
    return math.isfinite(sum(sample.positions_rad.tolist()) + sum(turn))


@cache
def _hinges() -> list[tuple[str, Link, int, list[float]]]:
    """Each hinged link's parent, the link, its joint's index, and its unit orientation at zero."""
    return [
        (
            link.parent,
            link,
            JOINT_INDEX[link.hinge.name],
            [part / math.hypot(*link.orientation) for part in link.orientation],
        )
        for link in load_body().links
        if link.parent and link.hinge
    ]


def moving_transforms(odometry: Odometry, sample: Sample) -> list[cdr.Transform]:
    found: list[cdr.Transform] = []
    if sample.imu is not None:
        pose = odometry.position_m.tolist(), odometry.orientation.tolist()
        found.append((frames.ODOM_FRAME, BASE_FRAME, *pose))
        place_m = odometry.footprint_m @ to_matrix(odometry.orientation)
        heading = turn_by(0, 0, roll_pitch_yaw_rad(odometry.orientation)[2])
        level = product(inverse(odometry.orientation).tolist(), heading)
        found.append((BASE_FRAME, frames.FOOTPRINT_FRAME, place_m.tolist(), level))
    halves_rad = (sample.positions_rad / 2).tolist()
    for parent, link, index, mount in _hinges():
        turn = math.cos(halves_rad[index]), 0.0, 0.0, math.sin(halves_rad[index])
        found.append((parent, link.name, link.position_m, product(mount, turn)))
    return found


def transforms(odometry: Odometry, sample: Sample) -> list[TransformStamped]:
    """The whole tree, with each parent before its children."""
    moving, found = moving_transforms(odometry, sample), []
    roots = len(moving) - len(_hinges())
    tree = (*moving[:roots], FIXED_FRAMES[0], *moving[roots:], *FIXED_FRAMES[1:])
    for parent, child, position_m, orientation in tree:
        message = TransformStamped(child_frame_id=child)
        message.header.frame_id = parent
        messages.set_stamp(message.header.stamp, sample.stamp_ns)
        messages.set_xyz(message.transform.translation, np.array(position_m, float))
        messages.set_wxyz(message.transform.rotation, np.array(orientation, float))
        found.append(message)
    return found
