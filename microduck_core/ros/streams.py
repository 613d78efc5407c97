"""The plant's topics of each tick. A message is built only while something subscribes to it."""

from rclpy.node import Node
from sensor_msgs.msg import BatteryState, Imu, JointState, PointCloud2

from microduck_core import topics
from microduck_core.config.simulation import Noise
from microduck_core.plant.types import Sample, Targets
from microduck_core.ros import cdr, messages
from microduck_core.ros.on_demand import OnDemand
from microduck_core.ros.tof_messages import points_message


class Streams:
    def __init__(self, node: Node, noise: Noise, has_imu: bool, has_tof: bool) -> None:
        self._noise = noise
        self._written: list[Targets] = []
        self._tof = has_tof and OnDemand(node, PointCloud2, topics.TOF_POINTS)
        self._imu = OnDemand(node, Imu, topics.IMU) if has_imu else None
        self._joint_states = OnDemand(node, JointState, topics.JOINT_STATES)
        self._battery = OnDemand(node, BatteryState, topics.BATTERY_STATE)
        self._targets = OnDemand(node, JointState, topics.JOINT_TARGETS)

    def publish_sample(self, sample: Sample) -> None:
        # A policy in another process runs when the joints arrive, so they go last.
        if sample.tof is not None and self._tof and self._tof.listeners:
            self._tof.publish(points_message(sample.tof))
        if sample.battery_v is not None and self._battery.listeners:
            self._battery.publish(messages.battery_to_message(sample.stamp_ns, sample.battery_v))
        if sample.imu is not None and self._imu is not None and self._imu.listeners:
            self._imu.publish(cdr.imu_bytes(sample.imu, self._noise))
        if self._joint_states.listeners:
            self._joint_states.publish(cdr.sample_bytes(sample))

    def note_targets(self, targets: Targets) -> None:
        """They go out with the tick's other messages, since the first of a burst costs the most."""
        if self._targets.listeners:
            self._written.append(targets)

    def publish_targets(self) -> None:
        while self._written:
            self._targets.publish(cdr.targets_bytes(self._written.pop(0)))
