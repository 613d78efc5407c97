"""Topic and service names, and their QoS."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from microduck_core.topics import *  # noqa: F403

ENABLE = "enable"
DISABLE = "disable"
REST = "rest"
SKILL_PREFIX = "skill/"
ESTOP = "estop"
RELAX = "relax"
RESET = "reset"
TORQUE = "torque"
SIM_RESET = "sim/reset"

TF_STATIC = "tf_static"

TRUNK_FRAME = "trunk"
ODOM_FRAME = "odom"
WORLD_FRAME = "world"

# A reliable publisher suits every subscriber, and a best-effort subscriber every publisher.
PUBLISH = QoSProfile(depth=5, reliability=ReliabilityPolicy.RELIABLE)
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
RECENT = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# For a reader of a latched topic that must see every change.
LATCHED_CHANGES = QoSProfile(depth=20, durability=DurabilityPolicy.TRANSIENT_LOCAL)
