"""Topic and service names, and their QoS. Relative names let a namespace hold a second duck."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

JOINT_STATES = "joint_states"
IMU = "imu/data"
BATTERY_STATE = "battery_state"
JOINT_COMMANDS = "joint_commands"
JOINT_TARGETS = "joint_targets"
DELAY_RANGE = "delay_range"
PLANT_STATUS = "plant_status"
CMD_VEL = "cmd_vel"
HEAD_COMMAND = "head_command"
BODY_COMMAND = "body_command"
STATE = "state"
GROUND_TRUTH = "ground_truth"
DIAGNOSTICS = "/diagnostics"
CLOCK = "/clock"

ENABLE = "enable"
DISABLE = "disable"
ESTOP = "estop"
RELAX = "relax"
RESET = "reset"
TORQUE = "torque"
SIM_RESET = "sim/reset"

TRUNK_FRAME = "trunk"
WORLD_FRAME = "world"

# A reliable publisher suits every subscriber, and a best-effort subscriber every publisher.
PUBLISH = QoSProfile(depth=5, reliability=ReliabilityPolicy.RELIABLE)
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
RECENT = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# For a reader of a latched topic that must see every change.
LATCHED_CHANGES = QoSProfile(depth=20, durability=DurabilityPolicy.TRANSIENT_LOCAL)
