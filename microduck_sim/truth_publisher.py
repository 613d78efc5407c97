"""Telling the world where the simulated duck really is."""

import math
import time

from nav_msgs.msg import Odometry

from microduck_core.ros import messages, names
from microduck_core.ros.runtime import Runtime
from microduck_core.rotations import to_matrix
from microduck_sim.plant import GroundTruth, SimPlant
from microduck_sim.viewer import Viewer

_LOG_POSITION_EVERY_S = 5.0


class TruthPublisher:
    """On ground_truth, in the log and in the viewer."""

    def __init__(self, runtime: Runtime, plant: SimPlant, viewer: Viewer | None) -> None:
        self._log, self._plant, self._viewer = runtime.log, plant, viewer
        self._truth = runtime.node.create_publisher(Odometry, names.GROUND_TRUTH, names.PUBLISH)
        self._logged_s, self._logged_position_m = time.monotonic(), plant.truth.position_m

    def publish(self, time_ns: int) -> None:
        if self._truth.get_subscription_count():
            self._truth.publish(_odometry(self._plant.truth, time_ns))
        if self._viewer is not None:
            self._viewer.show()
        if time.monotonic() - self._logged_s >= _LOG_POSITION_EVERY_S:
            position_m = self._plant.truth.position_m
            if math.dist(position_m, self._logged_position_m) > 0.05:
                self._log.info(f"the duck is at x {position_m[0]:.2f} m, y {position_m[1]:.2f} m")
            self._logged_s, self._logged_position_m = time.monotonic(), position_m


def _odometry(truth: GroundTruth, time_ns: int) -> Odometry:
    message = Odometry(child_frame_id=names.TRUNK_FRAME)
    message.header.frame_id = names.WORLD_FRAME
    messages.set_stamp(message.header.stamp, time_ns)
    messages.set_xyz(message.pose.pose.position, truth.position_m)
    messages.set_wxyz(message.pose.pose.orientation, truth.orientation)
    trunk_velocity_m_s = truth.world_velocity_m_s @ to_matrix(truth.orientation)
    messages.set_xyz(message.twist.twist.linear, trunk_velocity_m_s)
    messages.set_xyz(message.twist.twist.angular, truth.gyro_rad_s)
    return message
