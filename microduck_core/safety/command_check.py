"""Whether a command makes sense in itself, whoever sent it and whenever."""

import math
from collections.abc import Sequence

from microduck_core.plant.types import Command
from microduck_core.robot.joints import Array
from microduck_core.safety import rejections
from microduck_core.safety.reasons import Reason

# The servo's travel. Not the joint's range: trained policies aim past that on purpose.
TRAVEL_RAD = math.pi


def flaw_in(command: Command, max_stiffness: float, joints: Sequence[str]) -> Reason | None:
    if command.joints != joints:
        if len(set(command.joints)) != len(command.joints):
            return rejections.RepeatedJoint()
        if unknown := [joint for joint in command.joints if joint not in joints]:
            return rejections.UnknownJoint(unknown[0][:40])
    return flaw_in_goals(command.joints, command.positions_rad, command.stiffness, max_stiffness)


def flaw_in_goals(
    joints: Sequence[str], positions_rad: Array, stiffness: Array, max_stiffness: float
) -> Reason | None:
    if not 0 < len(joints) == len(positions_rad) == len(stiffness):
        return rejections.UnequalLengths(len(joints), len(positions_rad), len(stiffness))
    for joint, position, share in zip(
        joints, positions_rad.tolist(), stiffness.tolist(), strict=True
    ):
        # Written so that NaN fails both tests.
        if not -TRAVEL_RAD <= position <= TRAVEL_RAD:
            return rejections.OutsideTravel(joint, position)
        if not 0.0 < share <= max_stiffness:
            return rejections.BadStiffness(joint, share, max_stiffness)
    return None
