"""The installed testing module's duck, with what only our own tests need."""

import itertools
import statistics

import yaml
from geometry_msgs.msg import Twist, TwistStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import JointState

from microduck_bringup import testing
from microduck_core.config.layers import nested

LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
PATIENT_LIMITS = yaml.safe_dump(nested(testing.PATIENT_LIMITS), default_flow_style=None, width=999)


def stamp_s(message):
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9


class Probe(testing.Duck):
    def drive(self, vx, kind=Twist, qos=10):
        """From a new publisher, of either type and any QoS."""
        self.stop_driving()
        message = kind()
        (message.twist if kind is TwistStamped else message).linear.x = vx
        publisher = self.node.create_publisher(kind, "cmd_vel", qos)
        self._driver = publisher, self.node.create_timer(0.02, lambda: publisher.publish(message))


def check_the_duck_walks(probe, stamps_on_the_tick=True):
    """The main job, whichever way the stack was started."""
    probe.wait_for_state("running")
    joint_states = probe.listen(JointState, "joint_states")
    probe.drive(0.2)
    probe.wait_for_travel(0.5)
    assert probe.state.startswith("running")
    assert probe.truths[-1].pose.pose.position.z > 0.1
    stamps = [stamp_s(message) for message in joint_states]
    assert len(stamps) > 50
    periods = [later - earlier for earlier, later in itertools.pairwise(stamps)]
    if stamps_on_the_tick:  # a driver stamps the moment of its read
        assert abs(statistics.median(periods) - 0.02) < 1e-5
        assert min(periods) > 0.0199
    return joint_states
