"""What the gait sees and does. Training and the exported file both follow these constants."""

import numpy as np

from microduck_core.robot.joints import HOME_RAD, POLICY_JOINTS, Array

JOINT_COUNT = len(POLICY_JOINTS)
HOME = np.array(HOME_RAD[:JOINT_COUNT])
HEAD = slice(5, 9)

CLOCK_HZ = 2.5
MOVING_ABOVE = 0.02  # the norm of (vx, vy, wz) that starts the clock
ACTION_UNIT_RAD = 0.3
MAX_TWIST = np.array([0.25, 0.12, 1.0])
MAX_HEAD_RAD = np.array([0.2, 0.4, 0.8, 0.25])
DELAY_RANGE_S = (0.015, 0.03)

# The network reads the contract's first 55 values (all but the body command), then the clock.
CONTRACT_INPUTS = 55
INPUT_SCALE = np.concatenate(
    [
        np.full(3, 0.5),
        np.full(3, 4.0),
        np.full(JOINT_COUNT, 3.0),
        np.full(JOINT_COUNT, 0.25),
        np.full(JOINT_COUNT, 2.0),
        (5.0, 8.0, 1.5),
        1 / MAX_HEAD_RAD,
        (2.0, 2.0),
    ]
)
INPUT_COUNT = len(INPUT_SCALE)


def action_mirror() -> Array:
    """The matrix that swaps left and right in a row of joint values."""
    mirror = np.zeros((JOINT_COUNT, JOINT_COUNT))
    mirror[:5, 9:] = mirror[9:, :5] = -np.eye(5)
    mirror[HEAD, HEAD] = np.diag([1.0, 1.0, -1.0, -1.0])
    return mirror


def input_mirror() -> Array:
    """The same for the network's input. The mirrored clock is half a period on."""
    gyro_and_gravity, joints = [-1, 1, -1, 1, -1, 1], [0] * 3 * JOINT_COUNT
    twist, head, clock = [1, -1, -1], [1, 1, -1, -1], [-1, -1]
    mirror = np.diag([*gyro_and_gravity, *joints, *twist, *head, *clock]).astype(float)
    for start in (6, 20, 34):
        mirror[start : start + JOINT_COUNT, start : start + JOINT_COUNT] = action_mirror()
    return mirror
