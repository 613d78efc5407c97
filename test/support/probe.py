"""A user's node, written against the documented topic names and nothing of ours."""

import itertools
import math
import statistics
import time

import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from std_srvs.srv import Trigger

PATIENCE_S = 60
LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)

# A loaded test machine can stall a process for longer than a robot should tolerate.
PATIENT_LIMITS = (
    "limits: {sample_silence_s: 5, command_silence_s: 5, imu_age_s: 0.2, lost_reads: 250}\n"
)


def stamp_s(message):
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9


class Probe:
    def __init__(self, namespace=""):
        self._context = rclpy.Context()
        self._context.init()
        self.node = rclpy.create_node(
            f"probe_{id(self)}", namespace=namespace, context=self._context
        )
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self.states = self.listen(String, "state", LATCHED)
        self.plant_statuses = self.listen(DiagnosticStatus, "plant_status", LATCHED)
        self.truths = self.listen(Odometry, "ground_truth")
        self._driver = None

    def close(self):
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()

    def listen(self, kind, topic, qos=50):
        received = []
        self.node.create_subscription(kind, topic, received.append, qos)
        return received

    @property
    def state(self):
        return self.states[-1].data if self.states else ""

    @property
    def plant(self):
        return {
            pair.key: pair.value for status in self.plant_statuses[-1:] for pair in status.values
        }

    @property
    def position(self):
        self.wait_for(lambda: self.truths, "ground_truth")
        position = self.truths[-1].pose.pose.position
        return position.x, position.y

    def wait_for(self, condition, what):
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            assert time.monotonic() < deadline, f"no {what}; state: {self.state}; {self.plant}"
            self._executor.spin_once(0.02)

    def wait_for_state(self, start):
        self.wait_for(lambda: self.plant and self.state.startswith(start), f"state {start}")

    def wait_simulated(self, seconds):
        self.wait_for(lambda: self.truths, "ground_truth")
        end = stamp_s(self.truths[-1]) + seconds
        self.wait_for(lambda: stamp_s(self.truths[-1]) >= end, f"{seconds} simulated seconds")

    def call(self, service, kind=Trigger, **fields):
        client = self.node.create_client(kind, service)
        self.wait_for(client.service_is_ready, service)
        futures, asked = [], [-math.inf]

        def answered():
            # DDS can lose the first answer to a new client.
            if time.monotonic() - asked[0] > 2:
                futures.append(client.call_async(kind.Request(**fields)))
                asked[0] = time.monotonic()
            return futures[-1].done()

        self.wait_for(answered, f"answer from {service}")
        return futures[-1].result()

    def drive(self, vx, kind=Twist, qos=10):
        self.stop_driving()
        message = kind()
        (message.twist if kind is TwistStamped else message).linear.x = vx
        publisher = self.node.create_publisher(kind, "cmd_vel", qos)
        self._driver = publisher, self.node.create_timer(0.02, lambda: publisher.publish(message))

    def stop_driving(self):
        if self._driver is not None:
            self.node.destroy_timer(self._driver[1])
            self.node.destroy_publisher(self._driver[0])
            self._driver = None

    def wait_until_still(self):
        def is_still():
            recent = [truth.pose.pose.position for truth in self.truths[-50:]]
            return max(math.hypot(p.x - recent[0].x, p.y - recent[0].y) for p in recent) < 0.02

        self.wait_simulated(1)
        self.wait_for(is_still, "standstill")

    def wait_for_travel(self, metres):
        """Until the duck has gone this far along the world's x axis; negative is backwards."""
        start = self.position[0]
        self.wait_for(lambda: (self.position[0] - start) / metres >= 1, f"travel of {metres} m")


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
